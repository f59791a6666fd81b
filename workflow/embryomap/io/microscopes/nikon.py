"""Nikon ND2 files. Each stage position is a scene."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nd2 import ND2File
from numpy.typing import NDArray

from embryomap.errors import UnusableImageError
from embryomap.io.microscopes.scenes import MISSING_PIXELS, Scene, colour_name, in_microns


@contextmanager
def open_nd2(path: str | Path) -> Iterator[list[Scene]]:
    with ND2File(path) as file:
        if file.is_legacy:
            raise UnusableImageError(
                "unreadable file: it is JPEG 2000, or an old ND2 made of that; export it as a TIFF"
            )
        scene = _scene(file)
        yield [
            replace(scene, name=name, decode=partial(_decode, file, position))
            for position, name in enumerate(_position_names(file))
        ]


def _scene(file: Any) -> Scene:
    channels = file.metadata.channels or []
    is_calibrated = channels and all(channels[0].volume.axesCalibrated[:2])
    colours = [each.channel.color for each in channels]
    # The reader gives black for the frames that a stopped acquisition lacks.
    frames = math.prod(size for axis, size in file.sizes.items() if axis not in "CYXS")
    return Scene(
        sizes={axis: size for axis, size in file.sizes.items() if axis != "P"},
        dtype=file.dtype,
        channels=tuple(each.channel.name for each in channels),
        colours=tuple(colour_name([colour.r, colour.g, colour.b]) for colour in colours),
        bits=file.attributes.bitsPerComponentSignificant,
        pixel_size=in_microns(file.voxel_size().x, file.voxel_size().y, "µm")
        if is_calibrated
        else None,
        is_rgb=file.is_rgb and "C" not in file.sizes,
        refusal=MISSING_PIXELS * (file.attributes.sequenceCount < frames and "T" not in file.sizes),
    )


def _position_names(file: Any) -> list[str]:
    loops = [loop for loop in file.experiment if loop.type == "XYPosLoop"]
    names = [point.name or "" for loop in loops for point in loop.parameters.points]
    count = file.sizes.get("P", 1)
    return names if len(names) == count else [""] * count


def _decode(file: Any, position: int) -> NDArray[Any]:
    values = np.asarray(file.asarray(position))
    return values[..., ::-1] if "S" in file.sizes else values  # Colour is stored as BGR.
