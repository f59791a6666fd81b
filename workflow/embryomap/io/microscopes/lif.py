"""Leica LIF files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from liffile import LifFile

from embryomap.imaging.picture import COLOURS
from embryomap.io.microscopes.scenes import MICRONS, Scene, in_microns

DESCRIPTION = "Data/Image/ImageDescription"
AXES = {"λ": "E", "Λ": "E", "N": "T", "Q": "T", "A": "rotation", "L": "loop"}


@contextmanager
def open_lif(path: str | Path) -> Iterator[list[Scene]]:
    with LifFile(path) as lif:
        yield [_scene(image) for image in lif.images]


def _scene(image: Any) -> Scene:
    if image.is_flim:
        return Scene(image.path, refusal="lifetime image: export its intensities as a TIFF")
    xml = image.xml_element
    channels = sorted(
        xml.iterfind(f"{DESCRIPTION}/Channels/ChannelDescription"),
        key=lambda channel: int(channel.attrib["BytesInc"]),
    )
    try:
        sizes, dtype = image.sizes, image.dtype
    except ValueError as error:  # The file's other images can still be read.
        return Scene(image.path, refusal=f"unreadable file: {error}")
    tables = [channel.get("LUTName", "").lower().replace("gray", "grey") for channel in channels]
    return Scene(
        name=image.path,
        sizes={AXES.get(axis, axis): size for axis, size in sizes.items()},
        dtype=dtype,
        decode=image.asarray,
        channels=tuple(map(_dye, channels)),
        colours=tuple(name if name in COLOURS else "" for name in tables),
        bits=max(int(channel.attrib["Resolution"]) for channel in channels),
        pixel_size=in_microns(_step(xml, 1), _step(xml, 2), "µm"),
        is_rgb=sizes.get("S") == 3 and "C" not in sizes,
    )


def _dye(channel: ElementTree.Element) -> str:
    """LAS X puts the dye's catalogue in front of its name."""
    return channel.findtext("ChannelProperty[Key='DyeName']/Value", "").removeprefix("Leica/")


def _step(xml: ElementTree.Element, dimension: int) -> float:
    """In µm. A dimension's length runs from the middle of its first pixel to that of its last."""
    found = xml.find(f"{DESCRIPTION}/Dimensions/DimensionDescription[@DimID='{dimension}']")
    if found is None:
        return 0
    length = abs(float(found.attrib["Length"])) * MICRONS.get(found.attrib["Unit"], 0)
    return length / max(int(found.attrib["NumberOfElements"]) - 1, 1)
