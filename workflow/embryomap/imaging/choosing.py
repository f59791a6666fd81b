"""Choose which of a picture's embryos its row of the sheet stands for: the setting `take`."""

from collections.abc import Sequence

import numpy as np

from embryomap.errors import UnusableImageError
from embryomap.imaging.network_inputs import egg_size
from embryomap.imaging.quality import MAX_PAST_FRAME, MIN_LENGTH, Judged
from embryomap.mesh.polygon import holds, signed_area
from embryomap.mesh.sampling import fill_polygon

CENTRAL, ALL = "central", "all"
RIVAL_CENTRALITY = 0.8  # An embryo with this fraction of the most central one's weight rivals it.
CROWD = 5  # So many embryos make a field, unless one of them covers `DOMINANT_AREA` of the frame.
DOMINANT_AREA = 0.12
GRID = 64  # Centrality is summed over a grid with this many points along each side of the frame.
FALLOFF = np.exp(-((np.linspace(-1, 1, GRID) / 0.55) ** 2))


def choose_embryos(outlines: Sequence[Judged], size: tuple[int, int], take: str) -> list[Judged]:
    """Return the chosen outlines in reading order, whether they are fit to be measured or not.

    `size` is the picture's width and height. Any `take` but `central` and `all` means `auto`.
    """
    if not outlines:
        raise UnusableImageError("no embryo: nothing in the picture looks like one")
    # What is probably no embryo gets no row, unless it is needed to tell why nothing was found.
    embryos = [one for one in outlines if one.is_embryo] or [max(outlines, key=_area)]
    if len(embryos) == 1:
        return embryos
    if len(embryos) >= CROWD and np.median([egg_size(one.outline) for one in embryos]) < MIN_LENGTH:
        raise UnusableImageError("field of many embryos: they have too few pixels to be measured")

    by_centrality = sorted(embryos, key=lambda one: _centrality(one, size), reverse=True)
    central, second = by_centrality[:2]
    has_rival = _centrality(second, size) > RIVAL_CENTRALITY * _centrality(central, size)
    is_large = _area(central) > DOMINANT_AREA * size[0] * size[1]
    if take == CENTRAL:
        if len(embryos) >= CROWD and not is_large:
            raise UnusableImageError(
                "field of many embryos: none of them fills the middle of the frame"
            )
        if has_rival:
            raise UnusableImageError(
                "ambiguous: two embryos are equally central; give a mask to pick one"
            )
        return [central]

    whole = [one for one in by_centrality[1:] if not one.fault]
    if central.scores.at_frame <= MAX_PAST_FRAME:
        whole.append(central)
    if take != ALL:
        if len(whole) <= 1:
            return whole or [central]
        holds_middle = holds(central.outline, np.divide(size, 2))
        if len(whole) == 2 and whole[-1] is central and is_large and holds_middle and not has_rival:
            return [central]
    row_height = np.median([egg_size(one.outline) for one in embryos])
    return sorted(embryos, key=lambda one: (one.ellipse.y // row_height, one.ellipse.x))


def _area(embryo: Judged) -> float:
    return signed_area(embryo.outline)


def _centrality(embryo: Judged, size: tuple[int, int]) -> float:
    """Return the embryo's area, weighted by nearness to the middle of the frame."""
    return float(FALLOFF @ fill_polygon(embryo.outline * GRID / size, GRID, GRID) @ FALLOFF)
