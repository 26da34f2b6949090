"""Confidence that means what it says, fitted on held-back data."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

BINS = 10


def fit_temperature(logits: Tensor, labels: Tensor) -> float:
    """The divisor of `logits` with the least log loss."""
    # Allowing for one more error than was seen keeps a small, flawless set from meaning certainty.
    smoothing = 1 / (len(labels) + 2)
    grid = np.geomspace(0.2, 10, 200).tolist()
    losses = [cross_entropy(logits / t, labels, label_smoothing=smoothing).item() for t in grid]
    return round(float(grid[np.argmin(losses)]), 4)


def fit_length_temperature(logits: Tensor, labels: Tensor, lengths: Tensor) -> tuple[float, float]:
    """A temperature, and the power of a text's length that it grows with."""

    def attempt(power: float) -> tuple[float, float, float]:
        scaled = logits / (lengths[:, None] / lengths.float().mean()) ** power
        temperature = fit_temperature(scaled, labels)
        loss = cross_entropy(scaled / temperature, labels).item()
        return loss, round(temperature / lengths.float().mean().item() ** power, 4), power

    # A few dozen texts cannot show how length matters.
    return min(map(attempt, [step / 50 for step in range(-10, 16)] if len(labels) > 500 else [0.0]))[1:]


def fit_logistic(features: Tensor, right: Tensor, start: list[float]) -> list[float]:
    """Weights of `features` [cases, weights] as log odds of `right`, held loosely to `start`."""
    prior = torch.tensor(start).float()
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> float:
        optimizer.zero_grad()
        value = binary_cross_entropy_with_logits(features.float() @ weights, right.float(), reduction="sum")
        value = value + 0.5 * (weights - prior).square().sum()
        torch.autograd.backward(value)
        return value.item()

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return [round(weight, 4) for weight in weights.tolist()]


def reliability(confidence: np.ndarray, right: np.ndarray) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and count in each occupied tenth of the confidence scale."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    members = (bins == index for index in np.unique(bins))
    return [(confidence[m].mean(), right[m].mean(), int(m.sum())) for m in members]


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    return sum(abs(said - was) * n for said, was, n in reliability(confidence, right)) / len(right)
