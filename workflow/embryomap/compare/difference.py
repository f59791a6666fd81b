"""Where a condition differs from the control: a permutation test over embryos."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from embryomap.arrays import Floats

MEDIAN_FLOOR, MEAN_FLOOR = 1.0, 0.02
"""Added to each location's variance, as shares of the median and the mean over locations.
Without them, a location that happens to be quiet in a few embryos would dominate."""


@dataclass(frozen=True)
class Difference:
    """`p` is corrected across locations. No p can be below `least_p` with these many embryos."""

    p: Floats
    least_p: float


def compare_embryos(
    control: Floats, other: Floats, permutations: int, rng: np.random.Generator
) -> Difference:
    """Each location's |t| against the largest |t| of each relabelling (Westfall & Young 1993).

    All relabellings are tried where there are at most `permutations` of them.
    """
    values = np.vstack([other, control])
    values = values - values.mean(axis=0)
    total, chosen = len(values), len(other)
    ways = comb(total, chosen)
    if ways <= permutations:
        groups = np.array(list(combinations(range(total), chosen)))
    else:
        drawn = rng.permuted(np.tile(np.arange(total), (permutations, 1)), axis=1)[:, :chosen]
        groups = np.vstack([np.arange(chosen), drawn])
    members = np.zeros((len(groups), total))
    np.put_along_axis(members, groups, 1, axis=1)
    largest = np.sort(
        np.concatenate(
            [_t(m, values).max(axis=1) for m in np.array_split(members, len(members) // 200 + 1)]
        )
    )
    observed = _t(members[:1], values)[0]
    p = 1 - np.searchsorted(largest, observed * (1 - 1e-9)) / len(largest)
    # With groups of one size, swapping them gives the same |t|.
    return Difference(p, max((1 + (2 * chosen == total)) / ways, 1 / len(largest)))


def _t(members: Floats, centred: Floats) -> Floats:
    """(relabellings, locations), up to a factor that they all share."""
    chosen, total = members[0].sum(), len(centred)
    between = (members @ centred) ** 2 * total / (chosen * (total - chosen))
    within = np.maximum((centred**2).sum(axis=0) - between, 0)
    floor = MEDIAN_FLOOR * np.median(within, axis=1) + MEAN_FLOOR * within.mean(axis=1)
    return np.sqrt(between / (within + floor[:, None] + 1e-9 * np.mean(centred**2) + 1e-300))
