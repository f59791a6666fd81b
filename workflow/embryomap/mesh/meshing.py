"""Mesh an ellipse with a requested number of well-shaped triangles.

A count of triangles stands for one mesh, so that a location's name means the same place in every
dataset and study. Any change to that mesh gives users other columns in their matrix, and a test
holds its checksum. The papers' meshes are here too, for `reproduce`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import triangle

from embryomap.arrays import Points
from embryomap.errors import InputError
from embryomap.mesh.ellipse import Ellipse, average_aspect, points_at_polar_angles
from embryomap.mesh.polygon import arc_lengths
from embryomap.mesh.template import TYPICAL_ASPECT, Template

MIN_ANGLE = 25  # In degrees. Thinner triangles hold few pixels, and fold easily.
COUNT_TOLERANCE = 0.03  # The number of triangles may miss the request by this fraction.
RELAXING_STEPS = 30
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))

# A function that places a number of boundary vertices on an ellipse of a given aspect.
Boundary = Callable[[float, int], Points]


def template_for(grid: str, ellipses: Sequence[Ellipse]) -> Template:
    """Return the mesh of a grid such as `mesh311`, on the average of a dataset's ellipses.

    The grids `zhang311` and `frise311` are meshed as in those papers.
    """
    kind = grid.rstrip("0123456789")
    count = int(grid.removeprefix(kind))
    if kind == "frise":
        return frise_mesh(count)
    # The aspect is rounded, so that one more embryo seldom changes the matrix.
    aspect = round(average_aspect(ellipses), 2) if ellipses else TYPICAL_ASPECT
    if kind == "zhang":
        return mesh_ellipse(aspect, count)
    return standard_mesh(count, aspect)


def standard_mesh(count: int, aspect: float = TYPICAL_ASPECT) -> Template:
    """Return the one mesh of `count` triangles, stretched to an ellipse of this aspect.

    Triangle's own refinement meets many ties, which it breaks by the last bit of their arithmetic,
    and that bit differs between processors. So we place the vertices ourselves, along a
    spiral. Such points have only one Delaunay triangulation, which rounding cannot change.
    """
    # By Euler's formula, there are 2 * interior + sides - 2 triangles.
    sides = _boundary_sides(TYPICAL_ASPECT, count)
    sides += (count - sides) % 2
    interior = _sunflower((count - sides + 2) // 2) / (1, TYPICAL_ASPECT)
    mesh = _relaxed(equal_chords(TYPICAL_ASPECT, sides), interior)
    # They are numbered from anterior. Of two mirror images at a tip, the dorsal one comes first.
    order = np.argsort(mesh.centres @ (1, 1e-6))
    return Template(mesh.vertices * (1, TYPICAL_ASPECT / aspect), mesh.triangles[order], sides)


def _relaxed(boundary: Points, interior: Points) -> Template:
    """Triangulate points in a convex boundary, and even out the triangles by Lloyd's method.

    Each step moves every interior vertex to the centre of mass of the triangles around it.
    """
    mesh = _delaunay(boundary, interior)
    for _ in range(RELAXING_STEPS):
        corners, weights = mesh.triangles.ravel(), mesh.areas.repeat(3)
        centroids = mesh.corners.mean(axis=1).repeat(3, axis=0)
        moments = np.column_stack([np.bincount(corners, weights * axis) for axis in centroids.T])
        centres = moments / np.bincount(corners, weights)[:, None]
        mesh = _delaunay(boundary, centres[len(boundary) :])
    return mesh


def equal_chords(aspect: float, count: int) -> Points:
    """Return a polygon with `count` equal sides on the ellipse of semi-axes 1 and 1 / aspect."""
    phase = np.linspace(0, 2 * np.pi, count + 1)
    for _ in range(200):
        polygon = np.column_stack([np.cos(phase[:-1]), np.sin(phase[:-1]) / aspect])
        lengths = arc_lengths(polygon)
        if np.ptp(np.diff(lengths)) < 1e-10:
            break
        phase = np.interp(np.linspace(0, lengths[-1], count + 1), lengths, phase)
    return polygon


def mesh_ellipse(aspect: float, count: int, boundary: Boundary = equal_chords) -> Template:
    """Mesh an ellipse of semi-axes 1 and 1 / aspect as Zhang et al. do, in about `count` triangles.

    Triangle takes a bound on their area, not a count. The bound is therefore searched for, and the
    number of boundary vertices is varied until the count is met.
    """
    boundary_sides = _boundary_sides(aspect, count)

    def miss(template: Template) -> int:
        return abs(len(template.triangles) - count)

    candidates: list[Template] = []
    for extra in (0, 1, -1, 2, -2, 3, -3, 4, 5, 6, 7, 8):
        polygon = boundary(aspect, boundary_sides + extra)
        candidates += filter(_is_well_shaped, _bisect_area(polygon, count))
        if any(miss(candidate) == 0 for candidate in candidates):
            break
    close = [candidate for candidate in candidates if miss(candidate) <= COUNT_TOLERANCE * count]
    if not close:
        raise InputError(
            f"mesh.triangles: found no mesh of about {count} triangles with angles of at least "
            f"{MIN_ANGLE}° for embryos {aspect:.1f} times as long as high. Ask for more."
        )
    return _ordered_from_anterior(min(close, key=miss))


def frise_mesh(count: int) -> Template:
    """Return the mesh of Frise et al., with which Zhang et al. compare theirs.

    It is a 2:1 ellipse whose boundary vertices lie at equal polar angles.
    """

    def equal_angles(aspect: float, sides: int) -> Points:
        return points_at_polar_angles(
            1, 1 / aspect, np.linspace(0, 2 * np.pi, sides, endpoint=False)
        )

    return replace(mesh_ellipse(2, count, equal_angles), radial=True)


def smallest_angle(template: Template) -> float:
    """Return the smallest angle of any triangle, in degrees."""
    sides = np.roll(template.corners, -1, axis=1) - template.corners
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    cosines = -(sides * np.roll(sides, 1, axis=1)).sum(axis=2)
    return float(np.degrees(np.arccos(cosines.max())))


def _boundary_sides(aspect: float, count: int) -> int:
    """Count the boundary's sides, if they are those of `count` equilateral triangles inside it."""
    side = np.sqrt(4 / np.sqrt(3) * np.pi / aspect / count)
    return round(float(arc_lengths(equal_chords(aspect, 64))[-1] / side))


def _sunflower(count: int) -> Points:
    """Spread points evenly over the unit disc, as a sunflower does its seeds, clear of the rim."""
    seeds = np.arange(count) + 0.5
    radii, angles = np.sqrt(seeds / (count + 1.7 * np.sqrt(count) + 1)), seeds * GOLDEN_ANGLE
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _delaunay(boundary: Points, interior: Points) -> Template:
    vertices = np.vstack([boundary, interior])
    return Template(vertices, triangle.delaunay(vertices).astype(np.int64), len(boundary))


def _is_well_shaped(template: Template) -> bool:
    return smallest_angle(template) >= MIN_ANGLE


def _bisect_area(polygon: Points, count: int) -> list[Template]:
    """Return the meshes that are tried in a bisection for the bound with `count` triangles."""
    mean_area = np.pi * np.abs(polygon).max(axis=0).prod() / count
    low, high = mean_area, 3 * mean_area
    meshes = []
    for _ in range(14):
        bound = (low + high) / 2
        meshes.append(_triangulate(polygon, bound))
        if len(meshes[-1].triangles) == count:
            break
        if len(meshes[-1].triangles) > count:
            low = bound
        else:
            high = bound
    return meshes


def _triangulate(polygon: Points, area_bound: float) -> Template:
    index = np.arange(len(polygon))
    graph = {
        "vertices": np.vstack([polygon, [[0, 0]]]),
        "segments": np.column_stack([index, np.roll(index, -1)]),
    }
    # Triangle's switches: p meshes a polygon, q sets the least angle, Y keeps the boundary unsplit,
    # and a bounds the area. It misreads exponents, so the bound is written without one.
    mesh = triangle.triangulate(graph, f"pq{MIN_ANGLE}Ya{area_bound:.15f}")
    return Template(mesh["vertices"], mesh["triangles"].astype(np.int64), len(polygon))


def _ordered_from_anterior(template: Template) -> Template:
    """Number the triangles from anterior to posterior."""
    order = np.argsort(template.centres[:, 0], kind="stable")
    return Template(template.vertices, template.triangles[order], template.boundary_count)
