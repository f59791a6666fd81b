"""Zeiss CZI files. Each plane of each scene is stored as one block, or as tiles."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import imagecodecs
import numpy as np
from czifile.czifile import CziFile, SegmentNotFoundError
from numpy.typing import NDArray

from embryomap.errors import UnusableImageError
from embryomap.io.microscopes.scenes import (
    MISSING_PIXELS,
    OTHER_AXES,
    Scene,
    colour_name,
    in_microns,
)

IMAGE = "Metadata/Information/Image"
AXES = {"0": "S", "H": "phase", "I": "illumination", "R": "rotation", "V": "view", "B": "block"}
ZSTD, ZSTD_WITH_HEADER = 5, 6
BYTES_APART = b"\x03\x01\x01"
"""The header of a block that stores all its low bytes, and then all its high ones."""


@contextmanager
def open_czi(path: str | Path) -> Iterator[list[Scene]]:
    try:
        with CziFile(str(path), multifile=False) as czi:
            xml = ElementTree.fromstring(czi.metadata() or "")
            blocks = defaultdict(list)
            for block in czi.subblock_directory:
                if block.stored_shape == block.shape:  # The rest are a pyramid's smaller copies.
                    blocks[dict(zip(block.axes, block.start, strict=True)).get("S", 0)].append(
                        block
                    )
            if czi.header.file_part or any(block.file_part for block in czi.subblock_directory):
                raise UnusableImageError("unreadable file: save this CZI as one file, not in parts")
            yield [_scene(xml, index, blocks[index]) for index in sorted(blocks)]
    except SegmentNotFoundError as error:
        raise ValueError(error) from None


def _scene(xml: ElementTree.Element, index: int, blocks: list[Any]) -> Scene:
    first = blocks[0]
    origin = np.min([block.start for block in blocks], axis=0)
    shape = np.max([np.add(block.start, block.shape) for block in blocks], axis=0) - origin
    sizes = {AXES.get(a, a): int(n) for a, n in zip(first.axes, shape, strict=True) if a != "S"}
    named = xml.find(f"{IMAGE}/Dimensions/S/Scenes/Scene[@Index='{index}']")
    across, down = (
        float(xml.findtext(f"Metadata/Scaling/Items/Distance[@Id='{axis}']/Value") or 0)
        for axis in "XY"
    )
    start = origin[first.axes.index("C")] if "C" in sizes else 0
    channels = xml.findall(f"{IMAGE}/Dimensions/Channels/Channel")[start:][: sizes.get("C", 1)]
    depths = [int(count.text or 0) for count in xml.iterfind(f"{IMAGE}//ComponentBitCount")]
    scene = Scene(
        name="" if named is None else named.get("Name", ""),
        sizes=sizes,
        dtype=np.dtype(first.dtype).base,
        decode=partial(_decode, blocks, origin, shape),
        channels=tuple(channel.get("Name", "") for channel in channels),
        colours=tuple(_colour(xml, channel) for channel in channels),
        bits=max(depths, default=None),
        pixel_size=in_microns(across, down, "m"),
        is_rgb=sizes["S"] > 1 and sizes.get("C", 1) == 1,
    )
    if len({block.dtype for block in blocks}) > 1:
        return replace(scene, refusal="mixed channels: save those of one pixel type by themselves")
    # Tiles that overlap or leave gaps lie where the stage went, which is not exact.
    if sum(math.prod(block.shape) for block in blocks) != math.prod(sizes.values()):
        is_tiled = len({block.start[-3:] for block in blocks}) > 1
        return replace(scene, refusal=OTHER_AXES["M"] if is_tiled else MISSING_PIXELS)
    return scene


def _colour(xml: ElementTree.Element, channel: ElementTree.Element) -> str:
    """The colour that it is shown in, or else the one that it was recorded with, as #AARRGGBB."""
    shown = xml.iterfind("Metadata/DisplaySetting/Channels/Channel")
    sources = [*(other for other in shown if other.get("Id") == channel.get("Id")), channel]
    text = next(filter(None, (source.findtext("Color") for source in sources)), "000000")
    return colour_name(list(bytes.fromhex(text[-6:])))


def _decode(blocks: list[Any], origin: NDArray[Any], shape: NDArray[Any]) -> NDArray[Any]:
    values = np.zeros(shape, np.dtype(blocks[0].dtype).base)
    for block in blocks:
        start = block.start - origin
        values[tuple(map(slice, start, start + block.shape))] = _block_values(block)
    return values


def _block_values(block: Any) -> NDArray[Any]:
    """czifile lacks Zstandard, which ZEN now compresses with."""
    if block.compression not in (ZSTD, ZSTD_WITH_HEADER):
        return np.asarray(block.data_segment().data())
    data, dtype = block.data_segment().data(raw=True), np.dtype(block.dtype).base
    header = data[: data[0]] if block.compression == ZSTD_WITH_HEADER else b""
    room = bytearray(math.prod(block.shape) * dtype.itemsize)
    raw = np.frombuffer(imagecodecs.zstd_decode(data[len(header) :], out=room), np.uint8)
    if header == BYTES_APART and dtype.itemsize == 2:
        raw = raw.reshape(2, -1).T.ravel()
    values = raw.view(dtype).reshape(block.shape)
    return values[..., [2, 1, 0, 3][: block.shape[-1]]] if block.shape[-1] > 1 else values
