"""The models on offer: the bundled ones, and the user's."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from tercet.errors import TercetError
from tercet.runtime.folder import GRAPH, MANIFEST, broken, read_manifest
from tercet.settings import Settings
from tercet.tasks.base import Task
from tercet.tasks.birds.task import Birds
from tercet.tasks.digits import Digits
from tercet.tasks.numbers import Numbers
from tercet.tasks.sentiment import Sentiment

TASKS: dict[str, type[Task]] = {"digits": Digits, "numbers": Numbers, "sentiment": Sentiment, "birds": Birds}
_NAMES = {kind: name for name, kind in TASKS.items()}
_PACKAGE = Path(__file__).parents[1]
# A wheel has the models inside the package; a checkout has them at its top.
BUNDLED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"

log = logging.getLogger("tercet")
T = TypeVar("T", bound=Task)


def find_folders(settings: Settings) -> dict[str, Path]:
    if settings.models and not settings.models.is_dir():
        raise TercetError("bad_model", f"The models folder {settings.models} does not exist.")
    if settings.models and (settings.models / MANIFEST).exists():
        raise TercetError(
            "bad_model", f"{settings.models} is itself a model folder; name the folder above it."
        )
    return {
        folder.name: folder
        for root in filter(None, (BUNDLED, settings.models))
        for folder in sorted(root.iterdir())
        if (folder / MANIFEST).exists() or (folder / GRAPH).exists()
    }


def locate(name: str, settings: Settings) -> Path:
    """For the command line: a model by its name, or by the path of its folder."""
    folders = find_folders(settings)
    if name not in folders and not (Path(name) / MANIFEST).exists():
        raise _unknown(name, folders)
    return folders.get(name) or Path(name).resolve()


def load(folder: Path, settings: Settings, task: str | None = None) -> Task:
    manifest = read_manifest(folder)
    if manifest.task not in TASKS or task not in (None, manifest.task):
        raise broken(folder, f"its task is {manifest.task!r}, not {task or ' or '.join(TASKS)}")
    return TASKS[manifest.task](folder, manifest, settings)


class Catalogue:
    def __init__(self, settings: Settings, *, strict: bool) -> None:
        """Unless `strict`, a broken folder is logged and left out."""
        self._settings = settings
        self.models: dict[str, Task] = {}
        self.models = (
            {n: self._load(folder) for n, folder in find_folders(settings).items()}
            if strict
            else self.reloaded()
        )

    def reloaded(self) -> dict[str, Task]:
        """Every folder loaded, checked and warmed afresh. Where one is broken, its old model stays."""
        models = {}
        for name, folder in find_folders(self._settings).items():
            try:
                models[name] = self._load(folder)
            except TercetError as error:
                log.error("model %r was not reloaded: %s", name, error)
                if name in self.models:
                    models[name] = self.models[name]
        return models

    def _load(self, folder: Path) -> Task:
        model = load(folder, self._settings, folder.name if folder.name in TASKS else None)
        note = f". {model.session.note}" if model.session.note else ""
        log.info("model %r is ready on %s%s", model.name, model.session.device, note)
        return model

    def get(self, kind: type[T], name: str | None) -> T:
        model = self.models.get(name or _NAMES[kind])
        if not isinstance(model, kind):
            raise _unknown(name or _NAMES[kind], (n for n, m in self.models.items() if isinstance(m, kind)))
        return model


def _unknown(name: str, known: Iterable[str]) -> TercetError:
    return TercetError(
        "unknown_model", f"There is no model {name[:80]!r} for this task. Choose from: {', '.join(known)}."
    )
