"""Read Zeiss CZI files, through czifile.

A CZI file is a list of blocks. Each block holds one plane of one scene, or one tile of such a
plane. We look at the blocks ourselves, because a reader that joins them fills any gap with black
and lays unstitched tiles over each other, and both would be measured as if they were the embryo.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import czifile
import imagecodecs
import numpy as np
from numpy.typing import NDArray

from embryomap.errors import UnusableImageError
from embryomap.io.microscopes.scenes import (
    MISSING_PIXELS,
    TILE_SCAN,
    Scene,
    colour_name,
    in_microns,
)

IMAGE_XML = "Metadata/Information/Image"
# Words for the axes that we cannot analyse, by which a refusal names them.
AXIS_NAMES = {"H": "phase", "I": "illumination", "R": "rotation", "V": "view", "B": "block"}
IN_PARTS = "unreadable file: save this CZI as one file, not in parts"


@dataclass(frozen=True)
class Block:
    """One plane or tile. Its last axes are Y, X and S, the samples of a colour pixel."""

    scene: int
    axes: tuple[str, ...]
    start: tuple[int, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[], NDArray[Any]]


@contextmanager
def open_czi(path: str | Path) -> Iterator[list[Scene]]:
    """Yield the file's scenes, which can be decoded while it is open."""
    with _open_blocks(path) as (metadata, blocks):
        xml = ElementTree.fromstring(metadata)
        blocks_of_scene = defaultdict(list)
        for block in blocks:
            blocks_of_scene[block.scene].append(block)
        yield [_scene(xml, blocks_of_scene[index]) for index in sorted(blocks_of_scene)]


def _scene(xml: ElementTree.Element, blocks: list[Block]) -> Scene:
    first = blocks[0]
    origin = np.min([block.start for block in blocks], axis=0)
    shape = np.max([np.add(block.start, block.shape) for block in blocks], axis=0) - origin
    axes = [AXIS_NAMES.get(axis, axis) for axis in first.axes]
    sizes = dict(zip(axes, shape.tolist(), strict=True))

    description = xml.find(f"{IMAGE_XML}/Dimensions/S/Scenes/Scene[@Index='{first.scene}']")
    first_channel = origin[axes.index("C")] if "C" in axes else 0
    channels = xml.findall(f"{IMAGE_XML}/Dimensions/Channels/Channel")
    channels = channels[first_channel : first_channel + sizes.get("C", 1)]
    depths = [int(count.text or 0) for count in xml.iterfind(f"{IMAGE_XML}//ComponentBitCount")]
    scene = Scene(
        name="" if description is None else description.get("Name", ""),
        sizes=sizes,
        dtype=first.dtype,
        planes=partial(_planes, blocks, origin, shape),
        channels=tuple(channel.get("Name", "") for channel in channels),
        colours=tuple(_channel_colour(xml, channel) for channel in channels),
        bits=max(depths, default=None),
        pixel_size=in_microns(_pixel_metres(xml, "X"), _pixel_metres(xml, "Y"), "m"),
        is_rgb=sizes["S"] > 1 and sizes.get("C", 1) == 1,
    )
    if len({(block.dtype, block.shape[-1]) for block in blocks}) > 1:
        return replace(scene, refusal="mixed channels: save those of one pixel type by themselves")
    if sum(math.prod(block.shape) for block in blocks) != math.prod(sizes.values()):
        # Tiles that overlap or leave gaps are placed by the stage's position, which is not exact.
        is_tiled = len({block.start[-3:] for block in blocks}) > 1
        return replace(scene, refusal=TILE_SCAN if is_tiled else MISSING_PIXELS)
    return scene


def _pixel_metres(xml: ElementTree.Element, axis: str) -> float:
    return float(xml.findtext(f"Metadata/Scaling/Items/Distance[@Id='{axis}']/Value") or 0)


def _channel_colour(xml: ElementTree.Element, channel: ElementTree.Element) -> str:
    """Name the colour that a channel is displayed in, or else the one it was recorded with."""
    displayed = xml.iterfind("Metadata/DisplaySetting/Channels/Channel")
    settings = [setting for setting in displayed if setting.get("Id") == channel.get("Id")]
    for element in [*settings, channel]:
        if text := element.findtext("Color"):  # Written as #AARRGGBB.
            return colour_name(list(bytes.fromhex(text[-6:])))
    return ""


def _planes(
    blocks: list[Block], origin: NDArray[Any], shape: NDArray[Any]
) -> Iterator[NDArray[Any]]:
    """Yield each Z plane, joined from the blocks that reach into it."""
    is_z = np.array(blocks[0].axes) == "Z"
    blocks_of_plane = defaultdict(list)
    for block in blocks:
        first = int((block.start - origin)[is_z].sum())  # It is 0 if there is no Z.
        for step in range(np.array(block.shape)[is_z].prod()):
            blocks_of_plane[first + step].append((block, step))
    for z in sorted(blocks_of_plane):
        values = np.zeros(shape[~is_z], blocks[0].dtype)
        for block, step in blocks_of_plane[z]:
            start, end = block.start - origin, block.start - origin + block.shape
            within_block = tuple(step if axis == "Z" else slice(None) for axis in block.axes)
            within_plane = tuple(map(slice, start[~is_z], end[~is_z]))
            values[within_plane] = block.read().reshape(block.shape)[within_block]
        yield values


@contextmanager
def _open_blocks(path: str | Path) -> Iterator[tuple[str, list[Block]]]:
    """Yield the file's XML and its blocks, without the smaller copies of a pyramid."""
    if sys.version_info < (3, 12):
        with _open_blocks_with_czifile_2019(path) as contents:
            yield contents
        return
    with czifile.CziFile(path) as czi:
        # The directory is read whole, since `czi.subblock_directory` hides other files' blocks.
        entries = czifile.CziSegment(czi, czi.header.directory_position).data().entries
        if czi.header.file_part or any(entry.file_part for entry in entries):
            raise UnusableImageError(IN_PARTS)

        def block(entry: Any) -> Block:
            return Block(
                scene=max(entry.scene_index, 0),
                axes=entry.dims,
                start=entry.start,
                shape=entry.shape,
                dtype=entry.dtype,
                read=lambda: entry.read_segment_data(czi).data(),
            )

        yield czi.metadata(), [block(entry) for entry in entries if not entry.is_pyramid]


# The rest serves Python 3.11 alone, for which czifile's last release is that of 2019.

LZW, ZSTD, ZSTD_WITH_HEADER = 2, 5, 6  # CZI's codes for the compressions that it cannot read.
SPLIT_BYTES_HEADER = b"\x03\x01\x01"  # The block stores all low bytes, and then all high ones.


@contextmanager
def _open_blocks_with_czifile_2019(path: str | Path) -> Iterator[tuple[str, list[Block]]]:
    def block(entry: Any) -> Block:
        # This release calls the scene S, and the samples of a pixel 0.
        kept = [n for n, axis in enumerate(entry.axes) if axis != "S"]
        return Block(
            scene=entry.start[entry.axes.index("S")] if "S" in entry.axes else 0,
            axes=tuple(entry.axes[n].replace("0", "S") for n in kept),
            start=tuple(entry.start[n] for n in kept),
            shape=tuple(entry.shape[n] for n in kept),
            dtype=np.dtype(entry.dtype).base,
            read=partial(_decompress, entry),
        )

    try:
        with czifile.CziFile(str(path), multifile=False) as czi:
            entries = czi.subblock_directory
            if czi.header.file_part or any(entry.file_part for entry in entries):
                raise UnusableImageError(IN_PARTS)
            blocks = [block(entry) for entry in entries if entry.stored_shape == entry.shape]
            yield czi.metadata() or "", blocks
    except czifile.czifile.SegmentNotFoundError as error:
        raise ValueError(error) from None


def _decompress(entry: Any) -> NDArray[Any]:
    if entry.compression not in (LZW, ZSTD, ZSTD_WITH_HEADER):
        return np.asarray(entry.data_segment().data())
    data, dtype = entry.data_segment().data(raw=True), np.dtype(entry.dtype).base
    header = data[: data[0]] if entry.compression == ZSTD_WITH_HEADER else b""
    decode = imagecodecs.lzw_decode if entry.compression == LZW else imagecodecs.zstd_decode
    buffer = bytearray(math.prod(entry.shape) * dtype.itemsize)
    raw = np.frombuffer(decode(data[len(header) :], out=buffer), np.uint8)
    if header == SPLIT_BYTES_HEADER and dtype.itemsize == 2:
        raw = raw.reshape(2, -1).T.ravel()
    values = raw.view(dtype).reshape(entry.shape)
    samples = entry.shape[-1]
    if samples == 1:
        return values
    return values[..., [2, 1, 0, 3][:samples]]  # Colour is stored as BGR or BGRA.
