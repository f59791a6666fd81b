"""One embryo in several files, and several copies of an embryo in one file."""

import os

import numpy as np
import pytest
import tifffile
from microscope_files import save_lif, save_ome_set, save_zarr

from embryomap.cli.drafting import draft_sheet
from embryomap.errors import InputError, UnusableImageError
from embryomap.io.microscopes.images import files_of, list_scenes, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.sheets.samples import read_sheet

VALUES = np.random.default_rng(0).integers(0, 4096, (3, 4, 2, 20, 30), np.uint16)
"""Positions, Z, channels, Y, X."""
MAX = StackSettings("max")
LAYOUTS = ["a_p{p}.ome.tif", "a_p{p}_z{z}_c{c}.ome.tif", "a_z{z}.ome.tif", "a_c{c}.ome.tif"]


def planes(path, scene=""):
    picture = read_picture(path, MAX, scene=scene)
    return np.rint(np.moveaxis(picture.pixels, 2, 0) * picture.camera.top)


def sheet_of(folder, header, *rows):
    (folder / "s.csv").write_text("\n".join([header, *rows]))
    return read_sheet(folder / "s.csv")


@pytest.mark.parametrize("companion", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_embryo_of_a_set_is_drafted_once_with_its_own_pixels(tmp_path, layout, companion):
    save_ome_set(tmp_path, VALUES, layout, companion)
    draft = draft_sheet(tmp_path, tmp_path)
    assert list(draft.sheet["channel"]) == ["1", "2"] * 3
    assert not draft.unmatched
    for (_, row), values in zip(draft.sheet[::2].iterrows(), VALUES, strict=True):
        path, scene = tmp_path / row["image"], row.get("scene", "")
        assert np.array_equal(planes(path, scene), values.max(axis=0))
        assert read_picture(path, scene=scene).pixel_size == 0.5


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_scene_means_the_same_through_every_file_of_its_set(tmp_path, layout):
    for path in save_ome_set(tmp_path, VALUES, layout):
        assert np.array_equal(planes(path, "2"), VALUES[1].max(axis=0))


def test_a_row_depends_on_the_files_of_its_own_embryo(tmp_path):
    paths = save_ome_set(tmp_path, VALUES, "a_p{p}_c{c}.ome.tif", companion=True)
    assert set(map(os.path.basename, files_of(paths[2]))) == {
        *("a_p1_c0.ome.tif", "a_p1_c1.ome.tif", "set.companion.ome")
    }


@pytest.mark.parametrize("gone", ["a_p0_c1.ome.tif", "set.companion.ome"])
def test_a_missing_file_is_named(tmp_path, gone):
    first, *_ = save_ome_set(tmp_path, VALUES, "a_p{p}_c{c}.ome.tif", companion=True)
    before = files_of(first)
    (tmp_path / gone).unlink()
    assert files_of(first) != before
    with pytest.raises(UnusableImageError, match=f'missing file.*"{gone}"'):
        read_picture(first)


def test_a_file_of_another_set_or_a_cut_one_is_not_read(tmp_path):
    first, second = save_ome_set(tmp_path, VALUES[:1], "a_c{c}.ome.tif")
    whole = second.read_bytes()
    second.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(UnusableImageError, match="unreadable"):
        read_picture(first)
    (other := tmp_path / "other").mkdir()
    save_ome_set(other, VALUES[1:2], "a_c{c}.ome.tif", tag="other")[1].replace(second)
    with pytest.raises(UnusableImageError, match=r'wrong file: "a_c1\.ome\.tif"'):
        read_picture(first)


def test_a_renamed_position_is_still_read(tmp_path):
    path = save_ome_set(tmp_path, VALUES, "a_p{p}.ome.tif")[1].rename(tmp_path / "eve_2.ome.tif")
    assert np.array_equal(planes(path), VALUES[1].max(axis=0))
    assert len(draft_sheet(tmp_path, tmp_path).sheet) == 6


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sheet_that_lists_every_file_counts_each_embryo_once(tmp_path, layout, caplog):
    rows = [
        f"{path.name},Pos{p},{c},g{c}"
        for path in save_ome_set(tmp_path, VALUES, layout)
        for p in range(3)
        for c in (1, 2)
    ]
    samples = sheet_of(tmp_path, "image,scene,channel,gene", *rows)
    assert (len(samples), samples.groupby(["image", "scene"]).ngroups) == (6, 3)
    assert f"leaves 6 of {len(rows)} rows" in caplog.text


def test_rows_for_the_channel_files_of_a_set_are_one_embryo(tmp_path):
    save_ome_set(tmp_path, VALUES[:1], "a_c{c}.ome.tif")
    header = "image,channel,gene,condition,flip"
    samples = sheet_of(tmp_path, header, "a_c0.ome.tif,1,hb,wt,", "a_c1.ome.tif,2,Kr,wt,AP")
    assert samples[["image", "flip"]].to_numpy().tolist() == [["a_c0.ome.tif", "AP"]] * 2
    with pytest.raises(InputError, match=r"line 3: .* another gene"):
        sheet_of(tmp_path, header, "a_c0.ome.tif,,hb,wt,", "a_c1.ome.tif,,Kr,wt,")
    with pytest.raises(InputError, match='line 3: the condition "mut" differs'):
        sheet_of(tmp_path, header, "a_c0.ome.tif,1,hb,wt,", "a_c1.ome.tif,1,hb,mut,")


def test_scene_1_of_each_position_file_loses_no_embryo_in_silence(tmp_path):
    rows = [f"{path.name},1,1,hb" for path in save_ome_set(tmp_path, VALUES, "a_p{p}.ome.tif")]
    with pytest.raises(InputError, match=r"line 3: .* Empty its scene"):
        sheet_of(tmp_path, "image,scene,channel,gene", *rows)
    with pytest.raises(InputError, match=r'line 2: .* reads the embryo in "a_p0.ome.tif"'):
        sheet_of(tmp_path, "image,scene,channel,gene", rows[2])


def test_a_position_takes_the_cells_of_the_rows_that_name_its_own_file(tmp_path):
    paths = save_ome_set(tmp_path, VALUES, "a_p{p}.ome.tif")
    rows = [f"{path.name},Pos{p},1,hb,{n}0" for n, path in enumerate(paths, 1) for p in range(3)]
    samples = sheet_of(tmp_path, "image,scene,channel,gene,age", *rows)
    assert samples[["image", "scene", "sheet:age"]].to_numpy().tolist() == [
        [f"a_p{p}.ome.tif", f"Pos{p}", f"{p + 1}0"] for p in range(3)
    ]


def test_an_excluded_position_does_not_return_through_another_file(tmp_path):
    paths = save_ome_set(tmp_path, VALUES, "a_p{p}.ome.tif")
    rows = [
        f"{path.name},Pos{p},1,hb,{reason}"
        for path, reason in zip(paths, ["", "", "torn"], strict=True)
        for p in range(3)
    ]
    with pytest.raises(InputError, match=r'line 4: .* "a_p2.ome.tif", which line 10 excludes'):
        sheet_of(tmp_path, "image,scene,channel,gene,exclude", *rows)


def test_lif_series_that_share_a_name_are_all_there(tmp_path):
    save_lif(path := tmp_path / "a.lif", list(zip(["wt", "wt", "mut"], VALUES, strict=True)))
    for number, values in enumerate(VALUES, 1):
        assert np.array_equal(planes(path, str(number)), values.max(axis=0))
    with pytest.raises(UnusableImageError, match="more than one"):
        read_picture(path, scene="wt")
    drafted = draft_sheet(tmp_path, tmp_path).sheet[::2]
    assert list(drafted["scene"] + drafted["note: scene name"]) == ["1wt", "2wt", "3mut"]


def test_leicas_processed_copies_are_drafted_as_excluded(tmp_path):
    is_copy = {
        "S1_Lng": True, "S1": False, "S1_Lng_Processed001": True, "S1_Crop001": True,
        "S10": False, "S1_mut": False, "S2_Lng": False, "S2_ICC": True,
    }  # fmt: skip
    save_lif(tmp_path / "a.lif", [(name, VALUES[0, :, :1]) for name in is_copy])
    sheet = draft_sheet(tmp_path, tmp_path).sheet.set_index("scene")
    assert dict(sheet["exclude"].str.startswith("processed copy")) == is_copy


def test_a_sheet_that_lists_processed_copies_counts_their_embryo_once(tmp_path):
    save_lif(tmp_path / "a.lif", [(name, VALUES[0]) for name in ("S1", "S1_Lng", "S2", "S2_Lng")])
    rows = [f"a.lif,{scene},1,hb" for scene in ("S1_Lng", "1", "S2_Lng")]
    reasons = sheet_of(tmp_path, "image,scene,channel,gene", *rows)["exclude"]
    assert list(reasons) == ["processed copy: it shows the embryo of S1", "", ""]


def test_leicas_dyes_follow_the_scans_of_a_sequence(tmp_path):
    def scan(*active, more=""):
        detectors = "".join(
            f'<Detector Channel="{n}" Name="{name}" ScanType="{kind}" '
            f'IsActive="{int(n in active)}"/>'
            for n, name, kind in ((1, "HyD 1", ""), (2, "HyD 2", ""), (100, "PMT Trans", "TLD"))
        )
        inner = f"<DetectorList>{detectors}</DetectorList>{more}"
        return f"<ATLConfocalSettingDefinition>{inner}</ATLConfocalSettingDefinition>"

    bands = (
        '<MultiBand Channel="1" DyeName="Leica/DAPI"/><MultiBand Channel="2" DyeName="Leica/Cy3"/>'
    )
    attachment = (
        f"<Attachment>{scan(1, more=f'<Spectro>{bands}</Spectro>')}<LDM_Block_Sequential>"
        f"<LDM_Block_Sequential_List>{scan(2, 100)}{scan(1)}</LDM_Block_Sequential_List>"
        "</LDM_Block_Sequential></Attachment>"
    )
    three, two = VALUES[0][:, [0, 1, 1]], VALUES[0]
    save_lif(path := tmp_path / "a.lif", [("a", three), ("b", two)], attachment=attachment)
    assert [scene.channels for scene in list_scenes(path)] == [
        ("Cy3", "PMT Trans", "DAPI"),
        ("", ""),
    ]


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_an_ome_zarr_folder_is_one_image(tmp_path, version):
    save_zarr(path := tmp_path / "wt_1.ome.zarr", VALUES[0], version, ["DAPI", "hb"])
    assert np.array_equal(planes(path), VALUES[0].max(axis=0))
    assert read_picture(path).pixel_size == pytest.approx(0.5)
    assert set(files_of(path)) == {str(file) for file in path.rglob("*") if file.is_file()}
    draft_sheet(tmp_path, tmp_path).sheet.to_csv(tmp_path / "s.csv", index=False)
    samples = read_sheet(tmp_path / "s.csv")
    assert samples[["path", "gene", "condition", "exclude"]].to_numpy().tolist() == [
        [str(path), "", "wt", "counterstain"],
        [str(path), "hb", "wt", ""],
    ]


def test_the_images_of_a_zarr_are_scenes_in_the_order_of_their_numbers(tmp_path):
    for inner, values in zip(("1", "2", "10"), VALUES, strict=True):
        save_zarr(path := tmp_path / "a.zarr", values, inner=inner)
    assert np.array_equal(planes(path, "3"), VALUES[2].max(axis=0))
    chunk = next(file for file in (path / "10/0/c").rglob("*") if file.is_file())
    chunk.write_bytes(chunk.read_bytes()[:100])
    with pytest.raises(UnusableImageError, match="unreadable"):
        read_picture(path, scene="3")


@pytest.mark.parametrize(
    "form", ["eve_wt_{n}_ch0{c}.tif", "C{c}-eve_wt_{n}.tif", "MAX_C{c}-eve_wt_{n}.tif"]
)
def test_plain_channel_files_are_drafted_as_one_embryo(tmp_path, form):
    for n, c in np.ndindex(2, 2):
        tifffile.imwrite(tmp_path / form.format(n=n, c=c + 1), VALUES[n, 0, c])
    sheet = draft_sheet(tmp_path, tmp_path).sheet.set_index("image")
    assert dict(sheet["outline_from"]) == {
        form.format(n=n, c=c + 1): form.format(n=n, c=1) for n, c in np.ndindex(2, 2)
    }
    assert (set(sheet["gene"]), set(sheet["condition"])) == ({""}, {"wt"})


def test_merges_and_single_planes_are_not_drafted_as_embryos(tmp_path):
    reasons = {
        "a_ch00.tif": "", "a_ch01.tif": "", "a.tif": "merged copy", "a_overlay.tif": "merged copy",
        "b_z0_ch00.tif": "one plane of a stack", "b_z1_ch00.tif": "one plane of a stack",
        "eve_1_ch00.tif": "",
    }  # fmt: skip
    for name in reasons:
        (tmp_path / name).touch()
    sheet = draft_sheet(tmp_path, tmp_path).sheet.set_index("image")
    assert dict(sheet["exclude"].str.partition(":")[0]) == reasons


@pytest.fixture
def outlined(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.tif").touch()
    return lambda *rows: sheet_of(tmp_path, "image,gene,outline from,stage,flip", *rows)


def test_rows_that_share_an_outline_share_what_is_stated_of_the_embryo(outlined, tmp_path):
    samples = outlined("a.tif,hb,,5,", "b.tif,Kr,./a.tif,5,AP", "c.tif,hb,,6,")
    assert list(samples["outline_from"]) == ["a.tif", "a.tif", ""]
    assert list(samples["outline_path"]) == [str(tmp_path / "a.tif")] * 2 + [""]
    assert list(samples["flip"]) == ["AP", "AP", ""]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a.tif,hb,d.tif,5,"], 'line 2: no file "d.tif"'),
        (["a.tif,hb,c.tif,5,", "b.tif,Kr,c.tif,6,"], 'line 3: the stage "6" differs'),
        (["a.tif,hb,b.tif,5,", "b.tif,Kr,c.tif,5,"], 'line 3: "b.tif" cannot take its outline'),
    ],
)
def test_a_wrong_outline_from_is_refused(outlined, rows, message):
    with pytest.raises(InputError, match=message):
        outlined(*rows)


@pytest.mark.parametrize(
    ("example", "embryos"),
    [
        ("ome-planes", 1), ("ome-channels", 1), ("ome-positions", 5), ("ome-companion", 3),
        ("plain-channels", 2), ("two_channels_last.tif", 1), ("four_slices_as_rgba.tif", 1),
        ("same_names.lif", 4), ("processed_copies.lif", 2),
    ],
)  # fmt: skip
def test_each_awkward_example_gives_its_number_of_embryos(shared, tmp_path, example, embryos):
    folder = shared / "awkward-files"
    sheet = draft_sheet(folder, tmp_path).sheet
    sheet = sheet[sheet["image"].str.contains(example)]
    sheet.assign(gene="hb", condition="").to_csv(tmp_path / "s.csv", index=False)
    samples = read_sheet(tmp_path / "s.csv").query("exclude == ''")
    outlines = samples["outline_path"].mask(samples["outline_path"] == "", samples["path"])
    found = dict.fromkeys(zip(outlines, samples["scene"], strict=True))
    assert len(found) == embryos
    pictures = [
        read_picture(path, StackSettings(pages="z" if "rgba" in example else None), scene=scene)
        for path, scene in found
    ]
    if example != "processed_copies.lif":  # All of its series are the same flat field.
        assert len({picture.pixels.tobytes() for picture in pictures}) == embryos
    if example == "ome-companion":
        assert [round(picture.pixels.max() * 65535) for picture in pictures] == [100, 200, 300]
