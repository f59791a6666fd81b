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

from embryomap.cli.channel_files import find_parts, without_channel
from embryomap.cli.file_names import (
    CONTROL_WORD,
    EXAMPLE_PATTERN,
    NamePattern,
    is_numbering,
    names_gene,
    read_names,
    unknown_words,
)
from embryomap.errors import UnusableImageError
from embryomap.io.image_folder import list_images
from embryomap.io.microscopes.images import list_scenes
from embryomap.io.microscopes.scenes import Scene

Row = dict[str, str]

# A draft always has these, for the user to fill in. It has further columns only if needed.
COLUMNS = ("image", "gene", "stage", "view", "condition", "channel", "flip", "exclude")
# How the names of channels begin that show no probe, by what they show.
CHANNELS_WITHOUT_PROBE = {
    "counterstain": re.compile(r"dapi|hoechst|h3\d{4}|draq ?5|to-?pro|sytox", re.IGNORECASE),
    "transmitted light": re.compile(
        r"(t[- ]?pmt|(pmt )?trans(mi\w+)?|tld|td\d?|dic|bf|esid|bright( ?field)?|phase)\b"
        r"|tl[ _-]?(bright|dic|ph|pol|obl|dark|plas)",  # Tl alone is a gene.
        re.IGNORECASE,
    ),
}
SCENE_NAME = "note: scene name"  # This column shows the names that do not tell scenes apart.
SET_COUNTER = re.compile(r"(_(MMStack|pos|ch|[pszct])_?\d*)+(?=\.)", re.IGNORECASE)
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
    listing = list_images(images)
    start = os.path.relpath(images.resolve(), project.resolve())
    skipped = dict(listing.skipped)

    def in_sheet(path: Path) -> str:
        return Path(start, path).as_posix()

    scenes = {path: _labelled_scenes(images / path) for path in listing.images}
    for path in listing.images:
        if not scenes[path]:
            del scenes[path]
            skipped[path] = "a further file of an OME-TIFF set, read with its first"
    in_sets = {path for path in scenes if scenes[path][0][1].files}
    parts = find_parts([path for path in scenes if path not in in_sets])

    if pattern is None:
        # A microscope's count of channels or positions says nothing of the embryo.
        plain = {path: path for path in scenes}
        plain |= {path: without_channel(path) for path in parts.outline_from}
        plain |= {path: path.with_name(SET_COUNTER.sub("", path.name)) for path in in_sets}
        by_plain_name = read_names(list(plain.values()))
        readings = {path: by_plain_name[name] for path, name in plain.items()}
    else:
        readings = NamePattern(pattern).read_names(list(scenes))
    # A word that is not understood, and that only some names have, may be a genotype.
    unknown = {path: unknown_words(reading) for path, reading in readings.items()}
    in_every_name = set.intersection(*unknown.values()) if unknown else set()

    rows: list[Row] = []
    for path in scenes:
        labels = dict.fromkeys(COLUMNS, "") | {"image": in_sheet(path)}
        if path in readings:
            labels |= readings[path].cells
        if path in parts.outline_from:
            # The name does not say which of the channels shows its gene.
            labels |= {
                "outline_from": in_sheet(parts.outline_from[path]),
                "gene": "",
                "channel": "",
            }
        labels["exclude"] = labels["exclude"] or parts.excluded.get(path, "")
        mask = listing.masks.get(path)
        if mask and len(scenes[path]) > 1:
            skipped[mask] = "the mask of a file that holds several images"
        elif mask:
            labels["mask"] = in_sheet(mask)
        for label, scene in scenes[path]:
            row, doubts = dict(labels), set()
            if pattern is None:
                doubts = unknown[path] - in_every_name
            elif path not in readings:
                doubts = {path.name}
            if label:
                row["scene"] = label
                if scene.name.strip() not in ("", label):
                    row[SCENE_NAME] = scene.name
                if pattern is None and not is_numbering(scene.name):
                    row["gene"] = ""  # The scene's name may give another gene, or a genotype.
                    doubts.add(scene.name)
            rows += _rows_of_scene(scene, row, doubts)

    sheet = pd.DataFrame(rows).fillna("")
    if "scene" in sheet:
        sheet.insert(1, "scene", sheet.pop("scene"))
    unused = Counter(part for reading in readings.values() for part in set(reading.unused))
    unmatched = [path for path in scenes if path not in readings]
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


def _labelled_scenes(path: Path) -> list[tuple[str, Scene]]:
    """Return the scenes to draft for a file, each with its cell in the column `scene`.

    An image of an OME-TIFF set is drafted only for the first of its files.
    """
    try:
        scenes = list_scenes(path) or [Scene()]
    except UnusableImageError:
        scenes = [Scene()]  # A damaged file keeps its row, so that the run says what is wrong.
    labels = _names_or_numbers([scene.name for scene in scenes])
    labelled = list(zip(labels, scenes, strict=True))
    held = [pair for pair in labelled if not pair[1].files or str(path) in pair[1].files]
    if not held:
        return [("", Scene(refusal="renamed file: its OME-TIFF set knows it by another name"))]
    return [
        (label if len(held) > 1 else "", scene)
        for label, scene in held
        if next(filter(os.path.isfile, scene.files), str(path)) == str(path)
    ]


def _rows_of_scene(scene: Scene, row: Row, doubts: set[str]) -> Iterator[Row]:
    """Yield a row for each channel, given the labels of the file and its words that are in doubt.

    A channel that is named for a gene gets that gene, unless a word is left that may be a genotype:
    an empty gene keeps a draft from running until someone has looked at it. Otherwise the file's
    gene goes to the only channel that can show a probe.
    """
    if reason := _reason_to_exclude(scene):
        yield row | {"exclude": row["exclude"] or reason}
        return
    if row["channel"]:
        yield row
        return
    names = [name.strip() for name in scene.channels]
    if len(names) != scene.channel_count:
        names = [""] * scene.channel_count
    is_understood = doubts <= set(names)
    if len(names) == 1:
        is_named = is_understood and names_gene(names[0])
        yield row | {"gene": row["gene"] or (names[0] if is_named else "")}
        return
    purposes = [_purpose_without_probe(name) for name in names]
    for name, label, purpose in zip(names, _names_or_numbers(names), purposes, strict=True):
        if name == row["gene"]:
            gene = name
        elif purpose:
            gene = ""
        elif names_gene(name):
            gene = name if is_understood else ""
        else:
            gene = row["gene"] if purposes.count("") == 1 else ""
        yield row | {"channel": label, "gene": gene, "exclude": row["exclude"] or purpose}


def _reason_to_exclude(scene: Scene) -> str:
    """Return why a scene cannot be used under any config, or "" if it can."""
    if scene.copy_of:
        return f"processed copy: it shows the embryo of {scene.copy_of}"
    try:
        if scene.sizes or scene.refusal:
            scene.check()
    except UnusableImageError as error:
        if not str(error).startswith("unlabelled pages"):  # The setting imaging.pages mends that.
            return str(error)
    return ""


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
    if "outline_from" in sheet and sheet["outline_from"].any():
        yield (
            "Rows that share `outline_from` are one embryo, saved with a file for each channel. "
            "It names the first channel. If another shows the whole embryo better, name that one. "
            "Give each row its gene, and write counterstain under `exclude` where it has none."
        )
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
