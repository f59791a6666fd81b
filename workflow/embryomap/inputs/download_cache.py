"""Where downloads are kept, and what is remembered of those that failed for good."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Patience:
    """Waits double after each failed try."""

    retries: int
    backoff_seconds: float
    timeout_seconds: float


def cached_path(address: str, folder: str) -> str:
    """The address's own path, under `folder`. A mirror's files are therefore not fetched again."""
    parts = [part for part in urlsplit(address).path.split("/") if part.strip(".")]
    return "/".join([folder, *(re.sub(r"[\\:]", "_", part) for part in parts)])


def refusal_path(path: str | Path) -> Path:
    return Path(f"{path}.refused")


def recorded_refusal(path: str | Path) -> str:
    """Why the server gave no image for this path, or nothing."""
    note = refusal_path(path)
    return note.read_text(encoding="utf-8") if note.exists() else ""
