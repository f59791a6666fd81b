"""The images in a microscope's file, as its header describes them, whatever its format.

The colours that channels are shown in, and colour tables that are only for display.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import COLOURS
from embryomap.io.microscopes.rasters import check_size
from embryomap.limits import MOST_STACK_BYTES

MISSING_PIXELS = "unreadable or truncated file: some of its pixels are missing"
XZ_SCAN = "XZ or line scan: it cuts through the specimen, and is no picture of an embryo"
OTHER_AXES = {
    "E": "wavelength scan: it is a spectrum, and no picture of an embryo; unmix it into channels",
    "T": "time series: save the frame to analyse as a file of its own",
    "M": "tile scan: stitch and fuse its tiles into one image",
}
MICRONS = {
    "m": 1e6, "cm": 1e4, "mm": 1e3, "nm": 1e-3, "inch": 25400, "in": 25400,
    **dict.fromkeys(("µm", "μm", "um", "\\u00b5m", "micron", "microns", "micrometer"), 1),
}  # fmt: skip
COARSEST_PIXEL = 20
"""In µm. An egg would be 25 such pixels long, so a larger size is a screen's or a printer's."""
MOST_LISTED = 12


@dataclass(frozen=True)
class Scene:
    """`sizes` gives the axes in the order that `decode` returns them.

    Z, C (channels), Y, X and S (the samples of a colour pixel) are read. Any other, such as those
    of OTHER_AXES, must have the size 1.
    """

    name: str = ""
    sizes: dict[str, int] = field(default_factory=dict)
    dtype: DTypeLike = np.uint8
    decode: Callable[[], NDArray[Any]] = lambda: np.empty(0)
    channels: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    bits: int | None = None
    pixel_size: tuple[float, float] | None = None
    """In µm, across and down."""
    is_rgb: bool = False
    alpha: str = ""
    orientation: int = 1
    refusal: str = ""
    """Why it cannot be read, where only its format's reader can tell."""

    @property
    def channel_count(self) -> int:
        """A colour photograph counts as one."""
        if self.is_rgb or self.alpha:
            return 1
        return self.sizes.get("C", 1) * self.sizes.get("S", 1)

    def check(self) -> None:
        """Refuse, from the header, what is no single picture or is too large to decode."""
        if self.refusal:
            raise UnusableImageError(self.refusal)
        axes = [axis for axis, size in self.sizes.items() if size > 1]
        if len(axes) > 1 and [axis for axis in axes if axis in ("Z", "Y", "X")][-2:] != ["Y", "X"]:
            raise UnusableImageError(XZ_SCAN)
        for axis, reason in OTHER_AXES.items():
            if axis in axes:
                raise UnusableImageError(reason)
        if others := [axis for axis in axes if axis not in tuple("ZCYXS")]:
            raise UnusableImageError(
                f"further dimension: the image has {self.sizes[others[0]]} steps along "
                f"{others[0]}; process it into one with only channels and Z"
            )
        check_size(self.sizes.get("X", 1), self.sizes.get("Y", 1))
        if math.prod(self.sizes.values()) * np.dtype(self.dtype).itemsize > MOST_STACK_BYTES:
            raise UnusableImageError(
                f"too large: the stack is past the limit of {MOST_STACK_BYTES / 1e9:g} GB"
            )


def find_scene(names: Sequence[str], wanted: str) -> int:
    """The position of the image that a row means. A number is always a position, from 1."""
    if not names:
        raise UnusableImageError("no embryo: the file holds no image")
    if not wanted:
        if len(names) == 1:
            return 0
        raise UnusableImageError(
            f"several images: the file holds {_listing(names)}; give one as the scene"
        )
    if wanted.isdecimal():
        found = [n for n in range(len(names)) if n + 1 == int(wanted)]
    else:
        found = [n for n, name in enumerate(names) if name.strip() == wanted] or [
            n for n, name in enumerate(names) if wanted.casefold() in _spellings(name)
        ]
    if len(found) != 1:
        fault = "names more than one of" if found else "is not among"
        raise UnusableImageError(f'no such scene: "{wanted}" {fault} {_listing(names)}')
    return found[0]


def in_microns(across: float, down: float, unit: str) -> tuple[float, float] | None:
    """A pixel's size, or None where the file's is no calibration."""
    scale = MICRONS.get(unit.casefold(), 0)
    size = across * scale, down * scale
    return size if all(0 < side < COARSEST_PIXEL for side in size) else None


def _spellings(name: str) -> tuple[str, str]:
    """With and without the folders that a LIF file keeps its images in."""
    name = name.strip().casefold()
    return name, name.rpartition("/")[2]


def _listing(names: Sequence[str]) -> str:
    items = [f"{n} ({name})" if name else str(n) for n, name in enumerate(names, 1)]
    if len(items) > MOST_LISTED:
        items[MOST_LISTED - 1 : -1] = ["..."]
    return ", ".join(items)


NAMES = {rgb: name for name, rgb in COLOURS.items()}
ROUNDING = 2
"""In 8-bit levels."""


def colour_name(rgb: Sequence[float] | NDArray[Any]) -> str:
    """The nearest plain colour, at any scale. Black has no name."""
    red, green, blue = (int(part > max(rgb) / 2) for part in rgb)
    return NAMES.get((red, green, blue), "")


def table_colour(table: NDArray[Any]) -> str:
    """Of a (levels, 3) table. Its last level may mark saturation; one of many hues has no name."""
    middle, bright = (colour_name(table[n]) for n in (len(table) // 2, -2))
    return bright if middle == bright else ""


def is_ramp(table: NDArray[Any]) -> bool:
    """An 8-bit table that runs evenly from black to one colour, so that its index is the data."""
    if len(table) != 256 or not table[-2].any():
        return False
    even = np.outer(np.arange(256) / 254, table[-2])
    return bool(np.abs(table - even)[1:-1].max() <= ROUNDING)


def is_smooth(table: NDArray[Any]) -> bool:
    """A display table such as Fire is a curve through the colours. A photograph's palette jumps."""
    steps = np.diff(table.astype(int), axis=0)
    bends = np.abs(np.diff(steps, axis=0)).max(axis=1)
    return bool(np.mean(bends <= ROUNDING) > 0.9 and steps.any(axis=1).mean() > 0.5)
