"""The connected pieces of a mask. Working on runs of pixels beats scipy's labelling tenfold."""

import numpy as np

from embryomap.arrays import Booleans, Integers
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
