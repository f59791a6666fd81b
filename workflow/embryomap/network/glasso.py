"""The graphical lasso: minimise tr(K Theta) - log det Theta + lambda * sum |Theta_ij|.

The diagonal is penalised too, as in R's glasso. The method is block coordinate descent on
W = inverse(Theta) (Friedman, Hastie & Tibshirani 2008): each column is a lasso, solved on its
active set. The problem splits exactly into the components of |K_ij| > lambda.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, leaves_list, linkage
from scipy.spatial.distance import squareform

from embryomap.arrays import Floats, Integers
from embryomap.network.glasso_loops import largest_difference, residual_norm, sweep

OVERSHOOT = 0.7
SMALL = 200
"""A component of so few genes costs next to nothing, so it is solved more exactly than asked."""
PATIENT_SWEEPS = 40
"""After this many, only plain sweeps in double precision are made: they are certain to converge."""


@dataclass(frozen=True)
class Solution:
    """`violation` is a proven bound on how far any optimality condition is from holding."""

    penalty: float
    precision: sparse.csr_array
    violation: float
    converged: bool


def solve_path(
    kernel: Floats, penalties: Sequence[float], *, tolerance: float = 1e-3, max_sweeps: int = 500
) -> Iterator[Solution]:
    """Solve for each penalty, from the largest down, each starting from the one before."""
    penalties = sorted(penalties, reverse=True)
    order, components = _nested_components(kernel, penalties)
    largest_component = np.bincount(components[-1]).max()
    solver = _Solver(kernel[np.ix_(order, order)], is_large=largest_component > SMALL)
    previous = max(kernel.max(), -kernel.min(), penalties[0])
    everyone = np.arange(len(kernel))
    for penalty, labels in zip(penalties, components, strict=True):
        diagonal = 1 / (solver.exact_kernel.diagonal() + penalty)
        blocks, violation = [], 0.0
        bounds = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
        for start, stop in pairwise(bounds.tolist()):
            if stop - start > 1:
                solver.relax(start, stop, penalty, penalty / previous)
                block, bound = solver.solve(start, stop, penalty, tolerance, max_sweeps)
                blocks.append((start + block.row, start + block.col, block.data))
                diagonal[start:stop], violation = 0, max(violation, bound)
        rows, columns, values = map(
            np.concatenate, zip((everyone, everyone, diagonal), *blocks, strict=True)
        )
        whole = sparse.csr_array((values, (order[rows], order[columns])), shape=kernel.shape)
        yield Solution(penalty, whole, violation, violation <= tolerance)
        previous = penalty


def _nested_components(kernel: Floats, penalties: Sequence[float]) -> tuple[Integers, Integers]:
    """An order in which every component at every penalty is a contiguous run, and the labels.

    Within that, like genes follow each other. They read the same rows of W, from the cache.
    """
    if len(kernel) == 1:
        return np.zeros(1, int), np.zeros((len(penalties), 1), int)
    strength = np.abs(squareform(kernel, checks=False))
    top = max(strength.max(), *penalties)
    distance = np.subtract(top, strength, out=strength)
    rank = np.argsort(leaves_list(linkage(distance, "average")))
    tree, labels = linkage(distance, "single"), []
    for penalty in penalties:
        component = fcluster(tree, np.nextafter(top - penalty, -1), "distance")
        first = np.full(component.max() + 1, len(kernel))
        np.minimum.at(first, component, rank)
        labels.append(first[component])
    order = np.lexsort([rank, *labels])
    return order, np.array(labels)[:, order]


class _Solver:
    """W and the lassos' solutions. A component is solved in place, in rows `start` to `stop`.

    Sweeps wait on memory, so a large problem is held in single precision while that suffices.
    """

    def __init__(self, kernel: Floats, is_large: bool) -> None:
        self.exact_kernel = np.ascontiguousarray(kernel, np.float64)
        self.kernel = self.exact_kernel.astype(np.float32) if is_large else self.exact_kernel
        self.covariance = np.zeros(kernel.shape, self.kernel.dtype)
        # A gene's lasso has weights for the first `counts[gene]` genes of its row in `links`.
        self.links = np.empty(kernel.shape, np.int32)
        self.weights = np.empty(kernel.shape)
        self.counts = np.zeros(len(kernel), np.int64)

    def relax(self, start: int, stop: int, penalty: float, shrink: float) -> None:
        """Moving the last solution towards K keeps it positive definite and makes it feasible."""
        span = np.s_[start:stop, start:stop]
        kernel, covariance = self.kernel[span], self.covariance[span]
        covariance -= kernel
        covariance *= shrink
        covariance += kernel
        np.fill_diagonal(covariance, kernel.diagonal() + penalty)

    def solve(
        self, start: int, stop: int, penalty: float, tolerance: float, max_sweeps: int
    ) -> tuple[sparse.coo_array, float]:
        is_small = stop - start <= SMALL
        # The bound on the violation is a sum over the genes, so more of them must settle further.
        check_below = tolerance / (1000 if is_small else max(20, (stop - start) / 50))
        change, overshoot = 0.03, 0.0
        for done in range(1, max_sweeps + 1):
            if done > PATIENT_SWEEPS:
                self._use_double_precision(start, stop, penalty)
            rounding = float(np.finfo(self.kernel.dtype).eps)
            state = self.kernel, self.covariance, self.links, self.weights, self.counts
            # Errors of the lassos add up along the genes, and overshooting would amplify them.
            accuracy = max(change / 200, rounding)
            previous, change = change, sweep(*state, start, stop, penalty, accuracy, overshoot)
            is_settled = max(change, accuracy) < max(check_below, 40 * rounding)
            if (is_settled and not overshoot) or done == max_sweeps:
                precision = self._precision(start, stop)
                violation = self._violation(precision, start, stop, penalty)
                if violation <= tolerance:
                    break
                check_below = change * tolerance / min(violation, 1)
                if check_below < 10 * rounding:
                    self._use_double_precision(start, stop, penalty)
            # Over-relaxation pays where progress is slow. The last sweep is always a plain one.
            if is_settled or done >= PATIENT_SWEEPS:
                overshoot = 0
            elif done > 1 and change > previous / (1.5 if is_small else 3):
                overshoot = OVERSHOOT
        return precision, violation

    def _use_double_precision(self, start: int, stop: int, penalty: float) -> None:
        if self.kernel is not self.exact_kernel:
            self.kernel, self.covariance = self.exact_kernel, self.covariance.astype(float)
            self.relax(start, stop, penalty, 1)  # The diagonal, too, was rounded.

    def _precision(self, start: int, stop: int) -> sparse.coo_array:
        counts = self.counts[start:stop]
        rows, slots = np.nonzero(np.arange(counts.max()) < counts[:, None])
        columns, betas = self.links[start + rows, slots] - start, self.weights[start + rows, slots]
        covariance = self.covariance[start:stop, start:stop]
        explained = np.bincount(rows, betas * covariance[rows, columns], len(counts))
        diagonal = 1 / (covariance.diagonal() - explained)
        halves, own = -betas * diagonal[rows] / 2, np.arange(len(counts))
        at = np.concatenate([rows, columns, own]), np.concatenate([columns, rows, own])
        entries = np.concatenate([halves, halves, diagonal])
        return sparse.csr_array((entries, at), shape=covariance.shape).tocoo()

    def _violation(
        self, precision: sparse.coo_array, start: int, stop: int, penalty: float
    ) -> float:
        """Bound the error of the optimality conditions without inverting Theta.

        With R = I - Theta W, inverse(Theta) = W inverse(I - R), so no entry of it differs from
        W by more than max|W| |R| / (1 - |R|), in the 1-norm.
        """
        offsets = np.searchsorted(precision.row, np.arange(stop - start + 1))
        rows, columns = start + precision.row.astype(int), start + precision.col.astype(int)
        norm = residual_norm(offsets, columns, precision.data, self.covariance, start)
        if not norm < 1:
            return np.inf
        gaps = self.covariance[rows, columns] - self.exact_kernel[rows, columns]
        on_edges = np.abs(gaps - penalty * np.sign(precision.data)).max()
        elsewhere = largest_difference(self.covariance, self.exact_kernel, start, stop) - penalty
        largest = float(self.covariance.diagonal()[start:stop].max())
        return float(max(on_edges, elsewhere) + largest * norm / (1 - norm))
