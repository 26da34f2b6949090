"""A picture of a line to CTC logits."""

import torch
from torch import Tensor, nn

from tercet_training.sequence import BothWays

# (channels, pooling): the height goes from 32 to 2, and the width to a quarter.
_LAYERS = [(16, (2, 2)), (32, (2, 2)), (64, (1, 1)), (64, (2, 1)), (96, (2, 1))]
HIDDEN = 64


class LineReader(nn.Module):
    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        inputs = 1
        for channels, pooling in _LAYERS:
            pool = nn.MaxPool2d(pooling) if pooling != (1, 1) else nn.Identity()
            convolution = nn.Conv2d(inputs, channels, 3, padding=1, bias=False)
            self.layers.append(nn.Sequential(convolution, pool, nn.BatchNorm2d(channels), nn.ReLU()))
            inputs = channels
        self.squeeze = nn.Linear(2 * inputs, 2 * HIDDEN)
        self.recurrent = BothWays("lstm", 2 * HIDDEN, HIDDEN)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * HIDDEN, symbols + 1))

    def forward(self, line: Tensor) -> Tensor:  # [batch, 1, 32, columns], padded on the right with -1
        real = (line[:, :, :1] >= 0).float()
        x = torch.relu(line)
        for layer, (_, pooling) in zip(self.layers, _LAYERS, strict=True):
            real = real[:, :, :, :: pooling[1]]
            x = layer(x) * real  # padding is zero at every depth, just as the edge of a lone line is
        steps = self.squeeze(x.flatten(1, 2).transpose(1, 2))  # [batch, columns / 4, 2 * HIDDEN]
        logits: Tensor = self.head(steps + self.recurrent(steps, real.sum((1, 2, 3)).long()))
        return logits
