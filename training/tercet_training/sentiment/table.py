"""A user's own labelled texts: a CSV file as spreadsheets save it, or JSON Lines."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_path

from tercet.errors import TercetError
from tercet_training.sentiment.data import Text
from tercet_training.split import hold_back

_SYNONYMS = {"0": "negative", "neg": "negative", "1": "positive", "pos": "positive"}
csv.field_size_limit(1 << 24)


def read_table(path: Path) -> list[tuple[str, str]]:
    """Each row's text and label."""
    content = str(from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    rows = []
    for line, text, label in _json_rows(content) if content.lstrip().startswith("{") else _csv_rows(content):
        text, label = text.strip(), re.sub(r"(?<=\d)[.,]0+$", "", label.strip().lower())
        if bool(text) != bool(label):
            raise TercetError("bad_data", f"Line {line} has no {'label' if text else 'text'}.")
        if text:
            rows.append((text, label))
    if {label for _, label in rows} <= _SYNONYMS.keys():
        rows = [(text, _SYNONYMS[label]) for text, label in rows]
    return rows


def own_sets(path: Path) -> tuple[list[str], dict[str, list[Text]], dict[str, list[Text]]]:
    """The labels, the training texts and the validation texts."""
    rows = read_table(path)
    counts = Counter(label for _, label in rows)
    labels = sorted(counts)
    print("Texts of each label:", ascii(dict(counts)))
    train, held = hold_back(rows, 0.15, label=lambda row: row[1], origin=lambda row: row[0])
    train_texts, held_texts = (
        [Text(text, labels.index(label)) for text, label in part] for part in (train, held)
    )
    return labels, {"own": train_texts}, {"own": held_texts}


def _json_rows(content: str) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(io.StringIO(content, newline=None), 1):
        if line.strip():
            try:
                row = json.loads(line)
                text, label = (row[key] for key in ("text", "label"))
            except (ValueError, KeyError, TypeError):
                raise TercetError(
                    "bad_data", f'Line {number} is not a JSON object with "text" and "label".'
                ) from None
            yield number, str(text or ""), "" if label is None else str(label)


def _csv_rows(content: str) -> Iterator[tuple[int, str, str]]:
    """The rows below the first that names both columns, whichever separator makes it do so."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(content, newline=None), delimiter=separator)
        header = next((names for names in map(_names, reader) if {"text", "label"} <= set(names)), None)
        if header is None:
            continue
        for row in reader:
            if any(row[len(header) :]):
                raise TercetError(
                    "bad_data",
                    f"Line {reader.line_num} has more cells than the header. "
                    f"Put quotes around a text that holds {separator!r}.",
                )
            if _names(row) != header:
                row += [""] * len(header)
                yield reader.line_num, row[header.index("text")], row[header.index("label")]
        return
    raise TercetError("bad_data", "The table has no header row with the columns text and label.")


def _names(row: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in row]
