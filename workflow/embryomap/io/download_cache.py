"""Where downloads are kept, and what is remembered of those that failed.

This is apart from `downloads`, so that planning a run and reading an image need no HTTP library.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit


@dataclass(frozen=True)
class RetryPolicy:
    """How often a download is tried again. The wait starts at `backoff_seconds`, and doubles."""

    retries: int
    backoff_seconds: float
    timeout_seconds: float


def cached_path(address: str, folder: str) -> str:
    """Return where the file at an address is kept, which is the address's own path under `folder`.

    The host is left out, so that changing to a mirror fetches nothing again.
    """
    split = urlsplit(address)
    parts = [part for part in split.path.split("/") if part.strip(".")]  # ".." would escape.
    if split.query:
        digest = hashlib.sha256(split.query.encode()).hexdigest()[:16]
        parts[-1:] = ["-".join([digest, *parts[-1:]])]
    return "/".join([folder, *(re.sub(r"[\\:]", "_", part) for part in parts)])


def refusal_path(path: str | Path) -> Path:
    """Return the path of the note that says why the server gave no image for `path`."""
    return Path(f"{path}.refused")


def recorded_refusal(path: str | Path) -> str:
    """Return why the server gave no image for this path, or "" if nothing is recorded."""
    note = refusal_path(path)
    return note.read_text(encoding="utf-8") if note.exists() else ""
