"""Level and extent in synthetic images, where a domain changes its size but not its brightness."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.boundaries import CONTROL, PERCENT
from benchmarks.painted_pools import MUTANT, painted, study
from benchmarks.painting import real_outlines
from embryomap import compare_conditions
from embryomap.arrays import Points

EVEN = np.ones(len(PERCENT))
CENTRAL = expit(PERCENT - 35) * expit(65 - PERCENT)
TRUNK = expit((PERCENT - 12) / 2) * expit((88 - PERCENT) / 2)
# Each case has the control's pattern and the mutant's, along the egg and from dorsal to ventral.
CASES = {
    "a third as long": ((CENTRAL, EVEN), (expit(PERCENT - 45) * expit(55 - PERCENT), EVEN)),
    "filling the embryo": ((CENTRAL, EVEN), (EVEN, EVEN)),
    "ventral, a quarter narrower": (
        (TRUNK, expit((PERCENT - 72) / 2)),
        (TRUNK, expit((PERCENT - 79) / 2)),
    ),
}


def resized(outlines: Sequence[Points], case: str, fluorescent: bool, count: int) -> pd.Series:
    """Return the summary of one painted study, in which both groups have the same gains."""
    draws = []
    for condition, (along, down) in zip((CONTROL, MUTANT), CASES[case], strict=True):
        pool = painted(np.tile(along, (count, 1)), outlines, 0, down=down, fluorescent=fluorescent)
        draws.append((pool, np.arange(len(pool.rows)), condition, "May"))
    return compare_conditions(study([draws])).summary.iloc[0]


def run(data: Path) -> Iterator[str]:
    outlines = real_outlines(data, 12)
    for case, fluorescent in product(CASES, (True, False)):
        row = resized(outlines, case, fluorescent, 12)
        yield (
            f"{case}, {'fluorescent' if fluorescent else 'purple'}: level x{row['level_ratio']:.2f}"
            f", extent x{row['extent_ratio']:.2f}, {row['change'] or 'no change'} "
            f"({row['n_embryos']} against {row['n_control']})"
        )
