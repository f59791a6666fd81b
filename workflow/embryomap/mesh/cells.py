"""The patch of embryo that each of a matrix's locations stands for.

It is a triangle of the template or, for a user's own matrix, the Voronoi cell of a position.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from embryomap.arrays import Integers, Points
from embryomap.mesh.polygon import clip
from embryomap.mesh.template import TYPICAL_ASPECT, Template

AXES = ("AP", "DV")  # The axes along which x and y run.
Side = tuple[tuple[float, ...], ...]  # The two ends of a polygon's side.


@dataclass(frozen=True)
class Cells:
    """A name, a centre and a polygon for each location.

    Positions are fractions of egg length from anterior, and of height from dorsal. `aspect` is the
    length over the height. Locations that came without positions are not `placed`, and lie side by
    side as strips.
    """

    names: list[str]
    centres: Points
    polygons: list[Points]
    aspect: float
    placed: bool = True

    @cached_property
    def sides(self) -> dict[Side, list[int]]:
        """For each side of a polygon, the one or two cells that it bounds."""
        bounded = defaultdict(list)
        for index, polygon in enumerate(self.polygons):
            corners = list(map(tuple, polygon.round(5).tolist()))
            for ends in zip(corners, corners[1:] + corners[:1], strict=True):
                if ends[0] != ends[1]:
                    bounded[tuple(sorted(ends))].append(index)
        return bounded

    @cached_property
    def neighbours(self) -> Integers:
        """The (pairs, 2) numbers of the cells that share a side."""
        pairs = [cells for cells in self.sides.values() if len(cells) == 2]
        return np.array(pairs, np.int64).reshape(-1, 2)

    @property
    def isotropic_centres(self) -> Points:
        """The centres in units of egg length both ways, as is needed to measure distances."""
        return self.centres / (1, self.aspect)

    def pieces(self, labels: Integers) -> list[Integers]:
        """Return the cells of each connected area of one label, largest first, except label 0."""
        pairs = self.neighbours[np.ptp(labels[self.neighbours], axis=1) == 0]
        # Neighbours of one label take the lower of their numbers, until each piece has just one.
        piece = np.arange(len(labels))
        while np.any(np.diff(piece[pairs], axis=1)):
            np.minimum.at(piece, pairs, piece[pairs].min(axis=1, keepdims=True))
        found = [np.flatnonzero(piece == first) for first in np.unique(piece[labels > 0])]
        return sorted(found, key=len, reverse=True)

    def middle(self, piece: Integers) -> Points:
        """Return where a piece's label can go: the centre of the cell nearest to its mean."""
        points = self.isotropic_centres[piece]
        distances = np.hypot(*(points - points.mean(axis=0)).T)
        return np.asarray(self.centres[piece[distances.argmin()]])


def triangle_cells(template: Template) -> Cells:
    """Return the template's triangles as cells."""
    low, size = template.vertices.min(axis=0), np.ptp(template.vertices, axis=0)
    polygons = list((template.corners - low) / size)
    return Cells(template.location_names, template.centres, polygons, float(size[0] / size[1]))


def given_cells(names: list[str], positions: Points | None) -> Cells:
    """Return cells for a user's locations.

    Positions from 0 to 1 are fractions of the egg. Any others are taken to span the whole embryo.
    """
    count = len(names)
    if positions is None:
        centres = np.column_stack([(np.arange(count) + 0.5) / count, np.full(count, 0.5)])
        strips = _voronoi(centres, np.array([0.5 / count, 0.5]))
        return Cells(names, centres, strips, TYPICAL_ASPECT, placed=False)
    step = _spacing(positions)
    if positions.min() >= 0 and positions.max() <= 1:
        size, centres = np.ones(2), positions
    else:
        size = np.ptp(positions, axis=0) + step
        centres = (positions - positions.min(axis=0) + step / 2) / size
    return Cells(names, centres, _voronoi(centres, step / size / 2), TYPICAL_ASPECT)


def _spacing(positions: Points) -> Points:
    """Return the step in x and y of a grid or a line, or a typical one for scattered points."""
    levels = np.array([len(np.unique(coordinates)) for coordinates in positions.T], float)
    if levels.prod() > 2 * len(positions):  # The points are scattered, and fill no grid.
        levels = np.minimum(levels, np.sqrt(len(positions)) * 2)
    return np.where(levels > 1, np.ptp(positions, axis=0) / np.maximum(levels - 1, 1), 1.0)


def _voronoi(centres: Points, margin: Points) -> list[Points]:
    """Return the centres' Voronoi cells, within their convex hull widened by `margin` (x, y)."""
    from scipy.spatial import ConvexHull, KDTree  # Slow to import, and seldom needed.

    stretch = np.array([TYPICAL_ASPECT, 1])
    points = centres * stretch
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * margin
    widened = np.clip(centres[:, None] + corners, 0, 1).reshape(-1, 2) * stretch
    hull = widened[ConvexHull(widened).vertices]
    nearest = KDTree(points).query(points, k=range(1, min(len(points), 25) + 1))[1]
    # A cell is the hull, cut halfway to each of its centre's nearest neighbours.
    polygons = []
    for point, others in zip(points, nearest, strict=True):
        polygon = hull
        for other in points[others[1:]]:
            polygon = clip(polygon, (polygon - (point + other) / 2) @ (other - point))
        polygons.append(polygon / stretch)
    return polygons
