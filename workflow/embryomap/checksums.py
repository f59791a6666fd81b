"""Checksums, by which content and not a date decides whether anything has changed."""

import hashlib
import json
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from embryomap.errors import InputError

# Some file systems keep dates to two seconds, so a younger file could change under the same date.
SETTLED_NANOSECONDS = 2_000_000_000


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def file_checksum(path: str | Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def replace_text(path: Path, text: str) -> None:
    """Write a file so that a crash leaves the old one or the new one, but never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    partial.write_text(text, encoding="utf-8")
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
            status = os.stat(path)
            # Unlike the size and the date, the last two do not survive a swap or a copy.
            state = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
            known_state, checksum = self._known.get(str(path), ("", ""))
            if state != known_state:
                is_settled = time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS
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
