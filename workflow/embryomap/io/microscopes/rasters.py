"""Turn decoded values, of any depth and layout, into a Picture.

A stack is projected to one plane, which is shrunk, turned as a viewer would show it, and divided
by the camera's range. That range comes from the settings and the header, never from the pixels,
so that the levels of two images can be compared.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image

from embryomap.arrays import Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import EIGHT_BITS, RGB, CameraRange, Picture
from embryomap.io.microscopes.scenes import Scene
from embryomap.settings import ImagingSettings

STRAIGHT_ALPHA = "straight"
PREMULTIPLIED_ALPHA = "premultiplied"  # The colours have already been multiplied by the alpha.
# For each EXIF orientation: whether to transpose, and then the step through rows and columns.
EXIF_TURNS = {
    2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1),
    5: (True, 1, 1), 6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1),
}  # fmt: skip
MAX_SQUARE_ASPECT = 1.005  # A pixel whose sides differ by less is taken as square.
BACKGROUND_SAMPLE_SIDE = 200  # So many pixels are enough to see whether a background is dark.

MAX_CAMERA_BITS = 16  # Wider integers also hold the counts of such a camera.
FLOAT_OVERSHOOT = 1.0001  # Rounding may take a float this far past the camera's range.
SHALLOW_CAMERA_TOPS = tuple(2**bits - 1 for bits in range(8, MAX_CAMERA_BITS))
CLIPPED_FRACTION = 0.995  # Values that end this near to one of those tops were clipped there.


@dataclass(frozen=True)
class StackSettings:
    """The settings of the config's `imaging` section that decide how a file is read."""

    z_projection: str = ImagingSettings.z_projection
    pages: str | None = ImagingSettings.pages
    camera_bits: int | None = ImagingSettings.camera_bits
    gamma: str = ImagingSettings.gamma
    is_transmitted: bool | None = None  # This is no setting, but what outlining has found.

    @classmethod
    def of(cls, imaging: Mapping[str, Any]) -> Self:
        """Take them from a config's section. That of an earlier version may lack some."""
        return cls(**{each.name: imaging.get(each.name, each.default) for each in fields(cls)})


@dataclass(frozen=True)
class Raster:
    """One plane of an image, in the file's own values. Most fields are as in `Picture`."""

    values: NDArray[Any]  # (height, width, channels), with any alpha last.
    size: tuple[int, int]  # The file's width and height. `values` may already be smaller.
    is_rgb: bool
    alpha: str = ""  # STRAIGHT_ALPHA, PREMULTIPLIED_ALPHA, or "" if there is none.
    orientation: int = 1  # A key of EXIF_TURNS, or 1 if the image is stored upright.
    channels: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    projection: str = ""
    camera: CameraRange = EIGHT_BITS
    ceiling: float = 1
    pixel_size: tuple[float, float] | None = None  # Width and height in µm.
    gamma: float | None = None  # As in `Scene`.
    is_photograph: bool = False  # Whether it is from a JPEG, PNG or BMP file.
    is_jpeg: bool = False

    @property
    def is_reduced(self) -> bool:
        return self.values.shape[1::-1] != self.size


def decode_scene(scene: Scene, settings: StackSettings) -> Raster:
    """Decode a scene of an open file, and project its Z planes to one."""
    scene.check()
    planes = (_as_yxc(values, scene) for values in scene.planes())
    plane, brightest, projection = _project(planes, settings.z_projection)
    camera = camera_range(plane.dtype, scene.bits, settings.camera_bits)
    ceiling = checked_ceiling(brightest[..., :-1] if scene.alpha else brightest, camera)

    def if_one_per_channel(labels: tuple[str, ...]) -> tuple[str, ...]:
        return labels if len(labels) == scene.channel_count and not scene.is_rgb else ()

    return Raster(
        values=plane,
        size=(plane.shape[1], plane.shape[0]),
        is_rgb=scene.is_rgb,
        alpha=scene.alpha,
        orientation=scene.orientation,
        channels=if_one_per_channel(scene.channels),
        colours=if_one_per_channel(scene.colours),
        projection=projection,
        camera=camera,
        ceiling=ceiling,
        pixel_size=scene.pixel_size,
        gamma=scene.gamma,
    )


def _as_yxc(values: NDArray[Any], scene: Scene) -> NDArray[Any]:
    """Rearrange a plane as (Y, X, channels), where colour samples count as channels."""
    kept = {axis: size for axis, size in scene.plane_sizes.items() if size > 1}
    kept |= {axis: 1 for axis in "CS" if axis not in kept}
    order = [list(kept).index(axis) for axis in "YXCS"]
    values = values.reshape(*kept.values()).transpose(order)
    values = values.reshape(*values.shape[:2], -1)
    return values[..., :3] if scene.is_rgb and not scene.alpha else values


def _project(planes: Iterable[NDArray[Any]], method: str) -> tuple[NDArray[Any], NDArray[Any], str]:
    """Project planes along Z, holding only one at a time.

    Return the projection, the brightest value at each pixel, and how the projection was made.
    """
    planes = iter(planes)
    brightest = darkest = total = next(planes)
    count = 1
    for plane in planes:
        count += 1
        brightest = np.maximum(brightest, plane)
        if method == "min":
            darkest = np.minimum(darkest, plane)
        elif method != "max":
            total = np.add(total, plane, dtype=np.float32)
    if count == 1:
        return brightest, brightest, ""

    if method == "auto":
        from embryomap.imaging.kinds import has_dark_background  # Reading headers must stay quick.

        # The maximum shows fluorescence best, but it would erase a dark stain on a bright field.
        step = max(1, max(total.shape[:2]) // BACKGROUND_SAMPLE_SIDE)
        sample = total[::step, ::step]
        method = "max" if has_dark_background(sample / max(sample.max(), 1e-9)).any() else "mean"
    if method == "mean":
        projected = total / count
        if brightest.dtype.kind != "f":
            projected = projected.round().astype(brightest.dtype)
    else:
        projected = brightest if method == "max" else darkest
    return projected, brightest, f"{method} of {count} planes"


def to_picture(raster: Raster, longest_side: int) -> Picture:
    """Shrink a raster to at most `longest_side` pixels, scale it to 0-1, and turn it upright."""
    size, pixel_size = _with_square_pixels(raster)
    # A raster that is not stretched may have been decoded at less than the file's size.
    current_size = raster.values.shape[1::-1] if size == raster.size else size
    shrunk = shrunk_size(current_size, longest_side)
    stored_planes = np.moveaxis(raster.values, 2, 0)
    planes = np.array([_resize(plane, shrunk) for plane in stored_planes], np.float32)
    if raster.alpha:
        planes = _lay_on_white(planes[:-1], planes[-1], raster)
    planes *= np.float32(1 / raster.camera.top)
    if raster.values.dtype.kind != "u" or raster.alpha == PREMULTIPLIED_ALPHA:
        planes = np.clip(np.nan_to_num(planes), 0, 1)

    transposed, row_step, column_step = EXIF_TURNS.get(raster.orientation, (False, 1, 1))
    if transposed:
        planes = planes.swapaxes(1, 2)
    planes = planes[:, ::row_step, ::column_step]

    unnamed = ("",) * len(planes)
    colours = RGB if raster.is_rgb else raster.colours or unnamed
    names_and_colours = zip(raster.channels or unnamed, colours, strict=True)
    return Picture(
        pixels=np.moveaxis(np.ascontiguousarray(planes), 0, 2),
        file_size=size[::-1] if transposed else size,
        channels=tuple(name.strip() or colour for name, colour in names_and_colours),
        is_rgb=raster.is_rgb,
        projection=raster.projection,
        is_jpeg=raster.is_jpeg,
        colours=colours,
        camera=raster.camera,
        ceiling=raster.ceiling,
        pixel_size=pixel_size,
        stored_size=raster.size[::-1] if transposed else raster.size,
    )


def shrunk_size(size: tuple[int, ...], longest_side: int) -> tuple[int, int]:
    """Divide a width and height by the smallest whole number that fits them in `longest_side`."""
    factor = math.ceil(max(size) / longest_side)
    return math.ceil(size[0] / factor), math.ceil(size[1] / factor)


def _with_square_pixels(raster: Raster) -> tuple[tuple[int, int], float | None]:
    """Return the image's size in square pixels, and their side in µm if it is known.

    Oblong pixels would distort every shape and angle, so the image is stretched along their
    longer side.
    """
    if raster.pixel_size is None:
        return raster.size, None
    pixel_width, pixel_height = raster.pixel_size
    side = min(raster.pixel_size)
    if max(raster.pixel_size) < MAX_SQUARE_ASPECT * side:
        return raster.size, (pixel_width + pixel_height) / 2
    width, height = raster.size
    return (round(width * pixel_width / side), round(height * pixel_height / side)), side


def _lay_on_white(planes: Floats, alpha: Floats, raster: Raster) -> Floats:
    if raster.alpha == STRAIGHT_ALPHA:
        opacity = alpha / max(alpha.max(), 1e-9)
        return np.asarray(planes * opacity + raster.camera.top * (1 - opacity))
    opaque = np.iinfo(raster.values.dtype).max if raster.values.dtype.kind in "iu" else 1
    return planes + raster.camera.top * (1 - alpha / opaque)


def _resize(plane: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    if size == plane.shape[::-1]:
        return plane
    is_enlarged = size[0] > plane.shape[1] or size[1] > plane.shape[0]
    method = Image.Resampling.BILINEAR if is_enlarged else Image.Resampling.BOX
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, method))


def camera_range(dtype: DTypeLike, file_bits: int | None, camera_bits: int | None) -> CameraRange:
    """Decide which value stands for a full pixel.

    The setting `camera_bits` comes first, except for 8-bit files. The depth that the file states
    comes next, and the pixel type last.
    """
    pixel_type = np.dtype(dtype)
    type_bits = 8 * pixel_type.itemsize
    if pixel_type.kind == "b":
        return CameraRange(1)
    if camera_bits and type_bits > 8:
        return CameraRange(2**camera_bits - 1)
    # Software that does not know the camera's depth states that of the type, which says nothing.
    if file_bits and file_bits < type_bits:
        return CameraRange(2**file_bits - 1)
    if pixel_type.kind == "f":
        return CameraRange(1, is_assumed=True)
    top = min(np.iinfo(pixel_type.name).max, 2**MAX_CAMERA_BITS - 1)
    return CameraRange(top, is_assumed=type_bits > 8)


def checked_ceiling(values: NDArray[Any], camera: CameraRange) -> float:
    """Return the fraction of the camera's range at which the values are clipped, usually 1.

    A 12-bit camera still clips at 4095 when its 16-bit files do not say so, and that has to count
    as saturation. Raise UnusableImageError if any value is past the range.
    """
    if values.dtype.kind == "f":
        brightest = float(values.max(where=np.isfinite(values), initial=0))
        limit = camera.top * FLOAT_OVERSHOOT
    else:
        brightest, limit = float(values.max()), camera.top
    if brightest > limit:
        source = "taken for its pixel type" if camera.is_assumed else "stated"
        raise UnusableImageError(
            f"values past the camera's range: they reach {brightest:g}, and the range that is "
            f"{source} ends at {camera.top}; set imaging.camera_bits to the depth that holds "
            "every image"
        )
    if camera.is_assumed:
        for top in SHALLOW_CAMERA_TOPS:
            if CLIPPED_FRACTION * top <= brightest <= top:
                return top / camera.top
    return 1
