"""Sort the files under a folder into images, their masks, and those that are skipped."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from embryomap.errors import InputError
from embryomap.io.microscopes.images import FORMATS, SUFFIXES, is_zarr

# Cellpose ends a mask's name with "cp_masks", and ImageJ starts it with "Mask of".
MASK_WORD = re.compile(r"(?i:(?<![a-z])(cp_)?masks?( of)?(?![a-z]))|(?<=[a-z])Mask$")
# Folders such as these separate images from their masks, and say nothing about the embryos.
SORTING_FOLDER = re.compile(r"masks?|images?|photos?|raw", re.IGNORECASE)
# Python puts these code points in place of the bytes of a name that are not UTF-8.
UNDECODED_BYTE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Listing:
    """What a folder holds. All paths are relative to it."""

    images: list[Path]
    masks: dict[Path, Path]  # From an image to its mask.
    skipped: dict[Path, str]  # From a file or folder to the reason.


def list_images(folder: Path) -> Listing:
    """List the images at any depth, and pair each mask with the one image that it is named for."""
    if not folder.is_dir():
        raise InputError(f'"{folder}" is not a folder.')
    if is_zarr(folder):
        raise InputError(f'"{folder}" is itself an OME-Zarr image. Name the folder that holds it.')
    reasons = {path.relative_to(folder): reason for path, reason in _walk(folder)}
    skipped = {path: reason for path, reason in reasons.items() if reason}

    images: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    masks: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in sorted(reasons.keys() - skipped.keys()):
        if any(MASK_WORD.search(name) for name in names_in(path)):
            masks[_pairing_key(path)].append(path)
        else:
            images[_pairing_key(path)].append(path)
    if not images:
        exception = " but masks" if masks else ""
        raise InputError(f'"{folder}" holds no {FORMATS} file{exception}.')

    mask_of = {}
    for key, paths in masks.items():
        if len(paths) == 1 and len(images.get(key, [])) == 1:
            mask_of[images[key][0]] = paths[0]
        else:
            skipped |= dict.fromkeys(paths, "named as a mask, but not as that of one image")
    return Listing(sorted(path for paths in images.values() for path in paths), mask_of, skipped)


def names_in(path: Path) -> list[str]:
    """Return the names of a path's folders, and then the file's without .tif or .ome.tif."""
    return [*path.parts[:-1], re.sub(r"(?i)\.ome$", "", path.stem)]


def _walk(folder: Path) -> Iterator[tuple[Path, str]]:
    """Yield each file, and each folder that is not entered, with the reason to skip it or ""."""
    for path in folder.iterdir():
        if path.name.startswith("."):
            yield path, "hidden"
        elif UNDECODED_BYTE.search(path.name):
            yield path, "a name that is not UTF-8"
        elif not os.access(path, os.R_OK):
            yield path, "cannot be opened"
        elif is_zarr(path):
            yield path, ""
        elif path.suffix.lower() == ".ome":
            yield path, "the companion file of an OME-TIFF set"
        elif not path.is_dir():
            yield path, "" if path.suffix.lower() in SUFFIXES else f"not a {FORMATS} file"
        elif path.is_symlink():
            yield path, "a link to a folder"
        else:
            yield from _walk(path)


def _pairing_key(path: Path) -> tuple[str, ...]:
    """Return what the paths of an image and its mask have in common: all but the word "mask"."""
    *folders, name = names_in(path)
    folders = [folder for folder in folders if not SORTING_FOLDER.fullmatch(folder)]
    words = re.findall(r"[^-_.\s]+", MASK_WORD.sub("", name))
    return (*folders, " ".join(words))
