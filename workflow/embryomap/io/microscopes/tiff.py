"""Read TIFF files, through tifffile: plain, ImageJ, OME and Zeiss LSM.

Each scene is described in three steps: its axes, then what its stored numbers stand for (grey,
inverted grey, RGB, YCbCr or a palette), and then its channels, camera and pixel size.
"""

import logging
import math
import os
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from numpy.typing import NDArray

from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import RGB
from embryomap.io.microscopes.gamma import gamma_of_profile
from embryomap.io.microscopes.ome_sets import (
    OmeSet,
    SetImage,
    check_identity,
    missing_file,
    read_set,
)
from embryomap.io.microscopes.rasters import (
    PREMULTIPLIED_ALPHA,
    STRAIGHT_ALPHA,
    StackSettings,
    camera_range,
    checked_ceiling,
)
from embryomap.io.microscopes.scenes import (
    MICRONS_PER_UNIT,
    MIN_SIDE,
    MISSING_PIXELS,
    READABLE_AXES,
    REFUSED_AXES,
    WAVELENGTH_SCAN,
    Scene,
    colour_name,
    in_microns,
    is_ramp,
    is_smooth,
    table_colour,
)

POSITION_AXES = "PR"  # tifffile's letters for stage positions.
PLAIN_KINDS = ("shaped", "generic", "uniform")  # tifffile's words for series without metadata.
MAX_PREVIEW_AREA_RATIO = 1 / 8  # A preview is much smaller than the file's largest image.
MAX_GREY_PREVIEW_SIDE = 256  # A larger grey image is data, unless it is marked as reduced.

Photometric = tifffile.PHOTOMETRIC
# The codes of the tags ExtraSamples, Compression and ResolutionUnit.
ALPHA_KINDS = {1: PREMULTIPLIED_ALPHA, 2: STRAIGHT_ALPHA}
JPEG_COMPRESSIONS = (6, 7, 33007, 34892)
RESOLUTION_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
# The defaults of two tags, as numerators and denominators in turn.
YCBCR_COEFFICIENTS = (299, 1000, 587, 1000, 114, 1000)
REFERENCE_BLACK_WHITE = (0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1)

# Scanners and printers state these resolutions, which could pass for a microscope's.
SCANNER_DPI = (1440, 1600, 2000, 2400, 3200, 3600, 4000, 4800, 6400, 7200, 9600)
# These values of MaxSampleValue state a camera's depth. Any other is just the brightest pixel.
BITS_OF_MAX_SAMPLE = {2**bits - 1: bits for bits in (10, 12, 14)}
LSM_12_BIT_DATA_TYPE = 2
DESCRIPTION_TAG = 270


@contextmanager
def open_tiff(path: str | Path, settings: StackSettings) -> Iterator[list[Scene]]:
    """Yield a scene for each series and stage position, to be decoded while the file is open.

    A file of an OME-TIFF set gives the scenes of the whole set.
    """
    with _raising_logged_errors(), tifffile.TiffFile(path) as tiff:
        if not tifffile.logger().isEnabledFor(logging.ERROR):
            _check_last_page(tiff)
        _check_description(tiff)
        if ome_set := read_set(tiff, str(path)):
            yield [
                _set_scene(image, ome_set, tiff.pages.first, settings) for image in ome_set.images
            ]
            return
        yield [
            _with_metadata(
                _with_colour_model(scene, series.keyframe, series.kind, settings), tiff, series
            )
            for series in _without_previews(tiff)
            for scene in _positions(series, settings.pages)
        ]


@contextmanager
def _raising_logged_errors() -> Iterator[None]:
    """Raise ValueError where tifffile would log an error and read on, with planes missing."""
    our_thread = threading.get_ident()

    def raise_on_error(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and threading.get_ident() == our_thread:
            raise ValueError(record.getMessage().rpartition("> ")[2])
        return True

    tifffile.logger().addFilter(raise_on_error)
    try:
        yield
    finally:
        tifffile.logger().removeFilter(raise_on_error)


def _check_last_page(tiff: tifffile.TiffFile) -> None:
    """Find a file that is cut short, when the user has turned off the logging that would tell.

    Each page points to the next, and the last page of a complete file points to 0.
    """
    pointer = tiff.pages.next_page_offset
    if pointer is not None:
        tiff.filehandle.seek(pointer)
        if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise UnusableImageError(MISSING_PIXELS)


def _check_description(tiff: tifffile.TiffFile) -> None:
    """Find a file that is cut inside its description, which many programs write last.

    tifffile drops a tag whose value runs past the end of the file, and newer releases only warn of
    it. The channels of a stack would then pass for plain pages.
    """
    page, layout, stream = tiff.pages.first, tiff.tiff, tiff.filehandle
    stream.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, stream.read(layout.tagnosize))
    codes = [
        struct.unpack_from(f"{tiff.byteorder}H", stream.read(layout.tagsize))[0]
        for _ in range(count)
    ]
    if DESCRIPTION_TAG in codes and DESCRIPTION_TAG not in page.tags:
        raise ValueError("its description is cut short")


def _without_previews(tiff: tifffile.TiffFile) -> list[Any]:
    """Return the file's series, without thumbnails and photographs of the slide's label."""
    if tiff.is_lsm:
        return tiff.series[:1]

    def area(page: Any) -> int:
        return int(page.imagewidth * page.imagelength)

    largest_area = max(area(series.keyframe) for series in tiff.series)

    def is_preview(page: Any) -> bool:
        is_tiny = max(page.imagewidth, page.imagelength) <= MAX_GREY_PREVIEW_SIDE
        is_for_display = page.is_reduced or page.samplesperpixel > 1 or is_tiny
        return is_for_display and area(page) <= largest_area * MAX_PREVIEW_AREA_RATIO

    return [series for series in tiff.series if not is_preview(series.keyframe)]


def _positions(series: Any, pages: str | None) -> list[Scene]:
    """Return a scene for each stage position of a series. Most series have one."""
    axes, shape, count = series.axes, series.shape, 1
    if axes[0] in POSITION_AXES:
        axes, shape, count = axes[1:], shape[1:], shape[0]
    named_axes = _name_axes(axes, shape, series, pages)
    scene = Scene(
        name=series.name if count == 1 else "",
        sizes=dict(zip(named_axes or axes, shape, strict=True)),
        dtype=series.dtype,
        orientation=int(series.keyframe.tags.valueof("Orientation", 1)),
    )
    if named_axes is None:
        planes = math.prod(shape) // (scene.sizes["Y"] * scene.sizes["X"])
        refusal = (
            f"unlabelled pages: the TIFF does not say what its {planes} planes are; set "
            "imaging.pages to z or channels, or save it as an ImageJ or OME stack"
        )
        scene = replace(scene, refusal=refusal)
    return [replace(scene, planes=partial(_planes, series, scene.sizes, n)) for n in range(count)]


def _name_axes(axes: str, shape: tuple[int, ...], series: Any, pages: str | None) -> str | None:
    """Name an unlabelled axis as the setting `imaging.pages` says. Return None if it cannot."""
    if series.kind == "imagej" and pages == "channels" and "C" not in axes:
        return axes.replace("Z", "C")  # ImageJ calls the pages of any plain stack slices.
    if series.kind in PLAIN_KINDS:
        axes = _undo_writers_guess(axes, shape, series, pages)
    unlabelled = [axis for axis in axes if axis not in (*READABLE_AXES, *REFUSED_AXES)]
    if not unlabelled:
        return axes
    stated_axis = {"z": "Z", "channels": "C"}.get(pages or "")
    if len(unlabelled) > 1 or stated_axis is None or stated_axis in axes:
        return None
    return axes.replace(unlabelled[0], stated_axis)


def _undo_writers_guess(axes: str, shape: tuple[int, ...], series: Any, pages: str | None) -> str:
    """Return the axes of an array that was saved without their names, with Q for an unknown one.

    Its writer takes the last two axes for the picture, and three or four planes for colours.
    """
    if axes.endswith("QYX") and shape[-1] < MIN_SIDE <= min(shape[-3:-1]):
        return axes.removesuffix("QYX") + ("YXZ" if pages == "z" and axes == "QYX" else "YXC")
    if axes.endswith("SYX") and series.keyframe.photometric == Photometric.RGB:
        has_four_planes = shape[-3] == 4 and series.kind == "shaped"  # Cameras save no alpha.
        if axes == "SYX" and (pages or has_four_planes):
            return "QYX"
        if has_four_planes and "C" not in axes:
            return axes.replace("S", "C")
    return axes


def _planes(series: Any, sizes: dict[str, int], position: int) -> Iterator[NDArray[Any]]:
    """Yield each Z plane of one stage position, reading only the pages that it needs."""
    _check_complete(series)
    # The last axes lie within a page, and the others count through the pages.
    axes, shape = list(sizes), list(sizes.values())
    split = next(n for n in range(len(shape) + 1) if math.prod(shape[n:]) <= series.keyframe.size)
    page_count = math.prod(shape[:split])
    numbers = position * page_count + np.arange(page_count).reshape(shape[:split])

    def read(numbers: NDArray[Any]) -> NDArray[Any]:
        pages = [_read_page(series, int(number)) for number in numbers.flat]
        values = pages[0] if len(pages) == 1 else np.stack(pages)
        return values.reshape(*numbers.shape, *shape[split:])

    if "Z" not in axes:
        yield read(numbers)
    elif axes.index("Z") < split:
        for z in range(sizes["Z"]):
            yield read(np.take(numbers, [z], axes.index("Z")))
    else:
        yield from np.moveaxis(read(numbers), axes.index("Z"), 0)


def _read_page(series: Any, number: int) -> NDArray[Any]:
    if series.dataoffset is None:
        return np.asarray(series[number].asarray(maxworkers=1))
    # The pixels are in one piece. ImageJ then lists only the first page of a stack over 4 GB.
    tiff, page = series.parent, series.keyframe
    tiff.filehandle.seek(series.dataoffset + number * page.nbytes)
    return np.asarray(tiff.filehandle.read_array(tiff.byteorder + series.dtype.char, page.size))


def _set_scene(image: SetImage, ome_set: OmeSet, page: Any, settings: StackSettings) -> Scene:
    """Describe an image of an OME-TIFF set. All of a set's pages are stored as `page` is."""
    lengths = {axis: int(image.pixels.attrib[f"Size{axis}"]) for axis in "YX"}
    lengths["S"] = page.samplesperpixel
    sizes = {axis: size for axis, size in image.sizes.items() if size > 1}
    sizes |= {axis: lengths[axis] for axis in page.axes}
    refusal = ""
    if missing := [path for path in image.files if not os.path.isfile(path)]:
        refusal = missing_file(missing[0])
    elif len(image.places) < math.prod(image.sizes.values()):
        refusal = MISSING_PIXELS
    elif ome_set.has_further_axes:
        refusal = "further dimension: process the set into one with only channels and Z"
    scene = Scene(
        name=image.name,
        sizes=sizes,
        dtype=page.dtype,
        planes=partial(_set_planes, image),
        refusal=refusal,
        files=image.files,
    )
    scene = _with_page_metadata(_with_colour_model(scene, page, "ome", settings), page, {})
    return _with_default_colours(_with_ome_metadata(scene, image.pixels))


def _set_planes(image: SetImage) -> Iterator[NDArray[Any]]:
    """Yield each Z plane. Only the files of one plane are open at a time."""
    numbers = np.arange(len(image.places)).reshape(*image.sizes.values())
    opened: dict[str, tifffile.TiffFile] = {}
    try:
        for plane in np.moveaxis(numbers, list(image.sizes).index("Z"), 0):
            places = [image.places[number] for number in plane.flat]
            for path in opened.keys() - {place.path for place in places}:
                opened.pop(path).close()
            for place in places:
                if place.path not in opened:
                    opened[place.path] = tifffile.TiffFile(place.path)
                    check_identity(opened[place.path], place)
            pages = [opened[place.path].pages[place.page] for place in places]
            if not all(map(_is_whole, pages)):
                raise UnusableImageError(MISSING_PIXELS)
            yield np.stack([page.asarray(maxworkers=1) for page in pages])
    finally:
        for tiff in opened.values():
            tiff.close()


def _is_whole(page: Any) -> bool:
    if page is None:
        return False
    return bool(max(np.add(page.dataoffsets, page.databytecounts)) <= page.parent.filehandle.size)


def _check_complete(series: Any) -> None:
    """Refuse a series with missing planes or strips, which tifffile would fill with black."""
    if series.dataoffset is not None:  # The pixels are stored in one piece.
        is_complete = series.dataoffset + series.nbytes <= series.parent.filehandle.size
    else:
        is_complete = all(map(_is_whole, series))
    if not is_complete:
        raise UnusableImageError(MISSING_PIXELS)


def _with_colour_model(scene: Scene, page: Any, kind: str, settings: StackSettings) -> Scene:
    """Make the scene decode to grey or RGB, in which a higher value is brighter."""
    if kind == "lsm":
        return scene  # Its channels hold counts, whatever its tags say.
    if "C" not in scene.sizes and "S" in scene.sizes:
        alphas = [ALPHA_KINDS[code] for code in page.extrasamples if code in ALPHA_KINDS]
        is_rgb = page.photometric in (Photometric.RGB, Photometric.YCBCR)
        scene = replace(scene, alpha=alphas[0] if alphas else "", is_rgb=is_rgb)
    match page.photometric:
        case Photometric.MINISBLACK | Photometric.RGB:
            return scene
        case Photometric.MINISWHITE:
            return _converted(scene, lambda values: _invert(values, page, settings))
        case Photometric.PALETTE:
            return scene if "C" in scene.sizes else _with_palette(scene, page, kind)
        case Photometric.YCBCR if page.compression in JPEG_COMPRESSIONS and page.planarconfig == 1:
            return scene  # The JPEG decoder gives RGB.
        case Photometric.YCBCR if page.bitspersample == 8 and scene.sizes.get("S") == 3:
            return _converted(scene, lambda values: _ycbcr_to_rgb(values, scene.plane_sizes, page))
    return replace(scene, refusal="unreadable file: save this TIFF as RGB or grey")


def _converted(scene: Scene, convert: Callable[[NDArray[Any]], NDArray[Any]]) -> Scene:
    return replace(scene, planes=lambda: map(convert, scene.planes()))


def _invert(values: NDArray[Any], page: Any, settings: StackSettings) -> NDArray[Any]:
    if values.dtype.kind in "bi":
        return ~values
    if values.dtype.kind != "f":
        return 2**page.bitspersample - 1 - values
    camera = camera_range(values.dtype, None, settings.camera_bits)
    checked_ceiling(values, camera)  # Once inverted, values past the range would pass as black.
    return camera.top - values


def _with_palette(scene: Scene, page: Any, kind: str) -> Scene:
    """Apply a photograph's palette, but not a display table, whose indices are the measurement."""
    table = page.colormap.T
    if table.max() > 255:  # The standard asks for 16-bit entries, but some programs write 8 bits.
        table = table >> 8
    table = table.astype(np.uint8)
    is_from_microscopy = kind in ("imagej", "ome")
    if page.dtype.itemsize > 1 or is_ramp(table) or (is_from_microscopy and is_smooth(table)):
        return replace(scene, colours=(table_colour(table),))
    coloured = _converted(scene, lambda indices: table[indices.astype(np.uint8)])
    return replace(coloured, sizes=scene.sizes | {"S": 3}, is_rgb=True, bits=8)


def _ycbcr_to_rgb(values: NDArray[Any], sizes: dict[str, int], page: Any) -> NDArray[Any]:
    """Convert 8-bit YCbCr to RGB, by section 21 of the TIFF 6.0 specification."""
    luma_red, luma_green, luma_blue = _rationals(page, "YCbCrCoefficients", YCBCR_COEFFICIENTS)
    reference = _rationals(page, "ReferenceBlackWhite", REFERENCE_BLACK_WHITE)
    black, white = reference[::2], reference[1::2]
    scale = np.array([255, 127, 127], np.float32) / (white - black)

    sample_axis = list(sizes).index("S")
    samples_last = np.moveaxis(values.reshape(*sizes.values()), sample_axis, -1)
    y, cb, cr = np.moveaxis((samples_last - black) * scale, -1, 0)
    red = y + cr * (2 - 2 * luma_red)
    blue = y + cb * (2 - 2 * luma_blue)
    green = (y - luma_red * red - luma_blue * blue) / luma_green
    return np.asarray(np.stack([red, green, blue], sample_axis).round().clip(0, 255), np.uint8)


def _rationals(page: Any, tag: str, default: tuple[int, ...]) -> NDArray[Any]:
    pairs = page.tags.valueof(tag, default)
    return np.divide(pairs[::2], pairs[1::2], dtype=np.float32)


def _with_metadata(scene: Scene, tiff: tifffile.TiffFile, series: Any) -> Scene:
    """Add the channels' names and colours, the camera's depth and the pixel size."""
    if tiff.is_lsm:
        return _with_lsm_metadata(scene, tiff.lsm_metadata or {})
    imagej = tiff.imagej_metadata or {}
    scene = _with_page_metadata(scene, series.keyframe, imagej)
    if "LUTs" in imagej:
        tables = np.reshape(imagej["LUTs"], (-1, 3, 256))
        scene = replace(scene, colours=tuple(table_colour(table.T) for table in tables))
    if series.kind == "ome" and (pixels := _ome_pixels(tiff, series)) is not None:
        scene = _with_ome_metadata(scene, pixels)
    return _with_default_colours(scene)


def _with_page_metadata(scene: Scene, page: Any, imagej: dict[str, Any]) -> Scene:
    max_sample = np.max(page.tags.valueof("MaxSampleValue", 0))
    return replace(
        scene,
        bits=scene.bits or BITS_OF_MAX_SAMPLE.get(max_sample, page.bitspersample),
        pixel_size=_pixel_size(page, imagej),
        gamma=gamma_of_profile(page.iccprofile),
    )


def _with_default_colours(scene: Scene) -> Scene:
    is_unlabelled = not scene.colours and not any(scene.channels)
    if is_unlabelled and 1 < scene.channel_count <= len(RGB):
        return replace(scene, colours=RGB[: scene.channel_count])  # ImageJ shows them so.
    return scene


def _pixel_size(page: Any, imagej: dict[str, Any]) -> tuple[float, float] | None:
    """Return a pixel's width and height in µm, if the resolution tags hold a calibration."""
    # Each tag is a fraction: so many pixels in so many units.
    resolutions = [page.tags.valueof(name) for name in ("XResolution", "YResolution")]
    if not all(resolution and resolution[0] for resolution in resolutions):
        return None
    unit = str(imagej.get("unit") or RESOLUTION_UNITS.get(page.resolutionunit, ""))
    width, height = (resolution[1] / resolution[0] for resolution in resolutions)
    size = in_microns(width, height, unit)
    if size is None or imagej.get("yunit", unit) != unit:
        return None
    dpi = round(MICRONS_PER_UNIT["inch"] / size[0])
    return None if unit in ("inch", "cm") and dpi in SCANNER_DPI else size


def _ome_pixels(tiff: tifffile.TiffFile, series: Any) -> ElementTree.Element | None:
    """Find the Pixels element that describes a series."""
    images = _ome_images(tiff.ome_metadata or "")
    if len(images) == len(tiff.series):
        images = [image for image, own in zip(images, tiff.series, strict=True) if own is series]
    else:  # tifffile has left out the images without pixels, so only the names can be matched.
        images = [image for image in images if image.get("Name", "") == series.name]
    if len(images) != 1:
        raise ValueError("its OME metadata does not match its images")
    return images[0].find("{*}Pixels")


@lru_cache(maxsize=1)
def _ome_images(xml: str) -> list[ElementTree.Element]:
    """Parse the XML once for all of a file's series."""
    return ElementTree.fromstring(xml).findall("{*}Image")


def _with_ome_metadata(scene: Scene, pixels: ElementTree.Element) -> Scene:
    channels = pixels.findall("{*}Channel")
    # OME packs a colour into one integer, with a byte each for red, green, blue and alpha.
    packed = [int(channel.get("Color", 0)) for channel in channels]
    colours = tuple(
        colour_name([(rgba >> shift) & 255 for shift in (24, 16, 8)]) for rgba in packed
    )
    width, height = (
        float(pixels.get(name, 0)) * MICRONS_PER_UNIT.get(pixels.get(f"{name}Unit", "µm"), 0)
        for name in ("PhysicalSizeX", "PhysicalSizeY")
    )
    return replace(
        scene,
        channels=tuple(channel.get("Name", "") for channel in channels),
        colours=colours if any(colours) else scene.colours,
        bits=int(pixels.get("SignificantBits", 0)) or scene.bits,
        pixel_size=in_microns(width, height or width, "µm") or scene.pixel_size,
    )


def _with_lsm_metadata(scene: Scene, lsm: dict[str, Any]) -> Scene:
    display = lsm.get("ChannelColors", {})
    depths = [
        channel.get("BitsPerSample", 0)
        for track in lsm.get("ScanInformation", {}).get("Tracks", ())
        for channel in track.get("DataChannels", ())
    ]
    bits = max(depths, default=0)
    if not bits and lsm["DataType"] == LSM_12_BIT_DATA_TYPE:
        bits = 12
    return replace(
        scene,
        channels=tuple(display.get("ColorNames", ())),
        colours=tuple(colour_name(rgba[:3]) for rgba in display.get("Colors", ())),
        bits=bits or None,
        pixel_size=in_microns(lsm["VoxelSizeX"], lsm["VoxelSizeY"], "m"),
        refusal=WAVELENGTH_SCAN if lsm.get("SpectralScan") else scene.refusal,
    )
