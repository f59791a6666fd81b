"""From decoded values, of any depth and layout, to a Picture.

The value that stands for a full pixel. It never depends on what the pixels hold.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image

from embryomap.arrays import Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import EIGHT_BITS, RGB, CameraRange, Picture
from embryomap.limits import MOST_PIXELS

SMALLEST_SIDE = 16
NEARLY_SQUARE = 1.005
STRAIGHT, PREMULTIPLIED = "straight", "premultiplied"
"""The kinds of alpha."""
EXIF_TURNS = {
    2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1),
    5: (True, 1, 1), 6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1),
}  # fmt: skip
"""Whether to transpose, and then the steps through rows and columns."""


@dataclass(frozen=True)
class StackSettings:
    z_projection: str = "auto"
    pages: str | None = None
    camera_bits: int | None = None


@dataclass(frozen=True)
class Raster:
    """(height, width, channels) values as stored, with any alpha last. `size` is the file's."""

    values: NDArray[Any]
    size: tuple[int, int]
    is_rgb: bool
    alpha: str = ""
    orientation: int = 1
    channels: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    projection: str = ""
    camera: CameraRange = EIGHT_BITS
    ceiling: float = 1
    pixel_size: tuple[float, float] | None = None


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise UnusableImageError(
            f"too large: {width:,} x {height:,} pixels; the limit is {MOST_PIXELS:,}"
        )
    if min(width, height) < SMALLEST_SIDE:
        raise UnusableImageError(f"no embryo: the image has only {width} x {height} pixels")


def to_picture(raster: Raster, longest_side: int) -> Picture:
    transposed, down, across = EXIF_TURNS.get(raster.orientation, (False, 1, 1))
    size, pixel_size = _with_square_pixels(raster)
    decoded = raster.values.shape[1::-1] if size == raster.size else size
    factor = -(-max(decoded) // longest_side)
    reduced = -(-decoded[0] // factor), -(-decoded[1] // factor)
    stored = np.moveaxis(raster.values, 2, 0)
    planes = np.array([_resized(plane, reduced) for plane in stored], np.float32)
    if raster.alpha:
        planes = _on_white(planes[:-1], planes[-1], raster)
    planes *= np.float32(1 / raster.camera.top)
    if raster.values.dtype.kind != "u" or raster.alpha == PREMULTIPLIED:
        planes = np.clip(np.nan_to_num(planes), 0, 1)
    planes = (planes.swapaxes(1, 2) if transposed else planes)[:, ::down, ::across]
    blank = ("",) * len(planes)
    colours = RGB if raster.is_rgb else raster.colours or blank
    names = zip(raster.channels or blank, colours, strict=True)
    return Picture(
        pixels=np.moveaxis(np.ascontiguousarray(planes), 0, 2),
        file_size=size[::-1] if transposed else size,
        channels=tuple(name.strip() or colour for name, colour in names),
        is_rgb=raster.is_rgb,
        projection=raster.projection,
        colours=colours,
        camera=raster.camera,
        ceiling=raster.ceiling,
        pixel_size=pixel_size,
        stored_size=raster.size[::-1] if transposed else raster.size,
    )


def _with_square_pixels(raster: Raster) -> tuple[tuple[int, int], float | None]:
    """Oblong pixels would distort every shape and angle, so their long side is divided."""
    if raster.pixel_size is None:
        return raster.size, None
    (across, down), finest = raster.pixel_size, min(raster.pixel_size)
    if max(across, down) < NEARLY_SQUARE * finest:
        return raster.size, (across + down) / 2
    return (round(raster.size[0] * across / finest), round(raster.size[1] * down / finest)), finest


def _on_white(planes: Floats, alpha: Floats, raster: Raster) -> Floats:
    if raster.alpha == STRAIGHT:
        opacity = alpha / max(alpha.max(), 1e-9)
        return np.asarray(planes * opacity + raster.camera.top * (1 - opacity))
    opaque = np.iinfo(raster.values.dtype).max if raster.values.dtype.kind in "iu" else 1
    return planes + raster.camera.top * (1 - alpha / opaque)


def _resized(plane: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    if size == plane.shape[::-1]:
        return plane
    grows = size[0] > plane.shape[1] or size[1] > plane.shape[0]
    method = Image.Resampling.BILINEAR if grows else Image.Resampling.BOX
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, method))


DEEPEST_CAMERA = 16
"""Wider integers hold the counts of such a camera too."""
ROUNDING = 1.0001
CEILINGS = tuple(2**bits - 1 for bits in range(8, DEEPEST_CAMERA))
NEAR_CEILING = 0.995


def camera_range(dtype: DTypeLike, file_bits: int | None, setting: int | None) -> CameraRange:
    """The setting wins over the file, and that over the pixel type. It spares 8-bit files."""
    pixel = np.dtype(dtype)
    width = 8 * pixel.itemsize
    if pixel.kind == "b":
        return CameraRange(1)
    if setting and width > 8:
        return CameraRange(2**setting - 1)
    # Software that knows no better states the width of the type.
    if file_bits and file_bits < width:
        return CameraRange(2**file_bits - 1)
    if pixel.kind == "f":
        return CameraRange(1, is_assumed=True)
    return CameraRange(min(np.iinfo(pixel.name).max, 2**DEEPEST_CAMERA - 1), is_assumed=width > 8)


def checked_ceiling(values: NDArray[Any], camera: CameraRange) -> float:
    """The share of the range at which these values are clipped, if they are. None may exceed it.

    A 12-bit camera that does not say so still clips at 4095, which is to show as saturation.
    """
    is_float = values.dtype.kind == "f"
    top = float(values.max(where=np.isfinite(values), initial=0) if is_float else values.max())
    if top > camera.top * (ROUNDING if is_float else 1):
        source = "taken for its pixel type" if camera.is_assumed else "stated"
        raise UnusableImageError(
            f"values past the camera's range: they reach {top:g}, and the range that is {source} "
            f"ends at {camera.top}; set imaging.camera_bits to the depth that holds every image"
        )
    reached = [end for end in CEILINGS if NEAR_CEILING * end <= top <= end]
    return reached[0] / camera.top if camera.is_assumed and reached else 1
