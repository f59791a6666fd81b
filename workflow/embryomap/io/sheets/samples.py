"""The sample sheet: one row for each stain in each embryo.

The columns that describe a stain, which sample sheets and matrices share.

The `scene` column, which picks one of a file's images, or else is the user's own note.
"""

import logging
import os
import unicodedata
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import pandas as pd

from embryomap.errors import UnusableImageError, raise_problems
from embryomap.io.sheets.headers import column_of, name_columns
from embryomap.io.sheets.labels import (
    NO,
    STATEMENTS,
    dated_genes,
    is_date,
    parse_flip,
    parse_stage,
    parse_view,
    read_statements,
    tidy,
)
from embryomap.io.sheets.tables import Table, read_user_table

REQUIRED = ("image", "gene")
DESCRIPTIVE = ("stage", "view", "scene", "channel", "condition", "exclude")
COLUMNS = (*REQUIRED, *DESCRIPTIVE, *STATEMENTS, "flip", "mask", "path", "mask_path", "line")
"""What every source of samples provides, as text. A sheet's other columns follow them."""
SHEET_KEY = ["image", "scene", "channel"]
CARRIED = ("batch",)
"""Found under their variants like ours, and then passed on with the user's own columns."""
NO_REASONS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "ok", "keep", "include", "included")
"""Under exclude, these are neither a plain no nor a reason to leave a row out."""
CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x1f]"
EXTRA_PREFIX = "sheet:"
"""Keeps a user's own columns apart from ours, whatever they are called."""


def complete(samples: pd.DataFrame) -> pd.DataFrame:
    extra = [name for name in samples if name not in COLUMNS]
    return samples.reindex(columns=[*COLUMNS, *extra], fill_value="").astype(object)


def read_sample_table(
    path: str | Path,
    optional: Sequence[str],
    locations: Collection[str] = (),
    find_locations: Callable[[pd.DataFrame], Collection[str]] = lambda cells: (),
) -> Table:
    """A sheet or a matrix, with our names in place of their variants."""
    optional = (*optional, *CARRIED)
    known = {*REQUIRED, *optional}
    listed = {name.casefold() for name in locations}

    def score(cells: list[str], _below: list[str]) -> int:
        """Variants count in full only beside an image and a gene, or a legend would compete."""
        named = known.intersection(map(column_of, cells))
        exact = known.intersection(map(str.casefold, cells))
        return len(named) if named.issuperset(REQUIRED) else max(len(exact), bool(named))

    def renaming(cells: pd.DataFrame, where: str) -> dict[str, str]:
        unlisted = cells[[name for name in cells if name.casefold() not in listed or name in known]]
        return name_columns(unlisted, where, REQUIRED, optional, find_locations(unlisted))

    return read_user_table(path, REQUIRED, optional, score, renaming)


def describe_samples(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The shared columns in their one spelling, and what is wrong with them."""
    given = [name for name in (*REQUIRED, *DESCRIPTIVE) if name in table.cells]
    samples = complete(table.cells[given].assign(line=table.cells.index.astype(str)))
    samples.loc[samples["exclude"].str.casefold().isin(NO), "exclude"] = ""
    used = samples[samples["exclude"] == ""]
    problems = [
        f"{table.at(line)}: the {column} is empty."
        for column in REQUIRED
        for line in used.index[used[column] == ""]
    ]
    problems += [
        f'{table.at(line)}: the {column} "{text}" looks like a date. Excel turns text such as '
        f"{example} into dates: format the column as text, and type it again."
        for column, example in (("gene", "Sep2"), ("stage", "4-6"))
        for line, text in used[column][used[column].isin(_dates(used[column]))].items()
    ]
    problems += [
        f"{table.at(line)}: the {column} {text!r} holds a control character."
        for column in ("gene", "stage", "view", "condition")
        for line, text in used[column][used[column].str.contains(CONTROL_CHARACTER)].items()
    ]
    problems += [
        f'{table.at(line)}: "{text}" under exclude would leave the row out. Empty it instead.'
        for line, text in samples["exclude"].items()
        if text.casefold() in NO_REASONS
    ]
    # An excluded row is not checked, but its date must still not name a dataset.
    samples.loc[samples["stage"].isin(_dates(samples["stage"])), "stage"] = ""
    for column, parse in (("gene", tidy), ("condition", tidy), ("view", parse_view)):
        samples[column] = _map_distinct(samples[column], parse)
    samples["stage"] = _one_case(_map_distinct(samples["stage"], parse_stage))
    samples["channel"] = _one_case(samples["channel"])
    return samples, problems + _condition_problems(table, samples.loc[used.index, "condition"])


def repeated_rows(table: Table, samples: pd.DataFrame, identity: str) -> list[str]:
    """Rows that name the same image, by the column `identity`, and its same scene and channel."""
    used = samples[(samples["exclude"] == "") & (samples["image"] != "")]
    first = used.groupby([identity, "scene", "channel"])["line"].transform("first")
    return [
        f'{table.at(line)}: the image "{row["image"]}"'
        + (f' with the channel "{row["channel"]}"' if row["channel"] else "")
        + f" is already listed on line {first[line]}."
        for line, row in used[first != used["line"]].iterrows()
    ]


def _dates(column: pd.Series) -> set[str]:
    texts = column.unique()
    return dated_genes(texts) if column.name == "gene" else set(filter(is_date, texts))


def _map_distinct(column: pd.Series, parse: Callable[[str], str]) -> pd.Series:
    return column.map({text: parse(text) for text in column.unique()}).astype(object)


def _one_case(column: pd.Series) -> pd.Series:
    spelling = {text.casefold(): text for text in sorted(column.unique())}
    return _map_distinct(column, lambda text: spelling[text.casefold()])


def _condition_problems(table: Table, conditions: pd.Series) -> list[str]:
    """Case may be a slip (WT, wt) or two genotypes (dl, Dl), so it is not guessed."""
    problems = []
    seen: dict[str, str] = {}
    for line, name in conditions.drop_duplicates().items():
        if (other := seen.setdefault(name.casefold(), name)) != name:
            problems.append(
                f'{table.at(line)}: the conditions "{name}" and "{other}" differ only in case. '
                "Use one spelling or, if they are two conditions, clearly different names."
            )
    if any(seen):
        problems += [
            f"{table.at(line)}: the condition is empty, but other rows have one."
            for line in conditions.index[conditions == ""]
        ]
    return problems


log = logging.getLogger(__name__)


def scenes_in_sheet(table: Table, samples: pd.DataFrame) -> tuple[pd.Series, bool, list[str]]:
    """The rows' scenes, whether the column stays a note, and what is wrong."""
    scenes, used = samples["scene"], samples[samples["exclude"] == ""]
    used = used[used["path"].isin(used["path"][used["scene"] != ""])]
    if used.empty:
        return scenes, False, []
    names = {path: _scene_names(path) for path in used["path"].unique()}
    found = used["path"].combine(used["scene"], lambda path, scene: _position(names[path], scene))
    counts = samples["path"].map({path: len(held) for path, held in names.items()})
    if (found.notna() & (counts[used.index] > 1)).any():
        return scenes, False, _named_twice(table, used[found.notna()], found)
    # A file that is damaged, or holds several images, is rejected later with its own reason.
    noted = (scenes != "") & ((counts == 1) | counts.isna())
    if noted.any():
        _say_note(table, scenes[noted], "picks no image out of a file that holds several")
    return scenes.mask(noted, ""), bool(noted.any()), []


def scenes_in_matrix(table: Table, samples: pd.DataFrame) -> tuple[pd.Series, bool]:
    """With no files to look into, scenes count where they tell an image's embryos apart."""
    scenes, used = samples["scene"], samples[samples["exclude"] == ""]
    if not scenes.any() or (used.groupby("image")["scene"].nunique() > 1).any():
        return scenes, False
    _say_note(table, scenes[scenes != ""], "tells no two rows of an image apart")
    return scenes.mask(scenes != "", ""), True


def _say_note(table: Table, scenes: pd.Series, why: str) -> None:
    where = table.at(scenes.index[0])
    log.warning('%s: the scene "%s" %s, so it stays a note.', where, scenes.iloc[0], why)


def _scene_names(path: str) -> list[str]:
    from embryomap.io.microscopes.images import list_scenes  # Most sheets need no reader.

    try:
        return [scene.name for scene in list_scenes(path)]
    except UnusableImageError:
        return []


def _position(names: list[str], scene: str) -> int | None:
    from embryomap.io.microscopes.scenes import find_scene

    try:
        return find_scene(names, scene)
    except UnusableImageError:
        return None


def _named_twice(table: Table, rows: pd.DataFrame, positions: pd.Series) -> list[str]:
    """Two names for one image would make two embryos of it."""
    first = rows.groupby([rows["path"], positions[rows.index]])[["scene", "line"]].transform(
        "first"
    )
    return [
        f'{table.at(line)}: the scene "{row["scene"]}" of "{row["image"]}" is the one that line '
        f'{first["line"][line]} calls "{first["scene"][line]}". Name it in one way.'
        for line, row in rows[rows["scene"] != first["scene"]].iterrows()
    ]


OPTIONAL = (*DESCRIPTIVE, *STATEMENTS, "flip", "mask")
SAID_ONCE = ("flip", "mask", "kind", "anterior", "dorsal")
"""One row of an embryo may give these for all."""
SHARED_BY_AN_EMBRYO = ("stage", "view", "condition", *SAID_ONCE)
EMBRYO = ["path", "scene"]


def read_sheet(path: str | Path) -> pd.DataFrame:
    """The sheet's rows, with `path` and `mask_path` leading to their files."""
    table = read_sample_table(path, OPTIONAL)
    samples, problems = describe_samples(table)
    used = samples["exclude"] == ""
    if "flip" in table.cells:
        flips = table.cells["flip"].map(parse_flip)
        samples["flip"] = flips.fillna("")
        problems += [
            f'{table.at(line)}: the flip "{text}" is not one of none, AP, DV and AP_DV. '
            "Name the axis to mirror, or empty the cell to leave it to the workflow."
            for line, text in table.cells["flip"][flips.isna() & used].items()
        ]
    samples[list(STATEMENTS)], notes, misstated = read_statements(table, used)
    problems += misstated
    samples["mask"] = table.cells.get("mask", "")
    folder = os.path.dirname(path)
    for column, target in (("image", "path"), ("mask", "mask_path")):
        samples[target] = [name and _locate(folder, name) for name in samples[column]]
        problems += [
            f'{table.at(line)}: no file "{name}" (paths are relative to the sheet\'s folder).'
            for line, name in samples[column][used & samples[target].isna()].items()
        ]
        samples[target] = samples[target].fillna(samples[column])
    found = samples[samples["path"].map(os.path.isfile)] if samples["scene"].any() else samples
    samples.loc[found.index, "scene"], is_note, misnamed = scenes_in_sheet(table, found)
    notes += ["scene"] * is_note
    problems += misnamed
    # The dyes of a double stain tell its rows apart, as channels do.
    is_double = samples[used].duplicated([*EMBRYO, "channel"], keep=False) & (
        samples["channel"] == ""
    )
    samples.loc[is_double, "channel"] = samples["dye"]
    raise_problems(problems + repeated_rows(table, samples, "path") + _conflicts(table, samples))
    for column in (*SAID_ONCE, "mask_path"):
        samples.loc[used, column] = _fill_within_embryo(samples[used], column)
    extra = table.cells.drop(columns=list({*REQUIRED, *OPTIONAL} - {*notes}), errors="ignore")
    return samples.join(extra.add_prefix(EXTRA_PREFIX))


def _locate(folder: str, name: str) -> str | None:
    """Windows writes backslashes, and macOS may store accents as separate characters."""
    slashed = name.replace("\\", "/")
    for spelling in (name, slashed, *(unicodedata.normalize(f, slashed) for f in ("NFC", "NFD"))):
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return os.path.normpath(path) if ".." not in path else path.replace("/./", "/")
    return None


def _conflicts(table: Table, samples: pd.DataFrame) -> list[str]:
    """The channels of one file show one embryo, so they cannot disagree about it."""
    used = samples[(samples["exclude"] == "") & (samples["image"] != "")]
    shared = used[used.duplicated(EMBRYO, keep=False) & ~used.duplicated([*EMBRYO, "channel"])]
    problems = []
    for column in SHARED_BY_AN_EMBRYO:
        rows = shared[shared[column] != ""] if column in SAID_ONCE else shared
        first = rows.groupby(EMBRYO)[[column, "line"]].transform("first")
        problems += [
            f'{table.at(line)}: the {column} "{row[column]}" differs from that of the same image '
            f"on line {first['line'][line]}."
            for line, row in rows[rows[column] != first[column]].iterrows()
        ]
    return problems


def _fill_within_embryo(samples: pd.DataFrame, column: str) -> pd.Series:
    given = samples[column].mask(samples[column] == "")
    return given.groupby([samples[name] for name in EMBRYO]).transform("first").fillna("")
