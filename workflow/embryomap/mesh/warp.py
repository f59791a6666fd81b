"""Deform the template onto one embryo."""

from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.compiled import compiled
from embryomap.errors import UnusableImageError
from embryomap.mesh.ellipse import MIRRORS, Ellipse, points_at_polar_angles
from embryomap.mesh.polygon import arc_lengths, points_along, signed_area, smooth
from embryomap.mesh.template import Template, signed_areas

SMALLEST_AREA_RATIO = 0.02
SMOOTHING_STEPS = (0.0, 0.005, 0.01, 0.02, 0.04)
"""Widths, as fractions of the perimeter, that are tried in turn until no triangle folds."""


@dataclass(frozen=True)
class ElasticMesh:
    """A template with its `elasticity.interior_response`."""

    template: Template
    response: Floats


@dataclass(frozen=True)
class Warp:
    """The template's vertices in an image's pixels, and the smoothing that it took to fit."""

    vertices: Points
    smoothing: float


def deform(mesh: ElasticMesh, boundary: Points) -> Points:
    """Place every vertex, given the (s, 2) positions of the boundary vertices.

    Elasticity is linear, so the interior is a fixed linear map of the boundary's displacement.
    """
    template = mesh.template
    displacement = mesh.response @ (boundary - template.boundary).ravel()
    interior = template.vertices[template.boundary_count :] + displacement.reshape(-1, 2)
    return np.vstack([boundary, interior])


def is_folded(template: Template, vertices: Points) -> bool:
    """Whether a triangle is inverted, or squeezed to almost nothing."""
    growth = signed_areas(vertices, template.triangles) / template.areas
    return bool(growth.min() <= SMALLEST_AREA_RATIO * abs(growth.mean()))


def warp(mesh: ElasticMesh, outline: Points, ellipse: Ellipse, flip: str) -> Warp:
    """Move the boundary to the nearest points of the outline, and let the interior follow.

    The work is done on the levelled, mirrored embryo, because linear elasticity is not made
    for rotation. A notch can merge or cross boundary vertices; the notch is then smoothed.
    """
    mirror = np.array(MIRRORS[flip])
    level = ellipse.level(outline) * mirror
    if signed_area(level) < 0:
        level = level[::-1].copy()
    x, y = mesh.template.boundary.T
    on_ellipse = points_at_polar_angles(ellipse.major, ellipse.minor, np.arctan2(y, x))
    if mesh.template.radial:
        on_ellipse = _along_rays(np.arctan2(y, x), level)
    for smoothing in SMOOTHING_STEPS:
        vertices = deform(mesh, _project(on_ellipse, level, smoothing))
        if not is_folded(mesh.template, vertices):
            return Warp(ellipse.unlevel(vertices * mirror), smoothing)
    raise UnusableImageError("folded mesh: the outline is too irregular to carry the mesh")


def _along_rays(angles: Floats, outline: Points) -> Points:
    """Where rays from the centre meet the outline, as Frise et al. place their boundary."""
    x, y = outline.T
    radius = np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def _project(points: Points, outline: Points, smoothing: float) -> Points:
    if not smoothing:
        return points_along(outline, _nearest_along(points, outline))
    outline = smooth(outline, smoothing * len(outline) / 2)
    perimeter = arc_lengths(outline)[-1]
    along = np.unwrap(_nearest_along(points, outline), period=perimeter)
    even = np.arange(len(points)) * perimeter / len(points)
    lead = smooth((along - even)[:, None], smoothing * len(points))[:, 0]
    return points_along(outline, even + lead)


@compiled
def _nearest_along(points: Points, polygon: Points) -> Floats:
    """For each point, the distance along the polygon at which the polygon is nearest to it."""
    along = np.zeros(len(points))
    nearest = np.full(len(points), np.inf)
    travelled = 0.0
    for side in range(len(polygon)):
        x, y = polygon[side]
        after = (side + 1) % len(polygon)
        dx, dy = polygon[after, 0] - x, polygon[after, 1] - y
        length = max(np.sqrt(dx * dx + dy * dy), 1e-12)
        dx, dy = dx / length, dy / length
        for index in range(len(points)):
            px, py = points[index, 0] - x, points[index, 1] - y
            step = min(max(px * dx + py * dy, 0.0), length)
            distance = (px - step * dx) ** 2 + (py - step * dy) ** 2
            if distance < nearest[index]:
                nearest[index], along[index] = distance, travelled + step
        travelled += length
    return along
