"""Read Leica LIF, Nikon ND2 and Olympus OIB files, each through its own library.

Each `open_` function yields the file's scenes, which can be decoded while it is open. The
libraries are slow to import, so each is imported only when a file needs it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import COLOURS
from embryomap.io.microscopes.scenes import (
    MICRONS_PER_UNIT,
    MISSING_PIXELS,
    XZ_SCAN,
    Scene,
    colour_name,
    in_microns,
)

# Each library's letters for axes, where they differ from those of `Scene`.
LIF_AXES = {"λ": "E", "Λ": "E", "N": "T", "Q": "T", "A": "rotation", "L": "loop"}
OIB_AXES = {"L": "E"}
LIF_DESCRIPTION = "Data/Image/ImageDescription"
LIF_IMAGES = ("Data/Image", "Data/SingleMoleculeDetection[@IsImage='true']")
LIF_SCAN = "ATLConfocalSettingDefinition"
# What LAS X adds to a series' name when it deconvolves, clears, projects, crops or edits it.
LIF_PROCESSED = re.compile(
    r"([ _](lng|lightning|icc|svcc|lvcc|thunder|processed|crop|resize|projection|maxproj|edf|decon"
    r"|deconvolved|dye ?separation|adaptive|global|copy)[ _]?\d*)+$",
    re.IGNORECASE,
)
LIF_X, LIF_Y = 1, 2  # The DimID of each axis.
OIB_NO_DYE = ("", "None", "(null)")


@contextmanager
def open_lif(path: str | Path) -> Iterator[list[Scene]]:
    """Yield a scene for each series of a Leica file."""
    from liffile import LifFile, LifImage

    with LifFile(path) as lif:
        # `lif.images` keeps only one of the series that share a name, in the releases for 3.11.
        scenes = [
            _lif_scene(LifImage(lif, element, name))
            if element.find("Data/SingleMoleculeDetection") is None
            else Scene(name, refusal="lifetime image: export its intensities as a TIFF")
            for project in lif.xml_element.iterfind("Element")
            for name, element in _lif_series(project, "")
        ]
        yield _with_originals(scenes)


def _lif_series(parent: ElementTree.Element, folder: str) -> Iterator[tuple[str, Any]]:
    """Yield the path and the XML of each series under an element, in the order of the file."""
    for element in parent.iterfind("Children/Element"):
        name = folder + element.attrib["Name"]
        if any(element.find(kind) is not None for kind in LIF_IMAGES):
            yield name, element
        yield from _lif_series(element, f"{name}/")


def _with_originals(scenes: list[Scene]) -> list[Scene]:
    """Mark the series that LAS X has made from another, which it shows by adding to the name.

    If the recorded series has been deleted, the first of its copies takes its place.
    """
    stems = [LIF_PROCESSED.sub("", scene.name) for scene in scenes]
    originals = {stem: stem for stem in stems if any(scene.name == stem for scene in scenes)}
    marked = []
    for scene, stem in zip(scenes, stems, strict=True):
        original = originals.setdefault(stem, scene.name)
        marked.append(scene if original == scene.name else replace(scene, copy_of=original))
    return marked


def _lif_scene(image: Any) -> Scene:
    xml = image.xml_element
    channels = sorted(
        xml.iterfind(f"{LIF_DESCRIPTION}/Channels/ChannelDescription"),
        key=lambda channel: int(channel.attrib["BytesInc"]),  # The order in which they are stored.
    )
    try:
        sizes, dtype = image.sizes, image.dtype
    except ValueError as error:  # The file's other series can still be read.
        return Scene(image.path, refusal=f"unreadable file: {error}")
    colours = [channel.get("LUTName", "").lower().replace("gray", "grey") for channel in channels]
    return Scene(
        name=image.path,
        sizes={LIF_AXES.get(axis, axis): size for axis, size in sizes.items()},
        dtype=dtype,
        planes=partial(_lif_planes, image),
        channels=_lif_dyes(xml, channels),
        colours=tuple(name if name in COLOURS else "" for name in colours),
        bits=max(int(channel.attrib["Resolution"]) for channel in channels),
        pixel_size=in_microns(_lif_pixel_microns(xml, LIF_X), _lif_pixel_microns(xml, LIF_Y), "µm"),
        is_rgb=sizes.get("S") == 3 and "C" not in sizes,
    )


def _lif_planes(image: Any) -> Iterator[NDArray[Any]]:
    """Yield each Z plane. A frame is one channel of one plane, or all of an RGB plane."""
    sizes = image.sizes
    for z in range(sizes.get("Z", 1)):
        place = {"Z": z} if "Z" in sizes else {}
        if "C" in sizes:
            frames = [image.frame(C=channel, **place) for channel in range(sizes["C"])]
            yield np.stack(frames, [axis for axis in sizes if axis != "Z"].index("C"))
        else:
            yield image.frame(**place)


def _lif_dyes(xml: ElementTree.Element, channels: list[ElementTree.Element]) -> tuple[str, ...]:
    """Return each channel's dye, without the catalogue's name that LAS X puts in front of it.

    Newer files name it in the channel. In others, the channels are the detectors that were on, in
    the order of the scans of a sequence, and each detector's band names its dye.
    """
    dyes = [each.findtext("ChannelProperty[Key='DyeName']/Value", "") for each in channels]
    if not any(dyes):
        main = xml.findall(f"Data/Image/Attachment/{LIF_SCAN}")[:1]
        sequence = xml.findall(f"Data/Image/Attachment//LDM_Block_Sequential_List/{LIF_SCAN}")
        detected = [
            _lif_detector_dye(detector, [scan, *main])
            for scan in sequence or main
            for detector in scan.iterfind("DetectorList/Detector[@IsActive='1']")
        ]
        if len(detected) == len(channels):
            dyes = detected
    return tuple(dye.removeprefix("Leica/") for dye in dyes)


def _lif_detector_dye(detector: ElementTree.Element, scans: list[ElementTree.Element]) -> str:
    """Return the dye of a detector's band, from the first of the scans that lists the band."""
    if detector.get("ScanType") == "TLD":  # Transmitted light has no dye.
        return detector.get("Name", "")
    for scan in scans:
        for band in scan.iterfind("Spectro/MultiBand"):
            if band.get("Channel") == detector.get("Channel"):
                return band.get("DyeName", "")
    return ""


def _lif_pixel_microns(xml: ElementTree.Element, axis_id: int) -> float:
    """Return the size of a pixel along an axis, or 0 if the file does not state it."""
    axis = xml.find(f"{LIF_DESCRIPTION}/Dimensions/DimensionDescription[@DimID='{axis_id}']")
    if axis is None:
        return 0
    # The length runs from the middle of the first pixel to the middle of the last.
    length = abs(float(axis.attrib["Length"])) * MICRONS_PER_UNIT.get(axis.attrib["Unit"], 0)
    return length / max(int(axis.attrib["NumberOfElements"]) - 1, 1)


@contextmanager
def open_nd2(path: str | Path) -> Iterator[list[Scene]]:
    """Yield a scene for each stage position of a Nikon file."""
    from nd2 import ND2File

    with ND2File(path) as file:
        if file.is_legacy:
            raise UnusableImageError(
                "unreadable file: it is JPEG 2000, or an old ND2 made of that; export it as a TIFF"
            )
        scene = _nd2_scene(file)
        yield [
            replace(scene, name=name, planes=partial(_nd2_planes, file, position))
            for position, name in enumerate(_nd2_position_names(file))
        ]


def _nd2_scene(file: Any) -> Scene:
    """Describe what all of the file's positions have in common."""
    channels = file.metadata.channels or []
    colours = [each.channel.color for each in channels]
    pixel_size = None
    if channels and all(channels[0].volume.axesCalibrated[:2]):
        pixel_size = in_microns(file.voxel_size().x, file.voxel_size().y, "µm")
    # The library gives black for the frames that a stopped acquisition lacks. A time series is
    # refused for its own reason.
    planned_frames = math.prod(size for axis, size in file.sizes.items() if axis not in "CYXS")
    lacks_frames = file.attributes.sequenceCount < planned_frames and "T" not in file.sizes
    return Scene(
        sizes={axis: size for axis, size in file.sizes.items() if axis != "P"},
        dtype=file.dtype,
        channels=tuple(each.channel.name for each in channels),
        colours=tuple(colour_name([colour.r, colour.g, colour.b]) for colour in colours),
        bits=file.attributes.bitsPerComponentSignificant,
        pixel_size=pixel_size,
        is_rgb=file.is_rgb and "C" not in file.sizes,
        refusal=MISSING_PIXELS if lacks_frames else "",
    )


def _nd2_position_names(file: Any) -> list[str]:
    loops = [loop for loop in file.experiment if loop.type == "XYPosLoop"]
    names = [point.name or "" for loop in loops for point in loop.parameters.points]
    count = file.sizes.get("P", 1)
    return names if len(names) == count else [""] * count


def _nd2_planes(file: Any, position: int) -> Iterator[NDArray[Any]]:
    """Yield the frames of one stage position. A frame has all channels of one Z plane."""
    for number, place in enumerate(file.loop_indices or [{}]):
        if place.get("P", 0) == position:
            frame = np.array(file.read_frame(number))  # A copy outlives the file's memory map.
            yield frame[..., ::-1] if "S" in file.sizes else frame  # Colour is stored as BGR.


@contextmanager
def open_oib(path: str | Path) -> Iterator[list[Scene]]:
    """Yield the one scene of an Olympus file, which holds a TIFF for each plane."""
    from oiffile import OifFile

    with OifFile(path) as oib:
        yield [_oib_scene(oib)]


def _oib_scene(oib: Any) -> Scene:
    stated_sizes = dict(zip(oib.axes, oib.shape, strict=True))
    if "Y" not in stated_sizes:
        return Scene(refusal=XZ_SCAN)
    # The axis R marks the reference pictures on which the scan's region was drawn.
    scans = [series for series in oib.series if "R" not in series.axes]
    planes = scans[0]
    sizes: dict[str, int] = dict(zip(planes.axes, planes.shape, strict=True))
    sizes |= {"Y": stated_sizes["Y"], "X": stated_sizes["X"]}
    planned = math.prod(max(size, 1) for axis, size in stated_sizes.items() if axis not in "YX")
    is_complete = len(planes) == math.prod(planes.shape) and len(planes) >= planned
    image = oib.mainfile["Reference Image Parameter"]
    channel_numbers = range(1, sizes.get("C", 1) + 1)
    return Scene(
        sizes={OIB_AXES.get(axis, axis): size for axis, size in sizes.items()},
        dtype=oib.dtype,
        planes=partial(_oib_planes, oib, planes),
        channels=tuple(_oib_channel_name(oib, number) for number in channel_numbers),
        colours=tuple(_oib_channel_colour(oib, number) for number in channel_numbers),
        bits=int(image["ValidBitCounts"]),
        pixel_size=in_microns(
            image["WidthConvertValue"], image["HeightConvertValue"], image["WidthUnit"]
        ),
        refusal="" if is_complete or "T" in sizes else MISSING_PIXELS,
    )


def _oib_planes(oib: Any, tiffs: Any) -> Iterator[NDArray[Any]]:
    """Yield each Z plane, from the TIFFs of its channels."""
    names_of_plane = defaultdict(list)
    for index, name in sorted(zip(tiffs.indices, tiffs, strict=True)):
        names_of_plane[dict(zip(tiffs.axes, index, strict=True)).get("Z", 0)].append(name)
    for z in sorted(names_of_plane):
        yield np.stack([oib.asarray(name) for name in names_of_plane[z]])


def _oib_channel_name(oib: Any, number: int) -> str:
    """Return the name of the channel's dye, or else that of its detector."""
    channel = oib.mainfile.get(f"Channel {number} Parameters", {})
    dye = str(channel.get("DyeName", ""))
    return str(channel.get("CH Name", "")) if dye in OIB_NO_DYE else dye


def _oib_channel_colour(oib: Any, number: int) -> str:
    from oiffile import SettingsFile

    names = list(oib.glob(f"*_LUT{number}.lut"))
    if not names:
        return ""
    table = SettingsFile(oib.open_file(names[0]))
    return colour_name([table[part]["Contrast"] for part in ("Red", "Green", "Blue")])
