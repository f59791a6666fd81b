"""Read pixels: those inside an outline, their median in each triangle, and values between them."""

from functools import reduce

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.errors import UnusableImageError
from embryomap.mesh.polygon import each_in_ranges, outward_normals


def interior_pixels(outline: Points, shape: tuple[int, ...], rim: float) -> Booleans:
    """Mark the pixels more than `rim` pixels inside the outline, where no background leaks in."""
    inset = outline - rim * outward_normals(outline) if rim else outline
    inside = fill_polygon(inset, shape[0], shape[1])
    if not inside.any():
        raise UnusableImageError("no embryo: the outline holds no pixels")
    return inside


def fill_polygon(polygon: Points, height: int, width: int) -> Booleans:
    """Mark the pixels whose centres lie inside a polygon of positive `signed_area`."""
    ends = np.concatenate([polygon[1:], polygon[:1]])
    windings, lengths = _runs(polygon, ends, np.ones(len(polygon), int), height, width)
    return np.repeat(windings > 0, lengths).reshape(height, width)


def triangle_medians(
    values: Floats, usable: Booleans, vertices: Points, triangles: Integers
) -> Floats:
    """Return the median of the `usable` pixels whose centres lie in each triangle.

    A triangle that holds none takes the usable pixel that is nearest to its centroid.
    """
    starts, ends = vertices[triangles.ravel()], vertices[triangles[:, [1, 2, 0]].ravel()]
    numbers = np.arange(len(triangles) + 1)  # Triangles count from 1, and 0 is outside the mesh.
    windings, lengths = _runs(starts, ends, numbers[1:].repeat(3), *values.shape)
    owners = np.repeat(np.abs(windings).astype(np.uint16), lengths)[usable.ravel()]
    found = values[usable]
    counts = np.bincount(owners, minlength=len(numbers))
    # With each triangle's values lifted clear of the last one's, one sort orders them all.
    lift = 4 * float(np.abs(found).max())
    in_order = np.sort(found + lift * owners) - lift * np.arange(len(counts)).repeat(counts)
    stops, counts = counts.cumsum()[1 : len(numbers)], counts[1 : len(numbers)]
    in_order = in_order.astype(values.dtype)
    lower, upper = (in_order.take(stops - 1 - n // 2, mode="clip") for n in (counts, counts - 1))
    medians = np.add(lower, upper, dtype=float) / 2
    if (is_empty := counts == 0).any():
        centroids = vertices[triangles[is_empty]].mean(axis=1)
        medians[is_empty] = values[_nearest_usable(usable, centroids)]
    return medians


def _runs(
    starts: Points, ends: Points, weights: Integers, height: int, width: int
) -> tuple[Integers, Integers]:
    """Paint polygons from their sides, and return the value and length of each run of pixels.

    A side adds its weight where it crosses a row going up, and takes it away going down. The
    running sum along the rows is then the weight of the polygon in which a pixel lies.
    """
    goes_up = ends[:, 1] < starts[:, 1]
    # Every side is read from its top, so that two polygons agree on a side that they share.
    x0, y0 = np.where(goes_up, ends.T, starts.T)
    x1, y1 = np.where(goes_up, starts.T, ends.T)
    sides, rows = each_in_ranges(*np.ceil([y0, y1]).clip(0, height).astype(int))
    x = x0[sides] + (rows - y0[sides]) * (x1 - x0)[sides] / (y1 - y0)[sides]
    places = rows * width + np.ceil(x).clip(0, width).astype(int)
    order = places.argsort()
    steps = np.where(goes_up, weights, -weights)[sides[order]]
    borders = np.concatenate([[0], places[order], [height * width]])
    return np.concatenate([[0], steps.cumsum()]), borders[1:] - borders[:-1]


def _nearest_usable(usable: Booleans, points: Points) -> tuple[Integers, Integers]:
    """Return the row and column of the usable pixel that is nearest to each point."""
    columns, rows = points.round().clip(0, np.array(usable.shape[::-1]) - 1).astype(int).T
    is_outside = ~usable[rows, columns]
    # From outside, the nearest pixel lies on the border of the usable ones.
    border = usable.copy()
    border[1:-1, 1:-1] &= ~(
        usable[:-2, 1:-1] & usable[2:, 1:-1] & usable[1:-1, :-2] & usable[1:-1, 2:]
    )
    y, x = np.nonzero(border)
    outside = points[is_outside]
    nearest = ((x - outside[:, :1]) ** 2 + (y - outside[:, 1:]) ** 2).argmin(axis=1)
    rows[is_outside], columns[is_outside] = y[nearest], x[nearest]
    return rows, columns


def sample(planes: Floats, x: Floats, y: Floats, radius: int = 0) -> Floats:
    """Interpolate (..., height, width) planes bilinearly. Past the frame, the edge continues.

    With a `radius`, each value is the mean over a square that reaches so many pixels to each side.
    The result has the planes' leading axes, followed by those of x and y.
    """
    height, width = planes.shape[-2:]
    flat = _box_means(planes, radius).reshape(*planes.shape[:-2], -1)
    x, y = x.astype(np.float32).clip(0, width - 1), y.astype(np.float32).clip(0, height - 1)
    left, top = np.floor(x), np.floor(y)
    rightwards, downwards = x - left, y - top
    corners = top.astype(int) * width + left.astype(int)

    def along_row(first: Integers) -> Floats:
        here = flat.take(first, axis=-1, mode="clip")
        return np.asarray(here + rightwards * (flat.take(first + 1, axis=-1, mode="clip") - here))

    upper = along_row(corners)
    return upper + downwards * (along_row(corners + width) - upper)


def _box_means(planes: Floats, radius: int) -> Floats:
    """For the small squares that we use, adding shifted copies is quicker than SciPy's filter."""
    planes = np.asarray(planes, np.float32)
    if not radius:
        return planes
    height, width = planes.shape[-2:]
    padded = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + [(radius, radius)] * 2, "symmetric")
    shifts = range(2 * radius + 1)
    rows = reduce(np.add, (padded[..., shift : shift + height, :] for shift in shifts))
    squares = reduce(np.add, (rows[..., shift : shift + width] for shift in shifts))
    return np.asarray(squares / len(shifts) ** 2)


def values_at(planes: Floats, places: Points) -> Floats:
    """Interpolate planes at (..., 2) places, each of which is an x and a y."""
    return sample(planes, places[..., 0], places[..., 1])
