"""k-means on directions, for the small problems of consensus and spectral clustering."""

import numpy as np
from scipy import sparse
from scipy.linalg import qr

from embryomap.arrays import Floats, Integers

BLOCK_POINTS = 256


def unit_rows(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def assign_directions(points: Floats, centres: Floats, steps: int = 100) -> Integers:
    """Lloyd's iteration by cosine similarity, from given centres. An empty cluster stays put."""
    points, centres = unit_rows(points), unit_rows(centres)
    labels = np.full(len(points), -1)
    for _ in range(steps):
        blocks = np.split(points, range(BLOCK_POINTS, len(points), BLOCK_POINTS))
        previous, labels = labels, np.concatenate([(b @ centres.T).argmax(axis=1) for b in blocks])
        if np.array_equal(previous, labels):
            break
        centres[labels] = 0
        centres = unit_rows(centres + sums_by_label(points, labels, len(centres)))
    return labels


def sums_by_label(rows: Floats, labels: Integers, count: int) -> Floats:
    members = np.ones(len(rows), rows.dtype), (labels, np.arange(len(rows)))
    return np.asarray(sparse.csr_array(members, shape=(count, len(rows))) @ rows)


def most_distinct_rows(points: Floats, count: int) -> Floats:
    """Rows that are as near orthogonal as pivoted QR finds (Damle, Minden & Ying 2019)."""
    return points[qr(points.T, mode="r", pivoting=True)[1][:count]]
