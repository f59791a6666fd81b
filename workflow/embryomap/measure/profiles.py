"""Profiles along the AP and the DV axis, for a matrix that has values at locations only.

Images give their profiles straight from the pixels (see `sampling.py`). For a user's matrix we
interpolate between its locations, and average across a band.
"""

import numpy as np

from embryomap.arrays import Floats
from embryomap.mesh.cells import AXES, Cells
from embryomap.mesh.polygon import vertical_extent
from embryomap.patterns import (
    PLACES,
    Banding,
    Patterns,
    Profile,
    Traces,
)

SAMPLES_ACROSS = 21  # A band is averaged over this many points across it.
NEGLIGIBLE_WEIGHT = 1e-3  # Rounded positions give a neighbouring location this much.


def traces_of(patterns: Patterns, banding: Banding | None = None) -> Traces:
    """Return the patterns' own traces or, if they have none, profiles from their locations."""
    if patterns.traces:
        return patterns.traces
    share = (banding or Banding()).width / 100
    embryos = patterns.embryos.assign(height_um=np.nan)
    if "length_um" not in embryos:
        embryos["length_um"] = np.nan
    return Traces(embryos, patterns.stains, profiles_of(patterns.values, patterns.cells, share))


def profiles_of(values: Floats, cells: Cells, share: float = 1) -> dict[str, Profile]:
    """Return the profiles of (stains, locations) values. They are NaN next to a missing value."""
    profiles = {}
    for axis in AXES if cells.placed else ():
        percent, weights = band_weights(cells, axis, share)
        if len(percent):
            along = np.nan_to_num(values) @ weights.T
            along[np.isnan(values) @ weights.T > NEGLIGIBLE_WEIGHT] = np.nan
            profiles[axis] = Profile(percent, along.astype(np.float32))
    return profiles


def percents(count: int) -> Floats:
    """Return the middles of `count` equal steps from 0 to 100."""
    return 100 * (np.arange(count) + 0.5) / count


def band_weights(cells: Cells, axis: str, share: float) -> tuple[Floats, Floats]:
    """Return the percents that the locations cover, and the (percents, locations) weights.

    A profile is the weights times the values. They interpolate linearly between locations, and
    average across a band that takes this middle `share` of the other axis. Locations that do not
    vary along the axis cover nothing.
    """
    coordinate = AXES.index(axis)
    centres, percent = cells.centres[:, coordinate], percents(PLACES)
    if np.ptp(centres) == 0:
        return np.zeros(0), np.zeros((0, len(centres)))
    places = percent / 100
    thinnest_spread = np.linalg.svd(cells.centres - cells.centres.mean(axis=0), compute_uv=False)[
        -1
    ]
    if thinnest_spread < 1e-4:
        # Where locations lie closer than places do, a place is the mean of several readings.
        readings = max(round(1 / PLACES / np.median(np.diff(np.unique(centres)))), 1)
        offsets = (percents(readings) / 100 - 0.5) / PLACES
        weights = np.mean([_weights_on_a_line(centres, places + by) for by in offsets], axis=0)
    else:
        across = 0.5 + share * (percents(SAMPLES_ACROSS) / 100 - 0.5)
        x, y = (places[:, None], across) if axis == "AP" else (across, places[:, None])
        x, y = np.broadcast_arrays(x, y)
        weights = _weights_on_a_plane(cells, x, y, follows_edges=axis == "AP")
    corners = 100 * np.concatenate(cells.polygons)[:, coordinate]
    is_covered = (percent >= corners.min()) & (percent <= corners.max())
    return percent[is_covered], weights[is_covered]


def _weights_on_a_line(centres: Floats, places: Floats) -> Floats:
    """Share each place between the two locations on either side of it."""
    order = np.argsort(centres)
    rank_of_place = np.interp(places, centres[order], np.arange(len(order)))
    rank_of_location = np.argsort(order)
    return np.asarray(np.maximum(1 - np.abs(rank_of_place[:, None] - rank_of_location), 0))


def _weights_on_a_plane(cells: Cells, x: Floats, y: Floats, follows_edges: bool) -> Floats:
    """Share each of the (places, samples) points among the corners of its Delaunay triangle.

    Points outside the locations' hull move onto it. If the band `follows_edges`, y is a fraction
    of the hull's height at x, so that the band narrows with the egg.
    """
    from scipy.spatial import ConvexHull, Delaunay  # Slow to import.

    hull = cells.centres[ConvexHull(cells.centres).vertices]
    hull = hull + 1e-6 * (hull.mean(axis=0) - hull)  # Rounding must not put a point outside.
    along = x.ravel().clip(hull[:, 0].min(), hull[:, 0].max())
    top, bottom = vertical_extent(hull, along)
    down = top + y.ravel() * (bottom - top) if follows_edges else y.ravel().clip(top, bottom)
    points = np.column_stack([along * cells.aspect, down])

    mesh = Delaunay(cells.centres * (cells.aspect, 1))
    triangle = mesh.find_simplex(points, tol=1e-6)
    transforms = mesh.transform[triangle]
    first_two = np.einsum("pij,pj->pi", transforms[:, :2], points - transforms[:, 2])
    barycentric = np.column_stack([first_two, 1 - first_two.sum(axis=1)])

    places, samples = x.shape
    weights = np.zeros((places, len(cells.centres)))
    place_of_point = np.arange(x.size) // samples
    np.add.at(weights, (place_of_point[:, None], mesh.simplices[triangle]), barycentric / samples)
    return weights
