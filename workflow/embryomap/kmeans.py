"""k-means for the small problems of co-clustering and spectral clustering.

It is written here because importing scikit-learn takes longer than most of these fits.
"""

import numpy as np
import scipy

from embryomap.arrays import Floats, Integers

CANDIDATES = 4  # k-means++ draws this many points for each centre, and keeps the best.
MAX_STEPS = 50
BLOCK_POINTS = 256  # Points are compared with the centres in blocks that fit the processor's cache.


def k_means(points: Floats, k: int, rng: np.random.Generator) -> Integers:
    """Label each row of `points` with one of k clusters.

    The start is that of greedy k-means++ (Arthur & Vassilvitskii 2007).
    """
    centres = [rng.integers(len(points))]
    to_nearest = _squared_distances(points, points[centres])[:, 0]
    for _ in range(k - 1):
        chances = to_nearest.astype(float) + np.finfo(float).tiny
        candidates = rng.choice(len(points), CANDIDATES, p=chances / chances.sum())
        with_each = np.minimum(_squared_distances(points, points[candidates]), to_nearest[:, None])
        best = with_each.sum(axis=0).argmin()
        centres.append(candidates[best])
        to_nearest = with_each[:, best]
    return refine_labels(points, _squared_distances(points, points[centres]).argmin(axis=1), k)


def refine_labels(points: Floats, labels: Integers, k: int) -> Integers:
    """Run Lloyd's k-means from these labels until no point moves. An empty cluster stays empty."""
    for _ in range(MAX_STEPS):
        members = np.eye(k, dtype=points.dtype)[labels]
        sizes = members.sum(axis=0)
        centres = members.T @ points / np.maximum(sizes, 1)[:, None]
        # This is minus the squared distance, plus a term that is the same for every centre.
        closeness = 2 * points @ centres.T - (centres**2).sum(axis=1)
        closeness[:, sizes == 0] = -np.inf
        previous, labels = labels, closeness.argmax(axis=1)
        if np.array_equal(previous, labels):
            break
    return labels


def spherical_k_means(points: Floats, centres: Floats, steps: int = 100) -> Integers:
    """Label the points by Lloyd's k-means with cosine similarity, starting from these centres.

    The centre of an empty cluster stays where it is.
    """
    points, centres = unit_rows(points), unit_rows(centres)
    blocks = np.split(points, range(BLOCK_POINTS, len(points), BLOCK_POINTS))
    labels = np.full(len(points), -1)
    for _ in range(steps):
        previous = labels
        labels = np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])
        if np.array_equal(previous, labels):
            break
        centres[labels] = 0
        centres = unit_rows(centres + sums_by_label(points, labels, len(centres)))
    return labels


def most_distinct_rows(points: Floats, count: int) -> Floats:
    """Pick `count` nearly orthogonal rows by pivoted QR (Damle, Minden & Ying 2019)."""
    _, pivots = scipy.linalg.qr(points.T, mode="r", pivoting=True)
    return points[pivots[:count]]


def unit_rows(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def sums_by_label(rows: Floats, labels: Integers, count: int) -> Floats:
    """Return the (count, columns) sums of the rows that have each label."""
    ones = np.ones(len(rows), rows.dtype)
    members = scipy.sparse.csr_array(
        (ones, (labels, np.arange(len(rows)))), shape=(count, len(rows))
    )
    return np.asarray(members @ rows)


def _squared_distances(points: Floats, centres: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", points, points)[:, None] + (centres**2).sum(axis=1)
    return np.asarray(np.maximum(lengths - 2 * points @ centres.T, 0))
