"""Where downloads are kept, and what is remembered of those that failed."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit


@dataclass(frozen=True)
class RetryPolicy:
    """Waits double with each failed try."""

    retries: int
    backoff_seconds: float
    timeout_seconds: float


def cached_path(address: str, folder: str) -> str:
    """The address's own path, under `folder`. A mirror's files are therefore not fetched again."""
    split = urlsplit(address)
    parts = [part for part in split.path.split("/") if part.strip(".")]
    if split.query:
        digest = hashlib.sha256(split.query.encode()).hexdigest()[:16]
        parts[-1:] = ["-".join([digest, *parts[-1:]])]
    return "/".join([folder, *(re.sub(r"[\\:]", "_", part) for part in parts)])


def refusal_path(path: str | Path) -> Path:
    return Path(f"{path}.refused")


def recorded_refusal(path: str | Path) -> str:
    """Why the server gave no image for this path, or nothing."""
    note = refusal_path(path)
    return note.read_text(encoding="utf-8") if note.exists() else ""
