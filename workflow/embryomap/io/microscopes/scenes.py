"""Describe the images in a file from its header, in one way for every format.

A scene is one image of a file: a series, a stage position, or the file's only picture. Each
format's reader makes `Scene` objects, with the help of the functions here for units and colours.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import COLOURS
from embryomap.limits import MOST_PIXELS, MOST_PLANE_BYTES, MOST_STACK_BYTES
from embryomap.settings import MAX_PIXEL_MICRONS

MISSING_PIXELS = "unreadable or truncated file: some of its pixels are missing"
XZ_SCAN = "XZ or line scan: it cuts through the specimen, and is no picture of an embryo"
WAVELENGTH_SCAN = (
    "wavelength scan: it is a spectrum, and no picture of an embryo; unmix it into channels"
)
TIME_SERIES = "time series: save the frame to analyse as a file of its own"
TILE_SCAN = "tile scan: stitch and fuse its tiles into one image"
READABLE_AXES = ("Z", "C", "Y", "X", "S")
REFUSED_AXES = {"E": WAVELENGTH_SCAN, "T": TIME_SERIES, "M": TILE_SCAN}

MIN_SIDE = 16  # In pixels. A smaller image cannot show an embryo.
MAX_SCENES_LISTED = 12  # A message names this many scenes at most.
MICRONS_PER_UNIT = {
    "m": 1e6, "cm": 1e4, "mm": 1e3, "nm": 1e-3, "inch": 25400, "in": 25400,
    "µm": 1, "μm": 1, "um": 1, "\\u00b5m": 1, "micron": 1, "microns": 1, "micrometer": 1,
    "meter": 1e6, "centimeter": 1e4, "millimeter": 1e3, "nanometer": 1e-3,
}  # fmt: skip
COLOUR_NAMES = {rgb: name for name, rgb in COLOURS.items()}
TABLE_TOLERANCE = 2  # Rounding moves a colour table's entries by this many 8-bit levels at most.


@dataclass(frozen=True)
class Scene:
    """One image of a file, with a function that decodes its pixels.

    `planes` yields an array for each step along Z, so that a stack is never in memory at once. Its
    axes are the others of `sizes`, in that order. We read C (channels), Y, X and S (the samples of
    a colour pixel). Any other axis must have the size 1.
    """

    name: str = ""
    sizes: dict[str, int] = field(default_factory=dict)
    dtype: DTypeLike = np.uint8
    planes: Callable[[], Iterable[NDArray[Any]]] = tuple
    channels: tuple[str, ...] = ()  # The name of each channel.
    colours: tuple[str, ...] = ()  # The colour in which each channel is displayed.
    bits: int | None = None  # The camera's depth, if the file states it.
    pixel_size: tuple[float, float] | None = None  # Width and height in µm.
    is_rgb: bool = False
    alpha: str = ""  # The kind of alpha in the last sample, as in `Raster`.
    orientation: int = 1  # EXIF's code for how a viewer turns the image.
    refusal: str = ""  # Why it cannot be analysed, where only its format's reader can tell.
    gamma: float | None = None  # The power that turns values into light, if the file states it.
    files: tuple[str, ...] = ()  # The files that hold its planes, if it belongs to a set of files.
    copy_of: str = ""  # The scene that the microscope's software has made this one from.

    @property
    def plane_sizes(self) -> dict[str, int]:
        """The axes of each array that `planes` yields."""
        return {axis: size for axis, size in self.sizes.items() if axis != "Z"}

    @property
    def channel_count(self) -> int:
        """The number of channels. A colour photograph counts as one."""
        if self.is_rgb or self.alpha:
            return 1
        return self.sizes.get("C", 1) * self.sizes.get("S", 1)

    def check(self) -> None:
        """Raise UnusableImageError if the scene is not a single picture, or is too large.

        This needs only the header, so no memory is spent on a scene that is refused.
        """
        if self.refusal:
            raise UnusableImageError(self.refusal)
        axes = [axis for axis, size in self.sizes.items() if size > 1]
        spatial_axes = [axis for axis in axes if axis in ("Z", "Y", "X")]
        if len(axes) > 1 and spatial_axes[-2:] != ["Y", "X"]:
            raise UnusableImageError(XZ_SCAN)
        for axis, reason in REFUSED_AXES.items():
            if axis in axes:
                raise UnusableImageError(reason)
        for axis in axes:
            if axis not in READABLE_AXES:
                raise UnusableImageError(
                    f"further dimension: the image has {self.sizes[axis]} steps along "
                    f"{axis}; process it into one with only channels and Z"
                )
        check_size(self.sizes.get("X", 1), self.sizes.get("Y", 1))
        plane_bytes = math.prod(self.plane_sizes.values()) * np.dtype(self.dtype).itemsize
        if plane_bytes > MOST_PLANE_BYTES:
            raise UnusableImageError(
                f"too large: one plane is past the limit of {MOST_PLANE_BYTES / 1e9:g} GB"
            )
        if plane_bytes * self.sizes.get("Z", 1) > MOST_STACK_BYTES:
            raise UnusableImageError(
                f"too large: the stack is past the limit of {MOST_STACK_BYTES / 1e9:g} GB"
            )


def check_size(width: int, height: int) -> None:
    """Raise UnusableImageError if a plane has too many pixels, or too few to show an embryo."""
    if width * height > MOST_PIXELS:
        raise UnusableImageError(
            f"too large: {width:,} x {height:,} pixels; the limit is {MOST_PIXELS:,}"
        )
    if min(width, height) < MIN_SIDE:
        raise UnusableImageError(f"no embryo: the image has only {width} x {height} pixels")


def choose_scene(scenes: Sequence[Scene], wanted: str, path: str) -> int:
    """Return the index of the wanted scene. In a set, no name means the one in the file `path`."""
    held = [index for index, scene in enumerate(scenes) if path in scene.files]
    if not wanted and len(held) == 1:
        return held[0]
    return find_scene([scene.name for scene in scenes], wanted)


def find_scene(names: Sequence[str], wanted: str) -> int:
    """Return the index of the scene that a sheet's `scene` cell asks for.

    A number always means a position, counted from 1. A name is matched exactly or, failing that,
    without regard to case and folders. The cell may be empty only if there is just one scene.
    """
    if not names:
        raise UnusableImageError("no embryo: the file holds no image")
    if not wanted:
        if len(names) == 1:
            return 0
        raise UnusableImageError(
            f"several images: the file holds {_list_names(names)}; give one as the scene"
        )
    if wanted.isdecimal():
        matches = [n for n in range(len(names)) if n + 1 == int(wanted)]
    else:
        matches = [n for n, name in enumerate(names) if name.strip() == wanted]
        if not matches:
            matches = [n for n, name in enumerate(names) if wanted.casefold() in _spellings(name)]
    if len(matches) != 1:
        fault = "names more than one of" if matches else "is not among"
        raise UnusableImageError(f'no such scene: "{wanted}" {fault} {_list_names(names)}')
    return matches[0]


def _spellings(name: str) -> tuple[str, str]:
    """Return the name in lower case, with and without the folders that a LIF file puts it in."""
    name = name.strip().casefold()
    return name, name.rpartition("/")[2]


def _list_names(names: Sequence[str]) -> str:
    items = [f"{n} ({name})" if name else str(n) for n, name in enumerate(names, 1)]
    if len(items) > MAX_SCENES_LISTED:
        items[MAX_SCENES_LISTED - 1 : -1] = ["..."]
    return ", ".join(items)


def in_microns(width: float, height: float, unit: str) -> tuple[float, float] | None:
    """Convert a pixel's size to µm. Return None if it cannot be a microscope's calibration."""
    scale = MICRONS_PER_UNIT.get(unit.casefold(), 0)
    size = width * scale, height * scale
    return size if all(0 < side < MAX_PIXEL_MICRONS for side in size) else None


def colour_name(rgb: Sequence[float] | NDArray[Any]) -> str:
    """Name the plain colour that is nearest to red, green and blue at any scale. Black is ""."""
    red, green, blue = (int(part > max(rgb) / 2) for part in rgb)
    return COLOUR_NAMES.get((red, green, blue), "")


def table_colour(table: NDArray[Any]) -> str:
    """Name the colour of a (levels, 3) colour table, or return "" if it has several hues."""
    middle = colour_name(table[len(table) // 2])
    bright = colour_name(table[-2])  # The last level may have a colour that marks saturation.
    return bright if middle == bright else ""


def is_ramp(table: NDArray[Any]) -> bool:
    """Tell whether an 8-bit colour table runs evenly from black to one colour.

    Such a table is only for display, and a pixel's index in it is the measurement. The first
    and last levels are not compared, since they may mark underexposure and saturation.
    """
    if len(table) != 256 or not table[-2].any():
        return False
    ramp = np.outer(np.arange(256) / 254, table[-2])
    return bool(np.abs(table - ramp)[1:-1].max() <= TABLE_TOLERANCE)


def is_smooth(table: NDArray[Any]) -> bool:
    """Tell whether a colour table is a smooth curve through the colours, as ImageJ's Fire is.

    The palette of a photograph jumps from one colour to the next instead.
    """
    steps = np.diff(table.astype(int), axis=0)
    bends = np.abs(np.diff(steps, axis=0)).max(axis=1)
    is_mostly_straight = np.mean(bends <= TABLE_TOLERANCE) > 0.9
    is_mostly_changing = steps.any(axis=1).mean() > 0.5
    return bool(is_mostly_straight and is_mostly_changing)
