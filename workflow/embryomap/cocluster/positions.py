"""Say where a domain lies, in percent and in plain words.

The words name places in the egg and not fates, so they hold at any stage.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers
from embryomap.mesh.cells import Cells

EXTENT = ["ap_start", "ap_end", "dv_start", "dv_end"]
SIDE_VIEWS = ("", "lateral")  # An unstated view is taken to be lateral.

# Each word holds up to its share of egg length, of height, or of the way out from the midline.
AP_WORDS = {
    "anterior pole": 0.12,
    "anterior": 0.3,
    "anterior trunk": 0.45,
    "mid-trunk": 0.62,
    "posterior trunk": 0.78,
    "posterior": 0.88,
    "posterior pole": 1.0,
}
DV_WORDS = {
    "dorsal": 0.2,
    "dorsolateral": 0.4,
    "lateral": 0.6,
    "ventrolateral": 0.8,
    "ventral": 1.0,
}
MIDLINE_WORDS = {
    "dorsal": {"mid-dorsal": 1 / 3, "dorsolateral": 2 / 3, "lateral": 1.0},
    "ventral": {"mid-ventral": 1 / 3, "ventrolateral": 2 / 3, "lateral": 1.0},
}

# A spread is the share of an axis that the middle 80% of some locations span. That of the whole
# embryo is about 0.7.
TRUNK_SPREAD = 0.3  # A part of the trunk that spreads further along it is just "trunk".
BAND_SPREAD = 0.55  # A part that spreads further across the embryo is a band.
MIN_GAP = 0.4  # Parts of a domain that lie this share of an axis apart each get their own words.
MIN_PIECE_RATIO = 0.25  # A piece that is smaller, relative to its domain's largest, is ignored.


def position_table(cells: Cells, labels: Integers, view: str) -> pd.DataFrame:
    """Return each domain's `position` in words and its EXTENT in percent, in order of number.

    `labels` has each cell's domain, or 0. If the locations have no positions, the cells are empty.
    """
    clusters = np.unique(labels[labels > 0])
    columns = ["position", *EXTENT]
    if not cells.placed:
        return pd.DataFrame({"position": [""] * len(clusters)}).reindex(columns=columns)
    all_pieces = cells.pieces(labels)  # The largest comes first.
    along = cells.centres[:, 0]
    across, side_words = _across_the_embryo(cells, view)
    rows = []
    for cluster in clusters:
        pieces = [piece for piece in all_pieces if labels[piece[0]] == cluster]
        min_size = MIN_PIECE_RATIO * len(pieces[0])
        members = np.concatenate([piece for piece in pieces if len(piece) >= min_size])
        parts = [
            part
            for stretch in _split_at_gaps(members, along)
            for part in _split_at_gaps(stretch, across)
        ]
        words = dict.fromkeys(_in_words(along[part], across[part], side_words) for part in parts)
        position = " and ".join(words) if len(words) <= 2 else "scattered"
        rows.append([position, *_extent(cells, members)])
    return pd.DataFrame(rows, columns=columns)


def spans(extent: Sequence[float], view: str) -> list[str]:
    """Write an EXTENT as text, such as "AP 20-45%", for each axis that is known."""
    second_axis = "DV" if view in SIDE_VIEWS else "width"
    axes = {"AP": extent[:2], second_axis: extent[2:]}
    return [
        f"{axis} {start:.0f}-{end:.0f}%"
        for axis, (start, end) in axes.items()
        if not np.isnan(start)
    ]


def _across_the_embryo(cells: Cells, view: str) -> tuple[Floats, Mapping[str, float]]:
    """Return each location's place across the embryo, from 0 to 1, and this view's words for it.

    The place is relative to the embryo's height at that point, since it narrows towards the poles.
    """
    x, y = cells.centres.T
    # A side that belongs to only one cell is on the outline. This is (sides, 2 ends, x and y).
    outline = np.array([side for side, owners in cells.sides.items() if len(owners) == 1])
    is_above_or_below = (outline[:, 0, 0] <= x[:, None]) & (x[:, None] <= outline[:, 1, 0])
    heights = outline[:, :, 1].mean(axis=1)
    top = np.where(is_above_or_below, heights, 1).min(axis=1)
    bottom = np.where(is_above_or_below, heights, 0).max(axis=1)
    down = ((y - top) / np.maximum(bottom - top, 1e-9)).clip(0, 1)
    if np.ptp(y) > 0 and view in MIDLINE_WORDS:
        return abs(2 * down - 1), MIDLINE_WORDS[view]
    if np.ptp(y) > 0 and view in SIDE_VIEWS:
        return down, DV_WORDS
    return down, {}


def _split_at_gaps(members: Integers, places: Floats) -> list[Integers]:
    """Split the members wherever a wide stretch of this axis holds only other locations."""
    members = members[np.argsort(places[members], kind="stable")]
    before, after = places[members[:-1], None], places[members[1:], None]
    lies_in_gap = (after - before > MIN_GAP) & (before < places) & (places < after)
    return np.split(members, np.flatnonzero(lies_in_gap.any(axis=1)) + 1)


def _extent(cells: Cells, members: Integers) -> Floats:
    """Return the EXTENT of these cells. If all locations lie in one line, the other axis is NaN."""
    corners = 100 * np.concatenate([cells.polygons[member] for member in members])
    limits = np.column_stack([corners.min(axis=0), corners.max(axis=0)]).round()
    limits[limits == 0] = 0  # Rounding can give -0, which would be printed with its sign.
    limits[np.ptp(cells.centres, axis=0) == 0] = np.nan
    return limits.ravel()


def _in_words(along: Floats, across: Floats, side_words: Mapping[str, float]) -> str:
    """Name one part of a domain, such as "ventral trunk" or "anterior band"."""
    place = _word_for(along, AP_WORDS)
    if _spread(along) > TRUNK_SPREAD and "trunk" in place:
        place = "trunk"
    is_band = _spread(across) > BAND_SPREAD
    if side_words and not is_band:
        return f"{_word_for(across, side_words)} {place}"
    if is_band and place != "trunk" and "pole" not in place:
        return f"{place} band"
    return place


def _word_for(places: Floats, words: Mapping[str, float]) -> str:
    return next(word for word, limit in words.items() if np.median(places) <= limit)


def _spread(places: Floats) -> float:
    return float(np.ptp(np.quantile(places, [0.1, 0.9])))
