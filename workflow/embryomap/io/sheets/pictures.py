"""Find which rows of a sample sheet show the same picture, and which the same embryo.

A file may hold several scenes, and an embryo may be spread over several files.
"""

import logging
import os

import pandas as pd

from embryomap.errors import UnusableImageError
from embryomap.io.microscopes.images import find_in_set, is_zarr, list_scenes
from embryomap.io.microscopes.scenes import Scene, find_scene
from embryomap.io.sheets.tables import Table

SAME_PICTURE = ["path", "scene"]  # Rows that agree on these read the same picture.
# One row of an embryo may state these for all.
STATED_ONCE = ("flip", "mask", "kind", "anterior", "dorsal", "take", "pixel_size_um")
SHARED_BY_AN_EMBRYO = ("stage", "view", "condition", *STATED_ONCE)

log = logging.getLogger(__name__)


def exists(path: str) -> bool:
    """Tell whether this is a file or an OME-Zarr image, which is a folder."""
    return os.path.isfile(path) or is_zarr(path)


def with_sets_joined(
    table: Table, rows: pd.DataFrame, excluded: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """Name each image of an OME-TIFF set in one way, whichever of its files a row names.

    A sheet may list every scene under every file. The rows that name an image through a file that
    holds it then describe it best, so they give the name and come first in the result.

    Rows that repeat a stain are a problem only if they disagree, or if the file that they name
    holds an embryo that no row reads. So is the scene 1 of such a file, which may mean its own
    embryo, and so is a row that reads an embryo out of an `excluded` file.
    """
    is_tiff = rows["path"].str.contains(r"\.(?:tiff?|btf|tf[28])$", case=False)
    images = {
        line: found[1]
        for line, path, scene in rows.loc[is_tiff, SAME_PICTURE].itertuples()
        if (found := find_in_set(path, scene))
    }
    strays = [line for line, image in images.items() if rows["path"][line] not in image.files]
    rows = pd.concat([rows.drop(index=strays), rows.loc[strays]])
    files_read = {file for image in images.values() for file in image.files}
    excluded = excluded[~excluded["path"].isin(rows["path"])]
    excluded_on = dict(zip(excluded["path"], excluded.index, strict=True))

    first_lines: dict[tuple[str, int], int] = {}  # By the place of an image's first plane.
    joined, problems = rows.copy(), []
    for line in rows.index[rows.index.isin(images)]:
        image, path = images[line], rows["path"][line]
        start = image.places[min(image.places)]
        first = first_lines.setdefault((os.path.realpath(start.path), start.page), line)
        joined.loc[line, ["image", *SAME_PICTURE]] = rows.loc[first, ["image", *SAME_PICTURE]]
        fault = f"{table.at(line)}: scenes count through the whole OME-TIFF set, so this row"
        if first != line and path not in files_read:
            problems.append(
                f"{fault} repeats line {first}. "
                f'Empty its scene to read the embryo in "{rows["image"][line]}".'
            )
        elif path not in files_read and rows["scene"][line] == "1":
            problems.append(
                f'{fault} reads the embryo in "{os.path.basename(start.path)}". Name that file, or '
                f'empty the scene to read the embryo in "{rows["image"][line]}".'
            )
        elif all(file in excluded_on for file in image.files):
            problems.append(
                f'{fault} reads the embryo in "{os.path.basename(start.path)}", which line '
                f"{excluded_on[start.path]} excludes. Exclude this row too, or delete that one."
            )
    first_stains = joined.groupby([*SAME_PICTURE, "channel"])[["gene", "line"]].transform("first")
    is_renamed = (joined[SAME_PICTURE] != rows[SAME_PICTURE]).any(axis=1)
    problems += [
        f'{table.at(line)}: "{image}" belongs to the same OME-TIFF image as line '
        f"{first_stains['line'][line]}, which has another gene. Give each row its channel."
        for line, image in rows["image"][
            is_renamed & (first_stains["gene"] != rows["gene"])
        ].items()
    ]
    return joined, problems


def without_repeats_of_sets(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that name a stain again, through another file of its OME-TIFF set."""
    is_repeat = rows.duplicated([*SAME_PICTURE, "channel"])
    if is_repeat.any():
        log.warning(
            f"{table.at(is_repeat.idxmax())}: another row already names this stain, through "
            "another file of its OME-TIFF set. Each stain counts once, which leaves "
            f"{sum(~is_repeat)} of {len(rows)} rows."
        )
    return rows[~is_repeat]


def with_outlines_shared(table: Table, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Give `outline_from` one spelling, on all rows of the embryo that it outlines."""
    if not rows["outline_from"].any():
        return rows, []
    own_name = dict(zip(rows["path"], rows["image"], strict=True))
    spelling = dict(zip(rows["outline_path"], rows["outline_from"], strict=True)) | own_name
    pictures = [rows[name] for name in SAME_PICTURE]
    outlines = rows["outline_path"].mask(rows["outline_path"] == "")
    stated = stated_once(rows["outline_path"], pictures)
    # The row of a file that outlines others need not name itself.
    sources = set(zip(stated, rows["scene"], strict=True))
    is_source = pd.Series(
        [picture in sources for picture in zip(*pictures, strict=True)], rows.index
    )
    paths = stated.mask(is_source, rows["path"])
    problems = [
        f'{table.at(line)}: "{row["image"]}" cannot take its outline from "{row["outline_from"]}", '
        "since another row outlines it differently. Name one file for all rows of an embryo."
        for line, row in rows[outlines.notna() & (outlines != paths)].iterrows()
    ]
    names = paths.map(lambda path: spelling[path] if path else "")
    return rows.assign(outline_path=paths, outline_from=names), problems


def embryo_keys(rows: pd.DataFrame) -> list[pd.Series]:
    """Return what the rows of one embryo share: the file that outlines it, and the scene."""
    return [rows["outline_path"].mask(rows["outline_path"] == "", rows["path"]), rows["scene"]]


def conflicts(table: Table, used: pd.DataFrame) -> list[str]:
    """Report the rows of one embryo that disagree about it."""
    named = used[used["image"] != ""]
    shared = named[pd.concat(embryo_keys(named), axis=1).duplicated(keep=False)]
    problems = []
    for column in SHARED_BY_AN_EMBRYO:
        rows = shared[shared[column] != ""] if column in STATED_ONCE else shared
        first = rows[[column, "line"]].groupby(embryo_keys(rows)).transform("first")
        problems += [
            f'{table.at(line)}: the {column} "{row[column]}" differs from that of the same embryo '
            f"on line {first['line'][line]}."
            for line, row in rows[rows[column] != first[column]].iterrows()
        ]
    return problems


def stated_once(cells: pd.Series, groups: list[pd.Series]) -> pd.Series:
    """Give every row of a group the value that one of them states."""
    first = cells.mask(cells == "").groupby(groups).transform("first").astype(object)
    return first.where(first.notna(), "")


def scenes_in_sheet(table: Table, samples: pd.DataFrame) -> tuple[pd.Series, bool, list[str]]:
    """Return the rows' scenes, whether the column is only the user's note, and its problems.

    The column is ours if any of its cells picks a picture out of a file that holds several.
    """
    scenes, used = samples["scene"], samples[samples["exclude"] == ""]
    used = used[used["path"].isin(used["path"][used["scene"] != ""])]
    if used.empty:
        return scenes, False, []
    names = {path: [scene.name for scene in _scenes(path)] for path in used["path"].unique()}
    positions = used["path"].combine(
        used["scene"], lambda path, scene: _position(names[path], scene)
    )
    counts = samples["path"].map({path: len(held) for path, held in names.items()})
    if (positions.notna() & (counts[used.index] > 1)).any():
        return scenes, False, _named_twice(table, used[positions.notna()], positions)
    # A file that is damaged, or holds several pictures, is rejected later with its own reason.
    is_note = (scenes != "") & ((counts == 1) | counts.isna())
    if is_note.any():
        warn_of_scene_note(
            table, scenes[is_note], "picks no image out of a file that holds several"
        )
    return scenes.mask(is_note, ""), bool(is_note.any()), []


def processed_copies(rows: pd.DataFrame) -> dict[int, str]:
    """Return a reason to exclude each row that measures a gene again, in a copy of its series."""
    reasons = {}
    is_series = rows["path"].str.lower().str.endswith(".lif") & (rows["scene"] != "")
    for path, own in rows[is_series & rows["path"].map(exists)].groupby("path"):
        scenes = _scenes(str(path))
        names = [scene.name for scene in scenes]
        positions = {line: _position(names, text) for line, text in own["scene"].items()}
        found = {line: scenes[n] for line, n in positions.items() if n is not None}
        kept: dict[tuple[str, str], str] = {}
        for line in sorted(found, key=lambda line: bool(found[line].copy_of)):  # Originals first.
            scene = found[line]
            first = kept.setdefault((scene.copy_of or scene.name, own["gene"][line]), scene.name)
            if first != scene.name:
                reasons[line] = f"processed copy: it shows the embryo of {first}"
    return reasons


def warn_of_scene_note(table: Table, scenes: pd.Series, why: str) -> None:
    """Tell the user that their `scene` column is taken as a note, by its first cell."""
    where = table.at(scenes.index[0])
    log.warning('%s: the scene "%s" %s, so it stays a note.', where, scenes.iloc[0], why)


def _scenes(path: str) -> list[Scene]:
    try:
        return list_scenes(path)
    except UnusableImageError:
        return []


def _position(names: list[str], scene: str) -> int | None:
    try:
        return find_scene(names, scene)
    except UnusableImageError:
        return None


def _named_twice(table: Table, rows: pd.DataFrame, positions: pd.Series) -> list[str]:
    """Report a scene that is given both by name and by number, which would make two embryos."""
    pictures = rows.groupby([rows["path"], positions[rows.index]])
    first = pictures[["scene", "line"]].transform("first")
    return [
        f'{table.at(line)}: the scene "{row["scene"]}" of "{row["image"]}" is the one that line '
        f'{first["line"][line]} calls "{first["scene"][line]}". Name it in one way.'
        for line, row in rows[rows["scene"] != first["scene"]].iterrows()
    ]
