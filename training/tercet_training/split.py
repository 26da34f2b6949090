"""The validation split of labelled items."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from tercet.errors import TercetError

T = TypeVar("T")


def hold_back(
    items: Sequence[T], share: float, *, label: Callable[[T], str], origin: Callable[[T], str]
) -> tuple[list[T], list[T]]:
    """Training and validation items. Within a class, no origin is in both if that can be had."""
    classes: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, item in enumerate(items):
        classes[label(item)][origin(item)].append(index)
    if len(classes) < 2:
        raise TercetError("bad_data", f"Training needs two classes or more; found {list(classes)}.")
    held: set[int] = set()
    for name, origins in classes.items():
        total = sum(map(len, origins.values()))
        if total < 2:
            raise TercetError("bad_data", f"The class {name!r} has only one example.")
        room = max(1, round(total * share))
        groups = [origins[key] for key in sorted(origins, key=lambda key: zlib.crc32(key.encode()))]
        chosen: list[int] = []
        for group in groups:
            if len(chosen) + len(group) <= room:
                chosen += group
        held.update(chosen or min(groups, key=len)[:room])
    return [x for i, x in enumerate(items) if i not in held], [items[i] for i in sorted(held)]
