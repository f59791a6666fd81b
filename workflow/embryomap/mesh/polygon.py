"""The geometry of closed polygons, given as (n, 2) vertices that do not repeat the first."""

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers, Points


def signed_area(polygon: Points) -> float:
    """Return the area, which is positive if the polar angle grows along the polygon."""
    x, y = polygon.T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:] + x[-1] * y[0] - y[-1] * x[0]) / 2


def arc_lengths(polygon: Points) -> Floats:
    """Return the distance along the polygon to each vertex, and lastly the perimeter."""
    # The triangles of the papers' meshes depend on the last bit of this arithmetic (meshing.py).
    ring = np.concatenate([polygon[:1], polygon, polygon[:1]])
    x, y = (ring[1:] - ring[:-1]).T
    return np.asarray(np.hypot(x, y).cumsum())


def points_along(polygon: Points, distances: Floats) -> Points:
    """Return the points at these distances from the first vertex, going round as needed."""
    lengths = arc_lengths(polygon)
    # As complex numbers, x and y are interpolated in one call.
    ring = np.concatenate([polygon, polygon[:1]]) @ (1, 1j)
    return np.interp(distances % lengths[-1], lengths, ring).view(float).reshape(-1, 2)


def resample(polygon: Points, count: int) -> Points:
    """Return `count` evenly spaced vertices, in the direction of growing polar angle."""
    if signed_area(polygon) < 0:
        polygon = polygon[::-1]
    return points_along(polygon, np.arange(count) * (arc_lengths(polygon)[-1] / count))


def smooth(polygon: Points, width: float) -> Points:
    """Smooth an evenly spaced polygon with a Gaussian whose SD is `width` vertices.

    The two lowest frequencies are its centre and its ellipse. They are left alone, so that the
    polygon does not shrink.
    """
    spectrum = np.fft.rfft(polygon, axis=0)
    frequency = np.fft.rfftfreq(len(polygon))[2:, None]
    spectrum[2:] *= np.exp(-2 * (np.pi * frequency * width) ** 2)
    return np.fft.irfft(spectrum, len(polygon), axis=0)


def outward_normals(polygon: Points) -> Points:
    """Return the unit vector that points out of the polygon at each vertex."""
    ring = np.concatenate([polygon[-1:], polygon, polygon[:1]])
    tangent = ring[2:] - ring[:-2]
    tangent /= np.maximum(np.hypot(*tangent.T), 1e-12)[:, None]
    return np.sign(signed_area(polygon)) * tangent[:, ::-1] * (1, -1)


def clip(polygon: Points, beyond: Floats) -> Points:
    """Return the part of a convex polygon on the near side of a line.

    `beyond` says how far each vertex lies beyond that line.
    """
    if beyond.max() <= 1e-12:
        return polygon
    kept = []
    for index in range(len(polygon)):
        before, here = beyond[index - 1], beyond[index]
        if (before > 0) != (here > 0):
            step = polygon[index] - polygon[index - 1]
            kept.append(polygon[index - 1] + step * before / (before - here))
        if here <= 0:
            kept.append(polygon[index])
    return np.array(kept)


def holds(polygon: Points, points: Points) -> Booleans:
    """Return whether each of these (..., 2) points lies inside the polygon."""
    x, y = np.moveaxis(np.concatenate([polygon, polygon[:1]]) - points[..., None, :], -1, 0)
    x0, y0, x1, y1 = x[..., :-1], y[..., :-1], x[..., 1:], y[..., 1:]
    # A point is inside if a ray from it to the right crosses an odd number of sides.
    is_crossed = ((y0 <= 0) != (y1 <= 0)) & ((x0 * y1 - x1 * y0) * (y1 - y0) > 0)
    return np.asarray(is_crossed.sum(axis=-1) % 2 == 1)


def vertical_extent(polygon: Points, x: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest y at which the polygon crosses each x within its span."""
    (x0, y0), (x1, y1) = polygon.T, np.concatenate([polygon[1:], polygon[:1]]).T
    order = x.argsort()
    first = x[order].searchsorted(np.minimum(x0, x1))
    sides, ranks = each_in_ranges(first, x[order].searchsorted(np.maximum(x0, x1), "right"))
    crossed, slopes = order[ranks], (y1 - y0) / np.where(x1 == x0, np.inf, x1 - x0)
    y = y0[sides] + (x[crossed] - x0[sides]) * slopes[sides]
    least, greatest = np.full(len(x), np.inf), np.full(len(x), -np.inf)
    np.minimum.at(least, crossed, y)
    np.maximum.at(greatest, crossed, y)
    return least, greatest


def each_in_ranges(starts: Integers, stops: Integers) -> tuple[Integers, Integers]:
    """List every whole number of several ranges. Return the index of its range, and the number."""
    counts = stops - starts
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (stops - counts.cumsum())[owners]
