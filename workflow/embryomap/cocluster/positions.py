"""Where a domain lies, in percent and in plain words. The words hold for any stage."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers
from embryomap.mesh.cells import Cells

EXTENT = ["ap_start", "ap_end", "dv_start", "dv_end"]
SIDE_VIEWS = ("", "lateral")
# Each word holds up to its share of egg length, of height, or of the way out from the midline.
ALONG = {
    "anterior pole": 0.12,
    "anterior": 0.3,
    "anterior trunk": 0.45,
    "mid-trunk": 0.62,
    "posterior trunk": 0.78,
    "posterior": 0.88,
    "posterior pole": 1.0,
}
DOWN = {"dorsal": 0.2, "dorsolateral": 0.4, "lateral": 0.6, "ventrolateral": 0.8, "ventral": 1.0}
OUTWARDS = {
    "dorsal": {"mid-dorsal": 1 / 3, "dorsolateral": 2 / 3, "lateral": 1.0},
    "ventral": {"mid-ventral": 1 / 3, "ventrolateral": 2 / 3, "lateral": 1.0},
}
LONG, WHOLE = 0.3, 0.55
"""Of an axis, spanned by the middle 80% of a part's locations. The whole gives about 0.7."""
APART = 0.4
"""Of an axis, between two parts of a domain that are each given their own words."""
STRAY = 0.25
"""A piece with less than this share of the locations of its domain's largest is passed over."""


def position_table(cells: Cells, labels: Integers, view: str) -> pd.DataFrame:
    """`position` and EXTENT for each label but 0, in order. Empty where locations have no place."""
    clusters = np.unique(labels[labels > 0])
    if not cells.placed:
        return pd.DataFrame({"position": [""] * len(clusters)}).reindex(
            columns=["position", *EXTENT]
        )
    pieces, rows = cells.pieces(labels), []
    along, (across, sides) = cells.centres[:, 0], _across(cells, view)
    for cluster in clusters:
        own = [piece for piece in pieces if labels[piece[0]] == cluster]
        main = np.concatenate([piece for piece in own if len(piece) >= STRAY * len(own[0])])
        parts = [part for run in _apart(main, along) for part in _apart(run, across)]
        words = list(dict.fromkeys(_in_words(along[p], across[p], sides) for p in parts))
        position = " and ".join(words) if len(words) <= 2 else "scattered"
        rows.append([position, *_extent(cells, main)])
    return pd.DataFrame(rows, columns=["position", *EXTENT])


def spans(extent: Sequence[float], view: str) -> list[str]:
    """Such as `AP 20-45%`, for each axis that is known."""
    axes = {"AP": extent[:2], "DV" if view in SIDE_VIEWS else "width": extent[2:]}
    return [f"{axis} {a:.0f}-{b:.0f}%" for axis, (a, b) in axes.items() if not np.isnan(a)]


def _apart(members: Integers, places: Floats) -> list[Integers]:
    """Split where a wide stretch of this axis has locations, and none of them is a member."""
    members = members[np.argsort(places[members], kind="stable")]
    before, after = places[members[:-1], None], places[members[1:], None]
    is_gap = (after - before > APART) & (before < places) & (places < after)
    return np.split(members, np.flatnonzero(is_gap.any(axis=1)) + 1)


def _extent(cells: Cells, members: Integers) -> Floats:
    """Locations in one line say nothing of the other axis."""
    corners = 100 * np.concatenate([cells.polygons[member] for member in members])
    limits = np.column_stack([corners.min(axis=0), corners.max(axis=0)]).round() + 0.0
    return np.where(np.ptp(cells.centres, axis=0)[:, None] > 0, limits, np.nan).ravel()


def _across(cells: Cells, view: str) -> tuple[Floats, Mapping[str, float]]:
    """Each location's place across the embryo, and the words for it, if this view has any."""
    x, y = cells.centres.T
    edge = np.array([side for side, bounded in cells.sides.items() if len(bounded) == 1])
    # Against the embryo's height just there, since it narrows towards the poles.
    beside = (edge[:, 0, 0] <= x[:, None]) & (x[:, None] <= edge[:, 1, 0])
    top = np.where(beside, edge[:, :, 1].mean(axis=1), 1).min(axis=1)
    bottom = np.where(beside, edge[:, :, 1].mean(axis=1), 0).max(axis=1)
    down = ((y - top) / np.maximum(bottom - top, 1e-9)).clip(0, 1)
    if np.ptp(y) > 0 and view in OUTWARDS:
        return abs(2 * down - 1), OUTWARDS[view]
    return down, DOWN if np.ptp(y) > 0 and view in SIDE_VIEWS else {}


def _in_words(along: Floats, across: Floats, sides: Mapping[str, float]) -> str:
    place, is_girdle = _word(ALONG, along), _spread(across) > WHOLE
    if _spread(along) > LONG and "trunk" in place:
        place = "trunk"
    if sides and not is_girdle:
        return f"{_word(sides, across)} {place}"
    if place == "trunk" or "pole" in place:
        return place
    return f"{place} band" if is_girdle else place


def _word(words: Mapping[str, float], places: Floats) -> str:
    return next(word for word, limit in words.items() if np.median(places) <= limit)


def _spread(places: Floats) -> float:
    return float(np.ptp(np.quantile(places, [0.1, 0.9])))
