"""The graphical lasso's inner loops, which numba compiles. glasso.py explains the notation.

Each works on one component: the rows and columns `start` to `stop` of the covariance W. The loops
are written out, and count where they could stop early, because that lets them be vectorised.
"""

import numpy as np

from embryomap.arrays import Floats, Integers
from embryomap.compiled import compiled

# Writing one column of W would touch a cache line for each entry. So rows are updated at once, and
# their columns are written for a tile of this many genes together.
TILE = 32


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
    """Update every gene's row and column of W once, and return the largest change."""
    number = covariance.dtype.type  # Constants of W's own precision keep the loops in it.
    active = np.empty(stop - start, np.int64)  # The genes that may have a weight in the lasso.
    fitted = np.empty(stop - start, covariance.dtype)
    largest, limit, step = number(0), number(penalty + accuracy), number(1 + overshoot)
    for first in range(start, stop, TILE):
        last = min(first + TILE, stop)
        for gene in range(first, last):
            # Solve this gene's lasso on the genes that had a weight last time. Add any other gene
            # whose residual is beyond the penalty, and solve again until there is none.
            target, beta = kernel[gene, start:stop], weights[gene]
            count, solved = counts[gene], -1
            for n in range(count):
                active[n] = links[gene, n]
            while count > solved:
                for n in range(max(solved, 0), count):
                    _catch_up(covariance, active[n], first, gene)
                _lasso(covariance, active[:count], kernel[gene], beta, penalty, accuracy)
                _combine_rows(covariance, start, active[:count], beta, fitted)
                fitted[gene - start] = target[gene - start]
                solved = count
                if _count_beyond(fitted, target, limit):
                    for i in range(stop - start):
                        is_beyond = abs(target[i] - fitted[i]) > limit
                        if is_beyond and not _contains(active, solved, start + i):
                            active[count], beta[count] = start + i, 0
                            count += 1

            # Keep the weights that are not zero, for the next sweep.
            counts[gene] = 0
            for n in range(count):
                if beta[n] != 0:
                    links[gene, counts[gene]], beta[counts[gene]] = active[n], beta[n]
                    counts[gene] += 1

            # Move the gene's row of W to the fitted values. The diagonal stays as it is.
            _catch_up(covariance, gene, first, gene)
            row = covariance[gene, start:stop]
            fitted[gene - start] = row[gene - start]
            if _count_beyond(fitted, row, largest):
                for i in range(stop - start):
                    largest = max(largest, abs(fitted[i] - row[i]))
            for i in range(stop - start):
                row[i] += step * (fitted[i] - row[i])
            for i in range(first, gene):
                covariance[i, gene] = covariance[gene, i]
        for i in range(start, stop):
            _catch_up(covariance, i, first, last)
    return float(largest)


@compiled
def _catch_up(covariance: Floats, row: int, first: int, last: int) -> None:
    """Copy into a row of W what the rows `first` to `last` have changed in its column."""
    entries, changed = covariance[row, first:last], covariance[first:last, row]
    for i in range(last - first):
        entries[i] = changed[i]


@compiled
def _combine_rows(matrix: Floats, start: int, rows: Integers, weights: Floats, out: Floats) -> None:
    """Write a weighted sum of rows to `out`. Adding four at a time saves memory traffic."""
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
def _contains(genes: Integers, count: int, gene: int) -> bool:
    """Say whether the gene is among the first `count` genes."""
    found = 0
    for n in range(count):
        found += genes[n] == gene
    return found > 0


@compiled
def _count_beyond(first: Floats, second: Floats, distance: np.floating) -> int:
    """Count the entries at which two vectors differ by more than `distance`."""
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
    """Improve `beta`, which has a weight for each active gene, by coordinate descent in place."""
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
            unpenalised = residual[a] + gram[a, a] * beta[a]
            soft_thresholded = unpenalised - min(max(unpenalised, -penalty), penalty)
            value = soft_thresholded / gram[a, a]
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
    """Return the largest column sum of |I - Theta W|, given Theta as compressed sparse rows."""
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
    """Return the largest difference between two symmetric matrices, off their diagonal."""
    largest = 0.0
    for i in range(start, stop):
        for j in range(start, i):
            largest = max(largest, abs(first[i, j] - second[i, j]))
    return largest
