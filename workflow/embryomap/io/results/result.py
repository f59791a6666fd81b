"""Declare the tables of an analysis once, for the workflow, the workbook and Python alike.

Each analysis subclasses `Result` and lists its tables as `ResultTable` attributes. A table reads
the same whether it was just computed or comes from a results folder.
"""

import io
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar, overload

import pandas as pd

from embryomap.io.results.tables import read_table, table_bytes, write_table
from embryomap.mesh.cells import Cells
from embryomap.patterns import Patterns


@dataclass
class ResultTable:
    """The file name and column types of one result table.

    On a Result class, the attribute is this declaration. On an instance it is a DataFrame, which
    is read when it is first used.

    `text`, `flags` and `numbers` each list columns, separated by spaces. The columns in
    `tables.LABELS` are always text, and any column that is not listed holds numbers.
    """

    name: str  # The file's path in its folder, where {k} stands for the number of domains.
    text: str = ""
    flags: str = ""  # These hold true or false.
    numbers: str = ""  # For a table with the user's own columns: all but these are then text.
    sheet: str = ""  # Its worksheet's title in tables.xlsx, or "" if it is not in the workbook.
    sheet_rows: str = ""  # If given, only the rows with this flag go into the workbook.

    def __set_name__(self, owner: type, key: str) -> None:
        self.key = key

    @overload
    def __get__(self, result: None, owner: type) -> Self: ...
    @overload
    def __get__(self, result: "Result", owner: type) -> pd.DataFrame: ...
    def __get__(self, result: "Result | None", owner: type) -> "Self | pd.DataFrame":
        if result is None:
            return self
        if self.key not in result.sources:
            raise AttributeError(f"This result has no {self.key}.")
        source = result.sources[self.key]
        if isinstance(source, pd.DataFrame):
            # It passes through text, so that a notebook sees just what the workflow would write.
            source = io.BytesIO(table_bytes(source))
        table = self.read(source)
        vars(result)[self.key] = table  # From now on, Python finds it without calling this method.
        return table

    def read(self, source: str | Path | io.BytesIO) -> pd.DataFrame:
        """Read the table with its declared types. Flags become bool unless some are missing."""
        numbers = self.numbers.split() or None
        table = read_table(source, self.text.split(), numbers=numbers)
        flags = [name for name in self.flags.split() if name in table and not table[name].hasnans]
        return table.assign(**{name: table[name].astype(bool) for name in flags})

    def match(self, path: str) -> dict[str, str | int] | None:
        """Return the dataset, grid and k in a path of the results folder, if it is this table's."""
        name = re.escape(self.name).replace(r"\{k\}", r"(?P<k>\d+)")
        found = re.fullmatch(rf"(?:(?P<dataset>[^/]+)/(?P<grid>[^/]+)/)?{name}", path)
        if found is None:
            return None
        parts = {key: text for key, text in found.groupdict().items() if text}
        return {key: int(text) if key == "k" else text for key, text in parts.items()}


@dataclass(frozen=True)
class Origin:
    """What figures and later steps need to know of the patterns behind a result."""

    title: str = "No stated stage"
    cells: Cells | None = None
    symbols: Mapping[str, str] = field(default_factory=dict)  # The symbol of each gene id.
    unsure_of: Collection[str] = ()  # For each stain, the axes whose direction is in doubt.
    stage: str = ""
    control: str | None = None
    view: str = ""
    stain_counts: Mapping[str, int] = field(default_factory=dict)  # Of each gene id.

    @classmethod
    def of(cls, patterns: Patterns) -> "Origin":
        """Describe the patterns that a result is computed from."""
        return cls(
            title=f"Stage {patterns.stage}" if patterns.stage else cls.title,
            cells=patterns.cells,
            symbols=patterns.symbols,
            unsure_of=list(patterns.rows.get("unsure_of", ())),
            stage=patterns.stage,
            control=patterns.control,
            view=patterns.view,
            stain_counts=Counter(patterns.stains["gene"]),
        )


class Result:
    """The outcome of an analysis, with each of its tables as an attribute.

    `sources` gives a DataFrame or a path for each table, under the attribute's name. It may also
    hold other things that the figures need.
    """

    def __init__(self, sources: Mapping[str, Any], origin: Origin | None = None) -> None:
        self.sources = dict(sources.items())
        self.origin = origin or Origin()

    def __repr__(self) -> str:
        present = [key for key in self.tables() if key in self.sources]
        return f"<{type(self).__name__} with the tables {', '.join(present)}>"

    @classmethod
    def tables(cls) -> dict[str, ResultTable]:
        """Return the tables that this class itself declares, by attribute name."""
        return {key: table for key, table in vars(cls).items() if isinstance(table, ResultTable)}

    def write(self, paths: Mapping[str, str]) -> None:
        """Write each table that `paths` names. Any other key is ignored."""
        for key, path in paths.items():
            if key in self.tables():
                write_table(self.sources[key], path)


R = TypeVar("R", bound=Result)
