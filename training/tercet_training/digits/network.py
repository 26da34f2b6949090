"""A 28 by 28 picture to one logit a class."""

from torch import nn


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, kernel, stride, stride - 1, bias=False), nn.BatchNorm2d(outputs)]


def lenet(classes: int) -> nn.Sequential:
    """LeNet's plan with today's parts. Channels come in eights, which suits vector registers."""
    return nn.Sequential(
        *_convolution(1, 16, 5, stride=2), nn.ReLU(),  # [16, 13, 13]
        *_convolution(16, 24, 3), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU(),  # [24, 6, 6]
        *_convolution(24, 48, 3), nn.ReLU(),  # [48, 4, 4]
        nn.Flatten(), nn.Linear(768, 128), nn.BatchNorm1d(128), nn.ReLU(),
        nn.Dropout(0.1), nn.Linear(128, classes),
    )  # fmt: skip


def lenet5(classes: int) -> nn.Sequential:
    """The textbook form of LeCun et al. 1998."""
    network = nn.Sequential(
        nn.Conv2d(1, 6, 5, padding=2), nn.Sigmoid(), nn.AvgPool2d(2),  # [6, 14, 14]
        nn.Conv2d(6, 16, 5), nn.Sigmoid(), nn.AvgPool2d(2),  # [16, 5, 5]
        nn.Flatten(), nn.Linear(400, 120), nn.Sigmoid(),
        nn.Linear(120, 84), nn.Sigmoid(), nn.Linear(84, classes),
    )  # fmt: skip
    for layer in network:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight, gain=4)  # Glorot and Bengio's scale for sigmoids
    return network


def mlp(classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(784, 128), nn.ReLU(),
        nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, classes),
    )  # fmt: skip


ARCHITECTURES = {"lenet": lenet, "lenet5": lenet5, "mlp": mlp}
