"""What an analysis needs in order to add a section to the atlas.

A `Section` says what the analysis shows. Its functions read one dataset through a `DatasetAtlas`,
pack tables for the page's scripts, and write findings as sentences that link into the page.
"""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.embryos import OK
from embryomap.io.results.folder import Run
from embryomap.io.results.result import Origin, R, ResultTable
from embryomap.io.sheets.labels import dataset_title
from embryomap.patterns import Patterns

Json = dict[str, Any]
Place = dict[str, object]  # The keys of an address in the atlas. One of them is `view`.

# What all datasets together may put in the page, so that it stays small enough to mail.
MAX_PATTERN_VALUES = 7_000_000
MAX_NETWORK_EDGES = 400_000


@dataclass(frozen=True)
class Section:
    """One analysis in the atlas. Its other functions are called only where `has_run` is true."""

    heading: str
    assets: Path
    """The folder with its view.js, methods.html, references.html and any style sheets."""
    has_run: Callable[["DatasetAtlas"], bool]
    findings: Callable[["DatasetAtlas"], Iterable[str]]
    methods: Callable[["DatasetAtlas"], Json | None]
    """Return the facts for methods.html, or None if there is nothing to describe."""
    content: Callable[["DatasetAtlas"], Json] | None = None
    """Return what view.js finds on the dataset. Without it, the section has no view.js."""
    leads: bool = False
    """Whether its findings answer the study's own question, and so come before all others."""


@dataclass(frozen=True)
class Budget:
    """How many pattern values, and network edges over all lambdas, one dataset may show."""

    values: int
    edges: int


@dataclass(frozen=True)
class DatasetAtlas:
    """One dataset of a run, on its coarsest grid.

    Whoever leaves something out to stay within the `budget` describes it in `omitted`. What the
    findings have `linked` to should be the last to go.
    """

    run: Run
    name: str
    title: str
    budget: Budget
    omitted: list[str] = field(default_factory=list)
    linked: list[Place] = field(default_factory=list)
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, init=False)

    def has(self, table: ResultTable, **wildcards: int) -> bool:
        return f"{self.folder}/{table.name.format(**wildcards)}" in self.run.files

    def table(self, table: ResultTable, **wildcards: int) -> pd.DataFrame | None:
        """Read a table of this dataset, or return None if the run did not write it."""
        return self.required(table, **wildcards) if self.has(table, **wildcards) else None

    def required(self, table: ResultTable, **wildcards: int) -> pd.DataFrame:
        """Read a table that the run must have written. Findings, methods and views share it."""
        name = f"{self.folder}/{table.name.format(**wildcards)}"
        if name not in self._tables:
            self._tables[name] = table.read(self.run.path(name))
        return self._tables[name]

    def result(self, kind: type[R], **wildcards: int) -> R:
        """Return an analysis's result, with what its figures need."""
        sources = {**self.run.paths(kind, self.folder, **wildcards), "patterns": self.patterns}
        return kind(sources, replace(Origin.of(self.patterns), title=self.title))

    def work_file(self, name: str) -> Path:
        return self.run.path(f"work/{self.folder}/{name}")

    def gene_numbers(self, genes: pd.Series) -> list[int]:
        """Return each gene's index among the dataset's genes, by which the page knows it."""
        return list(pd.Index(self.patterns.genes).get_indexer(pd.Index(genes)).tolist())

    @cached_property
    def folder(self) -> str:
        return self.run.grid_folder(self.name)

    @cached_property
    def patterns(self) -> Patterns:
        return self.run.patterns(self.name)


def dataset_atlases(run: Run) -> list[DatasetAtlas]:
    """Return the run's datasets, which share the budget in proportion to their accepted stains."""
    accepted = run.images["dataset"][run.images["status"] == OK].value_counts()
    atlases = []
    for name, (stage, view) in run.datasets.items():
        share = accepted.get(name, 0) / max(accepted.sum(), 1)
        budget = Budget(int(share * MAX_PATTERN_VALUES), int(share * MAX_NETWORK_EDGES))
        title = dataset_title(stage, view, run.is_synthetic)
        atlases.append(DatasetAtlas(run, name, title, budget))
    return atlases


def pack_table(table: pd.DataFrame | None, columns: Sequence[str] | None = None) -> Json | None:
    """Return a table's column names and rows, for those of the `columns` that it has."""
    if table is None:
        return None
    table = table[[name for name in columns or table.columns if name in table]]
    packed = [_json_column(column) for _, column in table.items()]
    return {"columns": list(table.columns), "rows": list(map(list, zip(*packed, strict=True)))}


def _json_column(column: pd.Series) -> list[Any]:
    is_plain = column.dtype.kind in "iub" and not column.hasnans
    return column.tolist() if is_plain else [json_value(value) for value in column.tolist()]


def pack_patterns(values: Floats) -> Json:
    """Pack (patterns, locations) values into a byte each, as a share of the pattern's maximum."""
    maxima = values.max(axis=1, initial=0)
    levels = np.round(255 * values / np.where(maxima > 0, maxima, 1)[:, None]).astype(np.uint8)
    return {
        "levels": base64.b64encode(levels.tobytes()).decode(),
        "maxima": [json_value(maximum) for maximum in maxima],
    }


def json_value(value: Any) -> Any:
    """Round a fraction to four significant digits, and turn a missing value into None."""
    if isinstance(value, str | bool):
        return value
    if pd.isna(value):
        return None
    return int(value) if float(value).is_integer() else float(f"{value:.4g}")


class Sentence(str):
    """Text that is joined from pieces, some of which may link to places in the atlas.

    Everywhere else it is a plain string. `+` and f-strings keep its text but lose its links.
    """

    spans: list[tuple[str, Place | None]]

    def __new__(cls, *pieces: str) -> Self:
        sentence = super().__new__(cls, "".join(pieces))
        sentence.spans = []
        for piece in pieces:
            sentence.spans += piece.spans if isinstance(piece, Sentence) else [(piece, None)]
        return sentence


class Detail(Sentence):
    """A finding that the atlas shows, but that the summary in the terminal leaves out."""


def link(text: str, view: str, **keys: object) -> Sentence:
    """Return text that links to a view of the dataset that the finding is about."""
    linked = Sentence(text)
    linked.spans = [(text, {"view": view, **keys})]
    return linked


def joined(separator: str, pieces: Iterable[str]) -> Sentence:
    """Join pieces as `str.join` does, but keep their links."""
    separated: list[str] = []
    for piece in pieces:
        separated += [separator, piece]
    return Sentence(*separated[1:])
