"""One dataset as the atlas sees it, within a budget of bytes. Each analysis adds its part.

Tables and patterns in the compact forms that the report's script reads.

Findings that name places in the atlas. Everywhere else they are plain strings.
"""

import base64
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.io.results.folder import Run
from embryomap.io.results.result import R, ResultTable
from embryomap.network.kernel import FEWEST_GENES_FOR_TISSUE, tissue_level
from embryomap.patterns import Patterns

Json = dict[str, Any]


def pack_table(table: pd.DataFrame | None, columns: Sequence[str] | None = None) -> Json | None:
    """Column names and rows. Numbers keep four significant digits, and a missing one is null."""
    if table is None:
        return None
    table = table[[name for name in columns or table.columns if name in table]]
    rows = [[_plain(value) for value in row] for row in table.itertuples(index=False)]
    return {"columns": list(table.columns), "rows": rows}


def pack_patterns(values: Floats) -> Json:
    """A byte for each value, as a share of its row's largest."""
    tops = values.max(axis=1, initial=0)
    levels = np.round(255 * values / np.where(tops > 0, tops, 1)[:, None]).astype(np.uint8)
    return {"levels": base64.b64encode(levels.tobytes()).decode(), "tops": list(map(_plain, tops))}


def as_script_text(content: Json) -> str:
    """JSON in which no user's text can close the script element."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _plain(value: Any) -> Any:
    if isinstance(value, str | bool):
        return value
    if pd.isna(value):
        return None
    return int(value) if float(value).is_integer() else float(f"{value:.4g}")


@dataclass(frozen=True)
class Budget:
    """What one dataset may put in the page: values of patterns, and edges over all lambdas."""

    values: int
    edges: int


@dataclass(frozen=True)
class DatasetAtlas:
    """Methods that leave something out say so in `omitted`."""

    run: Run
    name: str
    title: str
    budget: Budget
    omitted: list[str] = field(default_factory=list)

    def content(self) -> Json:
        cells = self.patterns.cells
        genes, control = self.patterns.genes, self.patterns.of_control()
        return {
            "name": self.name,
            "title": self.title,
            "aspect": cells.aspect,
            "placed": cells.placed,
            "photographed": "orientation" in self.run.images,
            "unsure": int(sum(self.patterns.rows["unsure_of"] != "")),
            "centres": cells.centres.round(4).tolist(),
            "polygons": [polygon.round(4).tolist() for polygon in cells.polygons],
            "genes": genes,
            "symbols": [self.patterns.symbols[gene] for gene in genes],
            "tissue": tissue_level(control.values, control.gene_of_row).round(5).tolist(),
            "images": self._images(),
        }

    def table(self, table: ResultTable, **wildcards: int) -> pd.DataFrame | None:
        return self.run.read(table, self.folder, **wildcards)

    def required(self, table: ResultTable, **wildcards: int) -> pd.DataFrame:
        return table.read(self.run.path(f"{self.folder}/{table.name.format(**wildcards)}"))

    def result(self, kind: type[R], **wildcards: int) -> R:
        return kind(self.run.paths(kind, self.folder, **wildcards))

    def work_file(self, name: str) -> Path:
        return self.run.path(f"work/{self.folder}/{name}")

    @cached_property
    def folder(self) -> str:
        return self.run.grid_folder(self.name)

    @cached_property
    def patterns(self) -> Patterns:
        return self.run.patterns(self.name)

    @cached_property
    def has_tissue(self) -> bool:
        """Whether there are enough genes to tell what all embryos show, and take it off."""
        return len(self.patterns.of_control().genes) >= FEWEST_GENES_FOR_TISSUE

    def numbered(self, genes: pd.Series) -> list[int]:
        """The page knows a gene by its place in the dataset."""
        return list(pd.Index(self.patterns.genes).get_indexer(pd.Index(genes)).tolist())

    def _images(self) -> Json:
        """Every image's pattern or, past the budget, each gene's mean in each condition."""
        rows, values = self.patterns.rows.assign(n_images=1), self.patterns.values
        if values.size > self.budget.values:
            unsure = rows.groupby(["gene", "condition"])["unsure_of"].max()
            rows, values = self.patterns.means_by_condition()
            rows = rows.join(unsure, on=["gene", "condition"]).assign(
                image="", scene="", channel=""
            )
            self.omitted.append("the patterns of single images; genes show their means")
        if values.size > 2 * self.budget.values:
            kept = np.sort(
                np.argsort(-values.std(axis=1))[: 2 * self.budget.values // values.shape[1]]
            )
            self.omitted.append(f"all but the {len(kept):,} strongest of {len(values):,} patterns")
            rows, values = rows.iloc[kept], values[kept]
        labels = rows.assign(gene=self.numbered(rows["gene"]))
        columns = ["gene", "image", "scene", "channel", "condition", "n_images", "unsure_of"]
        return {"rows": pack_table(labels, columns), **pack_patterns(values)}


Place = dict[str, object]
"""The keys of an address in the atlas, with its `view`."""


class Sentence(str):
    """Its pieces, joined. `+` and f-strings keep the text and lose the links."""

    spans: list[tuple[str, Place | None]]

    def __new__(cls, *pieces: str) -> Self:
        sentence = super().__new__(cls, "".join(pieces))
        sentence.spans = [
            span
            for piece in pieces
            for span in (piece.spans if isinstance(piece, Sentence) else [(piece, None)])
        ]
        return sentence


def link(text: str, view: str, **keys: object) -> Sentence:
    """`text` leads to this place, in the dataset that the finding is about."""
    linked = Sentence(text)
    linked.spans = [(text, {"view": view, **keys})]
    return linked


def joined(separator: str, pieces: Iterable[str]) -> Sentence:
    return Sentence(*[each for piece in pieces for each in (separator, piece)][1:])
