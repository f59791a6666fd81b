"""A user's own matrix of stains by locations, and its table of locations."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Points
from embryomap.embryos import EMBRYO_ID, with_embryo_ids
from embryomap.errors import InputError, raise_problems
from embryomap.io.sheets.files import spreadsheet_fault
from embryomap.io.sheets.headers import column_of, is_note
from embryomap.io.sheets.pictures import warn_of_scene_note
from embryomap.io.sheets.samples import (
    DESCRIPTIVE,
    EXTRA_PREFIX,
    REQUIRED,
    describe_samples,
    read_sample_table,
    repeated_rows,
)
from embryomap.io.sheets.tables import MISSING_VALUES, NUMBER, Table, read_numbers, read_user_table
from embryomap.limits import MOST_LOCATIONS

# These columns are never locations, even if they hold numbers.
NOT_LOCATIONS = {"batch", "flip", "mask", "replicate", "n_images", "symbol", "id", EMBRYO_ID}
WHOLE_NUMBER = re.compile(r"\d+([.,]0)?")
EMBRYO_HEADERS = (EMBRYO_ID, "embryo")  # Without a column `image`, these name the rows.
WHOLE_EGG = {"percent": 100, "fraction": 1}  # The length of the egg in each unit of positions.
STATE_THE_UNIT = "set matrix.positions to percent or fraction of egg length"


@dataclass(frozen=True)
class GivenMatrix:
    """`values` is (rows of `samples`, locations). `positions` is None if none were given.

    Only a table of profiles, whose positions lie along one axis, may have NaN among its values.
    """

    samples: pd.DataFrame
    locations: list[str]
    values: Floats
    positions: Points | None


def read_given_matrix(
    values_path: str, locations_path: str | None, unit: str | None = None
) -> GivenMatrix:
    """Read and check a matrix. Its `samples` are like a sheet's, with the user's own columns.

    `unit` is the setting `matrix.positions`. The values of an excluded row are not read, and are 0.
    """
    if unit and unit not in WHOLE_EGG:
        raise InputError(f'Positions are in {" or ".join(WHOLE_EGG)}, and not in "{unit}".')
    names, positions = read_locations(locations_path) if locations_path else ([], None)
    table = read_sample_table(
        values_path,
        DESCRIPTIVE,
        locations=names,
        find_locations=lambda cells: () if names else _evident_locations(cells),
        image_stand_ins=EMBRYO_HEADERS,
    )
    if locations_path:
        columns = _match_locations(table, names, locations_path)
    elif unit:
        names, positions = _positions_in_headers(table)
        columns = names
    else:
        names = columns = _guess_locations(table)
    if len(columns) > MOST_LOCATIONS:
        raise InputError(
            f"{table.path}: {len(columns):,} locations; the limit is {MOST_LOCATIONS:,}."
        )
    if positions is not None:
        positions = _as_fractions(positions, unit, locations_path or values_path)

    samples, problems = describe_samples(table)
    notes = table.cells[_other_columns(table)].drop(columns=columns)
    if _is_scene_a_note(table, samples):
        notes = notes.assign(scene=samples["scene"])
        samples["scene"] = ""
    samples = with_embryo_ids(samples)
    for name in [name for name in notes if name.casefold() == EMBRYO_ID]:
        own_ids = notes.pop(name)
        samples[EMBRYO_ID] = own_ids.where(own_ids != "", samples[EMBRYO_ID])
    problems += _tell_stains_apart(table, samples) + _embryos_in_two_conditions(table, samples)

    used = (samples["exclude"] == "").to_numpy()
    values = np.zeros((len(samples), len(columns)))
    if used.any():
        try:
            values[used] = _read_values(table, used, columns, is_profile(positions))
        except InputError as error:
            problems += str(error).splitlines()
    raise_problems(problems)
    return GivenMatrix(samples.join(notes.add_prefix(EXTRA_PREFIX)), names, values, positions)


def is_profile(positions: Points | None) -> bool:
    """Tell whether the positions vary along one axis only."""
    return positions is not None and np.count_nonzero(np.ptp(positions, axis=0)) == 1


def _positions_in_headers(table: Table) -> tuple[list[str], Points]:
    """Return the headers that are numbers, in rising order, and their places along the AP axis."""
    names = [name for name in _other_columns(table) if NUMBER.fullmatch(name)]
    along = {name: float(name.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for name in names}
    if len(set(along.values())) < max(len(names), 2):
        raise InputError(
            f"{table.path}: with matrix.positions, the headers of the values must be distinct "
            "numbers, such as 10, 10.5 and 11. Otherwise list them in matrix.locations."
        )
    names.sort(key=along.__getitem__)
    return names, np.array([(along[name], 0) for name in names])


def _as_fractions(positions: Points, unit: str | None, source: str) -> Points:
    """Convert positions to fractions of the egg. A map without a unit is left to span the embryo.

    A profile is never taken to span it, since most are cropped and every shift would be stretched.
    """
    if not unit and not is_profile(positions):
        return positions
    varies = np.ptp(positions, axis=0) > 0
    low, high = positions[:, varies].min(initial=np.inf), positions[:, varies].max(initial=0)
    fractions = positions / WHOLE_EGG[unit or "fraction"]
    is_outside = (fractions < 0) | (fractions > 1)
    found = f"{source}: the positions run from {low:g} to {high:g}"
    if is_outside[:, varies].any() and not unit:
        raise InputError(f"{found}, so their unit is unknown. Convert them, or {STATE_THE_UNIT}.")
    if is_outside[:, varies].any() or (unit == "percent" and high <= 1):
        raise InputError(f"{found}, which does not fit `matrix.positions: {unit}`.")
    if unit:
        is_outside |= ~varies
    return np.where(is_outside, 0.5, fractions)  # The other axis of a profile says nothing.


def _read_values(table: Table, used: Booleans, columns: list[str], may_lack: bool) -> Floats:
    """Return the values of the used rows. If they `may_lack` some, those are NaN."""
    cells = table.cells.loc[used, columns]
    is_missing = np.zeros(cells.shape, bool)
    if may_lack:
        spellings = [t for t in pd.unique(cells.to_numpy().ravel()) if t.lower() in MISSING_VALUES]
        is_missing = cells.isin(spellings).to_numpy()
        raise_problems([
            f"{table.at(line)}: the row has no values. Remove it, or fill in its `exclude`."
            for line in cells.index[is_missing.all(axis=1)]
        ])  # fmt: skip
        cells = cells.mask(is_missing, "0")
    values = read_numbers(replace(table, cells=cells), columns, signed=False)
    values[is_missing] = np.nan
    return values


def _tell_stains_apart(table: Table, samples: pd.DataFrame) -> list[str]:
    """Let genes stand in for the channels that an embryo's rows lack, and report true repeats."""
    stain = ["image", EMBRYO_ID, "channel"]
    genes = samples[samples["exclude"] == ""].groupby(stain)["gene"].transform("nunique")
    has_several = genes.reindex(samples.index, fill_value=0) > 1
    samples.loc[has_several & (samples["channel"] == ""), "channel"] = samples["gene"]
    pictures = samples.assign(picture=samples["image"] + "\t" + samples[EMBRYO_ID])
    return repeated_rows(table, pictures, "picture")


def _embryos_in_two_conditions(table: Table, samples: pd.DataFrame) -> list[str]:
    used = samples[samples["exclude"] == ""].drop_duplicates([EMBRYO_ID, "condition"])
    first = used.groupby(EMBRYO_ID)[["condition", "line"]].transform("first")
    return [
        f'{table.at(line)}: the embryo "{row[EMBRYO_ID]}" is in "{row["condition"]}" here, and in '
        f'"{first["condition"][line]}" on line {first["line"][line]}. If they are two embryos, '
        "give them different names."
        for line, row in used[used["line"] != first["line"]].iterrows()
    ]


def read_locations(path: str) -> tuple[list[str], Points | None]:
    """Return the locations' names and their (locations, 2) positions.

    The positions are None if x and y are empty, as the workflow leaves them when it had none.
    """
    table = read_user_table(path, ("location", "x", "y"))
    names = table.cells["location"]
    raise_problems([
        f'{table.at(line)}: the location "{name}" is empty or already listed.'
        for line, name in names[names.duplicated() | (names == "")].items()
    ])  # fmt: skip
    if not table.cells[["x", "y"]].to_numpy().any():
        return list(names), None
    positions = read_numbers(table, ["x", "y"])
    raise_problems([
        f'{table.at(line)}: the location "{name}" has the same x and y as an earlier one.'
        for line, name in names[pd.DataFrame(positions).duplicated().to_numpy()].items()
    ])  # fmt: skip
    return list(names), positions


def _is_scene_a_note(table: Table, samples: pd.DataFrame) -> bool:
    """With no files to look into, scenes count only if they tell an image's embryos apart."""
    scenes, used = samples["scene"], samples[samples["exclude"] == ""]
    if not scenes.any() or (used.groupby("image")["scene"].nunique() > 1).any():
        return False
    warn_of_scene_note(table, scenes[scenes != ""], "tells no two rows of an image apart")
    return True


def _other_columns(table: Table) -> list[str]:
    """Return the columns that are not ours, and so are either locations or notes."""
    return [name for name in table.cells if name not in (*REQUIRED, *DESCRIPTIVE)]


def _match_locations(table: Table, names: list[str], source: str) -> list[str]:
    """Return the matrix's column for each listed location.

    Other columns are notes, unless they are named like the locations and so were probably missed.
    """
    others = _other_columns(table)
    in_any_case = {name.casefold(): name for name in others}
    exact = set(others)
    columns = [name if name in exact else in_any_case.get(name.casefold(), "") for name in names]
    problems = [
        f'{table.path}: no column for the location "{name}" of {source}.'
        for name, column in zip(names, columns, strict=True)
        if not column
    ]
    stems, matched = set(map(_stem, names)), set(columns)
    problems += [
        f'{table.path}: the column "{name}" is not listed in {source}.'
        for name in others
        if name not in matched and _stem(name) in stems
    ]
    raise_problems(problems)
    return columns


def _evident_locations(cells: pd.DataFrame) -> set[str]:
    """Return the columns that belong to a numbered series, or that hold fractions.

    A lone column of whole numbers is not among them, since it could as well hold stages or flags.
    """
    stems = Counter(map(_stem, cells))

    def holds_fractions(name: str) -> bool:
        return any(NUMBER.fullmatch(t) and not WHOLE_NUMBER.fullmatch(t) for t in cells[name])

    return {name for name in map(str, cells) if stems[_stem(name)] > 1 or holds_fractions(name)}


def _guess_locations(table: Table) -> list[str]:
    """Without a table of locations, tell the locations from notes by their names and cells."""
    candidates = [
        name
        for name in _other_columns(table)
        if (column_of(name) or name.casefold()) not in NOT_LOCATIONS and not is_note(name)
    ]
    if not candidates:
        raise InputError(f"{table.path}: no columns of values follow image and gene.")
    stem, count = Counter(map(_stem, candidates)).most_common(1)[0]
    has_series = count > max(1, len(candidates) / 2)
    columns = []
    for name in candidates:
        is_numeric = any(map(NUMBER.fullmatch, table.cells[name]))
        is_in_series = has_series and _stem(name) == stem
        if has_series and is_numeric and not is_in_series:
            raise InputError(
                f'{table.path}: the column "{name}" holds numbers, but is not named like the '
                f'locations. Rename it to "note: {name}", or list them in matrix.locations. '
                f"If the headers are positions, {STATE_THE_UNIT}."
            )
        # A location whose formulas have all failed must be reported, and not pass for a note.
        if is_numeric or is_in_series or all(map(spreadsheet_fault, table.cells[name])):
            columns.append(name)
    if not columns:
        raise InputError(f"{table.path}: no column holds numbers.")
    if has_series:
        # A numbered series has its own order, so that moving columns changes no result.
        columns.sort(key=lambda name: [int(digits) for digits in re.findall(r"\d+", name)])
    return columns


def _stem(name: str) -> str:
    """Return what the names of a numbered series share: `t#` for t1, t2 and so on."""
    return re.sub(r"\d+", "#", name.casefold())
