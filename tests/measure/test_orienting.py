"""Sketches and the model's calls are made up here, so that each kind of evidence acts alone."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit
from support import fluorescent_stack

from embryomap.errors import InputError
from embryomap.imaging.alignment import passed_on
from embryomap.imaging.anatomy import Pose
from embryomap.imaging.orientation import FLIPS, stated_sides
from embryomap.imaging.picture import Picture
from embryomap.imaging.standard_view import CoarseEmbryoImage
from embryomap.io.sheets.samples import read_sheet
from embryomap.measure.orienting import Guides, orient_embryos, reference_sketches
from embryomap.measure.outlining import outline_file, outline_picture
from embryomap.measure.sources import Row, rows_of
from embryomap.measure.stains import Stain, usable_stains
from embryomap.mesh.cells import given_cells
from embryomap.patterns import Patterns

Y, X = (np.indices((12, 40)) + 0.5) / np.array([12, 40])[:, None, None]
GRADIENT, BELLY, FLAT = np.exp(-X / 0.2), np.exp((Y - 1) / 0.2), np.ones(X.shape)


@cache
def real_embryo():
    pixels = np.moveaxis(fluorescent_stack(["anterior", "ventral"]), 0, 2).astype("f") / 4095
    return outline_picture(Picture(pixels, (400, 200), ("", ""), False))


def embryo(
    name, pattern, lies=0, calls=(0, 0), tilt=0, second=FLAT, doubtful=False, lateral=None, **row
):
    """`lies` is the flip that it needs, and `calls` the model's log-odds for the right sides."""
    rng = np.random.default_rng(name)
    pixels = np.dstack([pattern, second]) + 0.1 + rng.normal(0, 0.03, (12, 40, 2))
    pixels = pixels[:: -1 if lies & 2 else 1, :: -1 if lies & 1 else 1]
    ap, dv = expit(np.where([lies & 1, lies & 2], -1, 1) * calls)
    base = real_embryo()
    found = replace(
        base,
        sketch=CoarseEmbryoImage(pixels, 0 * pixels),
        pose=Pose(ap, dv, lateral),
        ellipse=replace(base.ellipse, tilt=tilt),
        scores=replace(base.scores, misfit=0.24 if doubtful else 0.05),
    )
    row = Row(str(name), "", **{"gene": "g", "view": "dorsal"} | row)
    return Stain(row, found, 0, "brightness", "none")


def oriented(stains, **guides):
    calls = pd.DataFrame(map(vars, orient_embryos(stains, Guides(**guides)).values()))
    return calls.assign(ap=calls["flip"].map(FLIPS.index) & 1)


def test_evidence_passes_through_a_link_as_probabilities_do():
    sure, link = 0.9, 0.8
    chance = sure * link + (1 - sure) * (1 - link)
    assert passed_on(np.log(9), np.log(4)) == pytest.approx(np.log(chance / (1 - chance)))


@pytest.mark.parametrize("tilt", [-89, 89, 70])
def test_a_direction_does_not_depend_on_a_slight_tilt(tilt):
    side = -np.sign(tilt)
    assert stated_sides("", "down", "left", tilt) == (side, side)
    assert stated_sides("AP", "down", "", tilt) == (-1, 1)


def test_aligned_embryos_of_unknown_direction_are_not_used():
    calls = oriented([embryo(n, GRADIENT, n % 2) for n in range(12)])
    assert set(calls["used_for"]) == {""}


@pytest.mark.parametrize("guide", ["marker", "flip", "reference", "shape"])
def test_one_guide_settles_a_whole_group(guide):
    stains = [embryo(n, GRADIENT, n % 2, calls=(0.8 * (guide == "shape"), 0)) for n in range(12)]
    if guide == "flip":
        stains[1] = embryo(1, GRADIENT, 1, flip="AP")
    rows = pd.DataFrame({"gene": ["id"], "symbol": ["g"]})
    cells = given_cells(list(map(str, range(X.size))), np.column_stack([X.ravel(), Y.ravel()]))
    known = reference_sketches(
        Patterns.from_rows(rows, cells.names, GRADIENT.reshape(1, -1)), cells
    )
    calls = oriented(
        stains,
        markers={"g": "anterior"} if guide == "marker" else {},
        reference=known if guide == "reference" else {},
    )
    assert list(calls["ap"]) == [0, 1] * 6
    assert "unsure" not in set(calls["source"])


def test_a_channel_that_no_row_names_aligns_the_file():
    stains = [embryo(n, FLAT, n % 2, second=GRADIENT, flip="none" * (not n)) for n in range(8)]
    assert list(oriented(stains)["ap"]) == [0, 1] * 4


def test_a_mutant_is_not_forced_onto_the_controls_pattern():
    control = [embryo(n, GRADIENT, n % 2, (3, 0), condition="wt") for n in range(8)]
    moved = [embryo(n, GRADIENT[:, ::-1], n % 2, (3.5, 0), condition="a") for n in range(8, 16)]
    lost = [embryo(n, FLAT, n % 2, condition="b") for n in range(16, 24)]
    calls = oriented(control + moved + lost, control="wt", markers={"g": "anterior"})
    assert list(calls["ap"][:16]) == [0, 1] * 8
    assert set(calls["used_for"][16:]) == {""}


def test_a_central_domain_is_not_folded_about_the_middle():
    centres = np.random.default_rng(0).normal(0.5, 0.01, 20)
    stains = [embryo(n, np.exp(-(((X - c) / 0.08) ** 2))) for n, c in enumerate(centres)]
    stains[0] = embryo(0, np.exp(-(((X - 0.49) / 0.08) ** 2)), flip="none")
    assert "automatic" not in set(oriented(stains)["source"])


def test_upright_embryos_that_were_mounted_one_way_map_one_way():
    stains = [embryo(n, GRADIENT, 3 * (n % 2), tilt=86 if n % 2 else -86) for n in range(12)]
    calls = oriented(stains)
    assert set(calls[["source", "used_for"]].itertuples(index=False)) == {("unsure", "everything")}
    assert len(set(calls["ap"] ^ np.arange(12) % 2)) == 1


def test_one_flip_on_upright_embryos_is_refused_even_where_tilt_follows_genotype():
    stains = [
        embryo(
            n, GRADIENT, 3 * (n % 2), tilt=86 if n % 2 else -86, flip="none", condition="ab"[n % 2]
        )
        for n in range(6)
    ]
    with pytest.raises(InputError, match="lean opposite ways"):
        oriented(stains)
    right = [replace(s, row=replace(s.row, flip=FLIPS[3 * (n % 2)])) for n, s in enumerate(stains)]
    assert set(oriented(right)["remark"]) == {""}


def test_two_wrong_calls_from_bad_outlines_drop_nobody():
    good = [embryo(n, FLAT, calls=(1, 0), gene=str(n)) for n in range(47)]
    bad = [embryo(n, FLAT, calls=(-9, 0), gene=str(n), doubtful=True) for n in (47, 48)]
    calls = oriented(good + bad)
    assert set(calls[["flip", "used_for"]].itertuples(index=False)) == {("none", "everything")}


def test_given_flips_remain_evidence_that_embryos_lie_at_random():
    given = [embryo(n, FLAT, n % 2, gene=str(n), flip=FLIPS[n % 2]) for n in range(20)]
    assert oriented([*given, embryo(20, FLAT)])["used_for"].iloc[-1] == ""
    assert oriented([*given[::2], embryo(20, FLAT)])["used_for"].iloc[-1] == "everything"


def test_a_condition_that_lies_at_random_is_not_carried_by_the_rest():
    control = [embryo(n, FLAT, flip="none", condition="wt") for n in range(200)]
    mutants = [embryo(n, GRADIENT, n % 2, condition="m") for n in range(200, 212)]
    assert set(oriented(control + mutants)["used_for"][200:]) == {""}


def test_anterior_alone_serves_for_ap_profiles():
    stains = [embryo(n, GRADIENT + BELLY, n % 4, view="lateral") for n in range(12)]
    calls = oriented(stains, markers={"g": "anterior"})
    assert list(calls["ap"]) == [0, 1] * 6
    assert set(calls["source"] + calls["unsure_of"] + calls["used_for"]) == {"unsureDVAP profiles"}


def test_a_given_flip_wins_and_is_marked_where_replicates_contradict_it():
    calls = oriented([embryo(n, GRADIENT, int(n == 3), flip="none") for n in range(6)])
    assert set(calls["flip"]) == {"none"}
    assert list(calls.index[calls["remark"].str.contains("contradicted on AP")]) == [3]


def test_real_sections_map_anterior_left(shared):
    columns = read_sheet(shared / "bicoid-sections/samples.tsv")
    rows = rows_of(columns[["image", "path", "gene", "view", "condition"]].to_dict("list"))
    stains = usable_stains(rows, {row.image: outline_file(row.path) for row in rows})
    anterior_down = [int(stain.embryo.ellipse.tilt > 0) for stain in stains]
    for markers in ({}, {"bcd": "anterior"}):
        calls = oriented(stains, control="1.0x", markers=markers)
        assert list(calls["used_for"]) == ["everything"] * 22
        assert list(calls["ap"]) == anterior_down


def test_copies_of_a_real_fluorescent_embryo_agree_the_right_way_round(shared, tmp_path):
    rng, image = np.random.default_rng(1), Image.open(shared / "fluorescent/embryo_hairy.jpg")
    rows, turns, mirrored = [], rng.uniform(0, 360, 24), rng.integers(2, size=24)
    for n, (turn, mirror) in enumerate(zip(turns, mirrored, strict=True)):
        copy = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirror else image
        copy.rotate(-turn, Image.Resampling.BICUBIC, True).save(path := f"{tmp_path}/{n}.jpg")
        rows.append(Row(path, path, channel="red", gene="h"))
    stains = usable_stains(rows, {row.image: outline_file(row.path) for row in rows})
    is_over = abs((turns - [s.embryo.ellipse.tilt for s in stains]) % 360 - 180) < 90
    calls = oriented(stains)
    truth = list(np.take(FLIPS, mirrored ^ 3 * is_over))
    assert list(calls["flip"]) == truth
    # This egg's ends are almost alike, so its shape may leave the direction open. One flip cannot.
    stains[0] = replace(stains[0], row=replace(rows[0], flip=truth[0]))
    calls = oriented(stains)
    assert (list(calls["flip"]), set(calls["used_for"])) == (truth, {"everything"})


@pytest.mark.parametrize(
    ("stated", "lateral", "used_for"),
    [
        ({"view": ""}, 0.1, "AP profiles"),
        ({"view": ""}, 0.5, "everything"),
        ({"view": ""}, 0.9, "everything"),
        ({"view": "lateral"}, 0.1, "everything"),
        ({"view": "", "flip": "none"}, 0.1, "everything"),
        ({"view": "lateral", "number": 2}, 0.1, "AP profiles"),
        ({"view": "ventral", "number": 2}, 0.1, "everything"),
        ({"view": "ventral", "number": 2}, 0.9, "AP profiles"),
    ],
)
def test_an_embryo_that_shows_another_side_stays_out_of_maps(stated, lateral, used_for):
    (call,) = oriented([embryo(1, GRADIENT, 0, (5, 5), lateral=lateral, **stated)]).itertuples()
    assert call.used_for == used_for
    assert ("another side" in call.remark) == (used_for == "AP profiles")
    assert (call.confidence_dv is None) == (
        used_for == "AP profiles" or "ventral" in stated["view"]
    )
