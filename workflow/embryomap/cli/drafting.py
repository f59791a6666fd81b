"""Draft a sample sheet from the names of files and folders, for the user to check.

The rows that one file takes in a drafted sheet: one for each scene and channel.

What `embryomap init` says about the sheet that it drafted.
"""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from embryomap.cli.file_names import (
    CONTROL,
    EXAMPLE,
    NamePattern,
    list_images,
    only_counts,
    read_names,
)
from embryomap.errors import UnusableImageError
from embryomap.io.microscopes.images import list_scenes
from embryomap.io.microscopes.scenes import Scene

NO_PROBE = {
    "counterstain": re.compile(r"dapi|hoechst|h3\d{4}|draq ?5|to-?pro|sytox", re.IGNORECASE),
    "transmitted light": re.compile(
        r"(t[- ]?pmt|td\d?|dic|bf|esid|bright ?field)\b", re.IGNORECASE
    ),
}
Cells = dict[str, str]


def rows_of_file(path: Path, cells: Cells, has_pattern: bool) -> Iterator[Cells]:
    """`cells` is what the file's name says. A damaged file gets its reason from the run."""
    try:
        scenes = list_scenes(path) or [Scene()]
    except UnusableImageError:
        scenes = [Scene()]
    for scene, label in zip(scenes, _labels([scene.name for scene in scenes]), strict=True):
        row = cells | ({"scene": label} if len(scenes) > 1 else {})
        if len(scenes) > 1 and not has_pattern and not only_counts(scene.name):
            row["gene"] = ""  # The scene's name may give another gene, or a genotype.
        if reason := _refusal(scene):
            yield row | {"exclude": row["exclude"] or reason}
        elif scene.channel_count == 1 or row["channel"]:
            yield row
        else:
            yield from _channel_rows(scene, row)


def _refusal(scene: Scene) -> str:
    """What no setting can mend."""
    try:
        if scene.sizes or scene.refusal:
            scene.check()
    except UnusableImageError as error:
        return "" if str(error).startswith("unlabelled pages") else str(error)
    return ""


def _channel_rows(scene: Scene, row: Cells) -> Iterator[Cells]:
    """The file's gene goes to the channel of that name, or to the only one that can hold it."""
    count = scene.channel_count
    names = scene.channels if len(scene.channels) == count else ("",) * count
    uses = [next((use for use, like in NO_PROBE.items() if like.match(n)), "") for n in names]
    for name, label, use in zip(names, _labels(names), uses, strict=True):
        has_gene = name == row["gene"] or (not use and uses.count("") == 1)
        gene = row["gene"] if has_gene else ""
        yield row | {"channel": label, "gene": gene, "exclude": row["exclude"] or use}


def _labels(names: Sequence[str]) -> list[str]:
    """The file's own names where they tell all apart, and otherwise numbers."""
    names = [name.strip() for name in names]
    are_plain = all(name and name.isprintable() and not name.isdecimal() for name in names)
    if are_plain and len({name.casefold() for name in names}) == len(names):
        return names
    return [str(n) for n in range(1, len(names) + 1)]


COLUMNS = ("image", "gene", "stage", "view", "condition", "channel", "flip", "exclude")
"""Always there, to be filled in. `scene`, `mask` and `batch` are added where a row has one."""


@dataclass(frozen=True)
class Draft:
    """`unused` counts the images that have each part. `unmatched` images have an empty row."""

    sheet: pd.DataFrame
    unused: Counter[str]
    unmatched: list[Path]
    skipped: dict[Path, str]


def draft_sheet(images: Path, project: Path, pattern: str | None = None) -> Draft:
    """The sheet's paths are relative to the project's folder, where it goes."""
    read = read_names if pattern is None else NamePattern(pattern).read_names
    listing = list_images(images)
    readings = read(listing.images)
    start = os.path.relpath(images.resolve(), project.resolve())
    rows, skipped = [], dict(listing.skipped)
    for path in listing.images:
        cells = dict.fromkeys(COLUMNS, "") | {"image": Path(start, path).as_posix()}
        cells |= readings[path].cells if path in readings else {}
        own = list(rows_of_file(images / path, cells, pattern is not None))
        if path in listing.masks and "scene" in own[0]:
            skipped[listing.masks[path]] = "the mask of a file that holds several images"
        elif path in listing.masks:
            own = [row | {"mask": Path(start, listing.masks[path]).as_posix()} for row in own]
        rows += own
    sheet = pd.DataFrame(rows).fillna("")
    if "scene" in sheet:
        sheet.insert(1, "scene", sheet.pop("scene"))
    unused = Counter(part for reading in readings.values() for part in set(reading.unused))
    unmatched = [path for path in listing.images if path not in readings]
    return Draft(sheet, unused, unmatched, skipped)


def control_among(conditions: Iterable[str]) -> str | None:
    """Between two, such as `wt` and `w1118`, the user must choose."""
    controls = {name for name in conditions if CONTROL.fullmatch(name)}
    return controls.pop() if len(controls) == 1 else None


def summarise(draft: Draft, control: str | None) -> str:
    excluded = draft.sheet["exclude"][draft.sheet["exclude"] != ""]
    sheet = draft.sheet.drop(excluded.index)
    counts = sheet[["gene", "condition"]].replace("", "(empty)").value_counts().sort_index()
    table = counts.reset_index(name="rows").to_string(index=False)
    sections = {
        "samples.tsv is a draft from the names of the files": table.splitlines()
        if len(counts)
        else []
    }
    if "mask" in sheet:
        sections["Masks"] = [
            f"{row.mask} outlines {row.image}"
            for row in sheet[sheet["mask"] != ""].drop_duplicates("image").itertuples()
        ]
    sections |= {
        "Parts of names that went unused (and in how many images)": _unused(draft.unused),
        "Not matched by the pattern, so their rows are empty": list(map(_shown, draft.unmatched)),
        "Rows left out under `exclude`": [f"{why} ({n})" for why, n in Counter(excluded).items()],
        "Skipped": [f"{_shown(path)}: {why}" for path, why in sorted(draft.skipped.items())],
    }
    paragraphs = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*paragraphs, "\n".join(_next_steps(sheet, control))])


def _unused(parts: Counter[str]) -> list[str]:
    """A long run of parts that differ only in their numbers is shown by its ends."""
    runs: dict[str, list[str]] = {}
    for part in sorted(parts, key=lambda part: (len(part), part)):
        runs.setdefault(re.sub(r"\d+", "0", part), []).append(part)
    items = []
    for _, run in sorted(runs.items()):
        if len(run) > 5:
            items.append(f"{run[0]} to {run[-1]} ({sum(parts[part] for part in run)})")
        else:
            items += [f"{part} ({parts[part]})" for part in run]
    return textwrap.wrap(", ".join(items), 96, break_on_hyphens=False, break_long_words=False)


def _next_steps(sheet: pd.DataFrame, control: str | None) -> Iterator[str]:
    if missing := sum(sheet["gene"] == ""):
        yield (
            f"The gene is empty in {missing} of {len(sheet)} rows. Fill in their genes and "
            "conditions, or draft into a new folder with a pattern that fits the names, such as "
            f"--pattern '{EXAMPLE}'."
        )
    if any((sheet["gene"] == "") & sheet.duplicated("image", keep=False)):
        yield "Each scene and channel has a row. Delete those that show no gene, as a counterstain."
    conditions = set(sheet["condition"]) - {""}
    if not conditions:
        yield "No row has a condition, so all embryos of a gene are pooled unless you give one."
    elif control:
        yield f"config.yaml names {control} as the control."
    elif len(conditions) > 1:
        yield "Set `control` in config.yaml to the condition that the others are compared with."
    yield "Check the sheet, and then run `snakemake --cores all` there."


def _shown(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="replace")
