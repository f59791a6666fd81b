"""A user's own image-by-location matrix, and its table of locations."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Points
from embryomap.errors import InputError, raise_problems
from embryomap.io.sheets.headers import column_of, is_note
from embryomap.io.sheets.samples import (
    DESCRIPTIVE,
    EXTRA_PREFIX,
    REQUIRED,
    describe_samples,
    read_sample_table,
    repeated_rows,
    scenes_in_matrix,
)
from embryomap.io.sheets.tables import NUMBER, Table, read_numbers, read_user_table
from embryomap.limits import MOST_LOCATIONS

NOTES = {"batch", "flip", "mask", "replicate", "n_images", "symbol", "id", "embryo_id"}
"""Columns that are never locations, even if they hold numbers."""
WHOLE = re.compile(r"\d+([.,]0)?")


@dataclass(frozen=True)
class GivenMatrix:
    """`values` has a row for each row of `samples`. `positions` is None without locations."""

    samples: pd.DataFrame
    locations: list[str]
    values: Floats
    positions: Points | None


def read_given_matrix(values_path: str, locations_path: str | None) -> GivenMatrix:
    if locations_path:
        names, positions = read_locations(locations_path)
        table = read_sample_table(values_path, DESCRIPTIVE, locations=names)
        columns = _match_locations(table, _others(table), names, locations_path)
    else:
        positions = None
        table = read_sample_table(values_path, DESCRIPTIVE, find_locations=_evident_locations)
        columns = names = _numeric_columns(table, _others(table))
    if len(columns) > MOST_LOCATIONS:
        raise InputError(
            f"{table.path}: {len(columns):,} locations; the limit is {MOST_LOCATIONS:,}."
        )
    samples, problems = describe_samples(table)
    samples["scene"], is_noted = scenes_in_matrix(table, samples)
    problems += repeated_rows(table, samples, "image")
    used = (samples["exclude"] == "").to_numpy()
    values = np.zeros((len(samples), len(columns)))
    try:
        if used.any():
            included = Table(table.path, table.cells[used], table.separator)
            values[used] = read_numbers(included, columns, signed=False)
    except InputError as error:
        problems += str(error).splitlines()
    raise_problems(problems)
    extra = table.cells[_others(table) + ["scene"] * is_noted].drop(columns=columns)
    return GivenMatrix(samples.join(extra.add_prefix(EXTRA_PREFIX)), names, values, positions)


def read_locations(path: str) -> tuple[list[str], Points | None]:
    """Names and positions. The workflow leaves x and y empty where it was given none."""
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


def _others(table: Table) -> list[str]:
    return [name for name in table.cells if name not in (*REQUIRED, *DESCRIPTIVE)]


def _evident_locations(cells: pd.DataFrame) -> set[str]:
    """A numbered series, or fractions. Whole numbers could as well be stages or flags."""
    stems = Counter(map(_stem, cells))
    return {
        name
        for name in map(str, cells)
        if stems[_stem(name)] > 1
        or any(NUMBER.fullmatch(text) and not WHOLE.fullmatch(text) for text in cells[name])
    }


def _match_locations(table: Table, others: list[str], names: list[str], source: str) -> list[str]:
    """The matrix's column for each location. Other columns are notes, unless named like one."""
    spelled = {name.casefold(): name for name in others} | {name: name for name in others}
    columns = [spelled.get(name) or spelled.get(name.casefold(), "") for name in names]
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


def _numeric_columns(table: Table, others: list[str]) -> list[str]:
    """Without a table of locations, tell locations from notes by their names and cells."""
    others = [
        name
        for name in others
        if (column_of(name) or name.casefold()) not in NOTES and not is_note(name)
    ]
    if not others:
        raise InputError(f"{table.path}: no columns of values follow image and gene.")
    stem, count = Counter(map(_stem, others)).most_common(1)[0]
    has_series = count > max(1, len(others) / 2)
    columns = []
    for name in others:
        numeric = any(map(NUMBER.fullmatch, table.cells[name]))
        if has_series and numeric and _stem(name) != stem:
            raise InputError(
                f'{table.path}: the column "{name}" holds numbers, but is not named like the '
                f'locations. Rename it to "note: {name}", or list them in matrix.locations.'
            )
        if numeric or (has_series and _stem(name) == stem):
            columns.append(name)
    if not columns:
        raise InputError(f"{table.path}: no column holds numbers.")
    # A numbered series has its own order, so that moving columns changes no result.
    return (
        sorted(columns, key=lambda name: [*map(int, re.findall(r"\d+", name))])
        if has_series
        else columns
    )


def _stem(name: str) -> str:
    return re.sub(r"\d+", "#", name.casefold())
