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
from scipy.sparse.csgraph import connected_components

from embryomap.arrays import Floats, Integers
from embryomap.compiled import compiled


@dataclass(frozen=True)
class Solution:
    """`violation` is a proven bound on how far any optimality condition is from holding."""

    penalty: float
    precision: sparse.csr_array
    violation: float
    converged: bool


def solve_path(
    kernel: Floats, penalties: Sequence[float], *, tolerance: float = 1e-4, max_sweeps: int = 500
) -> Iterator[Solution]:
    """Solve for each penalty, from the largest down, each starting from the one before."""
    penalties = sorted(penalties, reverse=True)
    order, components = _nested_components(kernel, penalties)
    kernel = np.ascontiguousarray(kernel[np.ix_(order, order)], dtype=np.float64)
    covariance, coefficients = np.zeros(kernel.shape), np.zeros(kernel.shape)
    largest_link = max(np.abs(kernel).max(initial=0), penalties[0])
    for index, (penalty, labels) in enumerate(zip(penalties, components, strict=True)):
        shrink = penalty / penalties[index - 1] if index else penalty / largest_link
        bounds = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
        diagonal = 1 / (kernel.diagonal() + penalty)
        blocks, violation = [], 0.0
        for start, stop in pairwise(bounds.tolist()):
            if stop - start > 1:
                block = _Block(kernel, covariance, coefficients, start, stop, penalty)
                precision, bound = block.solve(shrink, tolerance, max_sweeps)
                blocks.append((start + precision.row, start + precision.col, precision.data))
                diagonal[start:stop], violation = 0, max(violation, bound)
        everyone = np.arange(len(kernel))
        rows, columns, values = map(
            np.concatenate, zip((everyone, everyone, diagonal), *blocks, strict=True)
        )
        whole = sparse.csr_array((values, (order[rows], order[columns])), shape=kernel.shape)
        yield Solution(penalty, whole, violation, violation <= tolerance)


def _nested_components(kernel: Floats, penalties: Sequence[float]) -> tuple[Integers, Integers]:
    """An order in which every component at every penalty is a contiguous run, and the labels."""
    rows, columns = np.nonzero(np.triu(np.abs(kernel) > penalties[-1], 1))
    strength = np.abs(kernel[rows, columns])
    labels = []
    for penalty in penalties:
        linked = strength > penalty
        graph = sparse.csr_array((linked[linked], (rows[linked], columns[linked])), kernel.shape)
        labels.append(connected_components(graph, directed=False)[1])
    order = np.lexsort(labels)
    return order, np.array(labels)[:, order]


@dataclass(frozen=True)
class _Block:
    """One component, solved in place in the rows and columns `start` to `stop`."""

    kernel: Floats
    covariance: Floats
    coefficients: Floats
    start: int
    stop: int
    penalty: float

    def solve(
        self, shrink: float, tolerance: float, max_sweeps: int
    ) -> tuple[sparse.coo_array, float]:
        span = np.s_[self.start : self.stop, self.start : self.stop]
        kernel, covariance = self.kernel[span], self.covariance[span]
        # Moving the last solution towards K keeps it positive definite and makes it feasible.
        covariance -= kernel
        covariance *= shrink
        covariance += kernel
        np.fill_diagonal(covariance, kernel.diagonal() + self.penalty)
        arrays = self.kernel, self.covariance, self.coefficients
        change, check_below = 1.0, tolerance / 10
        for sweep in range(1, max_sweeps + 1):
            change = _sweep(*arrays, self.start, self.stop, self.penalty, change / 100)
            if change < check_below or sweep == max_sweeps:
                precision = _precision(covariance, self.coefficients[span])
                violation = self._violation(precision, span)
                if violation <= tolerance:
                    break
                check_below = change * tolerance / min(violation, 1)
        return precision, violation

    def _violation(self, precision: sparse.coo_array, span: tuple[slice, slice]) -> float:
        """Bound the error of the optimality conditions without inverting Theta.

        With R = I - Theta W, inverse(Theta) = W inverse(I - R), so no entry of it differs from
        W by more than max|W| |R| / (1 - |R|), in the 1-norm.
        """
        covariance = self.covariance[span]
        rows = precision.tocsr()
        norm = _residual_norm(rows.indptr, rows.indices, rows.data, self.covariance, self.start)
        if not norm < 1:
            return np.inf
        at = precision.row, precision.col
        slack = covariance[at] - self.kernel[span][at] - self.penalty * np.sign(precision.data)
        outside = _largest_difference(self.covariance, self.kernel, self.start, self.stop)
        of_covariance = max(np.abs(slack).max(), outside - self.penalty)
        return float(of_covariance + covariance.diagonal().max() * norm / (1 - norm))


def _precision(covariance: Floats, coefficients: Floats) -> sparse.coo_array:
    rows, columns = np.nonzero(coefficients)
    betas = coefficients[rows, columns]
    explained = np.bincount(rows, betas * covariance[rows, columns], len(covariance))
    diagonal = 1 / (covariance.diagonal() - explained)
    links = sparse.csr_array((-betas * diagonal[rows], (rows, columns)), shape=covariance.shape)
    return sparse.coo_array((links + links.T) / 2 + sparse.diags_array(diagonal))


@compiled
def _sweep(
    kernel: Floats,
    covariance: Floats,
    coefficients: Floats,
    start: int,
    stop: int,
    penalty: float,
    accuracy: float,
) -> float:
    """Update every column of W once, and return the largest change."""
    size = stop - start
    active = np.empty(size, np.int64)
    column = np.empty(size)
    largest = 0.0
    for j in range(size):
        target, beta = kernel[start + j, start:stop], coefficients[start + j, start:stop]
        count = 0
        for i in range(size):
            if beta[i] != 0:
                active[count] = i
                count += 1
        while True:
            _lasso(covariance, start, active[:count], target, beta, penalty, accuracy)
            column[:] = 0
            for i in active[:count]:
                weight, row = beta[i], covariance[start + i, start:stop]
                if weight != 0:
                    for k in range(size):
                        column[k] += weight * row[k]
            column[j] = covariance[start + j, start + j]
            settled = count
            for i in range(size):
                violates = abs(target[i] - column[i]) > penalty + accuracy
                if violates and i != j and i not in active[:settled]:
                    active[count] = i
                    count += 1
            if count == settled:
                break
        row = covariance[start + j, start:stop]
        for i in range(size):
            largest = max(largest, abs(column[i] - row[i]))
            row[i] = column[i]
            covariance[start + i, start + j] = column[i]
    return largest


@compiled
def _lasso(
    covariance: Floats,
    start: int,
    active: Integers,
    target: Floats,
    beta: Floats,
    penalty: float,
    accuracy: float,
) -> None:
    """Coordinate descent on the active entries of `beta`, in place."""
    count = len(active)
    gram, residual = np.empty((count, count)), np.empty(count)
    for a in range(count):
        residual[a] = target[active[a]]
        for b in range(count):
            gram[a, b] = covariance[start + active[a], start + active[b]]
            residual[a] -= gram[a, b] * beta[active[b]]
    for _ in range(1000):
        largest = 0.0
        for a in range(count):
            pull = residual[a] + gram[a, a] * beta[active[a]]
            value = np.sign(pull) * max(abs(pull) - penalty, 0.0) / gram[a, a]
            step = value - beta[active[a]]
            if step != 0:
                beta[active[a]] = value
                largest = max(largest, abs(step))
                for b in range(count):
                    residual[b] -= step * gram[a, b]
        if largest <= accuracy:
            break


@compiled
def _residual_norm(
    offsets: Integers, columns: Integers, values: Floats, covariance: Floats, start: int
) -> float:
    """The largest column sum of |I - Theta W|, for Theta in compressed rows."""
    size = len(offsets) - 1
    sums, residual = np.zeros(size), np.empty(size)
    for i in range(size):
        residual[:] = 0
        residual[i] = 1
        for entry in range(offsets[i], offsets[i + 1]):
            weight, row = values[entry], covariance[start + columns[entry], start : start + size]
            for k in range(size):
                residual[k] -= weight * row[k]
        for k in range(size):
            sums[k] += abs(residual[k])
    return sums.max()


@compiled
def _largest_difference(first: Floats, second: Floats, start: int, stop: int) -> float:
    largest = 0.0
    for i in range(start, stop):
        for j in range(start, i):
            largest = max(largest, abs(first[i, j] - second[i, j]))
    return largest
