"""Recognise, by their names, the plain files that each hold a part of one picture.

Leica exports `eve_1_ch00.tif` and `eve_1_ch01.tif`, and Fiji's Split Channels gives `C1-eve_1.tif`
and `C2-eve_1.tif`. Nothing in such files says that they show the same embryo.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CHANNEL_MARK = re.compile(
    r"(?i:[_-]ch\d\d?(?![^\W_]))"  # Leica
    r"|(?<![^_-])C\d\d?-"  # Fiji, which may put MAX_ in front
    r"|_c\d\d?_ORG"  # ZEN
)
PLANE_MARK = re.compile(r"_z\d+(?![^\W_])", re.IGNORECASE)
MERGE_MARK = re.compile(r"[ _-](overlay|merged?|composite|\(RGB\))$", re.IGNORECASE)
MERGED_COPY = "merged copy: the embryo is drafted from the files of its channels"
EXPORT_SUFFIXES = (".png", ".jpg", ".jpeg")  # From the better copy to the worse.
SINGLE_PLANE = "one plane of a stack: save the stack, or its projection, as one file"


@dataclass(frozen=True)
class Parts:
    """What the names of a folder's files say of how they belong together."""

    outline_from: dict[Path, Path]  # From each channel's file to the first file of its embryo.
    excluded: dict[Path, str]  # The files that would count an embryo again, with the reason.


def find_parts(paths: Sequence[Path]) -> Parts:
    """Join the files whose names differ only in their channel."""
    channels = _groups(paths, CHANNEL_MARK)
    outline_from = {path: group[0] for group in channels.values() for path in group}
    excluded = {
        path: MERGED_COPY
        for path in paths
        if path not in outline_from and (path.parent, MERGE_MARK.sub("", path.stem)) in channels
    }
    for group in _groups(paths, PLANE_MARK).values():
        excluded |= dict.fromkeys(group, SINGLE_PLANE)
    return Parts(outline_from, excluded | _exports(paths))


def _exports(paths: Sequence[Path]) -> dict[Path, str]:
    """Exclude each PNG or JPEG that has the name of a better file beside it.

    An export has other pixels than its original, so the workflow would not know it for a copy.
    """

    def loss(path: Path) -> int:
        suffix = path.suffix.lower()
        return EXPORT_SUFFIXES.index(suffix) + 1 if suffix in EXPORT_SUFFIXES else 0

    originals: dict[Path, Path] = {}
    exports = {}
    for path in sorted(sorted(paths), key=loss):
        original = originals.setdefault(path.with_suffix(""), path)
        if loss(path) > loss(original):
            exports[path] = f"exported copy: the embryo is drafted from {original.name}"
    return exports


def without_channel(path: Path) -> Path:
    """Return the name that the files of an embryo's channels have in common."""
    return path.with_name(CHANNEL_MARK.sub("", path.stem, count=1) + path.suffix)


def _groups(paths: Sequence[Path], mark: re.Pattern[str]) -> dict[tuple[Path, str], list[Path]]:
    """Group the files that have the mark by their folder and the rest of their name."""
    groups = defaultdict(list)
    for path in sorted(paths):
        if mark.search(path.stem):
            groups[path.parent, mark.sub("", path.stem, count=1)].append(path)
    return {key: group for key, group in groups.items() if len(group) > 1}
