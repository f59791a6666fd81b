"""A dataset's traces.

Profiles along the anterior-posterior and the dorsal-ventral axis, from values at locations.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.io.results.images import EVERYTHING
from embryomap.mesh.cells import AXES, Cells
from embryomap.mesh.polygon import vertical_extent
from embryomap.patterns import (
    AUTO,
    CORTEX,
    MIDLINE,
    PLACES,
    ROW_COLUMNS,
    SIDES,
    Banding,
    Patterns,
    Profile,
    Traces,
)

SAMPLES = 21
"""Across a band."""
FINEST = 200
"""A coarser profile is a mean over about as many places."""


def percents(count: int) -> Floats:
    """The middles of equal steps from 0 to 100."""
    return 100 * (np.arange(count) + 0.5) / count


def band_weights(cells: Cells, axis: str, count: int, share: float) -> tuple[Floats, Floats]:
    """The percents that the locations cover, and each location's (percents, locations) weight.

    Values are linear between locations, and are averaged across a band that takes this middle
    share of the other axis. Locations that do not vary along the axis cover nothing.
    """
    coordinate, corners = AXES.index(axis), np.concatenate(cells.polygons)
    repeats = max(FINEST // count, 1)
    places, centres = percents(count * repeats) / 100, cells.centres[:, coordinate]
    if np.ptp(centres) == 0:
        return np.zeros(0), np.zeros((0, len(centres)))
    if np.linalg.svd(cells.centres - cells.centres.mean(axis=0), compute_uv=False)[-1] < 1e-4:
        weights = _along_a_line(centres, places)
    else:
        across = 0.5 + share * (percents(SAMPLES) / 100 - 0.5)
        x, y = (places[:, None], across) if axis == "AP" else (across, places[:, None])
        x, y = np.broadcast_arrays(x, y)
        weights = _over_a_plane(cells, x, y, follows_edges=axis == "AP")
    percent, span = percents(count), 100 * corners[:, coordinate]
    covered = (percent >= span.min()) & (percent <= span.max())
    return percent[covered], weights.reshape(count, repeats, -1).mean(axis=1)[covered]


def _along_a_line(centres: Floats, places: Floats) -> Floats:
    order = np.argsort(centres)
    rank = np.interp(places, centres[order], np.arange(len(order)))
    return np.asarray(np.maximum(1 - np.abs(rank[:, None] - np.argsort(order)), 0))


def _over_a_plane(cells: Cells, x: Floats, y: Floats, follows_edges: bool) -> Floats:
    """For (places, samples) positions. If it `follows_edges`, y is a share of the height at x."""
    from scipy.spatial import ConvexHull, Delaunay  # Slow to import.

    hull = cells.centres[ConvexHull(cells.centres).vertices]
    hull = hull + 1e-6 * (hull.mean(axis=0) - hull)  # Rounding must not put a sample outside.
    along = x.ravel().clip(hull[:, 0].min(), hull[:, 0].max())
    top, bottom = vertical_extent(hull, along)
    down = top + y.ravel() * (bottom - top) if follows_edges else y.ravel().clip(top, bottom)
    points = np.column_stack([along * cells.aspect, down])
    mesh = Delaunay(cells.centres * (cells.aspect, 1))
    triangle = mesh.find_simplex(points, tol=1e-6)
    maps = mesh.transform[triangle]
    shares = np.einsum("pij,pj->pi", maps[:, :2], points - maps[:, 2])
    shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
    weights, place = np.zeros((len(x), len(cells.centres))), np.arange(x.size) // x.shape[1]
    np.add.at(weights, (place[:, None], mesh.simplices[triangle]), shares / x.shape[1])
    return weights


def traces_of(patterns: Patterns, banding: Banding | None = None) -> Traces:
    """Its own traces, or else profiles from its locations."""
    if patterns.traces:
        return patterns.traces
    banding, profiles = banding or Banding(), {}
    for axis in AXES if patterns.cells.placed else ():
        percent, weights = band_weights(patterns.cells, axis, PLACES, banding.width / 100)
        if len(percent):
            profiles[axis] = Profile(percent, (patterns.values @ weights.T).astype(np.float32))
    return Traces.from_rows(patterns.rows.assign(length_um=np.nan, height_um=np.nan), profiles)


def gather_traces(rows: pd.DataFrame, arrays: Mapping[str, Any], band: str) -> Traces:
    """From measured rows, and the arrays that `trace_stain` gave for them."""
    described = rows.reindex(columns=[*ROW_COLUMNS, "symbol", "unsure_of"])
    described = described.join(rows.reindex(columns=["length_um", "height_um"]).round(1))
    if rows.empty:
        return Traces.from_rows(described, {})
    band, has_dorsal = _chosen(band, rows), (rows["used_for"] == EVERYTHING).to_numpy()

    def sided(values: Floats) -> Floats:
        values = values.copy()
        values[~has_dorsal] = np.nan
        return values

    sides = {side: sided(arrays[side]) for side in SIDES if band != MIDLINE}
    if band == CORTEX:
        along = (arrays["dorsal"] + arrays["ventral"]) / 2
    else:
        along = sides.get(band, arrays[MIDLINE])
    profiles = _profiles({"AP": along, "DV": sided(arrays["DV"])})
    maps = sided(arrays["map"]) if "map" in arrays else None
    return Traces.from_rows(described, profiles, maps, band, _profiles(sides))


def _chosen(band: str, rows: pd.DataFrame) -> str:
    """One band for all embryos, or conditions might differ by where they were read."""
    if band != AUTO:
        return band
    return CORTEX if rows.groupby("embryo_id")["is_section"].any().mean() > 0.5 else MIDLINE


def _profiles(values: Mapping[str, Floats]) -> dict[str, Profile]:
    return {name: Profile(percents(rows.shape[1]), rows) for name, rows in values.items()}
