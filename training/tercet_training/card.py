"""The model card: a model folder's README.md."""

from pathlib import Path

from tercet.runtime.folder import Manifest

CARD = "README.md"
OWN_DATA = "Trained on the user's own data, whose terms apply to it."
_FIGURES = "## Figures"


def about(name: str) -> str:
    """The description, credits and limits that belong to a public recipe."""
    return (Path(__file__).parent / "cards" / f"{name}.md").read_text(encoding="utf-8")


def write_card(folder: Path, manifest: Manifest, text: str) -> None:
    head = (
        f"# {folder.name}\n\n"
        f"Task `{manifest.task}`, architecture `{manifest.architecture}`, "
        f"{manifest.parameters:,} parameters. Licence: {manifest.licence}.\n\n{text.strip()}\n\n"
    )
    (folder / CARD).write_text(head + _figures(manifest), encoding="utf-8")


def update_figures(folder: Path, manifest: Manifest) -> None:
    card = folder / CARD
    head = card.read_text(encoding="utf-8").partition(_FIGURES)[0] if card.exists() else ""
    card.write_text(head + _figures(manifest), encoding="utf-8")


def _figures(manifest: Manifest) -> str:
    rows = "".join(f"| {name} | {value:.2%} |\n" for name, value in manifest.scores.items())
    return (
        f"{_FIGURES}\n\nValidation figures come from training. The others come from "
        f"`tercet evaluate {manifest.task} --data DIR --save`, through the serving code.\n\n"
        f"| Measure | Value |\n|---|---|\n{rows}"
    )
