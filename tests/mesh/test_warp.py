import numpy as np
import pytest
from skimage.measure import points_in_poly
from support import ellipse_outline

from embryomap.errors import UnusableImageError
from embryomap.mesh.ellipse import fit_ellipse
from embryomap.mesh.meshing import mesh_ellipse
from embryomap.mesh.polygon import resample
from embryomap.mesh.sampling import interior_pixels, triangle_medians
from embryomap.mesh.template import Template, signed_areas
from embryomap.mesh.warp import ElasticMesh, deform, interior_response, warp


@pytest.fixture(scope="module")
def mesh():
    template = mesh_ellipse(2.5, 311)
    return ElasticMesh(template, interior_response(template))


def warped(mesh, outline, flip="none"):
    return warp(mesh, outline, fit_ellipse(outline), flip)


def egg(tilt=0):
    x, y = ellipse_outline(centre=(0, 0)).T
    points = (x + 1j * (y * (1 + x / 900) + x**2 / 2500)) * np.exp(1j * np.radians(tilt))
    return np.column_stack([points.real, points.imag])


@pytest.mark.parametrize("image", ["16617", "16640"])
def test_the_authors_meshes_are_reproduced(shared, image):
    def load(name):
        return np.loadtxt(shared / f"zhang2013-meshes/{name}.tsv", skiprows=1)

    template = Template(load("template_vertices"), load("triangles").astype(int), 72)
    theirs = load(f"{image}_vertices")
    ours = deform(ElasticMesh(template, interior_response(template)), theirs[:72])
    assert np.abs(ours - theirs).max() < 1e-6


def test_an_affine_boundary_gives_an_affine_interior(mesh):
    moved = mesh.template.vertices @ np.array([[120, 15], [-30, 90]]) + (7, -4)
    assert deform(mesh, moved[: mesh.template.boundary_count]) == pytest.approx(moved)


def test_the_mesh_turns_with_the_embryo(mesh):
    level, turned = (warped(mesh, egg(tilt)).vertices @ (1, 1j) for tilt in (0, 70))
    assert turned == pytest.approx(level * np.exp(1j * np.radians(70)), abs=1e-4)


@pytest.mark.parametrize(
    ("flip", "mirror"), [("AP", (-1, 1)), ("DV", (1, -1)), ("AP_DV", (-1, -1))]
)
def test_a_flip_undoes_a_mirroring(mesh, flip, mirror):
    mirrored = warped(mesh, egg(20) * mirror, flip).vertices
    assert mirrored * mirror == pytest.approx(warped(mesh, egg(20)).vertices, abs=1e-4)


def test_a_notch_is_smoothed_rather_than_folded(mesh):
    outline = ellipse_outline(count=512)
    outline[:, 1] += 30 * np.exp(-(((outline[:, 0] - 200) / 22) ** 6)) * (outline[:, 1] < 150)
    result = warped(mesh, resample(outline, 128))
    assert result.smoothing > 0
    assert signed_areas(result.vertices, mesh.template.triangles).min() > 0


def test_an_outline_that_crosses_itself_is_refused(mesh):
    crossed = ellipse_outline()
    crossed[:, 1] = 150 + (crossed[:, 1] - 150) * (crossed[:, 0] - 170) / 100
    with pytest.raises(UnusableImageError, match="folded mesh"):
        warp(mesh, crossed, fit_ellipse(ellipse_outline()), "none")


@pytest.mark.parametrize("levels", [4, 10**6])
def test_medians_match_numpy(mesh, levels):
    values = np.random.default_rng(0).integers(levels, size=(130, 310)).astype(np.float32)
    vertices = warped(mesh, egg() + np.array([155.3, 62.7])).vertices
    pixels = np.argwhere(np.ones(values.shape))[:, ::-1]
    expected = [
        np.median(values.ravel()[points_in_poly(pixels, corners)])
        for corners in vertices[mesh.template.triangles]
    ]
    everywhere = np.ones(values.shape, bool)
    assert list(triangle_medians(values, everywhere, vertices, mesh.template.triangles)) == expected


def test_tiny_triangles_get_a_value_and_no_background(mesh):
    outline = ellipse_outline(12, 5, centre=(15, 8))
    y, x = np.mgrid[:16, :30]
    values = np.where(np.hypot((x - 15) / 11.5, (y - 8) / 4.5) < 1, 0.25, 1).astype(np.float32)
    usable = interior_pixels(outline, values.shape, 1)
    vertices = warped(mesh, outline).vertices
    assert set(triangle_medians(values, usable, vertices, mesh.template.triangles)) == {0.25}
