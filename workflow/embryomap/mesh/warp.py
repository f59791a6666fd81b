"""Deform the template onto one embryo.

The template's boundary moves onto the embryo's outline, and its interior follows as an elastic
sheet would (Zhang et al. 2013).
"""

from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.errors import UnusableImageError
from embryomap.mesh.ellipse import MIRRORS, Ellipse, points_at_polar_angles
from embryomap.mesh.polygon import arc_lengths, points_along, signed_area, smooth
from embryomap.mesh.template import Template, signed_areas

# The constants of plane stress at a Poisson ratio of 0.25. Only their ratio matters.
LAME_LAMBDA, LAME_MU = 2.0, 3.0
MIN_AREA_RATIO = 0.02  # A triangle that shrinks to this, relative to the others, is folded.
# These widths, as fractions of the perimeter, are tried in turn until no triangle folds.
SMOOTHING_STEPS = (0.0, 0.005, 0.01, 0.02, 0.04)


@dataclass(frozen=True)
class ElasticMesh:
    """A template with its `interior_response`."""

    template: Template
    response: Floats


@dataclass(frozen=True)
class Warp:
    """The template's vertices in an image's pixels, and which of SMOOTHING_STEPS they needed."""

    vertices: Points
    smoothing: float


def warp(mesh: ElasticMesh, outline: Points, ellipse: Ellipse, flip: str) -> Warp:
    """Move the boundary to the nearest points of the outline, and let the interior follow.

    The work is done on the levelled and flipped embryo, because linear elasticity does not hold for
    rotations. A notch in the outline can fold the mesh, and is then smoothed until it does not.
    """
    mirror = np.array(MIRRORS[flip])
    level = ellipse.level(outline) * mirror
    if signed_area(level) < 0:
        level = level[::-1].copy()
    x, y = mesh.template.boundary.T
    start = points_at_polar_angles(ellipse.major, ellipse.minor, np.arctan2(y, x))
    if mesh.template.radial:
        start = _along_rays(np.arctan2(y, x), level)
    for smoothing in SMOOTHING_STEPS:
        vertices = deform(mesh, _project(start, level, smoothing))
        if not is_folded(mesh.template, vertices):
            return Warp(ellipse.unlevel(vertices * mirror), smoothing)
    raise UnusableImageError("folded mesh: the outline is too irregular to carry the mesh")


def deform(mesh: ElasticMesh, boundary: Points) -> Points:
    """Place every vertex, given the (s, 2) positions of the boundary vertices.

    Elasticity is linear, so the interior is a fixed linear map of the boundary's displacement.
    """
    template = mesh.template
    displacement = mesh.response @ (boundary - template.boundary).ravel()
    interior = template.vertices[template.boundary_count :] + displacement.reshape(-1, 2)
    return np.vstack([boundary, interior])


def interior_response(template: Template) -> Floats:
    """Return the matrix that turns the boundary's displacements into the interior's.

    Its shape is (2 * interior vertices, 2 * boundary vertices), since displacements are flattened
    as x0, y0, x1, y1 and so on. All embryos share it, so the finite elements are solved only once.
    """
    # These are slow to import, and most jobs read a response that is already solved.
    from scipy.sparse.linalg import splu
    from skfem import Basis, ElementTriP1, ElementVector, MeshTri
    from skfem.models.elasticity import linear_elasticity

    mesh = MeshTri(template.vertices.T.copy(), template.triangles.T.copy())
    basis = Basis(mesh, ElementVector(ElementTriP1()))
    stiffness = linear_elasticity(LAME_LAMBDA, LAME_MU).assemble(basis).tocsr()
    fixed, free = np.split(basis.nodal_dofs.T.ravel(), [2 * template.boundary_count])
    return splu(stiffness[free][:, free].tocsc()).solve(-stiffness[free][:, fixed].toarray())


def is_folded(template: Template, vertices: Points) -> bool:
    """Return whether any triangle is inverted, or squeezed to almost nothing."""
    growth = signed_areas(vertices, template.triangles) / template.areas
    return bool(growth.min() <= MIN_AREA_RATIO * abs(growth.mean()))


def _along_rays(angles: Floats, outline: Points) -> Points:
    """Return where rays from the centre meet the outline, as Frise et al. place a boundary."""
    x, y = outline.T
    radius = np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def _project(points: Points, outline: Points, smoothing: float) -> Points:
    """Move points to the nearest places on the outline.

    Smoothing acts on the outline, and also on the spacing of the points along it, which keeps them
    from merging or crossing.
    """
    if not smoothing:
        return points_along(outline, _nearest_along(points, outline))
    outline = smooth(outline, smoothing * len(outline) / 2)
    perimeter = arc_lengths(outline)[-1]
    along = np.unwrap(_nearest_along(points, outline), period=perimeter)
    even = np.arange(len(points)) * perimeter / len(points)
    offsets = smooth((along - even)[:, None], smoothing * len(points))[:, 0]
    return points_along(outline, even + offsets)


def _nearest_along(points: Points, polygon: Points) -> Floats:
    """Return how far along the polygon it comes nearest to each point."""
    vertices = polygon @ np.array([1, 1j])
    sides = np.concatenate([vertices[1:], vertices[:1]]) - vertices
    lengths = np.abs(sides).clip(1e-12)
    # In each side's own frame, the side runs along the real axis from 0 to its length.
    offsets = ((points @ np.array([1, 1j]))[:, None] - vertices) * (sides / lengths).conj()
    steps = offsets.real.clip(0, lengths)
    squares = np.where(lengths > 1e-12, (offsets.real - steps) ** 2 + offsets.imag**2, np.inf)
    nearest = squares.argmin(axis=1)
    return np.asarray((lengths.cumsum() - lengths)[nearest] + steps[range(len(points)), nearest])
