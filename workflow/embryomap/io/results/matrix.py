"""The matrix, and the files that go with it in a grid's folder.

locations.tsv, and cells.json, which holds the shapes that figures draw.

The control's mean pattern of each gene, as Patterns with a row for each and its `n_images`.

traces.npz: a dataset's profiles and maps, as they pass between jobs.
"""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.io.results.tables import (
    read_arrays,
    read_table,
    table_bytes,
    write_arrays,
    write_table,
)
from embryomap.mesh.cells import AXES, Cells
from embryomap.patterns import (
    ROW_COLUMNS,
    ROW_KEY,
    SIDES,
    Patterns,
    Profile,
    Traces,
    without_unused,
)

DIGITS = 7


def write_cells(cells: Cells, locations: str, shapes: str) -> None:
    x, y = cells.centres.round(DIGITS).T if cells.placed else (np.nan, np.nan)
    write_table(pd.DataFrame({"location": cells.names, "x": x, "y": y}), locations)
    Path(shapes).write_text(json.dumps(_content(cells)))


def read_cells(shapes: str | Path) -> Cells:
    return _cells(json.loads(Path(shapes).read_bytes()))


def as_stored(cells: Cells) -> Cells:
    return _cells(_content(cells))


def _content(cells: Cells) -> dict[str, Any]:
    return {
        "aspect": round(cells.aspect, DIGITS),
        "names": cells.names,
        "placed": cells.placed,
        "centres": cells.centres.round(DIGITS).tolist(),
        "polygons": [polygon.round(DIGITS).tolist() for polygon in cells.polygons],
    }


def _cells(content: dict[str, Any]) -> Cells:
    polygons = [np.array(polygon) for polygon in content["polygons"]]
    arrays: dict[str, Any] = {"centres": np.array(content["centres"]), "polygons": polygons}
    return Cells(**content | arrays)


TRACES = "traces.npz"


def write_traces(traces: Traces, path: str | Path) -> None:
    arrays = {
        f"{axis}_{part}": array
        for axis, profile in {**traces.profiles, **traces.sides}.items()
        for part, array in vars(profile).items()
    }
    arrays |= {} if traces.maps is None else {"maps": traces.maps}
    write_arrays(path, rows=table_bytes(traces.rows), band=traces.band, **arrays)


def read_traces(path: str | Path) -> Traces:
    stored = read_arrays(path)
    profiles, sides = (
        {
            name: Profile(stored[f"{name}_percent"], stored[f"{name}_values"])
            for name in names
            if f"{name}_values" in stored
        }
        for names in (AXES, SIDES)
    )
    rows = read_table(io.BytesIO(stored["rows"].item()), ["unsure_of"])
    return Traces(rows, profiles, stored.get("maps"), stored["band"].item(), sides)


PATTERN_FILES = {
    "matrix": "matrix.tsv.gz",
    "symbols": "symbols.tsv",
    "unsure": "unsure.tsv",
    "cells": "cells.json",
}
"""What Patterns are read from. Symbols and marks stand apart, so that the matrix can be fed back
in as it is. Format 1 has no marks."""
GENE_MATRIX, LOCATIONS, MESH = "gene_matrix.tsv.gz", "locations.tsv", "mesh.json"


def write_patterns(patterns: Patterns, files: Mapping[str, Any]) -> None:
    values = pd.DataFrame(patterns.values, columns=patterns.locations)
    write_table(without_unused(patterns.rows[ROW_COLUMNS]).join(values), files["matrix"])
    genes, means = patterns.means_by_condition()
    values = pd.DataFrame(means.astype(np.float32), columns=patterns.locations)
    write_table(without_unused(genes.drop(columns="symbol")).join(values), files["gene_matrix"])
    symbols = patterns.rows[["gene", "symbol"]].drop_duplicates().sort_values("gene")
    write_table(symbols, files["symbols"])
    marks = patterns.rows.reindex(columns=[*ROW_KEY, "unsure_of"], fill_value="")
    write_table(marks[marks["unsure_of"] != ""], files["unsure"])


def read_patterns(
    files: Mapping[str, Any], control: str | None = None, stage: str = ""
) -> Patterns:
    """`files` has the keys of PATTERN_FILES, less any marks or cells, and perhaps `traces`."""
    table = read_table(files["matrix"])
    locations = [name for name in table.columns if name not in ROW_COLUMNS]
    rows = table.reindex(columns=ROW_COLUMNS, fill_value="").astype(object)
    rows["symbol"] = rows["gene"].map(read_table(files["symbols"]).set_index("gene")["symbol"])
    rows["unsure_of"] = ""
    if files.get("unsure"):
        marks = rows[ROW_KEY].merge(read_table(files["unsure"], ["unsure_of"]), "left", ROW_KEY)
        rows["unsure_of"] = marks["unsure_of"].fillna("")
    cells = read_cells(files["cells"]) if files.get("cells") else None
    traces = read_traces(files["traces"]) if files.get("traces") else None
    values = table[locations].to_numpy(float)
    return Patterns(rows, locations, values, cells, control, stage, traces)


def read_matrix(matrix: str | Path) -> Patterns:
    """A run's matrix, with the files that lie beside it."""
    beside = {key: Path(matrix).with_name(name) for key, name in PATTERN_FILES.items()}
    return read_patterns({key: p for key, p in beside.items() if p.exists()} | {"matrix": matrix})


def read_symbols(gene_matrix: str, symbols: str, control: str | None) -> dict[str, str]:
    """Each gene of the control with its symbol, without reading any values."""
    columns = ["gene", "condition"]
    genes = read_table(gene_matrix, only=columns).reindex(columns=columns)
    genes = genes if control is None else genes[genes["condition"] == control]
    table = read_table(symbols)
    return dict(table[table["gene"].isin(genes["gene"])].to_numpy())


def read_gene_means(files: Mapping[str, Any], control: str | None, view: str) -> Patterns:
    """From `gene_matrix`, `symbols` and `cells`, which is far quicker than from the matrix."""
    table, cells = read_table(files["gene_matrix"]), read_cells(files["cells"])
    if control is not None:
        table = table[table.reindex(columns=["condition"])["condition"] == control]
    rows = table[["gene", "n_images"]].merge(read_table(files["symbols"]), "left", "gene")
    return Patterns(rows, cells.names, table[cells.names].to_numpy(float), cells, view=view)


def gene_means(patterns: Patterns) -> Patterns:
    """To the digits of gene_matrix.tsv.gz, so that a notebook gets the workflow's numbers."""
    rows, means = patterns.of_control().means_by_condition()
    written = np.char.mod("%.6g", means.astype(np.float32)).astype(float)
    return Patterns(rows, patterns.locations, written, patterns.cells, view=patterns.view)
