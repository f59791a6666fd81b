"""The graphical lasso, which minimises tr(K Theta) - log det Theta + lambda * sum |Theta_ij|.

K is the kernel and Theta the precision matrix, whose entries off the diagonal are the edges. The
diagonal is penalised too, as in R's glasso.

The method is block coordinate descent on the covariance W = inverse(Theta) (Friedman, Hastie &
Tibshirani 2008). A sweep solves one lasso for each gene's column of W. The problem splits exactly
into the connected components of |K_ij| > lambda, which are solved one at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, leaves_list, linkage
from scipy.spatial.distance import squareform

from embryomap.arrays import Floats, Integers
from embryomap.network.glasso_loops import largest_difference, residual_norm, sweep
from embryomap.network.kernel import gene_scales, rescale
from embryomap.settings import NetworkSettings

OVERSHOOT = 0.7  # Where progress is slow, each update goes this much further than its lasso asks.
SMALL_COMPONENT = 200  # So few genes cost almost nothing, and are solved more exactly than asked.
# After this many sweeps, only plain ones in double precision are made. Those always converge.
MAX_FAST_SWEEPS = 40


class _Entries(NamedTuple):
    """A component's part of Theta, by row. To make a SciPy array takes longer than a small fit."""

    rows: Integers
    columns: Integers
    values: Floats


@dataclass(frozen=True)
class Solution:
    """Theta at one lambda. `violation` is a proven bound on any optimality condition's error."""

    penalty: float
    precision: sparse.csr_array
    violation: float
    converged: bool


def solve_path(
    kernel: Floats,
    penalties: Sequence[float],
    *,
    tolerance: float = NetworkSettings.tolerance,
    max_sweeps: int = NetworkSettings.max_sweeps,
) -> Iterator[Solution]:
    """Yield the solution for each penalty, from the largest down. Each starts from the last."""
    penalties = sorted(penalties, reverse=True)
    order, components = _nested_components(kernel, penalties)
    largest_component = np.bincount(components[-1]).max()
    solver = _Solver(kernel[np.ix_(order, order)], is_large=largest_component > SMALL_COMPONENT)
    previous = max(kernel.max(), -kernel.min(), penalties[0])
    all_genes = np.arange(len(kernel))
    for penalty, labels in zip(penalties, components, strict=True):
        # This is the solution for a gene without edges. Components replace their part of it.
        diagonal = 1 / (solver.exact_kernel.diagonal() + penalty)
        blocks, violation = [], 0.0
        bounds = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
        for start, stop in pairwise(bounds.tolist()):
            if stop - start > 1:
                solver.warm_start(start, stop, penalty, penalty / previous)
                block, bound = solver.solve(start, stop, penalty, tolerance, max_sweeps)
                blocks.append(block)
                diagonal[start:stop] = 0
                violation = max(violation, bound)
        parts = [(all_genes, all_genes, diagonal), *blocks]
        rows, columns, values = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        precision = sparse.csr_array((values, (order[rows], order[columns])), shape=kernel.shape)
        yield Solution(penalty, precision, violation, converged=violation <= tolerance)
        previous = penalty


def solve_scaled_path(
    kernel: Floats, crowded: Floats, penalties: Sequence[float], tolerance: float, max_sweeps: int
) -> Iterator[Solution]:
    """Do as `solve_path`, with each gene's penalty scaled by its crowding.

    Lambdas that give the genes the same scales share a kernel, so they can start from each other.
    """
    descending = sorted(penalties, reverse=True)
    for scales, group in groupby(descending, lambda value: gene_scales(crowded, value).tolist()):
        rescaled = rescale(kernel, np.array(scales))
        yield from solve_path(rescaled, list(group), tolerance=tolerance, max_sweeps=max_sweeps)


def _nested_components(kernel: Floats, penalties: Sequence[float]) -> tuple[Integers, Integers]:
    """Order the genes so that every component, at every penalty, is an unbroken run.

    Return that order and the (penalties, genes) component labels in it. Within a component, similar
    genes follow each other, because they read the same rows of W and find them in the cache.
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
        # A component is labelled by the lowest rank among its genes.
        lowest_rank = np.full(component.max() + 1, len(kernel))
        np.minimum.at(lowest_rank, component, rank)
        labels.append(lowest_rank[component])
    order = np.lexsort([rank, *labels])
    return order, np.array(labels)[:, order]


class _Solver:
    """Holds W and each gene's lasso, and solves the component of genes `start` to `stop` in place.

    Memory limits the speed of a sweep, so a large problem is held in single precision for as long
    as that is accurate enough.
    """

    def __init__(self, kernel: Floats, is_large: bool) -> None:
        self.exact_kernel = np.ascontiguousarray(kernel, np.float64)
        self.kernel = self.exact_kernel.astype(np.float32) if is_large else self.exact_kernel
        self.covariance = np.zeros(kernel.shape, self.kernel.dtype)
        # A gene's lasso has weights for the first `counts[gene]` genes of its row in `links`.
        self.links = np.empty(kernel.shape, np.int32)
        self.weights = np.empty(kernel.shape)
        self.counts = np.zeros(len(kernel), np.int64)

    def warm_start(self, start: int, stop: int, penalty: float, shrink: float) -> None:
        """Move the last W towards K, which makes it feasible and keeps it positive definite."""
        span = np.s_[start:stop, start:stop]
        kernel, covariance = self.kernel[span], self.covariance[span]
        covariance -= kernel
        covariance *= shrink
        covariance += kernel
        np.fill_diagonal(covariance, kernel.diagonal() + penalty)

    def solve(
        self, start: int, stop: int, penalty: float, tolerance: float, max_sweeps: int
    ) -> tuple[_Entries, float]:
        """Sweep until the component meets the tolerance. Return its Theta and its violation."""
        is_small = stop - start <= SMALL_COMPONENT
        # The violation is checked once a sweep changes W by less than this. Its bound is a sum over
        # the genes, so a larger component has to settle further.
        check_below = tolerance / (1000 if is_small else max(20, (stop - start) / 50))
        change, overshoot = 0.03, 0.0
        for sweeps in range(1, max_sweeps + 1):
            if sweeps > MAX_FAST_SWEEPS:
                self._use_double_precision(start, stop, penalty)
            rounding = float(np.finfo(self.kernel.dtype).eps)
            state = self.kernel, self.covariance, self.links, self.weights, self.counts
            # The lassos' errors add up along the genes, and overshooting amplifies them, so each
            # lasso is solved far more exactly than W is known.
            accuracy = max(change / 200, rounding)
            previous, change = change, sweep(*state, start, stop, penalty, accuracy, overshoot)
            is_settled = max(change, accuracy) < max(check_below, 40 * rounding)
            if (is_settled and overshoot == 0) or sweeps == max_sweeps:
                precision = self._precision(start, stop)
                violation = self._violation(precision, start, stop, penalty)
                if violation <= tolerance:
                    break
                check_below = change * tolerance / min(violation, 1)
                if check_below < 10 * rounding:
                    self._use_double_precision(start, stop, penalty)
            # Overshooting helps while progress is slow. The sweep before a check is a plain one.
            if is_settled or sweeps >= MAX_FAST_SWEEPS:
                overshoot = 0
            elif sweeps > 1 and change > previous / (1.5 if is_small else 3):
                overshoot = OVERSHOOT
        return precision, violation

    def _use_double_precision(self, start: int, stop: int, penalty: float) -> None:
        if self.kernel is not self.exact_kernel:
            self.kernel, self.covariance = self.exact_kernel, self.covariance.astype(float)
            self.warm_start(start, stop, penalty, shrink=1)  # The diagonal was rounded too.

    def _precision(self, start: int, stop: int) -> _Entries:
        """Compute Theta from the lassos. Each edge is the mean of its two genes' estimates."""
        counts = self.counts[start:stop]
        rows, slots = np.nonzero(np.arange(counts.max()) < counts[:, None])
        columns, betas = self.links[start + rows, slots] - start, self.weights[start + rows, slots]
        covariance = self.covariance[start:stop, start:stop]
        explained = np.bincount(rows, betas * covariance[rows, columns], len(counts))
        diagonal = 1 / (covariance.diagonal() - explained)
        halves, genes = -betas * diagonal[rows] / 2, np.arange(len(counts))
        size = len(genes)
        places = np.concatenate([rows * size + columns, columns * size + rows, genes * (size + 1)])
        distinct, numbers = np.unique(places, return_inverse=True)
        values = np.bincount(numbers, np.concatenate([halves, halves, diagonal]))
        return _Entries(start + distinct // size, start + distinct % size, values.astype(float))

    def _violation(self, precision: _Entries, start: int, stop: int, penalty: float) -> float:
        """Bound the error of the optimality conditions without inverting Theta.

        The conditions are that inverse(Theta) - K is lambda sign(Theta) on the edges, and at most
        lambda in size elsewhere. With R = I - Theta W, inverse(Theta) = W inverse(I - R). So none
        of its entries differs from W's by more than max|W| |R| / (1 - |R|), in the 1-norm.
        """
        rows, columns, values = precision
        offsets = np.searchsorted(rows, np.arange(start, stop + 1))
        norm = residual_norm(offsets, columns, values, self.covariance, start)
        if np.isnan(norm) or norm >= 1:
            return np.inf
        gaps = self.covariance[rows, columns] - self.exact_kernel[rows, columns]
        on_edges = np.abs(gaps - penalty * np.sign(values)).max()
        elsewhere = largest_difference(self.covariance, self.exact_kernel, start, stop) - penalty
        largest = float(self.covariance.diagonal()[start:stop].max())
        return float(max(on_edges, elsewhere) + largest * norm / (1 - norm))
