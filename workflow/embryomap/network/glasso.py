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

OVERSHOOT = 0.55
SMALL_BLOCK = 200
"""A smaller component costs next to nothing, so it is solved a hundred times as exactly."""
PATIENT_SWEEPS = 60
"""After this many, only plain sweeps are made, which are certain to converge."""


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
        is_small = self.stop - self.start < SMALL_BLOCK
        change, check_below, overshoot = 1.0, tolerance / (1000 if is_small else 20), 0.0
        for sweep in range(1, max_sweeps + 1):
            previous = change
            change = _sweep(*arrays, self.start, self.stop, self.penalty, change / 30, overshoot)
            if (change < check_below and not overshoot) or sweep == max_sweeps:
                precision = _precision(covariance, self.coefficients[span])
                violation = self._violation(precision, span)
                if violation <= tolerance:
                    break
                check_below = change * tolerance / min(violation, 1)
            # Over-relaxation pays where progress is slow. The last sweep is always a plain one.
            if change < check_below or sweep > PATIENT_SWEEPS:
                overshoot = 0
            elif sweep > 1 and change > previous / (1.5 if is_small else 3):
                overshoot = OVERSHOOT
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
    overshoot: float,
) -> float:
    """Update every column of W once, and return the largest change."""
    size = stop - start
    active, column = np.empty(size, np.int64), np.empty(size)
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
            _combine_rows(covariance, start, active[:count], beta[active[:count]], column)
            column[j] = target[j]
            settled = count
            if _count_beyond(column, target, penalty + accuracy):
                for i in range(size):
                    if (
                        abs(target[i] - column[i]) > penalty + accuracy
                        and i not in active[:settled]
                    ):
                        active[count] = i
                        count += 1
            if count == settled:
                break
        row = covariance[start + j, start:stop]
        column[j] = row[j]
        if _count_beyond(column, row, largest):
            largest = np.abs(column - row).max()
        for i in range(size):
            row[i] = column[i] + overshoot * (column[i] - row[i])
        for i in range(size):
            covariance[start + i, start + j] = row[i]
    return largest


@compiled
def _combine_rows(matrix: Floats, start: int, rows: Integers, weights: Floats, out: Floats) -> None:
    """A weighted sum of a block's rows, four at a time to spare the memory traffic."""
    stop, whole = start + len(out), len(rows) // 4 * 4
    out[:] = 0
    for n in range(0, whole, 4):
        a, b = matrix[start + rows[n], start:stop], matrix[start + rows[n + 1], start:stop]
        c, d = matrix[start + rows[n + 2], start:stop], matrix[start + rows[n + 3], start:stop]
        wa, wb, wc, wd = weights[n], weights[n + 1], weights[n + 2], weights[n + 3]
        for i in range(len(out)):
            out[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    for n in range(whole, len(rows)):
        a, wa = matrix[start + rows[n], start:stop], weights[n]
        for i in range(len(out)):
            out[i] += wa * a[i]


@compiled
def _count_beyond(first: Floats, second: Floats, distance: float) -> int:
    count = 0
    for i in range(len(first)):
        count += abs(first[i] - second[i]) > distance
    return count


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
        entries = slice(offsets[i], offsets[i + 1])
        _combine_rows(
            covariance, start, columns[entries].astype(np.int64), values[entries], residual
        )
        residual[i] -= 1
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
