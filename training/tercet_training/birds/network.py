"""Waveform windows to one logit a species."""

import numpy as np
import torch
from torch import Tensor, nn

from tercet_training.birds.backbone import CHANNELS, STRIDE, Backbone

SAMPLE_RATE = 24_000
WINDOW_S = 3.0
FFT = 512
HOP = 320
FRAMES = (int(SAMPLE_RATE * WINDOW_S) - FFT) // HOP + 1
MELS = 96
LOW_HZ, HIGH_HZ = 150, 11_000
EMBEDDING = 512


def band_edges_hz() -> np.ndarray:
    """Mel-like spacing with its knee at 1.5 kHz, so that no band is narrower than a DFT bin."""
    knee = 1500
    return np.geomspace(LOW_HZ + knee, HIGH_HZ + knee, MELS + 2) - knee


class MelPower(nn.Module):
    """The DFT is a convolution, because onnxruntime has no CUDA kernel for STFT."""

    dft: Tensor
    filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        bins = np.arange(LOW_HZ * FFT // SAMPLE_RATE, HIGH_HZ * FFT // SAMPLE_RATE + 1)
        angle = 2 * np.pi * np.outer(bins, np.arange(FFT)) / FFT
        dft = np.concatenate([np.cos(angle), np.sin(angle)]) * np.hanning(FFT + 1)[:-1]
        edges = band_edges_hz()
        hz = bins * SAMPLE_RATE / FFT
        filters = np.stack([np.interp(hz, edges[i : i + 3], [0, 1, 0]) for i in range(MELS)])
        filters /= filters.sum(1, keepdims=True)
        self.register_buffer("dft", torch.tensor(dft[:, None]).float(), persistent=False)
        self.register_buffer("filters", torch.tensor(filters).float(), persistent=False)

    def forward(self, waveform: Tensor) -> Tensor:  # [batch, samples]
        waveform = waveform / (waveform.abs().amax(1, keepdim=True) + 1e-12)
        parts = nn.functional.conv1d(waveform[:, None], self.dft, stride=HOP)
        real, imaginary = torch.split(parts * parts, self.filters.shape[1], 1)
        return self.filters @ (real + imaginary)  # [batch, MELS, frames]


class Classifier(nn.Module):
    """Training enters here, because it mixes and bends sounds as spectrograms."""

    pitch: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("pitch", torch.linspace(-1, 1, MELS)[:, None], persistent=False)
        self.backbone = Backbone()
        # Spanning all rows keeps pitch, which an average over the picture would lose.
        self.mix = nn.Sequential(
            nn.Conv2d(CHANNELS, EMBEDDING, (MELS // STRIDE, 1), bias=False),
            nn.BatchNorm2d(EMBEDDING),
            nn.SiLU(),
        )
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(EMBEDDING, classes))
        nn.init.constant_(self.head.get_parameter("1.bias"), -4)

    def picture(self, power: Tensor) -> Tensor:  # [batch, MELS, FRAMES]
        """Loudness against the whole window, loudness against each band's own mean, and pitch."""
        live = (power.amax(1, keepdim=True) > 0).float()  # padding takes no part in the means
        level = torch.log(power / (power.amax((1, 2), keepdim=True) + 1e-20) + 1e-6)
        band = (level * live).sum(2, keepdim=True) / (live.sum(2, keepdim=True) + 1e-6)
        overall = (level - band.mean(1, keepdim=True)) * live / 2.5
        return torch.stack([overall, (level - band) * live / 1.5, self.pitch * live], 1)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        steps = self.mix(self.backbone(picture))  # [batch, EMBEDDING, 1, time]
        # The maximum hears one short call; the mean hears a song that fills the window.
        embedding = (steps.amax((2, 3)) + steps.mean((2, 3))) / 2
        return self.head(embedding), embedding


class BirdNetwork(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.power = MelPower()
        self.classifier = Classifier(classes)

    def forward(self, waveform: Tensor) -> tuple[Tensor, Tensor]:
        outputs: tuple[Tensor, Tensor] = self.classifier(self.classifier.picture(self.power(waveform)))
        return outputs
