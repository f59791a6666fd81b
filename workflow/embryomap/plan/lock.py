"""Keep two runs out of one results folder, with a lock that dies with its run."""

import fcntl
import os

from embryomap.errors import InputError


def hold_lock(path: str) -> None:
    """Held until the process ends, however it ends. Snakemake's own lock outlives a kill."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        fcntl.flock(os.open(path, os.O_CREAT | os.O_RDWR, 0o666), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is writing to this results folder (it holds {path})."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be locked ({error.strerror}). Put `results` on another file system."
        ) from None
