"""The connected pieces of a mask. Working on runs of pixels beats scipy's labelling tenfold.

Maximum and minimum over a small square. Shifted slices beat scipy's filters several times.

How deep each pixel lies in a mask, and where that peaks.

On masks this small, scipy's distances and scikit-image's reconstruction are several times slower.

Percentiles by sorting, which beats np.percentile several times on a small picture.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.compiled import compiled
from embryomap.errors import UnusableImageError

SMALLEST_AREA = 200


def largest_piece(mask: Booleans) -> Booleans:
    """The largest connected piece, with its holes filled."""
    starts, stops, piece = _runs(mask)
    sizes = np.bincount(piece, stops - starts, minlength=1)
    if sizes.max() < SMALLEST_AREA:
        raise UnusableImageError("no embryo: nothing large enough stands out from the background")
    chosen = piece == sizes.argmax()
    return fill_holes(_painted(starts[chosen], stops[chosen], mask.shape))


def fill_holes(mask: Booleans) -> Booleans:
    around = np.ones(np.add(mask.shape, 2), bool)
    around[1:-1, 1:-1] = ~mask
    starts, stops, piece = _runs(around)
    return ~_painted(starts[piece == 0], stops[piece == 0], around.shape)[1:-1, 1:-1]


def _runs(mask: Booleans) -> tuple[Integers, Integers, Integers]:
    """Where each run of a row starts and stops, and the first run of its piece.

    Places count along the rows, with a gap of one pixel after each.
    """
    height, width = mask.shape
    line = np.zeros(height * (width + 1) + 1, bool)
    line[1:].reshape(height, width + 1)[:, :-1] = mask
    starts, stops = np.flatnonzero(line[1:] != line[:-1]).reshape(-1, 2).T.copy()
    return starts, stops, _joined(starts, stops, width + 1)


@compiled
def _joined(starts: Integers, stops: Integers, row: int) -> Integers:
    """Union-find over the runs that lie on each other."""
    first, above = np.arange(len(starts)), 0
    for run in range(len(starts)):
        while stops[above] + row <= starts[run]:
            above += 1
        for other in range(above, run):
            if starts[other] + row >= stops[run]:
                break
            mine, theirs = run, other
            while first[mine] != mine:
                mine = first[mine]
            while first[theirs] != theirs:
                theirs = first[theirs]
            first[mine] = first[theirs] = first[run] = first[other] = min(mine, theirs)
    for run in range(len(starts)):
        first[run] = first[first[run]]
    return first


def _painted(starts: Integers, stops: Integers, shape: tuple[int, ...]) -> Booleans:
    height, width = shape
    bounds = np.concatenate([[0], np.column_stack([starts, stops]).ravel(), [height * (width + 1)]])
    is_run = np.arange(len(bounds) - 1) % 2 == 1
    return is_run.repeat(bounds[1:] - bounds[:-1]).reshape(height, width + 1)[:, :-1]


def grow(image: NDArray[Any], radius: int) -> NDArray[Any]:
    return _extreme(image, radius, np.maximum)


def shrink(image: NDArray[Any], radius: int) -> NDArray[Any]:
    return _extreme(image, radius, np.minimum)


def _extreme(image: NDArray[Any], radius: int, pick: np.ufunc) -> NDArray[Any]:
    for _ in range(2):
        reached = 0
        while reached < radius:
            step = min(reached + 1, radius - reached)
            wider = image.copy(order="K")
            pick(wider[step:], image[:-step], out=wider[step:])
            pick(wider[:-step], image[step:], out=wider[:-step])
            image, reached = wider, reached + step
        image = image.T
    return image


def share(mask: NDArray[np.bool_]) -> float:
    """Of the pixels that are set. `mean` would first turn each into a number."""
    return float(np.count_nonzero(mask) / mask.size)


def padded(image: NDArray[Any], margin: int) -> NDArray[Any]:
    """In a margin of zeros. np.pad's generality would cost more than the copy."""
    wider = np.zeros(np.add(image.shape, 2 * margin), image.dtype)
    wider[margin:-margin, margin:-margin] = image
    return wider


@compiled
def _squared_depths(mask: Booleans) -> Integers:
    """First within each row, and then through the rows that are near enough to matter."""
    height, width = mask.shape
    level = np.empty((height, width), np.int32)
    for y in range(height):
        run = height + width
        for x in range(width):
            level[y, x] = run = mask[y, x] * (run + 1)
        for x in range(width - 1, -1, -1):
            run = min(level[y, x], run + 1)
            level[y, x] = run * run
    squared = level.copy()
    for y in range(height):
        farthest = 0
        for x in range(width):
            farthest = max(farthest, level[y, x])
        reach = int(np.sqrt(farthest))
        for other in range(max(y - reach, 0), min(y + reach + 1, height)):
            for x in range(width):
                squared[y, x] = min(squared[y, x], np.int32(level[other, x] + (other - y) ** 2))
    return squared


def depths(mask: Booleans) -> Floats:
    """The distance to the nearest pixel outside the mask. The frame is no edge."""
    return np.sqrt(_squared_depths(np.ascontiguousarray(mask)))


def summits(heights: Floats, saddle: float, lowest: float) -> Booleans:
    """The tops above `lowest` from which every way to a higher one falls below that share of them.

    Each top reaches down to that share of its height. No height may be negative.
    """
    heights = padded(heights, 1)
    flooded = _flooded(saddle * heights, heights)
    is_top = flooded > _flooded(flooded * (1 - 1e-9), flooded)
    return np.asarray(is_top & (flooded > saddle * lowest))[1:-1, 1:-1]


@compiled
def _flooded(levels: Floats, limits: Floats) -> Floats:
    """Spread each level over its neighbours, as far as their limits let it. The frame stays."""
    height, width = levels.shape
    step, rose = 1, True
    while rose:
        rose = False
        for _ in range(2):
            for row in range(1, height - 1):
                y = row if step > 0 else height - 1 - row
                for column in range(1, width - 1):
                    x = column if step > 0 else width - 1 - column
                    behind = max(levels[y - step, x - 1], levels[y - step, x + 1])
                    level = min(max(behind, levels[y - step, x], levels[y, x - step]), limits[y, x])
                    if level > levels[y, x]:
                        levels[y, x], rose = level, True
            step = -step
    return levels


def percentile(values: Floats, percent: float) -> float:
    """Of at least one value, all finite."""
    return float(_at(np.sort(values, axis=None), percent))


def column_percentiles(table: Floats, *percents: float) -> list[Floats]:
    """For each percent, a value for each column."""
    ordered = np.sort(table, axis=0)
    return [_at(ordered, percent) for percent in percents]


def _at(ordered: Floats, percent: float) -> Floats:
    rank, share = divmod((len(ordered) - 1) * percent / 100, 1)
    below, above = ordered[int(rank)], ordered[int(rank) + (share > 0)]
    return np.asarray(below + share * (above - below))
