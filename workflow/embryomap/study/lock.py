"""Keep two runs out of one results folder, with locks that die with their processes."""

import fcntl
import os
import sys
from functools import cache

from embryomap.errors import InputError

LOCK_VARIABLE = "EMBRYOMAP_LOCK"
"""The environment variable that tells jobs the lock's path."""


@cache
def hold_lock(path: str) -> None:
    """Held until the process ends, however it ends. Snakemake's own lock outlives a kill."""
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        fcntl.flock(_open(path), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is writing to this results folder (it holds {path})."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be locked ({error.strerror}). Put `results` on another file system."
        ) from None
    _wait_for_orphans(path)


def join_lock() -> None:
    """A job may outlive a run that was killed, and the next run must wait for it."""
    if path := os.getenv(LOCK_VARIABLE):
        fcntl.flock(_open(f"{path}.jobs"), fcntl.LOCK_SH)


def _wait_for_orphans(path: str) -> None:
    jobs = _open(f"{path}.jobs")
    try:
        fcntl.flock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print("Waiting for the jobs of a killed run to end.", file=sys.stderr, flush=True)
        fcntl.flock(jobs, fcntl.LOCK_EX)
    os.close(jobs)


def _open(path: str) -> int:
    return os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
