"""Measure a model, draw its plots, and on request record its figures."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from tercet.errors import TercetError
from tercet.runtime.folder import write_manifest
from tercet.settings import Settings
from tercet.tasks.catalogue import load, locate
from tercet_training.card import update_figures
from tercet_training.evaluation import birds, classifiers
from tercet_training.evaluation.report import Report

_SUITES: dict[str, Callable[[Any, Path, Report], Coroutine[Any, Any, None]]] = {
    "digits": classifiers.digits,
    "numbers": classifiers.numbers,
    "sentiment": classifiers.sentiment,
    "birds": birds.birds,
}


def evaluate(
    task: str,
    name: str | None,
    data: Path,
    settings: Settings,
    *,
    plots: Path,
    limit: int | None = None,
    save: bool = False,
) -> dict[str, float]:
    folder = locate(name or task, settings)
    model = load(folder, settings, task)
    report = Report(limit)
    asyncio.run(_SUITES[task](model, data, report))
    if not report.scores:
        raise TercetError("bad_data", f"{data} has no test data for {task}.")
    report.draw(plots, model.name)
    if save:
        model.manifest.scores |= report.scores
        write_manifest(folder, model.manifest)
        update_figures(folder, model.manifest)
    return report.scores
