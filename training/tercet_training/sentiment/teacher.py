"""What the recurrent networks borrow from DistilBERT: a vocabulary, word vectors and soft labels."""

from collections import Counter
from functools import cached_property

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

CHECKPOINT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_FEELING_DIMENSIONS = 16


class Teacher:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._tokenizer = AutoTokenizer.from_pretrained(CHECKPOINT)

    @cached_property
    def _model(self) -> torch.nn.Module:
        model: torch.nn.Module = AutoModelForSequenceClassification.from_pretrained(CHECKPOINT)
        return model.eval().to(self._device)

    @cached_property
    def _table(self) -> Tensor:
        return self._model.get_parameter("distilbert.embeddings.word_embeddings.weight").detach().cpu()

    def tokenizer(self, texts: list[str]) -> Tokenizer:
        """The teacher's English pieces, and whole words for what is common in `texts`."""
        known = self._tokenizer.get_vocab()
        tokens = ["[PAD]", "[UNK]"]
        tokens += [t for t in sorted(known, key=known.__getitem__) if t.isascii() and not t[1:].endswith("]")]
        normalizer, splitter = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update({word for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(text))})
        words = [w for w, n in counts.items() if n >= 10 and w.isascii() and w.isalpha() and w not in known]
        tokens += sorted(words)
        tokenizer = Tokenizer(
            models.WordPiece({token: i for i, token in enumerate(tokens)}, unk_token="[UNK]")
        )
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
        return tokenizer

    @torch.no_grad()
    def embeddings(self, tokenizer: Tokenizer, size: int) -> Tensor:
        """For each token, its meaning (the teacher's input) and its feeling (the teacher's output)."""
        tokens = [str(tokenizer.id_to_token(i)) for i in range(tokenizer.get_vocab_size())]
        known = self._tokenizer.get_vocab()
        pieces = [
            [known[t]] if t in known else self._tokenizer.encode(t, add_special_tokens=False) for t in tokens
        ]
        meaning = torch.stack([self._table[ids].mean(0) for ids in pieces])
        ends = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        _, feeling = self._read([[ends[0], *ids, ends[1]] for ids in pieces])
        meaning = _components(torch.nn.functional.normalize(meaning), size - _FEELING_DIMENSIONS)
        return torch.cat([meaning, _components(feeling, _FEELING_DIMENSIONS)], 1)

    def margins(self, texts: list[str]) -> Tensor:
        """The log odds that each text is positive."""
        logits, _ = self._read(self._tokenizer(texts, truncation=True)["input_ids"])
        return logits[:, 1] - logits[:, 0]

    @torch.no_grad()
    def _read(self, rows: list[list[int]]) -> tuple[Tensor, Tensor]:
        logits, states = torch.zeros(len(rows), 2), torch.zeros(len(rows), self._table.shape[1])
        order = torch.tensor([len(row) for row in rows]).argsort()
        for batch in tqdm(torch.split(order, 64), "teacher", mininterval=1):
            padded = self._tokenizer.pad({"input_ids": [rows[i] for i in batch]}, return_tensors="pt")
            output = self._model(**padded.to(self._device), output_hidden_states=True)
            logits[batch], states[batch] = output.logits.cpu(), output.hidden_states[-1][:, 0].cpu()
        return logits, states


def _components(vectors: Tensor, count: int) -> Tensor:
    """The leading principal components, halfway whitened, with a variance near 1."""
    vectors = vectors - vectors.mean(0)
    variances, axes = torch.linalg.eigh(vectors.T @ vectors)
    reduced: Tensor = vectors @ axes[:, -count:] / variances[-count:] ** 0.25
    return reduced / reduced.std()
