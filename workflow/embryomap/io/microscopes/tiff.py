"""The images in a TIFF file: plain, ImageJ, OME or LSM.

What a TIFF's stored numbers stand for: grey, its inverse, RGB, YCbCr or a colour map.

What a TIFF says of its channels, its camera and its scale.
"""

import threading
from collections.abc import Iterator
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
from embryomap.io.microscopes.rasters import (
    PREMULTIPLIED,
    STRAIGHT,
    StackSettings,
    camera_range,
    checked_ceiling,
)
from embryomap.io.microscopes.scenes import (
    MICRONS,
    MISSING_PIXELS,
    OTHER_AXES,
    Scene,
    colour_name,
    in_microns,
    is_ramp,
    is_smooth,
    table_colour,
)

Photometric = tifffile.PHOTOMETRIC
ALPHAS = {1: PREMULTIPLIED, 2: STRAIGHT}
JPEG_COMPRESSIONS = (6, 7, 33007, 34892)
LUMA = (299, 1000, 587, 1000, 114, 1000)
FULL_SWING = (0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1)
"""The defaults of YCbCrCoefficients and ReferenceBlackWhite, as numerators and denominators."""


def with_colour_model(scene: Scene, series: Any, settings: StackSettings) -> Scene:
    page, stored = series.keyframe, scene.decode
    if series.kind == "lsm":
        return scene  # Its channels hold counts, whatever its tags say.
    if "C" not in scene.sizes:
        alpha = next((ALPHAS[kind] for kind in page.extrasamples if kind in ALPHAS), "")
        is_rgb = page.photometric in (Photometric.RGB, Photometric.YCBCR)
        scene = replace(scene, alpha=alpha, is_rgb=is_rgb)
    match page.photometric:
        case Photometric.MINISBLACK | Photometric.RGB:
            return scene
        case Photometric.MINISWHITE:
            return replace(scene, decode=lambda: _inverted(stored(), page, settings))
        case Photometric.PALETTE:
            return scene if "C" in scene.sizes else _with_palette(scene, series)
        case Photometric.YCBCR if page.compression in JPEG_COMPRESSIONS and page.planarconfig == 1:
            return scene  # The JPEG decoder gives RGB.
        case Photometric.YCBCR if page.bitspersample == 8 and scene.sizes.get("S") == 3:
            axis = list(scene.sizes).index("S")
            luma = _fractions(page.tags.valueof("YCbCrCoefficients", LUMA))
            swing = _fractions(page.tags.valueof("ReferenceBlackWhite", FULL_SWING))
            shape = tuple(scene.sizes.values())
            return replace(scene, decode=lambda: _rgb(stored().reshape(shape), axis, luma, swing))
    return replace(scene, refusal="unreadable file: save this TIFF as RGB or grey")


def _inverted(values: NDArray[Any], page: Any, settings: StackSettings) -> NDArray[Any]:
    if values.dtype.kind != "f":
        return ~values if values.dtype.kind in "bi" else 2**page.bitspersample - 1 - values
    camera = camera_range(values.dtype, None, settings.camera_bits)
    checked_ceiling(values, camera)
    return camera.top - values


def _with_palette(scene: Scene, series: Any) -> Scene:
    """A display table is set aside, since the index is the measurement. A palette is applied."""
    table = series.keyframe.colormap.T
    # The standard asks for 16-bit entries, but some programs write 8-bit ones.
    table = (table >> 8 if table.max() > 255 else table).astype(np.uint8)
    is_from_microscopy = series.kind in ("imagej", "ome")
    if series.dtype.itemsize > 1 or is_ramp(table) or (is_from_microscopy and is_smooth(table)):
        return replace(scene, colours=(table_colour(table),))
    return replace(
        scene,
        sizes=scene.sizes | {"S": 3},
        is_rgb=True,
        bits=8,
        decode=lambda: table[scene.decode().astype(np.uint8)],
    )


def _fractions(pairs: tuple[int, ...]) -> NDArray[Any]:
    return np.divide(pairs[::2], pairs[1::2], dtype=np.float32)


def _rgb(values: NDArray[Any], axis: int, luma: NDArray[Any], swing: NDArray[Any]) -> NDArray[Any]:
    black, white = swing[::2], swing[1::2]
    spans = np.array([255, 127, 127], np.float32) / (white - black)
    y, cb, cr = np.moveaxis((np.moveaxis(values, axis, -1) - black) * spans, -1, 0)
    red, blue = y + cr * (2 - 2 * luma[0]), y + cb * (2 - 2 * luma[2])
    green = (y - luma[0] * red - luma[2] * blue) / luma[1]
    return np.asarray(np.stack([red, green, blue], axis).round().clip(0, 255), np.uint8)


RESOLUTION_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
SCANNER_DPI = (1440, 1600, 2000, 2400, 3200, 3600, 4000, 4800, 6400, 7200, 9600)
"""Those fine enough to pass for a microscope's."""
CAMERA_TOPS = {2**bits - 1: bits for bits in (10, 12, 14)}
"""Any other MaxSampleValue is only the image's brightest pixel."""
LSM_12_BITS = 2


def with_metadata(scene: Scene, tiff: tifffile.TiffFile, series: Any) -> Scene:
    if tiff.is_lsm:
        return _with_lsm(scene, tiff.lsm_metadata or {})
    page, imagej = series.keyframe, tiff.imagej_metadata or {}
    top = np.max(page.tags.valueof("MaxSampleValue", 0))
    bits = scene.bits or CAMERA_TOPS.get(top, page.bitspersample)
    scene = replace(scene, bits=bits, pixel_size=_resolution(page, imagej))
    if "LUTs" in imagej:
        tables = np.reshape(imagej["LUTs"], (-1, 3, 256))
        scene = replace(scene, colours=tuple(table_colour(table.T) for table in tables))
    if series.kind == "ome" and (pixels := _ome_pixels(tiff, series)) is not None:
        scene = _with_ome(scene, pixels)
    if not (scene.colours or any(scene.channels)) and 1 < scene.channel_count <= len(RGB):
        return replace(scene, colours=RGB[: scene.channel_count])  # As ImageJ shows them.
    return scene


def _resolution(page: Any, imagej: dict[str, Any]) -> tuple[float, float] | None:
    ratios = [page.tags.valueof(name) for name in ("XResolution", "YResolution")]
    if not all(ratio and ratio[0] for ratio in ratios):
        return None
    unit = str(imagej.get("unit") or RESOLUTION_UNITS.get(page.resolutionunit, ""))
    size = in_microns(ratios[0][1] / ratios[0][0], ratios[1][1] / ratios[1][0], unit)
    is_printed = size and unit in ("inch", "cm") and round(MICRONS["inch"] / size[0]) in SCANNER_DPI
    return None if is_printed or imagej.get("yunit", unit) != unit else size


@lru_cache(maxsize=1)
def _ome_images(xml: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(xml).findall("{*}Image")


def _ome_pixels(tiff: tifffile.TiffFile, series: Any) -> ElementTree.Element | None:
    """tifffile leaves out an image that has no pixels here, and then only its name tells."""
    images = _ome_images(tiff.ome_metadata or "")
    if len(images) == len(tiff.series):
        images = [image for image, own in zip(images, tiff.series, strict=True) if own is series]
    else:
        images = [image for image in images if image.get("Name", "") == series.name]
    if len(images) != 1:
        raise ValueError("its OME metadata does not match its images")
    return images[0].find("{*}Pixels")


def _with_ome(scene: Scene, pixels: ElementTree.Element) -> Scene:
    channels = pixels.findall("{*}Channel")
    colours = tuple(
        colour_name([int(channel.get("Color", 0)) >> shift & 255 for shift in (24, 16, 8)])
        for channel in channels
    )
    across, down = (
        float(pixels.get(name, 0)) * MICRONS.get(pixels.get(f"{name}Unit", "µm"), 0)
        for name in ("PhysicalSizeX", "PhysicalSizeY")
    )
    return replace(
        scene,
        channels=tuple(channel.get("Name", "") for channel in channels),
        colours=colours if any(colours) else scene.colours,
        bits=int(pixels.get("SignificantBits", 0)) or scene.bits,
        pixel_size=in_microns(across, down or across, "µm") or scene.pixel_size,
    )


def _with_lsm(scene: Scene, lsm: dict[str, Any]) -> Scene:
    shown = lsm.get("ChannelColors", {})
    depths = [
        channel.get("BitsPerSample", 0)
        for track in lsm.get("ScanInformation", {}).get("Tracks", ())
        for channel in track.get("DataChannels", ())
    ]
    return replace(
        scene,
        channels=tuple(shown.get("ColorNames", ())),
        colours=tuple(colour_name(rgba[:3]) for rgba in shown.get("Colors", ())),
        bits=max(depths, default=0) or (12 if lsm["DataType"] == LSM_12_BITS else None),
        pixel_size=in_microns(lsm["VoxelSizeX"], lsm["VoxelSizeY"], "m"),
        refusal=OTHER_AXES["E"] if lsm.get("SpectralScan") else scene.refusal,
    )


POSITIONS = "PR"
"""tifffile's letters for stage positions."""
LARGEST_GREY_PREVIEW = 256
_READING = threading.Lock()


@contextmanager
def _raising_on_damage() -> Iterator[None]:
    """tifffile logs a broken chain of pages and reads on, which would lose planes silently.

    The logger's method is shadowed, since a handler hears nothing where the user has silenced it.
    """
    logger, reader = tifffile.logger(), threading.get_ident()

    def error(message: str, *arguments: Any, **options: Any) -> None:
        if threading.get_ident() == reader:
            raise ValueError(message.rpartition("> ")[2])
        type(logger).error(logger, message, *arguments, **options)

    with _READING:
        vars(logger)["error"] = error
        try:
            yield
        finally:
            del vars(logger)["error"]


@contextmanager
def open_tiff(path: str | Path, settings: StackSettings) -> Iterator[list[Scene]]:
    with _raising_on_damage(), tifffile.TiffFile(path) as tiff:
        yield [
            with_metadata(with_colour_model(scene, series, settings), tiff, series)
            for series in _without_previews(tiff)
            for scene in _positions(series, settings.pages)
        ]


def _without_previews(tiff: tifffile.TiffFile) -> list[Any]:
    """Microscope software embeds much smaller copies, and photographs of the slide's label."""
    if tiff.is_lsm:
        return tiff.series[:1]

    def area(page: Any) -> int:
        return int(page.imagewidth * page.imagelength)

    def is_preview(page: Any) -> bool:
        is_tiny = max(page.imagewidth, page.imagelength) <= LARGEST_GREY_PREVIEW
        is_for_show = page.is_reduced or page.samplesperpixel > 1 or is_tiny
        return area(page) <= largest / 8 and is_for_show

    largest = max(area(series.keyframe) for series in tiff.series)
    return [series for series in tiff.series if not is_preview(series.keyframe)]


def _positions(series: Any, pages: str | None) -> list[Scene]:
    axes, shape, count = series.axes, series.shape, 1
    if axes[0] in POSITIONS:
        axes, shape, count = axes[1:], shape[1:], shape[0]
    named = _name_axes(axes, series.kind, pages)
    scene = Scene(
        name=series.name if count == 1 else "",
        sizes=dict(zip(named or axes, shape, strict=True)),
        dtype=series.dtype,
        orientation=int(series.keyframe.tags.valueof("Orientation", 1)),
    )
    if named is None:
        refusal = (
            f"unlabelled pages: the TIFF does not say what its {len(series)} pages are; set "
            "imaging.pages to z or channels, or save it as an ImageJ or OME stack"
        )
        scene = replace(scene, refusal=refusal)
    return [replace(scene, decode=partial(_decode, series, n, count)) for n in range(count)]


def _name_axes(axes: str, kind: str, pages: str | None) -> str | None:
    """None where neither the file nor the setting says what the pages are."""
    if kind == "imagej" and pages == "channels" and "C" not in axes:
        return axes.replace("Z", "C")  # ImageJ calls the pages of any plain stack slices.
    unnamed = [axis for axis in axes if axis not in (*"ZYXCS", *OTHER_AXES)]
    meant = {"z": "Z", "channels": "C"}.get(pages or "")
    if not unnamed:
        return axes
    if len(unnamed) > 1 or meant is None or meant in axes:
        return None
    return axes.replace(unnamed[0], meant)


def _decode(series: Any, position: int, count: int) -> NDArray[Any]:
    _check_complete(series)
    if count == 1:
        return np.asarray(series.asarray(maxworkers=1))
    pages = len(series) // count
    own = slice(position * pages, (position + 1) * pages)
    return np.asarray(series.parent.asarray(key=own, series=series, maxworkers=1))


def _check_complete(series: Any) -> None:
    """tifffile fills in missing planes and, in newer versions, strips that are cut short."""
    if series.dataoffset is not None:
        is_complete = series.dataoffset + series.nbytes <= series.parent.filehandle.size
    else:
        is_complete = all(
            page is not None
            and max(np.add(page.dataoffsets, page.databytecounts)) <= page.parent.filehandle.size
            for page in series
        )
    if not is_complete:
        raise UnusableImageError(MISSING_PIXELS)
