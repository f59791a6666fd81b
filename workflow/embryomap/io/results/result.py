"""The tables of an analysis: their names and column types, and the object that holds them."""

import io
import re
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
    """Declared in a Result, it is a DataFrame on each instance. Columns are lists of words.

    The columns that name rows are always text, and undeclared ones are numbers.
    """

    name: str
    text: str = ""
    flags: str = ""
    numbers: str = ""
    """Where users add columns of their own, these are the numbers and all the rest is text."""
    sheet: str = ""
    """Its title in the workbook, if it is there."""
    sheet_rows: str = ""
    """The flag that a row needs for the workbook."""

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
        # Through text, so that a notebook sees just what the workflow's file would hold.
        made = io.BytesIO(table_bytes(source)) if isinstance(source, pd.DataFrame) else source
        vars(result)[self.key] = table = self.read(made)
        return table

    def read(self, source: str | Path | io.BytesIO) -> pd.DataFrame:
        numbers = self.numbers.split() or None
        table = read_table(source, self.text.split(), numbers=numbers)
        flags = [name for name in self.flags.split() if name in table and not table[name].hasnans]
        return table.astype(dict.fromkeys(flags, bool))

    def match(self, path: str) -> dict[str, str | int] | None:
        """The dataset, grid and k of a file in the results folder, if it is this table."""
        name = re.escape(self.name).replace(r"\{k\}", r"(?P<k>\d+)")
        found = re.fullmatch(rf"(?:(?P<dataset>[^/]+)/(?P<grid>[^/]+)/)?{name}", path)
        if found is None:
            return None
        return {key: int(v) if key == "k" else v for key, v in found.groupdict().items() if v}


@dataclass(frozen=True)
class Origin:
    """What figures and later steps need to know of the patterns behind a result."""

    title: str = "All images"
    cells: Cells | None = None
    symbols: Mapping[str, str] = field(default_factory=dict)
    unsure_of: Collection[str] = ()
    stage: str = ""
    control: str | None = None
    view: str = ""

    @classmethod
    def of(cls, patterns: Patterns) -> "Origin":
        unsure_of = list(patterns.rows.get("unsure_of", ()))
        title = f"Stage {patterns.stage}" if patterns.stage else cls.title
        study = patterns.stage, patterns.control, patterns.view
        return cls(title, patterns.cells, patterns.symbols, unsure_of, *study)


class Result:
    """`sources` has a DataFrame or a path for each table, and may hold other things."""

    def __init__(self, sources: Mapping[str, Any], origin: Origin | None = None) -> None:
        self.sources, self.origin = dict(sources.items()), origin or Origin()

    def __repr__(self) -> str:
        present = [key for key in self.tables() if key in self.sources]
        return f"<{type(self).__name__} with the tables {', '.join(present)}>"

    @classmethod
    def tables(cls) -> dict[str, ResultTable]:
        return {key: table for key, table in vars(cls).items() if isinstance(table, ResultTable)}

    def write(self, paths: Mapping[str, str]) -> None:
        """Those of the tables that have a path."""
        for key, path in paths.items():
            if key in self.tables():
                write_table(self.sources[key], path)


R = TypeVar("R", bound=Result)
