"""Read an image file of any supported format into a Picture that is small enough to work on.

Pillow decodes photographs (JPEG, PNG and BMP) here. The formats that can hold stacks and several
scenes have readers of their own in this package.
"""

import math
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from embryomap.errors import InputError, UnusableImageError
from embryomap.imaging.picture import Picture
from embryomap.io.download_cache import recorded_refusal
from embryomap.io.microscopes.rasters import (
    STRAIGHT_ALPHA,
    Raster,
    StackSettings,
    camera_range,
    checked_ceiling,
    decode_scene,
    shrunk_size,
    to_picture,
)
from embryomap.io.microscopes.scenes import Scene, check_size, find_scene, is_ramp, table_colour
from embryomap.io.microscopes.vendors import open_lif, open_nd2, open_oib


@dataclass(frozen=True)
class Format:
    """A format of image file.

    Its `signatures`, the bytes that such a file starts with, decide how a file is read. Its
    `suffixes` only serve to pick the images out of a folder.
    """

    name: str
    suffixes: tuple[str, ...]
    signatures: tuple[bytes, ...]


KNOWN_FORMATS = (
    Format("JPEG", (".jpg", ".jpeg", ".jpe"), (b"\xff\xd8",)),
    Format("PNG", (".png",), (b"\x89P",)),
    Format("BMP", (".bmp",), (b"BM",)),
    Format("TIFF", (".tif", ".tiff"), (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
    Format("CZI", (".czi",), (b"ZISRAWFILE",)),
    Format("LIF", (".lif",), (b"\x70\0\0\0",)),
    Format("ND2", (".nd2",), (b"\xda\xce\xbe\x0a", b"\0\0\0\x0cjP")),
    Format("OIB", (".oib",), (b"\xd0\xcf\x11\xe0",)),
    Format("LSM", (".lsm",), ()),  # An LSM file starts as a TIFF does, and is read as one.
)
SUFFIXES = tuple(suffix for known in KNOWN_FORMATS for suffix in known.suffixes)
FORMATS = f"{', '.join(known.name for known in KNOWN_FORMATS[:-1])} or {KNOWN_FORMATS[-1].name}"

LONGEST_SIDE = 800  # In pixels. Stain is measured on a picture of at most this size.
OUTLINING_SIDE = 400  # Outlines are found on a smaller one, which is faster.
# These are called directly, since `Image.open` would apply Pillow's size limit in place of ours.
PILLOW_READERS: dict[str, Callable[[str | Path], Image.Image]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "BMP": BmpImageFile,
}
PNG_DEPTH_OFFSET = 24  # This byte of a PNG file gives the bits in each sample.
# The readers have no common exception, and a damaged file can raise any of these.
DECODING_ERRORS = (
    OSError, SyntaxError, ValueError, EOFError, LookupError, RuntimeError, TypeError,
    ArithmeticError, AssertionError, struct.error, zlib.error,
)  # fmt: skip


def read_picture(
    path: str | Path,
    stacks: StackSettings | None = None,
    longest_side: int = LONGEST_SIDE,
    scene: str = "",
) -> Picture:
    """Read one scene of an image file, shrunk to at most `longest_side` pixels.

    `scene` is a name or a position from 1, and is needed only if the file holds several. Sizes and
    positions refer to the image as a viewer shows it, after any EXIF turn. A file that cannot be
    analysed raises UnusableImageError, whose text becomes the reason for its rejection.
    """
    stacks = stacks or StackSettings()
    file_format, first_bytes = _identify(path)
    with _rejecting_damage():
        if file_format not in PILLOW_READERS:
            with _open_scenes(path, file_format, stacks) as scenes:
                chosen = scenes[find_scene([each.name for each in scenes], scene)]
                return to_picture(decode_scene(chosen, stacks), longest_side)
        find_scene([""], scene)  # A photograph has one scene, so asking for another is an error.
        with PILLOW_READERS[file_format](path) as image:
            check_size(*image.size)
            if file_format == "PNG" and getattr(image, "n_frames", 1) > 1:
                raise UnusableImageError(
                    "several frames: save the one to analyse as a file of its own"
                )
            if file_format == "PNG" and first_bytes[PNG_DEPTH_OFFSET] == 16:
                raster = _decode_16_bit_png(image, path, stacks)
            else:
                raster = _decode_photograph(image, longest_side)
            return replace(to_picture(raster, longest_side), is_jpeg=file_format == "JPEG")


def list_scenes(path: str | Path) -> list[Scene]:
    """Return what the header says of each scene. The file is closed, so none can be decoded."""
    file_format, _ = _identify(path)
    if file_format in PILLOW_READERS:
        return [Scene()]
    with _rejecting_damage(), _open_scenes(path, file_format, StackSettings()) as scenes:
        return scenes


def _identify(path: str | Path) -> tuple[str, bytes]:
    """Return the name of the file's format, and its first bytes."""
    try:
        with open(path, "rb") as stream:
            first_bytes = stream.read(PNG_DEPTH_OFFSET + 1)
    except FileNotFoundError:
        if refusal := recorded_refusal(path):
            raise UnusableImageError(refusal) from None
        hint = "If it was downloaded, run again with --forcerun download_images."
        raise InputError(f"{path}: the file has gone since the run was planned. {hint}") from None
    except PermissionError:
        raise InputError(f"{path}: no permission to read the file.") from None
    for known in KNOWN_FORMATS:
        if first_bytes.startswith(known.signatures):
            return known.name, first_bytes
    raise UnusableImageError(f"unreadable file: not a {FORMATS} image")


@contextmanager
def _rejecting_damage() -> Iterator[None]:
    """Turn whatever a reader raises on a damaged file into UnusableImageError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except DECODING_ERRORS as error:
        if getattr(error, "errno", None):
            raise  # The disk failed. The job must fail too, since a rejection is never retried.
        raise UnusableImageError(f"unreadable or truncated file: {error}") from None


def _open_scenes(
    path: str | Path, file_format: str, settings: StackSettings
) -> AbstractContextManager[list[Scene]]:
    """Open a file with its format's reader. czifile and tifffile are slow to import."""
    if file_format == "CZI":
        from embryomap.io.microscopes.czi import open_czi

        return open_czi(path)
    if file_format == "LIF":
        return open_lif(path)
    if file_format == "ND2":
        return open_nd2(path)
    if file_format == "OIB":
        return open_oib(path)
    from embryomap.io.microscopes.tiff import open_tiff

    return open_tiff(path, settings)


def _decode_16_bit_png(image: Image.Image, path: str | Path, settings: StackSettings) -> Raster:
    import imagecodecs  # Pillow would drop the low byte of 16-bit colour.

    values = np.atleast_3d(imagecodecs.png_decode(Path(path).read_bytes()))
    samples = values.shape[2]  # 1 for grey and 3 for colour, and one more with alpha.
    has_alpha = samples in (2, 4)
    camera = camera_range(values.dtype, None, settings.camera_bits)
    return Raster(
        values,
        image.size,
        is_rgb=samples > 2,
        alpha=STRAIGHT_ALPHA if has_alpha else "",
        orientation=_exif_orientation(image),
        camera=camera,
        ceiling=checked_ceiling(values[..., :-1] if has_alpha else values, camera),
    )


def _decode_photograph(image: Image.Image, longest_side: int) -> Raster:
    size, orientation = image.size, _exif_orientation(image)
    if image.mode == "P" and not image.has_transparency_data:
        table = np.reshape(image.getpalette() or [], (-1, 3))
        if is_ramp(table):  # The palette is only for display, and its indices are the data.
            values, colours = np.atleast_3d(np.asarray(image)), (table_colour(table),)
            return Raster(values, size, is_rgb=False, orientation=orientation, colours=colours)

    # A JPEG decodes much faster at a fraction of its size. Other formats ignore the request.
    factor = math.ceil(max(size) / longest_side)
    image.draft(None, (max(size[0] // factor, 1), max(size[1] // factor, 1)))

    is_rgb = image.mode not in ("1", "L", "LA")
    mode, alpha = "RGB" if is_rgb else "L", ""
    if image.has_transparency_data:
        mode, alpha = f"{mode}A", STRAIGHT_ALPHA
    if image.mode != mode:
        image = image.convert(mode)
    if max(image.size) > longest_side:
        image = image.resize(shrunk_size(image.size, longest_side), Image.Resampling.BOX)
    return Raster(np.atleast_3d(np.asarray(image)), size, is_rgb, alpha, orientation)


def _exif_orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)
