"""Results that an earlier config made, and the current one does not."""

import contextlib
import os
from collections.abc import Iterable

NEVER_LEFT_OVER = {"demo", "reproduce"}


def find_leftovers(results: str, own_files: Iterable[str], kept: Iterable[str]) -> list[str]:
    current = set(map(os.path.realpath, kept))
    return [
        path
        for path in own_files
        if os.path.realpath(path) not in current
        and NEVER_LEFT_OVER.isdisjoint(os.path.relpath(path, results).split("/"))
    ]


def remove_files(paths: Iterable[str]) -> None:
    """And the folders that this empties."""
    for path in paths:
        os.remove(path)
        with contextlib.suppress(OSError):
            os.removedirs(os.path.dirname(path))
