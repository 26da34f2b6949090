"""The training loop of every task: seeded, resumable, validated after each epoch."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn
from tqdm import tqdm

from tercet_training.run import Run, save

Batch = tuple[Tensor, ...]


@dataclass(frozen=True, kw_only=True)
class Plan:
    epochs: int
    steps: int  # in one epoch
    batches: Callable[[np.random.Generator], Iterable[Batch]]
    loss: Callable[..., Tensor]  # called with a batch's tensors
    validate: Callable[[], float]  # accuracy on held-back data
    optimizer: torch.optim.Optimizer
    anneal: bool = True
    clip_norm: float | None = None


def fit(network: nn.Module, plan: Plan, run: Run) -> None:
    """Train `network` in place. It ends on the CPU, in evaluation mode, with its last weights."""
    network.to(run.device)
    rates = [group["lr"] for group in plan.optimizer.param_groups]
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "optimizer": plan.optimizer,
    }
    history: list[tuple[float, float]] = []
    checkpoint = run.work / "checkpoint.pt"
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=run.device, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(state[name])
        history = state["history"]
        print(f"Resuming after epoch {len(history)}.")

    for epoch in range(len(history), plan.epochs):
        torch.manual_seed(run.seed * 1000 + epoch)
        batches = plan.batches(np.random.default_rng([run.seed, epoch]))
        network.train()
        losses = []
        started = time.monotonic()
        name = f"epoch {epoch + 1}/{plan.epochs}"
        for step, batch in enumerate(tqdm(batches, name, plan.steps, leave=False, mininterval=1)):
            progress = (epoch + (step + 1) / plan.steps) / plan.epochs
            for group, rate in zip(plan.optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * (_warm_cosine(progress) if plan.anneal else 1)
            plan.optimizer.zero_grad()
            loss = plan.loss(*(tensor.to(run.device) for tensor in batch))
            torch.autograd.backward(loss)
            if plan.clip_norm:
                nn.utils.clip_grad_norm_(network.parameters(), plan.clip_norm)
            plan.optimizer.step()
            losses.append(loss.item())

        with torch.no_grad():
            network.eval()
            history.append((float(np.mean(losses)), plan.validate()))
        print(
            f"{name}: loss {history[-1][0]:.4f}, validation {history[-1][1]:.2%}, "
            f"{time.monotonic() - started:.0f} s",
            flush=True,
        )
        state = {name: part.state_dict() for name, part in parts.items()}
        save({**state, "history": history}, checkpoint)

    network.cpu().eval()
    _plot(history, run.work / "curves.png")


def _warm_cosine(progress: float) -> float:
    return min(progress / 0.04, 1) * (0.01 + 0.495 * (1 + math.cos(math.pi * min(progress, 1))))


def _plot(history: list[tuple[float, float]], path: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    for column, title in enumerate(("Training loss", "Validation accuracy")):
        axes = figure.add_subplot(1, 2, column + 1, title=title, xlabel="epoch")
        axes.plot(range(1, len(history) + 1), [row[column] for row in history], marker=".")
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=80)
