"""Decode an image file into pixels that are small enough to work on.

The formats of image file that are read.

From a scene's planes and channels to one raster.
"""

import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from embryomap.errors import InputError, UnusableImageError
from embryomap.imaging.kinds import has_dark_background
from embryomap.imaging.picture import Picture
from embryomap.io.download_cache import recorded_refusal
from embryomap.io.microscopes.rasters import (
    STRAIGHT,
    Raster,
    StackSettings,
    camera_range,
    check_size,
    checked_ceiling,
    to_picture,
)
from embryomap.io.microscopes.scenes import Scene, find_scene, is_ramp, table_colour


@dataclass(frozen=True)
class Format:
    """A file is read by its first bytes, the `signatures`. Only a folder is sorted by suffix."""

    name: str
    suffixes: tuple[str, ...]
    signatures: tuple[bytes, ...]


KNOWN = (
    Format("JPEG", (".jpg", ".jpeg", ".jpe"), (b"\xff\xd8",)),
    Format("PNG", (".png",), (b"\x89P",)),
    Format("BMP", (".bmp",), (b"BM",)),
    Format("TIFF", (".tif", ".tiff"), (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
    Format("CZI", (".czi",), (b"ZISRAWFILE",)),
    Format("LIF", (".lif",), (b"\x70\0\0\0",)),
    Format("ND2", (".nd2",), (b"\xda\xce\xbe\x0a", b"\0\0\0\x0cjP")),
    Format("OIB", (".oib",), (b"\xd0\xcf\x11\xe0",)),
    Format("LSM", (".lsm",), ()),  # A TIFF, by its first bytes.
)
SUFFIXES = tuple(suffix for known in KNOWN for suffix in known.suffixes)
FORMATS = f"{', '.join(known.name for known in KNOWN[:-1])} or {KNOWN[-1].name}"


def format_of(head: bytes) -> str | None:
    return next((known.name for known in KNOWN if head.startswith(known.signatures)), None)


def raster_of(scene: Scene, settings: StackSettings) -> Raster:
    scene.check()
    values = _as_zyxc(scene.decode(), scene.sizes)
    if scene.is_rgb and not scene.alpha:
        values = values[..., :3]
    camera = camera_range(values.dtype, scene.bits, settings.camera_bits)
    ceiling = checked_ceiling(values[..., :-1] if scene.alpha else values, camera)
    plane, projection = _project(values, settings.z_projection)
    channels, colours = (
        labels if len(labels) == scene.channel_count and not scene.is_rgb else ()
        for labels in (scene.channels, scene.colours)
    )
    return Raster(
        values=plane,
        size=(plane.shape[1], plane.shape[0]),
        is_rgb=scene.is_rgb,
        alpha=scene.alpha,
        orientation=scene.orientation,
        channels=channels,
        colours=colours,
        projection=projection,
        camera=camera,
        ceiling=ceiling,
        pixel_size=scene.pixel_size,
    )


def _as_zyxc(values: NDArray[Any], sizes: dict[str, int]) -> NDArray[Any]:
    kept = {axis: size for axis, size in sizes.items() if size > 1}
    kept |= {axis: 1 for axis in "ZCS" if axis not in kept}
    values = values.reshape(*kept.values()).transpose([list(kept).index(axis) for axis in "ZYXCS"])
    return values.reshape(*values.shape[:3], -1)


def _project(values: NDArray[Any], method: str) -> tuple[NDArray[Any], str]:
    """The brightest plane shows fluorescence best, but would erase a dark stain."""
    if len(values) == 1:
        return values[0], ""
    if method == "auto":
        step = max(1, max(values.shape[1:3]) // 200)
        sample = values[:, ::step, ::step].mean(axis=0, dtype=np.float32)
        method = "max" if has_dark_background(sample / max(sample.max(), 1e-9)).any() else "mean"
    if method == "mean":
        plane = values.mean(axis=0, dtype=np.float32)
        plane = plane if values.dtype.kind == "f" else plane.round().astype(values.dtype)
    else:
        plane = values.max(axis=0) if method == "max" else values.min(axis=0)
    return plane, f"{method} of {len(values)} planes"


LONGEST_SIDE, OUTLINING_SIDE = 800, 400
PILLOW_READERS: dict[str, Callable[[str | Path], Image.Image]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "BMP": BmpImageFile,
}
"""`Image.open` would apply the process's size limit in place of ours."""
PNG_DEPTH_AT = 24
DECODING_ERRORS = (
    *(OSError, SyntaxError, ValueError, EOFError, LookupError, RuntimeError, TypeError),
    *(ArithmeticError, AssertionError, struct.error, zlib.error),
)


def read_picture(
    path: str | Path,
    stacks: StackSettings | None = None,
    longest_side: int = LONGEST_SIDE,
    scene: str = "",
) -> Picture:
    """Sizes and positions refer to the image as a viewer shows it, after any EXIF turn."""
    stacks, (form, head) = stacks or StackSettings(), _identify(path)
    with _decoding():
        if form not in PILLOW_READERS:
            with _open_scenes(path, form, stacks) as scenes:
                chosen = scenes[find_scene([each.name for each in scenes], scene)]
                return to_picture(raster_of(chosen, stacks), longest_side)
        find_scene([""], scene)
        with PILLOW_READERS[form](path) as image:
            check_size(*image.size)
            if form == "PNG" and getattr(image, "n_frames", 1) > 1:
                raise UnusableImageError(
                    "several frames: save the one to analyse as a file of its own"
                )
            is_deep = form == "PNG" and head[PNG_DEPTH_AT] == 16
            raster = _deep_png(image, path, stacks) if is_deep else _decode(image, longest_side)
            return replace(to_picture(raster, longest_side), is_jpeg=form == "JPEG")


def list_scenes(path: str | Path) -> list[Scene]:
    """What the header says of each image. The file is closed, so they cannot be decoded."""
    form, _ = _identify(path)
    if form in PILLOW_READERS:
        return [Scene()]
    with _decoding(), _open_scenes(path, form, StackSettings()) as scenes:
        return scenes


def _identify(path: str | Path) -> tuple[str, bytes]:
    try:
        with open(path, "rb") as stream:
            head = stream.read(PNG_DEPTH_AT + 1)
    except FileNotFoundError:
        if refusal := recorded_refusal(path):
            raise UnusableImageError(refusal) from None
        hint = "If it was downloaded, run again with --forcerun download_images."
        raise InputError(f"{path}: the file has gone since the run was planned. {hint}") from None
    except PermissionError:
        raise InputError(f"{path}: no permission to read the file.") from None
    if (form := format_of(head)) is None:
        raise UnusableImageError(f"unreadable file: not a {FORMATS} image")
    return form, head


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except DECODING_ERRORS as error:
        if getattr(error, "errno", None):
            raise  # The disk failed, not the image, and a rejected row is never retried.
        raise UnusableImageError(f"unreadable or truncated file: {error}") from None


def _open_scenes(
    path: str | Path, form: str, settings: StackSettings
) -> AbstractContextManager[list[Scene]]:
    """Each reader is slow to import."""
    if form == "CZI":
        from embryomap.io.microscopes.czi import open_czi

        return open_czi(path)
    if form == "LIF":
        from embryomap.io.microscopes.lif import open_lif

        return open_lif(path)
    if form == "ND2":
        from embryomap.io.microscopes.nikon import open_nd2

        return open_nd2(path)
    if form == "OIB":
        from embryomap.io.microscopes.oib import open_oib

        return open_oib(path)
    from embryomap.io.microscopes.tiff import open_tiff

    return open_tiff(path, settings)


def _deep_png(image: Image.Image, path: str | Path, settings: StackSettings) -> Raster:
    import imagecodecs  # Pillow would drop the low byte of 16-bit colour.

    values = np.atleast_3d(imagecodecs.png_decode(Path(path).read_bytes()))
    is_rgb, alpha = values.shape[2] > 2, STRAIGHT * (values.shape[2] % 2 == 0)
    camera = camera_range(values.dtype, None, settings.camera_bits)
    ceiling = checked_ceiling(values[..., :-1] if alpha else values, camera)
    return Raster(values, image.size, is_rgb, alpha, _turn(image), camera=camera, ceiling=ceiling)


def _decode(image: Image.Image, longest_side: int) -> Raster:
    size, turn = image.size, _turn(image)
    if image.mode == "P" and not image.has_transparency_data:
        table = np.reshape(image.getpalette() or [], (-1, 3))
        if is_ramp(table):
            values = np.atleast_3d(np.asarray(image))
            return Raster(values, size, False, orientation=turn, colours=(table_colour(table),))
    factor = -(-max(size) // longest_side)
    image.draft(None, (max(size[0] // factor, 1), max(size[1] // factor, 1)))
    is_rgb, has_alpha = image.mode not in ("1", "L", "LA"), image.has_transparency_data
    mode = ("RGB" if is_rgb else "L") + "A" * has_alpha
    image = image if image.mode == mode else image.convert(mode)
    if (factor := -(-max(image.size) // longest_side)) > 1:
        image = image.resize([-(-side // factor) for side in image.size], Image.Resampling.BOX)
    return Raster(np.atleast_3d(np.asarray(image)), size, is_rgb, STRAIGHT * has_alpha, turn)


def _turn(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)
