"""Draft a sample sheet from a folder of images, and tell the user what to check in it.

The names of files and folders give the labels. Each file gets a row for every scene and channel.
"""

import os
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from embryomap.cli.file_names import (
    CONTROL_WORD,
    EXAMPLE_PATTERN,
    NamePattern,
    is_numbering,
    read_names,
)
from embryomap.errors import UnusableImageError
from embryomap.io.image_folder import list_images
from embryomap.io.microscopes.images import list_scenes
from embryomap.io.microscopes.scenes import Scene

Row = dict[str, str]

# A draft always has these, for the user to fill in. It has scene, mask and batch only if needed.
COLUMNS = ("image", "gene", "stage", "view", "condition", "channel", "flip", "exclude")
# How the names of channels begin that show no probe, by what they show.
CHANNELS_WITHOUT_PROBE = {
    "counterstain": re.compile(r"dapi|hoechst|h3\d{4}|draq ?5|to-?pro|sytox", re.IGNORECASE),
    "transmitted light": re.compile(
        r"(t[- ]?pmt|td\d?|dic|bf|esid|bright ?field)\b", re.IGNORECASE
    ),
}
LONGEST_SERIES_LISTED = 5  # A longer series, such as img1 to img40, is shown by its two ends.


@dataclass(frozen=True)
class Draft:
    """A drafted sheet, and all that did not go into it."""

    sheet: pd.DataFrame
    unused: Counter[str]  # For each part of a name that fills no column, the files that have it.
    unmatched: list[Path]  # The files that the pattern does not match. Their rows have no labels.
    skipped: dict[Path, str]  # The files that have no row, with the reason.


def draft_sheet(images: Path, project: Path, pattern: str | None = None) -> Draft:
    """Draft the sheet for the folder `images`, with paths relative to the folder `project`."""
    read = read_names if pattern is None else NamePattern(pattern).read_names
    listing = list_images(images)
    readings = read(listing.images)
    start = os.path.relpath(images.resolve(), project.resolve())

    rows = []
    skipped = dict(listing.skipped)
    for path in listing.images:
        labels = dict.fromkeys(COLUMNS, "") | {"image": Path(start, path).as_posix()}
        if path in readings:
            labels |= readings[path].cells
        file_rows = list(_rows_of_file(images / path, labels, has_pattern=pattern is not None))
        mask = listing.masks.get(path)
        if mask and "scene" in file_rows[0]:
            skipped[mask] = "the mask of a file that holds several images"
        elif mask:
            file_rows = [row | {"mask": Path(start, mask).as_posix()} for row in file_rows]
        rows += file_rows

    sheet = pd.DataFrame(rows).fillna("")
    if "scene" in sheet:
        sheet.insert(1, "scene", sheet.pop("scene"))
    unused = Counter(part for reading in readings.values() for part in set(reading.unused))
    unmatched = [path for path in listing.images if path not in readings]
    return Draft(sheet, unused, unmatched, skipped)


def control_among(conditions: Iterable[str]) -> str | None:
    """Return the one condition that is named like a control.

    If there are two, such as wt and w1118, the user has to choose, and the answer is None.
    """
    controls = {name for name in conditions if CONTROL_WORD.fullmatch(name)}
    return controls.pop() if len(controls) == 1 else None


def summarise(draft: Draft, control: str | None) -> str:
    """Return the text that tells the user what the draft holds, what it lacks and what to do."""
    is_excluded = draft.sheet["exclude"] != ""
    included = draft.sheet[~is_excluded]
    exclusions = Counter(draft.sheet["exclude"][is_excluded])
    sections = {
        "samples.tsv is a draft from the names of the files": _stain_counts(included),
        "Masks": _mask_lines(included),
        "Parts of names that went unused (and in how many files)": _unused_lines(draft.unused),
        "Not matched by the pattern, so their rows are empty": [
            _printable(path) for path in draft.unmatched
        ],
        "Rows left out under `exclude`": [f"{why} ({count})" for why, count in exclusions.items()],
        "Skipped": [f"{_printable(path)}: {why}" for path, why in sorted(draft.skipped.items())],
    }
    paragraphs = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    paragraphs.append("\n".join(_next_steps(included, control)))
    return "\n\n".join(paragraphs)


def _rows_of_file(path: Path, labels: Row, has_pattern: bool) -> Iterator[Row]:
    """Yield a row for each scene and channel of a file, given the labels that its path states."""
    try:
        scenes = list_scenes(path) or [Scene()]
    except UnusableImageError:
        scenes = [Scene()]  # A damaged file keeps its row, so that the run says what is wrong.
    scene_labels = _names_or_numbers([scene.name for scene in scenes])
    for scene, scene_label in zip(scenes, scene_labels, strict=True):
        row = dict(labels)
        if len(scenes) > 1:
            row["scene"] = scene_label
            if not has_pattern and not is_numbering(scene.name):
                row["gene"] = ""  # The scene's name may give another gene, or a genotype.
        if reason := _reason_to_exclude(scene):
            yield row | {"exclude": row["exclude"] or reason}
        elif scene.channel_count == 1 or row["channel"]:
            yield row
        else:
            yield from _rows_of_channels(scene, row)


def _reason_to_exclude(scene: Scene) -> str:
    """Return why a scene cannot be used under any config, or "" if it can."""
    try:
        if scene.sizes or scene.refusal:
            scene.check()
    except UnusableImageError as error:
        if not str(error).startswith("unlabelled pages"):  # The setting imaging.pages mends that.
            return str(error)
    return ""


def _rows_of_channels(scene: Scene, row: Row) -> Iterator[Row]:
    """Yield a row for each channel.

    The file's gene goes to the channel that has its name, or to the only one that can show a probe.
    """
    names = scene.channels
    if len(names) != scene.channel_count:
        names = ("",) * scene.channel_count
    purposes = [_purpose_without_probe(name) for name in names]
    probe_count = purposes.count("")
    for name, label, purpose in zip(names, _names_or_numbers(names), purposes, strict=True):
        is_only_probe = not purpose and probe_count == 1
        gene = row["gene"] if name == row["gene"] or is_only_probe else ""
        yield row | {"channel": label, "gene": gene, "exclude": row["exclude"] or purpose}


def _purpose_without_probe(channel_name: str) -> str:
    """Return "counterstain" or "transmitted light", or "" if the channel may show a probe."""
    for purpose, expression in CHANNELS_WITHOUT_PROBE.items():
        if expression.match(channel_name):
            return purpose
    return ""


def _names_or_numbers(names: Sequence[str]) -> list[str]:
    """Return the names of scenes or channels if they tell them all apart, and otherwise numbers."""
    names = [name.strip() for name in names]
    are_usable = all(name and name.isprintable() and not name.isdecimal() for name in names)
    are_distinct = len({name.casefold() for name in names}) == len(names)
    if are_usable and are_distinct:
        return names
    return [str(number) for number in range(1, len(names) + 1)]


def _stain_counts(sheet: pd.DataFrame) -> list[str]:
    """Return the lines of a table that counts the stains of each gene and condition."""
    if sheet.empty:
        return []
    counts = sheet[["gene", "condition"]].replace("", "(empty)").value_counts().sort_index()
    return counts.reset_index(name="stains").to_string(index=False).splitlines()


def _mask_lines(sheet: pd.DataFrame) -> list[str]:
    if "mask" not in sheet:
        return []
    masked = sheet[sheet["mask"] != ""].drop_duplicates("image")
    return [f"{row.mask} outlines {row.image}" for row in masked.itertuples()]


def _unused_lines(file_counts: Counter[str]) -> list[str]:
    """List the unused parts of names, with those that differ only in their numbers together."""
    by_shape: dict[str, list[str]] = defaultdict(list)
    for part in sorted(file_counts, key=lambda part: (len(part), part)):
        by_shape[re.sub(r"\d+", "0", part)].append(part)
    items = []
    for _, series in sorted(by_shape.items()):
        if len(series) > LONGEST_SERIES_LISTED:
            total = sum(file_counts[part] for part in series)
            items.append(f"{series[0]} to {series[-1]} ({total})")
        else:
            items += [f"{part} ({file_counts[part]})" for part in series]
    return textwrap.wrap(", ".join(items), 96, break_on_hyphens=False, break_long_words=False)


def _next_steps(sheet: pd.DataFrame, control: str | None) -> Iterator[str]:
    lacks_gene = sheet["gene"] == ""
    if lacks_gene.any():
        yield (
            f"The gene is empty in {lacks_gene.sum()} of {len(sheet)} rows. Fill in their genes "
            "and conditions, or draft into a new folder with a pattern that fits the names, such "
            f"as --pattern '{EXAMPLE_PATTERN}'."
        )
    if (lacks_gene & sheet.duplicated("image", keep=False)).any():
        yield "Each scene and channel has a row. Delete those that show no gene, as a counterstain."
    conditions = set(sheet["condition"]) - {""}
    if not conditions:
        yield "No row has a condition, so all embryos of a gene are pooled unless you give one."
    elif control:
        yield f"config.yaml names {control} as the control."
    elif len(conditions) > 1:
        yield "Set `control` in config.yaml to the condition that the others are compared with."
    yield "Check the sheet, and then run `snakemake --cores all` there."


def _printable(path: Path) -> str:
    """Return a path as text that can be printed even if its name is not UTF-8."""
    return os.fsencode(path.as_posix()).decode(errors="replace")
