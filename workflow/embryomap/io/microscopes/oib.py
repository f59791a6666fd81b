"""Olympus OIB files, which hold one image as a TIFF for each plane."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oiffile import OifFile, SettingsFile

from embryomap.io.microscopes.scenes import MISSING_PIXELS, XZ_SCAN, Scene, colour_name, in_microns

AXES = {"L": "E"}
NO_DYE = ("", "None", "(null)")


@contextmanager
def open_oib(path: str | Path) -> Iterator[list[Scene]]:
    with OifFile(path) as oib:
        yield [_scene(oib)]


def _scene(oib: Any) -> Scene:
    stated = dict(zip(oib.axes, oib.shape, strict=True))
    if "Y" not in stated:
        return Scene(refusal=XZ_SCAN)
    # R marks the reference pictures that a scan's region was drawn on.
    planes = [series for series in oib.series if "R" not in series.axes][0]  # noqa: RUF015
    sizes = dict(zip(planes.axes, planes.shape, strict=True)) | {a: stated[a] for a in "YX"}
    expected = math.prod(max(size, 1) for axis, size in stated.items() if axis not in "YX")
    is_whole = len(planes) == math.prod(planes.shape) >= expected
    image, numbers = oib.mainfile["Reference Image Parameter"], range(1, sizes.get("C", 1) + 1)
    return Scene(
        sizes={AXES.get(axis, axis): size for axis, size in sizes.items()},
        dtype=oib.dtype,
        decode=planes.asarray,
        channels=tuple(_name(oib.mainfile.get(f"Channel {n} Parameters", {})) for n in numbers),
        colours=tuple(_colour(oib, n) for n in numbers),
        bits=int(image["ValidBitCounts"]),
        pixel_size=in_microns(
            image["WidthConvertValue"], image["HeightConvertValue"], image["WidthUnit"]
        ),
        refusal="" if is_whole or "T" in sizes else MISSING_PIXELS,
    )


def _name(channel: dict[str, Any]) -> str:
    dye = str(channel.get("DyeName", ""))
    return str(channel.get("CH Name", "")) if dye in NO_DYE else dye


def _colour(oib: Any, number: int) -> str:
    for name in oib.glob(f"*_LUT{number}.lut"):
        table = SettingsFile(oib.open_file(name))
        return colour_name([table[part]["Contrast"] for part in ("Red", "Green", "Blue")])
    return ""
