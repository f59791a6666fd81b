"""Results that an earlier config made, and the current one does not."""

import contextlib
import os
from collections.abc import Callable, Iterable

NOT_RESULTS = {"work", "logs", "demo", "reproduce"}


def find_leftovers(results: str, kept: Iterable[str], is_ours: Callable[[str], bool]) -> list[str]:
    current = set(map(os.path.realpath, kept))
    found = []
    for folder, subfolders, names in os.walk(results):
        subfolders[:] = [name for name in subfolders if name not in NOT_RESULTS]
        paths = (os.path.join(folder, name) for name in names)
        found += [path for path in paths if os.path.realpath(path) not in current and is_ours(path)]
    return sorted(found)


def remove_files(paths: Iterable[str]) -> None:
    """And the folders that this empties."""
    for path in paths:
        os.remove(path)
        with contextlib.suppress(OSError):
            os.removedirs(os.path.dirname(path))
