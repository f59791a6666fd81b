"""A user's own matrix of stains by locations, and its table of locations."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Points
from embryomap.embryos import EMBRYO_ID, with_embryo_ids
from embryomap.errors import InputError, raise_problems
from embryomap.io.sheets.headers import column_of, is_note
from embryomap.io.sheets.samples import (
    DESCRIPTIVE,
    EXTRA_PREFIX,
    REQUIRED,
    describe_samples,
    read_sample_table,
    repeated_rows,
    warn_of_scene_note,
)
from embryomap.io.sheets.tables import NUMBER, Table, read_numbers, read_user_table
from embryomap.limits import MOST_LOCATIONS

# These columns are never locations, even if they hold numbers.
NOT_LOCATIONS = {"batch", "flip", "mask", "replicate", "n_images", "symbol", "id", EMBRYO_ID}
WHOLE_NUMBER = re.compile(r"\d+([.,]0)?")


@dataclass(frozen=True)
class GivenMatrix:
    """`values` is (rows of `samples`, locations). `positions` is None if none were given."""

    samples: pd.DataFrame
    locations: list[str]
    values: Floats
    positions: Points | None


def read_given_matrix(values_path: str, locations_path: str | None) -> GivenMatrix:
    """Read and check a matrix. Its `samples` are like a sheet's, with the user's own columns.

    The values of an excluded row are not read, and are 0.
    """
    if locations_path:
        names, positions = read_locations(locations_path)
        table = read_sample_table(values_path, DESCRIPTIVE, locations=names)
        columns = _match_locations(table, names, locations_path)
    else:
        table = read_sample_table(values_path, DESCRIPTIVE, find_locations=_evident_locations)
        columns = _guess_locations(table)
        names, positions = columns, None
    if len(columns) > MOST_LOCATIONS:
        raise InputError(
            f"{table.path}: {len(columns):,} locations; the limit is {MOST_LOCATIONS:,}."
        )

    samples, problems = describe_samples(table)
    notes = table.cells[_other_columns(table)].drop(columns=columns)
    if EMBRYO_ID in notes and notes[EMBRYO_ID].eq(with_embryo_ids(samples)[EMBRYO_ID]).all():
        notes = notes.drop(columns=EMBRYO_ID)  # These are our own ids, in a matrix that we wrote.
    if _is_scene_a_note(table, samples):
        notes = notes.assign(scene=samples["scene"])
        samples["scene"] = ""
    problems += repeated_rows(table, samples, "image")

    used = (samples["exclude"] == "").to_numpy()
    values = np.zeros((len(samples), len(columns)))
    if used.any():
        included = Table(table.path, table.cells[used], table.separator)
        try:
            values[used] = read_numbers(included, columns, signed=False)
        except InputError as error:
            problems += str(error).splitlines()
    raise_problems(problems)
    return GivenMatrix(samples.join(notes.add_prefix(EXTRA_PREFIX)), names, values, positions)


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
                f'locations. Rename it to "note: {name}", or list them in matrix.locations.'
            )
        if is_numeric or is_in_series:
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
