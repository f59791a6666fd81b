"""The template mesh that all embryos of a dataset share."""

from dataclasses import dataclass
from functools import cached_property

from embryomap.arrays import Floats, Integers, Points

TYPICAL_ASPECT = 2.5  # An egg's length over its height, for use where no embryo was measured.


@dataclass(frozen=True)
class Template:
    """A meshed ellipse, centred on the origin, with anterior towards -x and dorsal towards -y.

    `triangles` holds three vertex numbers for each triangle. The first `boundary_count` vertices
    are the boundary, in order of growing polar angle.
    """

    vertices: Points
    triangles: Integers
    boundary_count: int
    radial: bool = False
    """Whether the boundary is warped along rays, as in the mesh of Frise et al."""

    @property
    def boundary(self) -> Points:
        return self.vertices[: self.boundary_count]

    @property
    def corners(self) -> Floats:
        """The (triangles, 3, 2) positions of each triangle's corners."""
        return self.vertices[self.triangles]

    @property
    def location_names(self) -> list[str]:
        return [f"t{index}" for index in range(len(self.triangles))]

    @property
    def centres(self) -> Points:
        """The triangles' centroids, as fractions of egg length and height."""
        low, high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        return (self.corners.mean(axis=1) - low) / (high - low)

    @cached_property
    def areas(self) -> Floats:
        return signed_areas(self.vertices, self.triangles)


def signed_areas(vertices: Points, triangles: Integers) -> Floats:
    """Return each triangle's area, which is negative if the triangle is inverted."""
    x, y = vertices[:, 0][triangles.T], vertices[:, 1][triangles.T]
    return ((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
