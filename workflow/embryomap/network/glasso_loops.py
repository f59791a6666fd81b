"""The graphical lasso's compiled loops, over the rows and columns `start` to `stop` of W."""

import numpy as np

from embryomap.arrays import Floats, Integers
from embryomap.compiled import compiled

TILE = 32
"""Writing one column of W would touch a cache line for each entry, so this many go together."""


@compiled
def sweep(
    kernel: Floats,
    covariance: Floats,
    links: Integers,
    weights: Floats,
    counts: Integers,
    start: int,
    stop: int,
    penalty: float,
    accuracy: float,
    overshoot: float,
) -> float:
    """Update every row and column of W once, and return the largest change."""
    number = covariance.dtype.type
    active, fitted = np.empty(stop - start, np.int64), np.empty(stop - start, covariance.dtype)
    largest, limit, step = number(0), number(penalty + accuracy), number(1 + overshoot)
    for first in range(start, stop, TILE):
        last = min(first + TILE, stop)
        for j in range(first, last):
            target, beta, settled, count = kernel[j, start:stop], weights[j], -1, counts[j]
            for n in range(count):
                active[n] = links[j, n]
            while count > settled:
                for n in range(max(settled, 0), count):
                    _catch_up(covariance, active[n], first, j)
                _lasso(covariance, active[:count], kernel[j], beta, penalty, accuracy)
                _combine_rows(covariance, start, active[:count], beta, fitted)
                fitted[j - start], settled = target[j - start], count
                if _count_beyond(fitted, target, limit):
                    for i in range(stop - start):
                        if abs(target[i] - fitted[i]) > limit and _lacks(
                            active, settled, start + i
                        ):
                            active[count], beta[count] = start + i, 0
                            count += 1
            counts[j] = 0
            for n in range(count):
                links[j, counts[j]], beta[counts[j]] = active[n], beta[n]
                counts[j] += beta[n] != 0
            _catch_up(covariance, j, first, j)
            row = covariance[j, start:stop]
            fitted[j - start] = row[j - start]
            if _count_beyond(fitted, row, largest):
                for i in range(stop - start):
                    largest = max(largest, abs(fitted[i] - row[i]))
            for i in range(stop - start):
                row[i] += step * (fitted[i] - row[i])
            for i in range(first, j):
                covariance[i, j] = covariance[j, i]
        for i in range(start, stop):
            _catch_up(covariance, i, first, last)
    return float(largest)


@compiled
def _catch_up(covariance: Floats, row: int, first: int, last: int) -> None:
    """Give a row the entries that the rows `first` to `last` have changed."""
    entries, changed = covariance[row, first:last], covariance[first:last, row]
    for i in range(last - first):
        entries[i] = changed[i]


@compiled
def _combine_rows(matrix: Floats, start: int, rows: Integers, weights: Floats, out: Floats) -> None:
    """A weighted sum of rows, four at a time to spare the memory traffic."""
    stop, whole, number = start + len(out), len(rows) // 4 * 4, out.dtype.type
    for i in range(len(out)):
        out[i] = 0
    for n in range(0, whole, 4):
        a, b = matrix[rows[n], start:stop], matrix[rows[n + 1], start:stop]
        c, d = matrix[rows[n + 2], start:stop], matrix[rows[n + 3], start:stop]
        wa, wb = number(weights[n]), number(weights[n + 1])
        wc, wd = number(weights[n + 2]), number(weights[n + 3])
        for i in range(len(out)):
            out[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    for n in range(whole, len(rows)):
        a, wa = matrix[rows[n], start:stop], number(weights[n])
        for i in range(len(out)):
            out[i] += wa * a[i]


@compiled
def _lacks(genes: Integers, count: int, gene: int) -> bool:
    found = 0
    for n in range(count):
        found += genes[n] == gene
    return not found


@compiled
def _count_beyond(first: Floats, second: Floats, distance: np.floating) -> int:
    count = 0
    for i in range(len(first)):
        count += abs(first[i] - second[i]) > distance
    return count


@compiled
def _lasso(
    covariance: Floats,
    active: Integers,
    target: Floats,
    beta: Floats,
    penalty: float,
    accuracy: float,
) -> None:
    """Coordinate descent, in place. `beta` starts with a weight for each active gene."""
    count = len(active)
    gram, residual = np.empty((count, count)), np.empty(count)
    for a in range(count):
        row, unexplained = covariance[active[a]], np.float64(target[active[a]])
        for b in range(count):
            gram[a, b] = row[active[b]]
            unexplained -= gram[a, b] * beta[b]
        residual[a] = unexplained
    for _ in range(1000):
        largest = 0.0
        for a in range(count):
            pull = residual[a] + gram[a, a] * beta[a]
            value = (pull - min(max(pull, -penalty), penalty)) / gram[a, a]
            step, beta[a] = value - beta[a], value
            if step != 0:
                largest = max(largest, abs(step))
                for b in range(count):
                    residual[b] -= step * gram[a, b]
        if largest <= accuracy:
            break


@compiled
def residual_norm(
    offsets: Integers, columns: Integers, values: Floats, covariance: Floats, start: int
) -> float:
    """The largest column sum of |I - Theta W|, for Theta in compressed rows."""
    size = len(offsets) - 1
    sums, residual = np.zeros(size), np.empty(size)
    for i in range(size):
        entries = slice(offsets[i], offsets[i + 1])
        _combine_rows(covariance, start, columns[entries], values[entries], residual)
        residual[i] -= 1
        for k in range(size):
            sums[k] += abs(residual[k])
    return sums.max()


@compiled
def largest_difference(first: Floats, second: Floats, start: int, stop: int) -> float:
    """Off the diagonal of two symmetric matrices."""
    largest = 0.0
    for i in range(start, stop):
        for j in range(start, i):
            largest = max(largest, abs(first[i, j] - second[i, j]))
    return largest
