"""Arrays that pass from one job to the next."""

from pathlib import Path
from typing import Any

import numpy as np


def write_arrays(path: str | Path, **arrays: Any) -> None:
    np.savez(path, allow_pickle=False, **{name: np.asarray(a) for name, a in arrays.items()})


def read_arrays(path: str | Path) -> dict[str, Any]:
    with np.load(path) as arrays:
        return dict(arrays)
