"""Read an image file of any supported format into a Picture that is small enough to work on.

Pillow decodes photographs (JPEG, PNG and BMP) here. The formats that can hold stacks and several
scenes have readers of their own in this package.
"""

import errno
import math
import os
import re
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from embryomap.errors import InputError, UnusableImageError
from embryomap.imaging.picture import Picture
from embryomap.io.download_cache import recorded_refusal
from embryomap.io.microscopes.gamma import as_srgb, choose_gamma, gamma_of_photograph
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
from embryomap.io.microscopes.scenes import (
    Scene,
    check_size,
    choose_scene,
    find_scene,
    is_ramp,
    table_colour,
)
from embryomap.io.microscopes.vendors import open_lif, open_nd2, open_oib

if TYPE_CHECKING:
    from embryomap.io.microscopes.ome_sets import OmeSet, SetImage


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
    Format("OME-Zarr", (".zarr",), ()),  # This is a folder.
)
DESKTOP_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")  # Looking at a folder can write these.
ZARR_MARKERS = ("zarr.json", ".zgroup")  # A Zarr folder has one of these files.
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
# A damaged file can point to a place that no file has. Any other error number is the system's.
BAD_OFFSET_ERRNOS = (errno.EINVAL, errno.EOVERFLOW)
OUT_OF_MEMORY = re.compile(
    r"(out of|not enough|insufficient) memory|mem(ory)?_error|(failed|unable) to allocate"
    r"|can't start new thread",
    re.IGNORECASE,
)
JPEG_BYTES_PER_PIXEL = 8  # At most this much memory goes into decoding a progressive JPEG.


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
    return picture_of(decode_file(path, stacks, longest_side, scene), stacks, longest_side)


def decode_file(path: str | Path, stacks: StackSettings, longest_side: int, scene: str) -> Raster:
    """Take the slow step of `read_picture`. Only a photograph is reduced while it is decoded."""
    file_format, first_bytes = _identify(path)
    with _rejecting_damage(path):
        if file_format not in PILLOW_READERS:
            with _open_scenes(path, file_format, stacks) as scenes:
                return decode_scene(scenes[choose_scene(scenes, scene, str(path))], stacks)
        find_scene([""], scene)  # A photograph has one scene, so any other is an error.
        is_deep = file_format == "PNG" and first_bytes[PNG_DEPTH_OFFSET:] == b"\x10"
        raster = _decode_with_pillow(path, file_format, is_deep, stacks, longest_side)
        return replace(raster, is_photograph=True, is_jpeg=file_format == "JPEG")


def picture_of(raster: Raster, stacks: StackSettings, longest_side: int) -> Picture:
    """Take the quick step of `read_picture`."""
    gamma = choose_gamma(stacks.gamma, raster.gamma, raster.values.dtype)
    return as_srgb(to_picture(raster, longest_side), raster, gamma, stacks.is_transmitted)


def list_scenes(path: str | Path) -> list[Scene]:
    """Return what the header says of each scene. The file is closed, so none can be decoded."""
    file_format, _ = _identify(path)
    if file_format in PILLOW_READERS:
        return [Scene()]
    with _rejecting_damage(path), _open_scenes(path, file_format, StackSettings()) as scenes:
        return scenes


def files_of(path: str | Path, scene: str = "") -> list[str]:
    """Return every file that `read_picture(path, scene=scene)` depends on.

    Usually that is `path` alone. An OME-TIFF set adds the files that hold the scene's planes, and
    its companion file. An OME-Zarr folder gives all the files in it. Those that are missing are
    left out, so the list changes when one of them turns up.
    """
    path = str(path)
    if is_zarr(path):
        found = (file for file in Path(path).rglob("*") if file.name not in DESKTOP_FILES)
        return sorted(str(file) for file in found if file.is_file())
    files = [path]
    if found_in_set := find_in_set(path, scene):
        ome_set, image = found_in_set
        files += [*ome_set.companions, *image.files]
    return [file for file in dict.fromkeys(files) if os.path.isfile(file)]


def find_in_set(path: str, scene: str) -> "tuple[OmeSet, SetImage] | None":
    """Return the OME-TIFF set that a file belongs to, and the image that `scene` names in it.

    The answer is None for any other file. It is also None where the file is damaged or has no such
    scene, which `read_picture` reports.
    """
    if not os.path.isfile(path):
        return None
    with suppress(UnusableImageError):
        if _identify(path)[0] == "TIFF":
            from embryomap.io.microscopes.ome_sets import set_of

            with _rejecting_damage(path):
                ome_set = set_of(path)
            if ome_set:
                scenes = [Scene(image.name, files=image.files) for image in ome_set.images]
                return ome_set, ome_set.images[choose_scene(scenes, scene, path)]
    return None


def is_zarr(path: str | Path) -> bool:
    return any(os.path.isfile(os.path.join(path, name)) for name in ZARR_MARKERS)


def _identify(path: str | Path) -> tuple[str, bytes]:
    """Return the name of the file's format, and its first bytes."""
    if is_zarr(path):
        return "OME-Zarr", b""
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
def _rejecting_damage(path: str | Path) -> Iterator[None]:
    """Turn whatever a reader raises on a damaged file into UnusableImageError.

    A fault of the machine must fail the job instead, since a rejection is never tried again.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (MemoryError, *DECODING_ERRORS) as error:
        if fault := _fault_of_machine(error):
            fault.add_note(f"The machine failed while reading {path}. Run the workflow again.")
            raise fault from None
        raise UnusableImageError(f"unreadable or truncated file: {error}") from None


def _fault_of_machine(error: BaseException | None) -> BaseException | None:
    """Return the lack of memory or the system's error behind an exception, if there is one.

    Readers wrap such errors in their own, and decoders in C report them only in words.
    """
    while error is not None:
        if isinstance(error, MemoryError):
            return error
        if isinstance(error, OSError) and error.errno and error.errno not in BAD_OFFSET_ERRNOS:
            return error
        if OUT_OF_MEMORY.search(str(error)):
            return MemoryError(str(error))
        error = error.__cause__ or error.__context__
    return None


def _open_scenes(
    path: str | Path, file_format: str, settings: StackSettings
) -> AbstractContextManager[list[Scene]]:
    """Open a file with its format's reader. czifile, zarr and tifffile are slow to import."""
    if file_format == "CZI":
        from embryomap.io.microscopes.czi import open_czi

        return open_czi(path)
    if file_format == "OME-Zarr":
        from embryomap.io.microscopes.ome_zarr import open_zarr

        return open_zarr(path)
    if file_format == "LIF":
        return open_lif(path)
    if file_format == "ND2":
        return open_nd2(path)
    if file_format == "OIB":
        return open_oib(path)
    from embryomap.io.microscopes.tiff import open_tiff

    return open_tiff(path, settings)


def _decode_with_pillow(
    path: str | Path, file_format: str, is_deep: bool, settings: StackSettings, longest_side: int
) -> Raster:
    with PILLOW_READERS[file_format](path) as image:
        check_size(*image.size)
        if file_format == "PNG" and getattr(image, "n_frames", 1) > 1:
            raise UnusableImageError("several frames: save the one to analyse as a file of its own")
        pixel_count = math.prod(image.size)
        try:
            if is_deep:
                raster = _decode_16_bit_png(image, path, settings)
            else:
                raster = _decode_photograph(image, longest_side)
        except OSError:
            # The JPEG library reports a lack of memory as a broken stream. If memory is short, this
            # raises MemoryError.
            np.empty(pixel_count * JPEG_BYTES_PER_PIXEL, np.uint8)
            raise
        return replace(raster, gamma=gamma_of_photograph(image))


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
