import zlib

import numpy as np
import pytest
from support import ellipse_outline

from embryomap.errors import UnusableImageError
from embryomap.mesh import meshing
from embryomap.mesh.cells import given_cells, triangle_cells
from embryomap.mesh.ellipse import Ellipse, average_aspect, fit_ellipse
from embryomap.mesh.meshing import mesh_ellipse, smallest_angle, standard_mesh, template_for
from embryomap.mesh.polygon import arc_lengths, signed_area


@pytest.mark.parametrize("tilt", [-89, -60, -2, 0, 2, 45, 89])
def test_the_fitted_tilt_is_the_smallest_turn(tilt):
    ellipse = fit_ellipse(ellipse_outline(tilt=tilt))
    assert list(vars(ellipse).values()) == pytest.approx([200, 150, 150, 60, tilt], abs=1e-4)


@pytest.mark.filterwarnings("ignore")
def test_a_failed_fit_is_a_rejection():
    with pytest.raises(UnusableImageError, match="no ellipse"):
        fit_ellipse(np.zeros((10, 2)))


def test_magnification_and_tilt_do_not_weigh_on_the_average():
    mixed = [Ellipse(0, 0, 2000, 1000, 88), Ellipse(0, 0, 3, 1, -88)]
    assert average_aspect(mixed) == pytest.approx(np.sqrt(2 * 3))


@pytest.mark.parametrize("aspect", [1.8, 2.5, 3.3])
@pytest.mark.parametrize("count", [20, 50, 311, 1000, 20_000])
def test_the_papers_template_meets_its_count_and_angles(aspect, count):
    template = mesh_ellipse(aspect, count)
    assert len(template.triangles) == pytest.approx(count, rel=0.03)
    assert smallest_angle(template) >= 25
    assert np.ptp(np.diff(arc_lengths(template.boundary))) < 1e-8
    assert np.hypot(*(template.boundary * (1, aspect)).T) == pytest.approx(1)
    assert template.areas.min() > 0
    assert template.areas.sum() == pytest.approx(signed_area(template.boundary))


@pytest.mark.parametrize("count", [20, 21, 50, 311, 1000, 20_000])
def test_the_standard_mesh_tiles_its_ellipse_with_exactly_that_count(count):
    template = standard_mesh(count)
    assert len(template.triangles) == count
    assert smallest_angle(template) >= 24
    assert template.areas.max() < 4 * template.areas.min()
    assert template.areas.sum() == pytest.approx(signed_area(template.boundary))


def test_a_location_is_the_same_place_in_embryos_of_any_shape():
    stout, slim = (template_for("mesh311", [Ellipse(0, 0, major, 1, 0)]) for major in (2.1, 2.9))
    assert np.array_equal(stout.triangles, slim.triangles)
    assert stout.centres == pytest.approx(slim.centres, abs=1e-12)
    assert np.hypot(*(stout.boundary * (1, 2.1)).T) == pytest.approx(1)
    assert np.hypot(*(slim.boundary * (1, 2.9)).T) == pytest.approx(1)
    published = template_for("zhang311", [Ellipse(0, 0, 2.9, 1, 0)])
    assert np.array_equal(published.vertices, mesh_ellipse(2.9, 311).vertices)


@pytest.mark.parametrize("count", [20, 45, 60, 311, 600, 3000])
def test_another_machines_rounding_gives_the_same_triangles(count, monkeypatch):
    here, delaunay, rng = standard_mesh(count), meshing._delaunay, np.random.default_rng(0)

    def with_rounding(*points):
        return delaunay(*(each * rng.normal(1, 1e-14, each.shape) for each in points))

    monkeypatch.setattr(meshing, "_delaunay", with_rounding)
    assert standard_mesh(count).centres == pytest.approx(here.centres, abs=1e-9)


def test_the_default_mesh_never_changes():
    template = standard_mesh(311)
    assert zlib.crc32(np.sort(template.triangles).astype("<i8").tobytes()) == 2625681190
    assert template.centres[100] == pytest.approx([0.360659, 0.824793], abs=1e-6)


def test_cells_of_a_grid_touch_their_four_neighbours():
    x, y = np.mgrid[:5, :4].reshape(2, -1)
    cells = given_cells(list(map(str, range(20))), np.column_stack([x, y]) * 10.0)
    assert len(cells.neighbours) == 4 * 4 + 5 * 3
    assert [abs(signed_area(p)) for p in cells.polygons] == pytest.approx([1 / 20] * 20)
    assert [len(piece) for piece in cells.pieces(np.where(x == 1, 2, 1))] == [12, 4, 4]


def test_positions_that_are_fractions_stay_as_they_are():
    cells = triangle_cells(mesh_ellipse(2.5, 100))
    assert np.array_equal(given_cells(cells.names, cells.centres).centres, cells.centres)
