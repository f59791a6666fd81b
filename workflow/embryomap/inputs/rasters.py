"""From decoded values, of any depth and layout, to a Picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import RGB, Picture
from embryomap.limits import MOST_PIXELS

SMALLEST_SIDE = 16
CAMERA_DEPTHS = (8, 10, 12, 14, 16, 32, 64)
EXIF_TURNS = {
    2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1),
    5: (True, 1, 1), 6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1),
}  # fmt: skip
"""Whether to transpose, and then the steps through rows and columns."""


@dataclass(frozen=True)
class StackSettings:
    z_projection: str = "auto"
    pages: str | None = None


@dataclass(frozen=True)
class Raster:
    """(height, width, channels) values as stored, with any alpha last. `size` is the file's."""

    values: NDArray[Any]
    size: tuple[int, int]
    is_rgb: bool
    has_alpha: bool = False
    orientation: int = 1
    channels: tuple[str, ...] = ()
    projection: str = ""


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise UnusableImageError(
            f"too large: {width:,} x {height:,} pixels; the limit is {MOST_PIXELS:,}"
        )
    if min(width, height) < SMALLEST_SIDE:
        raise UnusableImageError(f"no embryo: the image has only {width} x {height} pixels")


def to_picture(raster: Raster, longest_side: int) -> Picture:
    transposed, down, across = EXIF_TURNS.get(raster.orientation, (False, 1, 1))
    stored = np.moveaxis(raster.values, 2, 0)
    white = _white(stored[:-1] if raster.has_alpha else stored)
    planes = np.array([_reduced(plane, longest_side) for plane in stored], np.float32)
    if raster.has_alpha:
        planes, opacity = planes[:-1], planes[-1] / max(planes[-1].max(), 1e-9)
        planes = planes * opacity + white * (1 - opacity)
    planes *= np.float32(1 / white)
    if raster.values.dtype.kind != "u":
        planes = np.clip(np.nan_to_num(planes), 0, 1)
    planes = (planes.swapaxes(1, 2) if transposed else planes)[:, ::down, ::across]
    width, height = raster.size[::-1] if transposed else raster.size
    names = raster.channels or (RGB if raster.is_rgb else ("",) * len(planes))
    pixels = np.moveaxis(np.ascontiguousarray(planes), 0, 2)
    depth = 0 if raster.values.dtype == np.uint8 else white
    return Picture(pixels, (width, height), names, raster.is_rgb, depth, raster.projection)


def _white(values: NDArray[Any]) -> float:
    """Cameras put 10, 12 or 14 bits into 16, so the depth is the smallest that holds the data."""
    if values.dtype == np.uint8:
        return 255
    top = float(values.max(where=np.isfinite(values), initial=0))
    if values.dtype.kind in "fb" and top <= 2:
        return max(top, 1)
    return next((2.0**bits - 1 for bits in CAMERA_DEPTHS if top < 2**bits), top)


def _reduced(plane: NDArray[Any], longest_side: int) -> NDArray[Any]:
    factor = -(-max(plane.shape) // longest_side)
    if factor == 1:
        return plane
    size = [-(-side // factor) for side in plane.shape[::-1]]
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.BOX))
