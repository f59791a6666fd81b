"""The template mesh that all embryos of a dataset share."""

from dataclasses import dataclass
from functools import cached_property

from embryomap.arrays import Floats, Integers, Points

TYPICAL_ASPECT = 2.5
"""Egg length over height, where there is no embryo to measure."""


@dataclass(frozen=True)
class Template:
    """A meshed ellipse, centred on the origin, anterior at -x and dorsal at -y.

    The first `boundary_count` vertices are the boundary, by growing polar angle.
    """

    vertices: Points
    triangles: Integers
    boundary_count: int
    radial: bool = False
    """Whether the boundary is projected along rays, as by Frise et al., for comparison."""

    @property
    def boundary(self) -> Points:
        return self.vertices[: self.boundary_count]

    @property
    def corners(self) -> Floats:
        """(triangles, 3, 2) positions."""
        return self.vertices[self.triangles]

    @property
    def location_names(self) -> list[str]:
        return [f"t{index}" for index in range(len(self.triangles))]

    @property
    def centres(self) -> Points:
        """Triangle centroids, as fractions of egg length and height."""
        low, high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        return (self.corners.mean(axis=1) - low) / (high - low)

    @cached_property
    def areas(self) -> Floats:
        return signed_areas(self.vertices, self.triangles)


def signed_areas(vertices: Points, triangles: Integers) -> Floats:
    x, y = vertices[:, 0][triangles.T], vertices[:, 1][triangles.T]
    return ((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
