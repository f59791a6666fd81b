"""Mesh an ellipse with a requested number of well-shaped triangles."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import triangle

from embryomap.arrays import Points
from embryomap.errors import InputError
from embryomap.mesh.ellipse import points_at_polar_angles
from embryomap.mesh.polygon import arc_lengths
from embryomap.mesh.template import Template

SMALLEST_ANGLE = 25
COUNT_TOLERANCE = 0.03

Boundary = Callable[[float, int], Points]


def equal_chords(aspect: float, count: int) -> Points:
    """A polygon with equal sides on the ellipse with semi-axes 1 and 1 / aspect."""
    phase = np.linspace(0, 2 * np.pi, count + 1)
    for _ in range(200):
        polygon = np.column_stack([np.cos(phase[:-1]), np.sin(phase[:-1]) / aspect])
        lengths = arc_lengths(polygon)
        if np.ptp(np.diff(lengths)) < 1e-10:
            break
        phase = np.interp(np.linspace(0, lengths[-1], count + 1), lengths, phase)
    return polygon


def mesh_ellipse(aspect: float, count: int, boundary: Boundary = equal_chords) -> Template:
    """Mesh the ellipse with semi-axes 1 and 1 / aspect.

    Triangle takes an area bound, not a count, so the bound is searched for, and then the
    number of boundary vertices is varied until the count is met.
    """
    side = np.sqrt(4 / np.sqrt(3) * np.pi / aspect / count)
    natural = round(arc_lengths(equal_chords(aspect, 64))[-1] / side)
    candidates = []
    for extra in (0, 1, -1, 2, -2, 3, -3, 4, 5, 6, 7, 8):
        polygon = boundary(aspect, natural + extra)
        candidates += [t for t in _bisect_area(polygon, count) if _is_well_shaped(t)]
        if any(len(t.triangles) == count for t in candidates):
            break
    close = [t for t in candidates if abs(len(t.triangles) - count) <= COUNT_TOLERANCE * count]
    if not close:
        raise InputError(
            f"mesh.triangles: found no mesh of about {count} triangles with angles of at least "
            f"{SMALLEST_ANGLE}° for embryos {aspect:.1f} times as long as high. Ask for more."
        )
    return _ordered_from_anterior(min(close, key=lambda t: abs(len(t.triangles) - count)))


def frise_mesh(count: int) -> Template:
    """The mesh that Zhang et al. compare theirs with: a 2:1 ellipse, cut at equal angles."""

    def equal_angles(aspect: float, sides: int) -> Points:
        return points_at_polar_angles(
            1, 1 / aspect, np.linspace(0, 2 * np.pi, sides, endpoint=False)
        )

    return replace(mesh_ellipse(2, count, equal_angles), radial=True)


def smallest_angle(template: Template) -> float:
    """In degrees, over all triangles."""
    sides = np.roll(template.corners, -1, axis=1) - template.corners
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    cosines = -(sides * np.roll(sides, 1, axis=1)).sum(axis=2)
    return float(np.degrees(np.arccos(cosines.max())))


def _is_well_shaped(template: Template) -> bool:
    return smallest_angle(template) >= SMALLEST_ANGLE


def _bisect_area(polygon: Points, count: int) -> list[Template]:
    """The meshes met while homing in on the area bound that gives `count` triangles."""
    mean_area = np.pi * np.abs(polygon).max(axis=0).prod() / count
    low, high = mean_area, 3 * mean_area
    meshes = []
    for _ in range(14):
        bound = (low + high) / 2
        meshes.append(_triangulate(polygon, bound))
        if len(meshes[-1].triangles) == count:
            break
        low, high = (bound, high) if len(meshes[-1].triangles) > count else (low, bound)
    return meshes


def _triangulate(polygon: Points, area_bound: float) -> Template:
    index = np.arange(len(polygon))
    graph = {
        "vertices": np.vstack([polygon, [[0, 0]]]),
        "segments": np.column_stack([index, np.roll(index, -1)]),
    }
    # Y keeps the boundary unsplit. Triangle misreads exponents, so the bound is fixed-point.
    mesh = triangle.triangulate(graph, f"pq{SMALLEST_ANGLE}Ya{area_bound:.15f}")
    return Template(mesh["vertices"], mesh["triangles"].astype(np.int64), len(polygon))


def _ordered_from_anterior(template: Template) -> Template:
    order = np.argsort(template.centres[:, 0], kind="stable")
    return Template(template.vertices, template.triangles[order], template.boundary_count)
