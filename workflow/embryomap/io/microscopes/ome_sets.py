"""Find out which files hold which images in an OME-TIFF set.

A microscope may save a file for each plane, channel or stage position. The XML of every file, or
of a companion file that they all point to, then lists the images of the whole set, and says on
which page of which file each plane is. This module reads only that list, and no pixels.
"""

import io
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile

from embryomap.errors import UnusableImageError

OME_XML = re.compile(r"<(\w+:)?OME\b")
MOST_PLANES = 100_000  # A header that puts more planes of one image in a file is damaged.


@dataclass(frozen=True)
class Place:
    """Where a plane is stored: the file, the UUID that the file should have, and the page."""

    path: str
    uuid: str
    page: int


@dataclass(frozen=True)
class SetImage:
    """One image of a set."""

    name: str
    pixels: ElementTree.Element  # The XML's description of its pixels.
    sizes: dict[str, int]  # Z, C and T, with the slowest first.
    places: dict[int, Place]  # By the plane's number, which counts through `sizes`.

    @property
    def files(self) -> tuple[str, ...]:
        """Its files, in the order of its planes. Some may be missing."""
        return tuple(dict.fromkeys(self.places[number].path for number in sorted(self.places)))


@dataclass(frozen=True)
class OmeSet:
    """The images of a set, and its companion file if it has one."""

    images: tuple[SetImage, ...]
    companions: tuple[str, ...]
    has_further_axes: bool  # OME can fold angles, tiles or phases into Z, C or T.


def set_of(path: str) -> OmeSet | None:
    """Return the set that a TIFF belongs to, or None if it stands alone."""
    with tifffile.TiffFile(path) as tiff:
        return read_set(tiff, path)


def read_set(tiff: tifffile.TiffFile, path: str) -> OmeSet | None:
    """Do as `set_of` does, for a file that is already open."""
    description = tiff.pages.first.description
    if not OME_XML.search(description):
        return None
    root = ElementTree.fromstring(description)  # This refuses XML that is cut short.
    own_uuid, companions = root.get("UUID", ""), []
    if (pointer := root.find("{*}BinaryOnly")) is not None:
        companions.append(_find_companion(path, pointer.attrib["MetadataFile"]))
        root = _read_companion(companions[0])
    listed = {data.findtext("{*}UUID") for data in root.iterfind(".//{*}TiffData")}
    if not companions and len(listed) <= 1:
        return None

    def locate(element: ElementTree.Element | None) -> tuple[str, str]:
        if element is None:  # The plane is in the file that holds the XML.
            return companions[0] if companions else path, ""
        uuid = (element.text or "").strip()
        if uuid and uuid == own_uuid:  # A file that has been renamed is still known by this.
            return path, uuid
        return _beside(path, element.get("FileName", "")), uuid

    images = []
    for image in root.iterfind("{*}Image"):
        pixels = image.find("{*}Pixels")
        if pixels is None or pixels.find("{*}TiffData") is None:
            continue
        sizes, places = _plane_sizes(pixels), {}
        for data in pixels.iterfind("{*}TiffData"):
            file, uuid = locate(data.find("{*}UUID"))
            start = [int(data.get(f"First{axis}", 0)) for axis in sizes]
            first = int(np.ravel_multi_index(start, tuple(sizes.values())))
            remaining = math.prod(sizes.values()) - first
            # Without a count, an entry means the one page that it names, or else all pages.
            count = int(data.get("PlaneCount", 1 if "IFD" in data.attrib else remaining))
            for step in range(min(count, remaining, MOST_PLANES)):
                places[first + step] = Place(file, uuid, int(data.get("IFD", 0)) + step)
        images.append(SetImage(image.get("Name", ""), pixels, sizes, places))
    return OmeSet(tuple(images), tuple(companions), root.find(".//{*}Modulo/*") is not None)


def check_identity(tiff: tifffile.TiffFile, place: Place) -> None:
    """Refuse a file that has the name of one of the set's files, but comes from another set."""
    description = tiff.pages.first.description
    if not tiff.is_ome or not place.uuid:
        return
    _, root = next(ElementTree.iterparse(io.StringIO(description), ["start"]))
    if root.get("UUID", place.uuid) != place.uuid:
        raise UnusableImageError(
            f'wrong file: "{os.path.basename(place.path)}" is not the file that was saved under '
            "that name in this OME-TIFF set"
        )


def missing_file(path: str) -> str:
    """Return the reason to reject an image whose set lacks this file."""
    return (
        f'missing file: the OME-TIFF set needs "{os.path.basename(path)}"; keep its files in one '
        "folder, under the names that they were saved with"
    )


def _plane_sizes(pixels: ElementTree.Element) -> dict[str, int]:
    axes = reversed(pixels.attrib["DimensionOrder"].removeprefix("XY"))
    sizes = {axis: int(pixels.attrib[f"Size{axis}"]) for axis in axes}
    if (channel := pixels.find("{*}Channel")) is not None:
        # The three samples of a colour pixel count as channels, but share one page.
        sizes["C"] //= int(channel.get("SamplesPerPixel", 1))
    return sizes


def _beside(path: str, name: str) -> str:
    """Return the path of a file that the XML of `path` names.

    Some programs write the folder that they saved in. The set has usually been moved since.
    """
    folder, name = os.path.dirname(path), name.replace("\\", "/")
    stated = os.path.join(folder, name)
    if os.path.isabs(name) or not os.path.isfile(stated):
        return os.path.join(folder, os.path.basename(name))
    return stated


def _find_companion(path: str, name: str) -> str:
    companion = _beside(path, name)
    if not os.path.isfile(companion):
        raise UnusableImageError(missing_file(companion))
    return companion


def _read_companion(path: str) -> ElementTree.Element:
    """Parse the set's XML, which is a file of its own or the header of one of the TIFFs."""
    if not path.lower().endswith((".tif", ".tiff", ".btf", ".tf2", ".tf8")):
        return ElementTree.fromstring(Path(path).read_bytes())
    with tifffile.TiffFile(path) as tiff:
        return ElementTree.fromstring(tiff.pages.first.description)
