"""Find the pixels inside an outline, and read one value for each triangle from them."""

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.compiled import compiled
from embryomap.errors import UnusableImageError
from embryomap.mesh.polygon import outward_normals


def interior_pixels(outline: Points, shape: tuple[int, ...], rim: float) -> Booleans:
    """Mark the pixels more than `rim` pixels inside the outline, where no background leaks in."""
    inset = np.ascontiguousarray(outline - rim * outward_normals(outline))
    inside = fill_polygon(inset, shape[0], shape[1])
    if not inside.any():
        raise UnusableImageError("no embryo: the outline holds no pixels")
    return inside


@compiled
def fill_polygon(polygon: Points, height: int, width: int) -> Booleans:
    """Mark the pixels whose centres lie inside a polygon of positive `signed_area`.

    Each side adds 1 or -1 where it crosses a row. The running sum is the winding number.
    """
    turns = np.zeros((height, width + 1), np.int8)
    for side in range(len(polygon)):
        x0, y0 = polygon[side - 1]
        x1, y1 = polygon[side]
        top, bottom = int(np.ceil(min(y0, y1))), int(np.ceil(max(y0, y1)))
        for y in range(max(top, 0), min(bottom, height)):
            crossing = int(np.ceil(x0 + (y - y0) * (x1 - x0) / (y1 - y0)))
            turns[y, min(max(crossing, 0), width)] += 1 if y1 < y0 else -1
    inside = np.empty((height, width), np.bool_)
    for y in range(height):
        winding = 0
        for x in range(width):
            winding += turns[y, x]
            inside[y, x] = winding > 0
    return inside


@compiled
def triangle_medians(
    values: Floats, usable: Booleans, vertices: Points, triangles: Integers
) -> Floats:
    """Return the median of the `usable` pixels whose centres lie in each triangle.

    A triangle that holds none takes the usable pixel that is nearest to its centroid.
    """
    height, width = values.shape
    medians = np.empty(len(triangles))
    found = np.empty(height * width + 1, values.dtype)
    for index in range(len(triangles)):
        corners = triangles[index]
        ys = vertices[corners[0], 1], vertices[corners[1], 1], vertices[corners[2], 1]
        xs = vertices[corners[0], 0], vertices[corners[1], 0], vertices[corners[2], 0]
        count = 0
        for y in range(max(int(np.ceil(min(ys))), 0), min(int(np.ceil(max(ys))), height)):
            left, right = np.inf, -np.inf
            for a, b in ((0, 1), (1, 2), (2, 0)):
                if (ys[a] <= y) != (ys[b] <= y):
                    crossing = xs[a] + (y - ys[a]) * (xs[b] - xs[a]) / (ys[b] - ys[a])
                    left, right = min(left, crossing), max(right, crossing)
            for x in range(max(int(np.ceil(left)), 0), min(int(np.ceil(right)), width)):
                # An unusable pixel is not counted, and so is overwritten by the next.
                found[count] = values[y, x]
                count += usable[y, x]
        if count:
            medians[index] = _median(found, count)
        else:
            medians[index] = _nearest_usable(values, usable, sum(xs) / 3, sum(ys) / 3)
    return medians


@compiled
def _median(values: Floats, count: int) -> float:
    """Return the median of the first `count` values, which are reordered.

    This is quickselect. Each pass moves the values below the pivot to the front, and then those
    equal to it. It always swaps, because a branch on pixel values cannot be predicted.
    """
    middle, low, high = count // 2, 0, count
    while high - low > 1:
        pivot = values[(low + high) // 2]
        below = low
        for index in range(low, high):
            value = values[index]
            values[index], values[below] = values[below], value
            below += value < pivot
        if middle < below:
            high = below
            continue
        low = below
        for index in range(below, high):
            value = values[index]
            values[index], values[low] = values[low], value
            low += value <= pivot
        if middle < low:
            break
    upper = float(values[middle])
    return upper if count % 2 else (upper + float(values[:middle].max())) / 2


@compiled
def _nearest_usable(values: Floats, usable: Booleans, x: float, y: float) -> float:
    """Return the usable pixel nearest to (x, y), by searching ever larger squares."""
    height, width = values.shape
    reach = 2
    while True:
        nearest, value = np.inf, np.nan
        for row in range(max(int(y) - reach, 0), min(int(y) + reach + 2, height)):
            for column in range(max(int(x) - reach, 0), min(int(x) + reach + 2, width)):
                distance = (row - y) ** 2 + (column - x) ** 2
                if usable[row, column] and distance < nearest:
                    nearest, value = distance, values[row, column]
        if nearest <= reach**2 or reach > 2 * (height + width):
            return value
        reach *= 2
