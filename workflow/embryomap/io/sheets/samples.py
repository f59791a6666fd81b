"""The sample sheet, which has one row for each stain in each picture.

A user's matrix describes its rows with the same columns, so its reader shares the functions that
find and check them. Every cell stays text, and an empty cell is "".
"""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import pandas as pd

from embryomap.errors import raise_problems
from embryomap.io.sheets.files import UNSAVED_FORMULA
from embryomap.io.sheets.headers import column_of, name_columns
from embryomap.io.sheets.labels import (
    NO,
    STATEMENTS,
    dated_genes,
    is_date,
    parse_flip,
    parse_stage,
    parse_view,
    plain_integer,
    read_statements,
    tidy,
)
from embryomap.io.sheets.pictures import (
    SAME_PICTURE,
    STATED_ONCE,
    conflicts,
    embryo_keys,
    exists,
    processed_copies,
    scenes_in_sheet,
    stated_once,
    with_outlines_shared,
    with_sets_joined,
    without_repeats_of_sets,
)
from embryomap.io.sheets.tables import (
    MISSING_VALUES,
    NUMBER,
    Table,
    failed_formulas,
    read_user_table,
)
from embryomap.settings import MAX_PIXEL_MICRONS

REQUIRED = ("image", "gene")
DESCRIPTIVE = ("stage", "view", "scene", "channel", "condition", "exclude")  # A matrix's too.
OPTIONAL = (*DESCRIPTIVE, *STATEMENTS, "flip", "mask", "outline_from", "pixel_size_um")
# The columns that name files, and those that get the files' paths.
PATH_COLUMNS = {"image": "path", "mask": "mask_path", "outline_from": "outline_path"}
# Every source of samples provides these columns. The user's own follow them.
COLUMNS = (*REQUIRED, *OPTIONAL, *PATH_COLUMNS.values(), "line")
# The headers of these may be spelt in several ways, like ours. They travel as the user's own.
CARRIED = ("batch",)
EXTRA_PREFIX = "sheet:"  # It keeps the user's own columns apart from ours, whatever their names.

SHEET_KEY = ["image", "scene", "channel"]  # These tell one row of a sheet from every other.

# Under `exclude`, these words are neither a plain no nor a reason to leave a row out.
NO_REASONS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "ok", "keep", "include", "included")
# A column of ages without a single number is taken for a note, so its formulas need their values.
AGE_HEADER = r"(?i)^(embryo.)?age(?![a-z])"
CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x1f]"


def read_sheet(path: str | Path) -> pd.DataFrame:
    """Read and check a sample sheet, and report all of its problems at once.

    The result is indexed by line number. It has COLUMNS, in which `path`, `mask_path` and
    `outline_path` lead to the files, and then the user's own columns, each with EXTRA_PREFIX.
    """
    table = read_sample_table(path, OPTIONAL)
    samples, problems = describe_samples(table)
    used = samples["exclude"] == ""

    samples["flip"], wrong_flips = _read_flips(table, used)
    samples[list(STATEMENTS)], notes, wrong_statements = read_statements(table, used)
    problems += wrong_flips + wrong_statements

    samples["pixel_size_um"], wrong_sizes = _read_pixel_sizes(table, used)
    problems += wrong_sizes

    for column, target in PATH_COLUMNS.items():
        samples[column] = table.cells.get(column, "")
        samples[target], missing = _find_files(table, samples[column], used)
        problems += missing

    if samples["scene"].any():
        found = samples[samples["path"].map(exists)]
        samples.loc[found.index, "scene"], is_note, misnamed = scenes_in_sheet(table, found)
        problems += misnamed
        if is_note:
            notes.append("scene")
        for line, reason in processed_copies(samples[used]).items():
            samples.loc[line, "exclude"] = reason
        used = samples["exclude"] == ""

    # The dyes of a double stain tell its rows apart, as channels do.
    is_repeated = samples[used].duplicated([*SAME_PICTURE, "channel"], keep=False)
    samples.loc[is_repeated & (samples["channel"] == ""), "channel"] = samples["dye"]
    problems += repeated_rows(table, samples, "path")

    stains, wrong_sets = with_sets_joined(table, samples[used], samples[~used])
    stains, wrong_outlines = with_outlines_shared(table, stains)
    raise_problems(problems + wrong_sets + wrong_outlines + conflicts(table, stains))
    for column in (*STATED_ONCE, "mask_path"):
        stains[column] = stated_once(stains[column], embryo_keys(stains))
    samples = pd.concat([without_repeats_of_sets(table, stains), samples[~used]]).sort_index()

    ours = [name for name in (*REQUIRED, *OPTIONAL) if name not in notes]
    return samples.join(table.cells.drop(columns=ours, errors="ignore").add_prefix(EXTRA_PREFIX))


def complete(samples: pd.DataFrame) -> pd.DataFrame:
    """Add any of COLUMNS that `samples` lacks, as empty text, and put them first."""
    extra = [name for name in samples if name not in COLUMNS]
    return samples.reindex(columns=[*COLUMNS, *extra], fill_value="").astype(object)


def read_sample_table(
    path: str | Path,
    optional: Sequence[str],
    locations: Collection[str] = (),
    find_locations: Callable[[pd.DataFrame], Collection[str]] = lambda cells: (),
    image_stand_ins: Sequence[str] = (),
) -> Table:
    """Read a sheet or a matrix, and give our names to the headers that are variants of them.

    A matrix's locations are never taken for misspelt headers. They are either listed in
    `locations`, or picked out of the cells by `find_locations`. Where no column names the image,
    the first of `image_stand_ins` that the table has does.
    """
    optional = (*optional, *CARRIED)
    known = {*REQUIRED, *optional}
    listed = {name.casefold() for name in locations}

    def score(cells: list[str], _below: list[str]) -> int:
        """Count the known headers in a line, to find the line that is the header.

        Variants count in full only beside an image and a gene, or a legend would compete.
        """
        named = known.intersection(map(column_of, cells))
        exact = known.intersection(map(str.casefold, cells))
        return len(named) if named.issuperset(REQUIRED) else max(len(exact), min(len(named), 1))

    def renaming(cells: pd.DataFrame, where: str) -> dict[str, str]:
        unlisted = cells[[name for name in cells if name.casefold() not in listed or name in known]]
        renamed = {}
        if "image" not in map(column_of, unlisted.columns):
            present = [name for own in image_stand_ins for name in cells if name.casefold() == own]
            renamed = dict.fromkeys(present[:1], "image")
        unlisted = unlisted.rename(columns=renamed)
        return renamed | name_columns(unlisted, where, REQUIRED, optional, find_locations(unlisted))

    return read_user_table(path, REQUIRED, optional, score, renaming)


def describe_samples(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Return the REQUIRED and DESCRIPTIVE columns in one spelling each, and their problems."""
    given = [name for name in (*REQUIRED, *DESCRIPTIVE) if name in table.cells]
    samples = complete(table.cells[given].assign(line=table.cells.index.astype(str)))
    for column in ("scene", "channel", "exclude"):
        samples[column] = _map_distinct(samples[column], plain_integer)
    samples.loc[samples["exclude"].str.casefold().isin(NO), "exclude"] = ""
    used = samples[samples["exclude"] == ""]

    # A failed formula would be misreported by the other checks, so it stops the reading here.
    counted = table.cells.filter([*REQUIRED, *OPTIONAL, *CARRIED])
    ages = table.cells.filter(regex=AGE_HEADER).loc[used.index]
    raise_problems(
        failed_formulas(table, counted.loc[used.index])
        + failed_formulas(table, samples[["exclude"]])
        + failed_formulas(table, ages.where(ages == UNSAVED_FORMULA, ""))
    )
    problems = _cell_problems(table, used)
    problems += [
        f'{table.at(line)}: "{text}" under exclude would leave the row out. Empty it instead.'
        for line, text in samples["exclude"].items()
        if text.casefold() in NO_REASONS
    ]
    # An excluded row is not checked, but a date in it must still not name a dataset.
    samples.loc[samples["stage"].isin(_dates(samples["stage"])), "stage"] = ""
    for column, parse in (("gene", tidy), ("condition", tidy), ("view", parse_view)):
        samples[column] = _map_distinct(samples[column], parse)
    samples["stage"] = _in_one_case(_map_distinct(samples["stage"], parse_stage))
    samples["channel"] = _in_one_case(samples["channel"])
    return samples, problems + _condition_problems(table, samples.loc[used.index, "condition"])


def repeated_rows(table: Table, samples: pd.DataFrame, identity: str) -> list[str]:
    """Report the rows that repeat a scene and channel of an image, known by its `identity`."""
    used = samples[(samples["exclude"] == "") & (samples["image"] != "")]
    first_line = used.groupby([identity, "scene", "channel"])["line"].transform("first")
    problems = []
    for line, row in used[first_line != used["line"]].iterrows():
        channel = f' with the channel "{row["channel"]}"' if row["channel"] else ""
        problems.append(
            f'{table.at(line)}: the image "{row["image"]}"{channel} is already listed on line '
            f"{first_line[line]}."
        )
    return problems


def _cell_problems(table: Table, used: pd.DataFrame) -> list[str]:
    """Report cells that are empty, that Excel has turned into dates, or that are not text."""
    problems = []
    for column in REQUIRED:
        for line in used.index[used[column] == ""]:
            problems.append(f"{table.at(line)}: the {column} is empty.")
    for column, example in (("gene", "Sep2"), ("stage", "4-6")):
        cells = used[column]
        for line, text in cells[cells.isin(_dates(cells))].items():
            problems.append(
                f'{table.at(line)}: the {column} "{text}" looks like a date. Excel turns text such '
                f"as {example} into dates: format the column as text, and type it again."
            )
    for column in ("gene", "stage", "view", "condition"):
        cells = used[column]
        for line, text in cells[cells.str.contains(CONTROL_CHARACTER)].items():
            problems.append(f"{table.at(line)}: the {column} {text!r} holds a control character.")
    return problems


def _dates(column: pd.Series) -> set[str]:
    texts = column.unique()
    return dated_genes(texts) if column.name == "gene" else set(filter(is_date, texts))


def _map_distinct(column: pd.Series, parse: Callable[[str], str | None]) -> pd.Series:
    """Parse each distinct text once, since a long sheet repeats a few of them."""
    return column.map({text: parse(text) for text in column.unique()}).astype(object)


def _in_one_case(column: pd.Series) -> pd.Series:
    """Give one spelling to texts that differ only in case."""
    spelling = {text.casefold(): text for text in sorted(column.unique())}
    return _map_distinct(column, lambda text: spelling[text.casefold()])


def _condition_problems(table: Table, conditions: pd.Series) -> list[str]:
    """Report missing conditions, and those that differ only in case or by a final full stop.

    Such a difference may be a slip (WT, wt) or two genotypes (dl, Dl), so we do not guess.
    """
    problems = []
    seen: dict[str, str] = {}
    for line, name in conditions.drop_duplicates().items():
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:
            problems.append(
                f'{table.at(line)}: the conditions "{name}" and "{other}" differ only in case '
                "or by a full stop. Use one spelling or, if they are two conditions, clearly "
                "different names."
            )
    if any(seen):
        problems += [
            f"{table.at(line)}: the condition is empty, but other rows have one."
            for line in conditions.index[conditions == ""]
        ]
    return problems


def _read_flips(table: Table, used: pd.Series) -> tuple[pd.Series | str, list[str]]:
    """Return each row's flip in our spelling, and the cells that are no flip."""
    if "flip" not in table.cells:
        return "", []
    flips = table.cells["flip"].map(parse_flip)
    problems = [
        f'{table.at(line)}: the flip "{text}" is not one of none, AP, DV and AP_DV. '
        "Name the axis to mirror, or empty the cell to leave it to the workflow."
        for line, text in table.cells["flip"][flips.isna() & used].items()
    ]
    return flips.fillna(""), problems


def _find_files(table: Table, names: pd.Series, used: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return the path of each named file, and report the missing ones, which keep their names."""
    folder = os.path.dirname(table.path)
    paths = names.map(lambda name: _locate(folder, name) if name else "")
    problems = [
        f'{table.at(line)}: no file "{name}" (paths are relative to the sheet\'s folder).'
        for line, name in names[used & paths.isna()].items()
    ]
    return paths.where(paths.notna(), names), problems


def _locate(folder: str, name: str) -> str | None:
    """Find a file, although Windows writes backslashes and macOS may store accents apart."""
    slashed = name.replace("\\", "/")
    accented = [unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")]
    for spelling in (name, slashed, *accented):
        path = os.path.join(folder, spelling)
        if exists(path):
            # Past a link to a folder, shortening ".." would lead to another file.
            return path.replace("/./", "/") if ".." in path else os.path.normpath(path)
    return None


def _read_pixel_sizes(table: Table, used: pd.Series) -> tuple[pd.Series | str, list[str]]:
    """Return each row's pixel size in one spelling, and the cells that cannot be one."""
    if "pixel_size_um" not in table.cells:
        return "", []

    def parse(text: str) -> str | None:
        number = re.sub(r"\s*[uµμ]m$", "", text).replace(",", ".")
        if text.casefold() in (*MISSING_VALUES, "-", "?"):
            return ""
        if NUMBER.fullmatch(number) and number[0] != "−" and 0 < float(number) < MAX_PIXEL_MICRONS:
            return str(float(number))
        return None

    cells = table.cells["pixel_size_um"]
    sizes = _map_distinct(cells, parse)
    problems = [
        f'{table.at(line)}: the pixel size "{text}" is not a number of µm between 0 and '
        f"{MAX_PIXEL_MICRONS}, such as 0.65."
        for line, text in cells[sizes.isna() & used].items()
    ]
    return sizes.where(sizes.notna(), ""), problems
