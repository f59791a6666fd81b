"""Microscopes' own files, and the scenes of any file."""

import contextlib
import struct
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from microscope_files import save_lif
from PIL import Image
from pylibCZIrw import czi

from embryomap.cli.drafting import draft_sheet
from embryomap.errors import InputError, UnusableImageError
from embryomap.io.microscopes import scenes
from embryomap.io.microscopes.images import list_scenes, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.sheets.matrix import read_given_matrix
from embryomap.io.sheets.samples import read_sheet

VALUES = np.random.default_rng(0).integers(0, 4096, (2, 3, 2, 40, 60), np.uint16)
"""Scenes, Z, channels, Y, X."""
MAX = StackSettings("max", camera_bits=12)
NAMES = ["DAPI", "Cy3"]


def write_czi(path, compression=None):
    with czi.create_czi(str(path), compression_options=compression) as file:
        for scene, z, c in np.ndindex(VALUES.shape[:3]):
            place, plane = (5000 * scene, -70), {"Z": z, "C": c}
            file.write(VALUES[scene, z, c, ..., None], place, plane, scene=scene)
        file.write_metadata(channel_names=dict(enumerate(NAMES)), scale_x=5e-7, scale_y=5e-7)


def write_lzw_czi(path):
    """Zeiss's library writes no LZW, so the blocks of a plain file are compressed in place."""
    values = np.repeat(VALUES[0, 0, 0, :, :6], 10, axis=1)
    with czi.create_czi(str(path)) as file:
        file.write(values[..., None])
    data, packed = bytearray(path.read_bytes()), imagecodecs.lzw_encode(values.tobytes())
    pixels, block = data.index(values.tobytes()), data.index(b"ZISRAWSUBBLOCK")
    data[pixels : pixels + values.nbytes] = packed.ljust(values.nbytes, b"\0")
    struct.pack_into("<q", data, block + 40, len(packed))
    for entry in block + 48, data.index(b"ZISRAWDIRECTORY") + 160:
        struct.pack_into("<i", data, entry + 18, 2)
    path.write_bytes(data)
    return values


def write_lif(path):
    dyes = [f"Leica/{name}" for name in NAMES]
    save_lif(path, [("Series001", VALUES[0]), ("Series002", VALUES[1])], dyes)


def write_ome(path):
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for n, values in enumerate(VALUES, 1):
            metadata = {"axes": "ZCYX", "Name": f"Pos{n}", "Channel": {"Name": NAMES}}
            tiff.write(values, metadata=metadata | {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5})


WRITERS = {
    "a.czi": write_czi,
    "zstd0.czi": lambda path: write_czi(path, "zstd0:ExplicitLevel=1"),
    "zstd1.czi": lambda path: write_czi(path, "zstd1:ExplicitLevel=1;PreProcess=HiLoByteUnpack"),
    "a.lif": write_lif,
    "a.ome.tif": write_ome,
}


def planes(picture):
    return np.moveaxis(picture.pixels, 2, 0) * picture.camera.top


@pytest.mark.parametrize("name", WRITERS)
def test_each_scene_comes_back_and_none_is_guessed(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    for n, values in enumerate(VALUES, 1):
        picture = read_picture(path, MAX, scene=str(n))
        assert np.allclose(planes(picture), values.max(axis=0))
        assert (list(picture.channels), picture.pixel_size) == (NAMES, pytest.approx(0.5))
    for scene, reason in ("", "several images"), ("3", "no such scene"), ("0", "no such scene"):
        with pytest.raises(UnusableImageError, match=reason):
            read_picture(path, scene=scene)


def test_a_scene_is_found_by_name_with_its_range_and_colours(tmp_path):
    write_lif(path := tmp_path / "a.lif")
    picture = read_picture(path, StackSettings("max"), scene="series002")
    assert np.allclose(np.moveaxis(picture.pixels, 2, 0) * 4095, VALUES[1].max(axis=0))
    assert picture.colours == ("blue", "red")


def test_the_positions_of_a_tiff_are_scenes(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", VALUES, metadata={"axes": "PZCYX"})
    assert np.allclose(planes(read_picture(path, MAX, scene="2")), VALUES[1].max(axis=0))


@pytest.mark.parametrize("compression", [None, "zstd1:ExplicitLevel=1"])
def test_a_colour_czi_is_rgb(tmp_path, compression):
    rgb = np.moveaxis(VALUES[0, :, 0], 0, 2).astype(np.uint8)
    with czi.create_czi(str(path := tmp_path / "a.czi"), compression_options=compression) as file:
        file.write(rgb[..., ::-1].copy())
    picture = read_picture(path)
    assert picture.is_rgb
    assert np.allclose(picture.pixels * 255, rgb)


@pytest.mark.parametrize(
    ("place", "plane", "reason"),
    [
        ((60, 0), {}, None),
        ((54, 0), {}, "tile scan"),
        ((0, 0), {"T": 1}, "time series"),
        ((0, 0), {"Z": 2}, "missing"),
    ],
)
def test_a_czi_of_two_blocks_is_read_whole_or_refused(tmp_path, place, plane, reason):
    first, second = VALUES[0, 0]
    with czi.create_czi(str(path := tmp_path / "a.czi")) as file:
        file.write(first[..., None])
        file.write(second[..., None], place, plane)
    with pytest.raises(UnusableImageError, match=reason) if reason else contextlib.nullcontext():
        assert np.allclose(planes(read_picture(path))[0], np.hstack([first, second]))


def test_an_lzw_czi_gives_the_pixels_that_were_compressed(tmp_path):
    values = write_lzw_czi(path := tmp_path / "a.czi")
    assert np.allclose(planes(read_picture(path))[0], values)


def test_a_czi_with_a_block_in_another_file_is_refused(tmp_path):
    write_czi(path := tmp_path / "a.czi")
    data = bytearray(path.read_bytes())
    struct.pack_into("<i", data, data.index(b"ZISRAWDIRECTORY") + 160 + 14, 1)
    path.write_bytes(data)
    with pytest.raises(UnusableImageError, match="not in parts"):
        read_picture(path, scene="1")


def check_cuts(data, path, scene):
    path.write_bytes(data)
    whole = read_picture(path, scene=scene).pixels
    for end in np.linspace(30, len(data) - 1, 15).astype(int):
        path.write_bytes(data[:end])
        with contextlib.suppress(UnusableImageError):
            assert np.array_equal(read_picture(path, scene=scene).pixels, whole), end


@pytest.mark.parametrize("name", ["a.czi", "a.lif"])
def test_a_file_cut_anywhere_is_rejected_or_whole(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    check_cuts(path.read_bytes(), path, "2")


@pytest.mark.parametrize("name", WRITERS)
def test_the_size_limit_is_for_one_scene_and_needs_no_decoding(tmp_path, monkeypatch, name):
    WRITERS[name](path := tmp_path / name)
    (closed, _) = list_scenes(path)
    monkeypatch.setattr(scenes, "MOST_STACK_BYTES", VALUES[0].nbytes)
    closed.check()
    monkeypatch.setattr(scenes, "MOST_STACK_BYTES", VALUES[0].nbytes - 1)
    with pytest.raises(UnusableImageError, match="too large"):
        closed.check()


def test_reading_a_sheet_imports_no_image_analysis():
    script = "import sys, embryomap.io.sheets.samples; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_photograph_imports_no_other_reader(tmp_path):
    Image.new("L", (20, 20)).save(tmp_path / "a.png")
    script = """
import sys
from embryomap.io.microscopes.images import read_picture
read_picture("a.png")
assert not {"czifile", "liffile", "nd2", "oiffile", "tifffile", "zarr"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("name", "channels", "top", "size"),
    [
        ("RGB-8bit.czi", ("red", "green", "blue"), 255, 1.0833),
        ("example-multichannel.nd2", ("Mono", "DAPI", "FITC BP", "TRITC BP"), 65535, 0.3234),
        ("test.lsm", ("ChS1",), 65535, 0.6919),
        ("test.oib", ("CH1", "Alexa Fluor 546", "TD1"), 4095, 0.177),
    ],
)
def test_real_files_open(shared, tmp_path, name, channels, top, size):
    picture = read_picture(path := shared / "microscopy" / name)
    assert (picture.channels, picture.camera.top) == (channels, top)
    assert picture.pixel_size == pytest.approx(size, abs=1e-4)
    check_cuts(path.read_bytes(), tmp_path / name, "")


@pytest.mark.parametrize(
    ("name", "count", "reason"),
    [
        ("CD_s_1_t_3_c_2_z_5.czi", 1, "time series"),
        ("LeicaLASX_wavelength-sweep_example.lif", 3, "wavelength scan"),
        ("xz-example.lif", 3, "XZ or line scan"),
    ],
)
def test_real_scans_are_refused_with_their_cause(shared, name, count, reason):
    path = shared / "microscopy" / name
    assert len(list_scenes(path)) == count
    for n in range(count):
        with pytest.raises(UnusableImageError, match=reason):
            read_picture(path, scene=str(n + 1))


@pytest.fixture
def sheet(tmp_path):
    write_lif(tmp_path / "a.lif")
    Image.new("L", (20, 20)).save(tmp_path / "b.png")

    def read(*rows):
        (tmp_path / "s.csv").write_text("\n".join(["image,scene,channel,gene", *rows]))
        return read_sheet(tmp_path / "s.csv")

    return read


def test_a_sheet_names_each_scene_in_one_way(sheet):
    rows = sheet("a.lif,1,1,eve", "a.lif,Series002,1,eve", "b.png,,,eve")
    assert list(rows["scene"]) == ["1", "Series002", ""]
    with pytest.raises(InputError, match=r'line 3: the scene "Series002".*line 2 calls "2"'):
        sheet("a.lif,2,1,eve", "a.lif,Series002,2,ftz")
    with pytest.raises(InputError, match="Name it in one way"):
        sheet("a.lif,2,1,eve", "b.png,,,eve", "b.png,1,,eve")


def test_a_scene_that_picks_nothing_stays_a_note(sheet, caplog):
    rows = sheet("b.png,left of slide,,eve", "a.lif,,1,eve")
    assert (list(rows["scene"]), rows["sheet:scene"].iloc[0]) == (["", ""], "left of slide")
    assert "stays a note" in caplog.text
    with pytest.raises(InputError, match="already listed"):
        sheet("b.png,1,,eve", "b.png,2,,eve")
    with pytest.raises(InputError, match="no file"):
        sheet("c.png,1,,eve")


@pytest.mark.parametrize(("second", "is_note"), [("a", False), ("b", True)])
def test_a_matrix_has_scenes_where_they_tell_rows_apart(tmp_path, second, is_note):
    (path := tmp_path / "m.csv").write_text(f"image,gene,scene,t1,t2\na,g,1,1,2\n{second},g,2,3,4")
    matrix = read_given_matrix(str(path), None)
    assert matrix.locations == ["t1", "t2"]
    assert list(matrix.samples["sheet:scene" if is_note else "scene"]) == ["1", "2"]
    assert matrix.samples["scene"].any() != is_note


def test_a_draft_has_a_row_for_each_scene_and_channel(tmp_path):
    write_lif(tmp_path / "eve_1.lif")
    tifffile.imwrite(tmp_path / "ftz_1.tif", VALUES[0], imagej=True, metadata={"axes": "ZCYX"})
    tifffile.imwrite(tmp_path / "hb_1.tif", VALUES[0], imagej=True, metadata={"axes": "TCYX"})
    rows = draft_sheet(tmp_path, tmp_path).sheet[["scene", "channel", "gene", "exclude"]]
    assert rows.to_numpy().tolist() == [
        ["Series001", "DAPI", "", "counterstain"],
        ["Series001", "Cy3", "eve", ""],
        ["Series002", "DAPI", "", "counterstain"],
        ["Series002", "Cy3", "eve", ""],
        ["", "1", "", ""],
        ["", "2", "", ""],
        ["", "", "hb", scenes.TIME_SERIES],
    ]
