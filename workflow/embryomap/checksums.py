"""Checksums, by which content and not a date decides whether anything has changed."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from embryomap.errors import InputError

# Some file systems keep dates to two seconds, so a younger file could change under the same date.
SETTLED_NANOSECONDS = 2_000_000_000
CHANGED = "{}: the file has changed since this run began. Run again once it is complete."


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def file_checksum(path: str | Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def replace_text(path: Path, text: str) -> None:
    replace_bytes(path, text.encode())


def replace_bytes(path: Path, content: bytes) -> None:
    """Write a file so that a crash leaves the old one or the new one, but never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    partial.write_bytes(content)
    partial.replace(path)


class Digested(dict[str, Any]):
    """Bulky params. The job gets all of them, while Snakemake records and prints only a digest."""

    def __repr__(self) -> str:
        return f"<digest {short_digest(json.dumps(self).encode())}>"


class Checksums:
    """Checksums of files, remembered in `memory` so that an untouched file is not read again."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._known: dict[str, list[str]] = {}
        self._has_news = False
        with suppress(OSError, ValueError):
            self._known = json.loads(memory.read_bytes())

    def __call__(self, path: str | Path) -> str:
        try:
            state = _state_of(path)
            known_state, checksum = self._known.get(str(path), ("", ""))
            if not state or state != known_state:
                is_settled = time.time_ns() - os.stat(path).st_ctime_ns > SETTLED_NANOSECONDS
                checksum = file_checksum(path)
                self._known[str(path)] = [state if is_settled else "", checksum]
                self._has_news = True
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
        return checksum

    def save(self) -> None:
        if self._has_news:
            replace_text(self._memory, json.dumps(self._known))
            self._has_news = False


@dataclass(frozen=True)
class PlannedFiles:
    """Users' files, each with the checksum that it had when the run was planned.

    `pictures` has the files of each picture, by its path and scene. Snakemake records no param of
    this type, so it reruns nothing by itself.
    """

    checksums: dict[str, str] = field(repr=False)
    pictures: dict[tuple[str, str], list[str]] = field(default_factory=dict, repr=False)
    _states: dict[str, str] = field(default_factory=dict, repr=False)  # As `reading` began.

    def content_of(self, path: str, scene: str) -> str:
        """Return a text that changes when a picture does, even if it is not among the planned."""
        checksums = [self.checksums[file] for file in self.pictures.get((path, scene), ())]
        return path + ("".join(checksums) or _state_of(path))

    @contextmanager
    def reading(self, checksum: Callable[[str], str] = file_checksum) -> Iterator[None]:
        """Fail unless the files hold the planned content from the start of the block to its end.

        A file that was replaced and then restored has the right checksum again, but a new state.
        """
        self._states.update({path: _state_of(path) for path in self.checksums})
        for path, planned in self.checksums.items():
            if not self._states[path] or checksum(path) != planned:
                raise InputError(CHANGED.format(path))
        try:
            yield
        finally:
            if changed := self.changed(self.checksums):
                raise InputError(CHANGED.format(changed[0]))

    def changed(self, paths: Iterable[str]) -> list[str]:
        """Return those of these files that have changed since `reading` began."""
        watched = (path for path in paths if path in self._states)
        return [path for path in watched if _state_of(path) != self._states[path]]


def _state_of(path: str | Path) -> str:
    """Return a text that changes whenever the file does. It is empty if there is no such file."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return ""
    # Unlike the size and the date, the last two do not survive a swap or a copy.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
