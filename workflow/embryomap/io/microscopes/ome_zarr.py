"""Read OME-Zarr folders, of versions 0.1 to 0.5, through the zarr library.

A folder holds one image, a numbered series of them, or a plate of wells. Each image is stored at
several resolutions, and we read the finest.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray

from embryomap.io.microscopes.scenes import MICRONS_PER_UNIT, Scene, colour_name, in_microns

EARLY_AXES = "tczyx"  # Before version 0.3, every image had these axes and did not name them.
SLAB_BYTES = 256_000_000  # Planes that share their chunks are read together, up to this size.


@contextmanager
def open_zarr(path: str | Path) -> Iterator[list[Scene]]:
    """Yield a scene for each image in the folder."""
    yield list(_scenes_under(zarr.open_group(Path(path), mode="r")))


def _scenes_under(group: Any) -> Iterator[Scene]:
    attributes = group.attrs.asdict()
    attributes = attributes.get("ome", attributes)  # Version 0.5 has moved them under this key.
    if "multiscales" in attributes:
        yield _scene(group, attributes)  # The groups within an image are its labels.
        return
    for _, child in sorted(group.groups(), key=lambda member: _natural_order(member[0])):
        yield from _scenes_under(child)


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def _scene(group: Any, attributes: dict[str, Any]) -> Scene:
    pyramid = attributes["multiscales"][0]
    finest = pyramid["datasets"][0]
    array = group[finest["path"]]
    axes = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", EARLY_AXES)]
    letters = [_letter(axis) for axis in axes]
    sizes = dict(zip(letters, array.shape, strict=True))

    steps = np.array([MICRONS_PER_UNIT.get(axis.get("unit", ""), 0) for axis in axes], float)
    for level in (finest, pyramid):
        for transformation in level.get("coordinateTransformations") or ():
            steps *= transformation.get("scale", 1)
    microns = dict(zip(letters, steps.tolist(), strict=True))

    channels = (attributes.get("omero") or {}).get("channels", ())
    is_in_plate = "/" in group.path
    return Scene(
        name=group.path if is_in_plate else pyramid.get("name") or "",
        sizes=sizes,
        dtype=array.dtype,
        planes=partial(_planes, array, sizes),
        channels=tuple(channel.get("label") or "" for channel in channels),
        colours=tuple(_colour(channel.get("color") or "000000") for channel in channels),
        pixel_size=in_microns(microns["X"], microns["Y"], "µm"),
    )


def _letter(axis: dict[str, str]) -> str:
    """Return our name for an axis. Those of time and channels may have any name in the file."""
    return {"time": "T", "channel": "C"}.get(axis.get("type", ""), axis["name"].upper())


def _colour(text: str) -> str:
    return colour_name(list(bytes.fromhex(text.removeprefix("#")[:6])))


def _planes(array: Any, sizes: dict[str, int]) -> Iterator[NDArray[Any]]:
    if "Z" not in sizes:
        yield array[...]
        return
    axis = list(sizes).index("Z")
    plane_bytes = math.prod(array.shape) // sizes["Z"] * array.dtype.itemsize
    depth = max(1, min(array.chunks[axis], SLAB_BYTES // plane_bytes))
    for start in range(0, sizes["Z"], depth):
        slab = tuple(slice(start, start + depth) if name == "Z" else slice(None) for name in sizes)
        yield from np.moveaxis(array[slab], axis, 0)
