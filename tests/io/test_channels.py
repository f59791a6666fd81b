"""Which channel is measured, on what scale, and at what size."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from support import elastic_mesh, fluorescent_stack, matrix_row

from embryomap.errors import InputError, UnusableImageError
from embryomap.io.microscopes.images import read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.gathering import gather
from embryomap.measure.one_image import measure_image
from embryomap.measure.outlining import outline_file
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import Row
from embryomap.measure.stains import channel_label, join_rows

STACK = fluorescent_stack(["even", "ventral", "anterior"])
BYTES = (STACK // 16).astype(np.uint8)
RAMP = np.arange(256, dtype=np.uint16)


def measured(path, channel="", **options):
    return measure_image(str(path), elastic_mesh(), channel=channel, flip="none", **options)


def label(path, channel=""):
    stain = measured(path, channel).stain
    return channel_label(stain.embryo.kind, stain.channel_index)


def ome(path, values=STACK, axes="CYX", **metadata):
    tifffile.imwrite(
        path, values, ome=True, photometric="minisblack", metadata={"axes": axes, **metadata}
    )
    return path


def test_a_counterstain_beside_a_weak_probe_is_not_taken_for_the_gene(tmp_path):
    weak = BYTES[2] // 64
    Image.fromarray(np.dstack([weak, 0 * weak, BYTES[0]])).save(tmp_path / "a.png")
    for path in tmp_path / "a.png", ome(tmp_path / "a.tif", np.stack([BYTES[0], weak])):
        with pytest.raises(UnusableImageError, match="no channel named"):
            measured(path)


@pytest.mark.parametrize(("rgb", "name"), [((0, 1, 0), "2 (green)"), ((1, 1, 1), "1 (red)")])
def test_one_channel_saved_as_rgb_needs_no_name(tmp_path, rgb, name):
    Image.fromarray(BYTES[2][..., None] * np.uint8(rgb)).save(tmp_path / "a.png")
    assert label(tmp_path / "a.png") == name


def test_a_channel_is_found_by_name_colour_or_number(tmp_path):
    colours = [0x0000FFFF, 0x00FF00FF, 0xFF0000FF - 2**32]
    assert label(ome(tmp_path / "a.tif", Channel={"Color": colours}), "red") == "3 (red)"
    names = ["Ch2-T1", "Ch3-T2", "eve"]
    path = ome(tmp_path / "b.tif", Channel={"Color": [*colours[:2], colours[1]], "Name": names})
    assert [label(path, name) for name in ("b", "ch2", "2", "EVE")] == [
        *("1 (Ch2-T1)", "1 (Ch2-T1)", "2 (Ch3-T2)", "3 (eve)")
    ]
    with pytest.raises(UnusableImageError, match="more than one"):
        measured(path, "green")


def test_leicas_ch01_is_not_taken_for_the_first_channel(tmp_path):
    with pytest.raises(UnusableImageError, match='"ch01" is not among'):
        measured(ome(tmp_path / "a.tif", Channel={"Name": ["DAPI", "eve", "hb"]}), "ch01")


def test_one_channel_under_two_names_counts_once(tmp_path):
    path = str(ome(tmp_path / "a.ome.tif", Channel={"Name": ["eve", "ftz", "hb"]}))
    rows = [Row("a", path, channel=name) for name in ("2", "ftz")]
    assert "listed twice" in list(join_rows(rows, {"a": outline_file(path)}))[1].reason


def test_a_thumbnail_lends_no_channels(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as tiff:
        tiff.write(np.zeros((25, 50, 3), np.uint8))
        metadata = {"axes": "CYX", "Channel": {"Name": ["blue", "green", "red"]}}
        tiff.write(BYTES, photometric="minisblack", metadata=metadata)
    assert label(path, "red") == "3 (red)"


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (np.outer([0, 257, 0], RAMP), "green"),
        (np.outer([1, 0, 1], RAMP), "magenta"),
        (256 * np.clip(3 * RAMP.astype(int) - [[0], [255], [510]], 0, 255), ""),
    ],
)
def test_a_display_table_is_not_data(tmp_path, table, name):
    tifffile.imwrite(tmp_path / "a.tif", BYTES[2], imagej=True, colormap=table.astype(np.uint16))
    picture = read_picture(tmp_path / "a.tif")
    assert picture.channels == (name,)
    assert np.allclose(picture.pixels[..., 0] * 255, BYTES[2])


def test_a_display_table_in_a_png_is_not_data(tmp_path):
    image = Image.fromarray(BYTES[2])
    image.putpalette(np.outer(RAMP, [0, 1, 0]).astype(np.uint8).tobytes())
    image.save(tmp_path / "a.png")
    assert label(tmp_path / "a.png", "1") == "1 (green)"


def test_imagej_slices_can_be_channels(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", BYTES, imagej=True, metadata={"axes": "ZYX"})
    pixels = read_picture(path, StackSettings(pages="channels")).pixels
    assert np.allclose(np.moveaxis(pixels, 2, 0) * 255, BYTES)
    with pytest.raises(UnusableImageError, match='"2" is not among 1'):
        measured(path, "2")


@pytest.mark.parametrize(
    ("dtype", "stated", "setting", "top"),
    [
        ("u2", 16, None, 65535), ("u2", 12, None, 4095), ("u2", 12, 14, 16383),
        ("f4", 32, 12, 4095), ("i4", 32, None, 65535), ("u1", 8, 12, 255),
    ],
)  # fmt: skip
@pytest.mark.parametrize("divisor", [16, 1000])
def test_the_range_does_not_depend_on_the_pixels(tmp_path, dtype, stated, setting, top, divisor):
    values = (STACK[0] // divisor).astype(dtype)
    path = ome(tmp_path / "a.tif", values, "YX", SignificantBits=stated)
    picture = read_picture(path, StackSettings(camera_bits=setting))
    assert np.allclose(picture.pixels[..., 0] * top, values)


@pytest.mark.parametrize(("dtype", "setting"), [("u2", 10), ("f4", None), ("f4", 8)])
def test_values_past_the_range_are_refused(tmp_path, dtype, setting):
    tifffile.imwrite(tmp_path / "a.tif", STACK[0].astype(dtype))
    with pytest.raises(UnusableImageError, match=rf"reach {STACK[0].max()}.*camera_bits"):
        read_picture(tmp_path / "a.tif", StackSettings(camera_bits=setting))


def test_a_float_mask_needs_no_range(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", BYTES[2])
    tifffile.imwrite(tmp_path / "mask.tif", np.float32(255) * (STACK[0] > 300))
    assert outline_file(tmp_path / "a.tif", tmp_path / "mask.tif").outlined_from == "mask"


def test_a_clipped_12_bit_camera_shows_as_saturated_in_16_bits(tmp_path):
    clipped = np.minimum(2 * STACK[2], 4095)
    stated = outline_file(ome(tmp_path / "a.tif", clipped, "YX", SignificantBits=12))
    assumed = outline_file(ome(tmp_path / "b.tif", clipped, "YX"))
    assert stated.saturated[0] > 0.05
    assert assumed.saturated == pytest.approx(stated.saturated, abs=0.01)
    assert outline_file(ome(tmp_path / "c.tif", STACK[2], "YX")).saturated == [0]


def test_a_dim_file_is_shown_bright_and_in_its_colours(tmp_path):
    values = np.stack([STACK[0] // 16, 0 * STACK[0]])
    path = ome(tmp_path / "a.tif", values, Channel={"Color": [0x0000FFFF, 0x00FF00FF]})
    assert read_picture(path).for_display().max(axis=(0, 1)).tolist() == [0, 0, 255]


def matrix_of(paths, stacks):
    stains = [measured(path, stacks=stacks).stain for path in paths]
    batch = measure_chunk(stains, elastic_mesh(), stacks)
    rows = pd.DataFrame({"image": batch["image"], "embryo_id": batch["embryo_id"]})
    rows = rows.assign(gene="g", symbol="g", used_for="everything", unsure_of="")
    return gather(rows, [batch], [], "all", None).values


def test_a_row_does_not_change_with_the_rest_of_its_dataset(tmp_path):
    dim, bright = (ome(tmp_path / f"{n}.tif", n * STACK[2], "YX") for n in (1, 8))
    (alone,), beside = matrix_of([dim], StackSettings()), matrix_of([dim, bright], StackSettings())
    assert np.array_equal(alone, beside[0])
    assert beside[1].mean() == pytest.approx(8 * alone.mean(), rel=0.02)


def test_a_file_and_its_export_compare_or_stop_the_run(tmp_path):
    paths = [ome(tmp_path / f"{n}.tif", STACK[2], "YX", SignificantBits=n) for n in (12, 16)]
    with pytest.raises(InputError, match=r"1 file up to 4095 .* 1 file up to 65535 .*camera_bits"):
        matrix_of(paths, StackSettings())
    assert np.array_equal(*matrix_of(paths, StackSettings(camera_bits=12)))


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "micron"}}, 0.5),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "pixel"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm"}}, 0.5),
        ({"resolution": (20000, 20000), "resolutionunit": "centimeter"}, 0.5),
        *[({"resolution": (dpi, dpi), "resolutionunit": "inch"}, None) for dpi in (72, 300, 2400)],
        ({}, None),
    ],
)
def test_only_a_calibration_gives_a_length(tmp_path, options, size):
    tifffile.imwrite(tmp_path / "a.tif", BYTES[0], **options)
    embryo = outline_file(tmp_path / "a.tif")
    assert embryo.pixel_size == pytest.approx(size)
    assert embryo.length_um == (size and pytest.approx(320 * size, rel=0.015))


def test_oblong_pixels_give_the_true_shape_and_length(tmp_path):
    turned = np.asarray(
        Image.fromarray(np.pad(BYTES[2], ((100, 100), (0, 0)), "edge")).rotate(35, fillcolor=6)
    )
    path = ome(tmp_path / "a.tif", turned[::2], "YX", PhysicalSizeX=1.5, PhysicalSizeY=3)
    Image.fromarray(turned[::2] > 18).save(tmp_path / "mask.png")
    for embryo in outline_file(path), outline_file(path, tmp_path / "mask.png"):
        assert embryo.length_um == pytest.approx(480, rel=0.02)
        assert embryo.ellipse.aspect == pytest.approx(2.5, rel=0.04)


@pytest.mark.parametrize(
    ("name", "channel", "used", "end"),
    [
        ("coloured_channels.ome.tif", "red", "3 (red)", -1),
        ("with_thumbnail.ome.tif", "red", "3 (red)", 1),
        ("green_lut.tif", "1", "1 (green)", -1),
        ("magenta_lut.tif", "", "1 (magenta)", -1),
    ],
)
def test_the_hard_images_give_their_channels(shared, name, channel, used, end):
    path, template = shared / "hard-images" / name, elastic_mesh().template
    x, values = template.vertices[template.triangles, 0].mean(axis=1), matrix_row(path, channel)
    assert label(path, channel) == used
    assert end * np.corrcoef(x, values)[0, 1] > 0.4


def test_the_hard_images_ask_for_a_channel_and_keep_their_colours(shared):
    folder = shared / "hard-images"
    with pytest.raises(UnusableImageError, match="no channel named"):
        measured(folder / "counterstain_and_weak_probe.tif")
    twin = read_picture(folder / "rgb.tif").pixels
    for name in "ycbcr.tif", "palette8.tif":
        assert np.abs(read_picture(folder / name).pixels - twin).mean() < 1.5 / 255
