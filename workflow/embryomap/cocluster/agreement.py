"""How alike two partitions of the same locations are."""

import numpy as np

from embryomap.arrays import Floats, Integers


def contingency(first: Integers, second: Integers, size: int = 0) -> Floats:
    size = max(size, first.max() + 1, second.max() + 1)
    return np.bincount(first * size + second, minlength=size**2).reshape(size, size).astype(float)


def jaccard_indices(first: Integers, second: Integers, k: int) -> Floats:
    """(k, k): each cluster of the first partition against each of the second."""
    shared = contingency(first, second, k)
    return np.asarray(shared / np.maximum(shared.sum(1)[:, None] + shared.sum(0) - shared, 1))


def adjusted_rand_index(first: Integers, second: Integers) -> float:
    """Written out, because importing scikit-learn for it would take longer than a small fit."""
    shared = contingency(first, second)
    both, in_first, in_second, pairs = (
        np.sum(counts * (counts - 1))
        for counts in (shared, shared.sum(1), shared.sum(0), shared.sum())
    )
    expected, most = in_first * in_second / pairs, (in_first + in_second) / 2
    return float((both - expected) / (most - expected)) if most > expected else 1.0
