"""Profiles and maps, from pixels and from locations."""

import gzip
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile
from benchmarks.boundaries import as_given, measure, named_rows
from benchmarks.painting import paint
from PIL import Image
from support import elastic_mesh

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.matrix import read_traces, write_traces
from embryomap.io.results.tables import read_table
from embryomap.measure.gathering import gather
from embryomap.measure.outlining import outline_file
from embryomap.measure.profiles import percents, traces_of
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import Row
from embryomap.measure.stains import usable_stains
from embryomap.mesh.cells import given_cells, triangle_cells
from embryomap.patterns import Banding, Patterns, Profile, Traces
from embryomap.phenotypes.profile_figures import heat_map_pages, profile_pages
from embryomap.phenotypes.profiles import (
    coarsened,
    write_embryo_profiles,
    write_gene_profiles,
)

BOUNDARIES = np.array([20, 47, 80])


def pattern(percent):
    """On at the anterior tip and off at the posterior, so that the tips differ in brightness."""
    first, second, third = (np.tanh((percent - at) / 1.5) / 2 for at in BOUNDARIES)
    return np.asarray(0.5 - first + second - third)


def crossing(profile, near):
    """Where the profile is half-way between its levels on either side."""
    percent = percents(len(profile))
    before, after = (profile[abs(percent - near - side) < 2].mean() for side in (-7, 7))
    share = (profile[abs(percent - near) < 5] - after) / (before - after)
    return float(near - 5 + 10 * share.mean())


def egg(taper):
    turn = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    return np.column_stack([np.cos(turn), 0.4 * np.sin(turn) * (1 + taper * np.cos(turn))])


def measured(folder, images, flip="none", used_for="everything", triangles=311, band="auto"):
    rows = [Row(f"{n}", f"{folder}/{n}.tif", flip=flip) for n in range(len(images))]
    for row, image in zip(rows, images, strict=True):
        Image.fromarray(image).save(row.path)
    found = {row.embryo_id: outline_file(row.path, "", StackSettings(), "", "") for row in rows}
    stains = usable_stains(rows, found)
    stains = [replace(s, embryo=replace(s.embryo, pixel_size=1.25)) for s in stains]
    mesh = elastic_mesh(triangles)
    batch = measure_chunk(stains, mesh, StackSettings(), banding=Banding(band))
    sheet = pd.DataFrame({"image": list(found), "embryo_id": list(found)})
    sheet = sheet.assign(gene="nan", symbol="nan", used_for=used_for, unsure_of="")
    patterns = gather(sheet, [batch], mesh.template.location_names, "all", band)
    return replace(patterns, layout=triangle_cells(mesh.template))


@pytest.mark.parametrize("fluorescent", [True, False])
@pytest.mark.parametrize("cutout", [True, False])
def test_boundaries_are_read_where_they_were_painted_on_any_taper(tmp_path, fluorescent, cutout):
    images = [
        paint(egg(t), pattern, fluorescent=fluorescent, cutout=cutout) for t in (-0.2, 0, 0.3)
    ]
    traces = measured(tmp_path, images).traces
    assert traces.band == "midline"
    assert list(traces.rows["length_um"]) == pytest.approx([500] * 3, rel=0.01)
    for profile in [*traces.profiles["AP"].values, *traces.maps[:, 8]]:
        assert [crossing(profile, at) for at in BOUNDARIES] == pytest.approx(BOUNDARIES, abs=0.3)


def test_noise_beside_a_dim_tip_does_not_lengthen_the_egg(tmp_path):
    images = [paint(egg(0), lambda x: 1.0 * (abs(x - 50) < 9), seed=seed) for seed in range(16)]
    lengths = measured(tmp_path, images).traces.rows["length_um"]
    assert (lengths.min(), lengths.max()) == pytest.approx((500, 500), rel=0.005)


def test_a_turned_image_gives_the_same_profiles_on_any_mesh(tmp_path):
    image = paint(egg(0.2), pattern, lambda height: 1.0 * (height > 30), length=900)[::-1, ::-1]
    coarse, fine = (measured(tmp_path, [image], "AP_DV", triangles=n).traces for n in (60, 2000))
    assert np.array_equal(coarse.profiles["AP"].values, fine.profiles["AP"].values)
    assert crossing(fine.profiles["AP"].values[0], 20) == pytest.approx(20, abs=0.3)
    assert crossing(fine.profiles["DV"].values[0], 30) == pytest.approx(30, abs=1)


def section(membrane):
    y, x = np.mgrid[-130:130, -280:280]
    radius = np.hypot(x / 200, y / 80)
    depth = (1 - radius) * radius / np.hypot(x / 200**2, y / 80**2 + 1e-12)
    nuclei = (abs(depth - 16) < 6) * np.exp(-(x + 200) / 100)
    glow = 0.02 + 0.05 * (radius < 1) + 0.6 * nuclei + membrane * (abs(depth - 2.5) < 1.5)
    glow += 0.003 * np.random.default_rng(0).standard_normal(glow.shape)
    return np.rint(255 * glow).astype(np.uint8)


def test_a_section_is_read_in_its_cortex_inside_the_membrane(tmp_path):
    patterns = measured(tmp_path, [section(0.8)])
    assert patterns.traces.band == "cortex"
    for profile in (patterns.traces.profiles["AP"], *patterns.traces.sides.values()):
        tenths = profile.values[0].reshape(10, 20).mean(axis=1)
        assert (np.diff(tenths) < 0).all()
        assert np.log((tenths[2] - 0.05) / (tenths[4] - 0.05)) == pytest.approx(0.8, abs=0.1)
    assert patterns.values[0, patterns.cells.centres[:, 0] > 0.7].max() < 0.1
    assert patterns.traces.maps[0, :, 140:].max() < 0.12
    assert measured(tmp_path, [section(0.8)], band="midline").traces.band == "midline"


def test_an_embryo_unsure_of_dorsal_is_in_the_ap_profiles_alone(tmp_path):
    images = [paint(egg(0), pattern, seed=seed) for seed in range(3)]
    patterns = measured(tmp_path, images, used_for=["AP profiles", "everything", "everything"])
    assert list(patterns.rows["image"]) == ["1", "2"]
    write_traces(patterns.traces, tmp_path / "traces.npz")
    traces = read_traces(tmp_path / "traces.npz")
    write_embryo_profiles(traces, tmp_path / "embryos.tsv.gz")
    write_gene_profiles(traces, tmp_path / "genes.tsv.gz")
    embryos, genes = (read_table(tmp_path / f"{n}.tsv.gz", ["axis"]) for n in ("embryos", "genes"))
    assert set(embryos.query("image == '0'")["axis"]) == {"AP"}
    expected = embryos.groupby(["axis", "percent"])["value"].agg(["size", "mean", "std"])
    assert genes[["n_embryos", "mean", "sd"]].to_numpy() == pytest.approx(expected.values, abs=1e-5)
    along = genes.query("axis == 'AP' and gene == 'nan' and n_embryos == 3")
    assert list(along["position_um"]) == pytest.approx(5 * percents(200), abs=4)
    assert len(next(heat_map_pages(traces, None, 48, "")).axes[0].images[0].get_array()) == 3
    assert next(profile_pages(traces, None, 48, "")).axes[0].get_title("left") == "nan (n = 3)"
    for figure in (patterns.plot(), patterns.plot("nan")):
        assert np.isfinite(figure.axes[0].images[0].get_array()).all()
    write_gene_profiles(traces.where([True, False, False]), tmp_path / "genes.tsv.gz")
    assert b"\t\t" in gzip.decompress((tmp_path / "genes.tsv.gz").read_bytes())  # No sd of one.


def from_locations(positions, values):
    names = [f"l{n}" for n in range(len(values))]
    rows = pd.DataFrame({"gene": ["g"]})
    return traces_of(
        Patterns.from_rows(rows, names, values[None], given_cells(names, positions))
    ).profiles


@pytest.mark.parametrize("unit", [0.01, 1, 5])
def test_a_matrix_of_profiles_keeps_them(unit):
    values = np.random.default_rng(0).random(200)
    profiles = from_locations(np.column_stack([unit * percents(200), np.full(200, 0.1)]), values)
    assert list(profiles) == ["AP"]
    assert profiles["AP"].values[0] == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize(("axis", "coordinate"), [("AP", 0), ("DV", 1)])
def test_the_profile_of_a_gradient_is_its_position(axis, coordinate):
    grid = np.stack(np.meshgrid(percents(60), percents(12)), axis=2).reshape(-1, 2)
    triangles = 100 * triangle_cells(elastic_mesh().template).centres
    for positions, unit in ((grid, 1), (triangles, 0.01)):
        profile = from_locations(unit * positions, positions[:, coordinate])[axis]
        inner = abs(profile.percent - 50) < 42
        assert profile.values[0, inner] == pytest.approx(profile.percent[inner], abs=0.001)


def test_a_screens_tables_are_means_over_coarse_steps():
    rows, line = pd.DataFrame({"gene": ["g"]}), Profile(percents(200), percents(200)[None])
    coarse = coarsened(Traces.from_rows(rows, {"AP": line, "DV": line})).profiles
    for axis, count in (("AP", 50), ("DV", 20)):
        assert coarse[axis].percent == pytest.approx(percents(count))
        assert coarse[axis].values[0] == pytest.approx(percents(count))


def test_bicoid_falls_from_anterior_to_posterior_in_every_real_section(shared):
    paths = sorted((shared / "bicoid-sections/upright").glob("*.tif"))
    rows = [Row(path.name, str(path), anterior="down", dorsal="left") for path in paths]
    found = {row.embryo_id: outline_file(row.path, "", StackSettings(), "", "") for row in rows}
    stains = usable_stains(rows, found)
    batch = measure_chunk(stains, elastic_mesh(), StackSettings(), banding=Banding())
    assert sum(batch["is_section"]) == len(paths) == 22
    fifths = np.add(batch["dorsal"], batch["ventral"]).reshape(22, 5, 40).mean(axis=2)
    assert (np.diff(fifths) < 0).all()

    # Each is a gradient. What lies behind its cephalic furrow is no stripe.
    cortex = np.add(batch["dorsal"], batch["ventral"]) / 2
    found = measure(as_given(named_rows("bcd", ["wt"] * 22), cortex)).boundaries
    assert list(found["stripe"]) == ["gradient"] * 22
    assert found["decay_length"].between(14, 34).all()


@pytest.mark.parametrize(
    ("tissue", "view", "is_section"),
    [("filled", "", False), ("hollow", "ventral", True), (None, "ventral", False)],
)
def test_bright_flanks_make_a_section_only_of_hollow_tissue(tmp_path, tissue, view, is_section):
    y, x = np.indices((200, 400))
    radius = np.hypot((x - 200) / 180, (y - 100) / 72)
    inside = radius < 1
    is_cortex = inside & (np.hypot((x - 200) / 164, (y - 100) / 56) > 1)
    flanks = 100 * inside + 1500 * (inside & (abs(y - 100) > 40))
    channels = {"filled": [1500 * inside], "hollow": [100 * inside + 1500 * is_cortex], None: []}
    stack = np.array([flanks, *channels[tissue]], np.uint16) + 20
    tifffile.imwrite(path := str(tmp_path / "a.tif"), stack, imagej=True)
    Image.fromarray(inside).save(mask := str(tmp_path / "mask.png"))
    row = Row("a", path, channel="1", view=view)
    stains = usable_stains([row], {"a": outline_file(path, mask)})
    traced = measure_chunk(stains, elastic_mesh(), StackSettings(), banding=Banding())
    assert traced["is_section"] == [is_section]
