"""Token ids to one logit a label."""

import torch
from torch import Tensor, nn

from tercet_training.sequence import BothWays

EMBEDDING = 128
HIDDEN = 96


class Recurrent(nn.Module):
    def __init__(self, cell: str, embeddings: Tensor, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(embeddings), EMBEDDING, _weight=embeddings.clone())
        self.recurrent = BothWays(cell, EMBEDDING, HIDDEN)
        self.attention = nn.Linear(2 * HIDDEN, 1)
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(4 * HIDDEN, classes))

    def embed(self, ids: Tensor) -> Tensor:
        return nn.functional.layer_norm(self.embedding(ids), (EMBEDDING,))

    def classify(self, vectors: Tensor, real: Tensor) -> Tensor:  # [batch, tokens, EMBEDDING]
        states = self.recurrent(vectors, real.sum(1))  # [batch, tokens, 2 * HIDDEN]
        hidden = (real.float()[:, :, None] - 1) * 1e4
        weights = torch.softmax(self.attention(states) * 3 + hidden, 1)
        pooled = torch.cat([(states + hidden).amax(1), (weights.transpose(1, 2) @ states)[:, 0]], 1)
        logits: Tensor = self.head(pooled)
        return logits

    def forward(self, ids: Tensor) -> Tensor:  # [batch, tokens], padded on the right with 0
        return self.classify(self.embed(ids), ids != 0)


class Transformer(nn.Module):
    """A hub checkpoint behind the same input and output."""

    def __init__(self, model: nn.Module, pad_id: int) -> None:
        super().__init__()
        self.model = model
        self.pad_id = pad_id

    def forward(self, ids: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids=ids, attention_mask=(ids != self.pad_id).long()).logits
        return logits
