"""The matrix, and the files that go with it in a grid's folder.

matrix.tsv.gz holds only what a user's own matrix may hold, so that it can be fed back in as it is.
All else that Patterns know stands in small files beside it.
"""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.embryos import with_embryo_ids
from embryomap.io.results.images import read_images, with_listing
from embryomap.io.results.result import Origin
from embryomap.io.results.tables import (
    read_arrays,
    read_table,
    table_bytes,
    write_arrays,
    write_table,
)
from embryomap.mesh.cells import AXES, Cells
from embryomap.patterns import (
    OPTIONAL_COLUMNS,
    ROW_COLUMNS,
    ROW_KEY,
    SIDES,
    Patterns,
    Profile,
    Traces,
    without_unused,
)

# What Patterns are read from. Release 0.1 wrote no unsure.tsv.
PATTERN_FILES = {
    "matrix": "matrix.tsv.gz",
    "symbols": "symbols.tsv",
    "unsure": "unsure.tsv",
    "cells": "cells.json",
}
GENE_MATRIX = "gene_matrix.tsv.gz"
LOCATIONS = "locations.tsv"
MESH = "mesh.json"
TRACES = "traces.npz"
STAINS = "stains.tsv"  # The dataset's rows of images.tsv, so that its jobs need no other dataset.
POSITION_DIGITS = 7  # Positions are fractions of the egg, and are stored to this many decimals.


def read_patterns(
    files: Mapping[str, Any], control: str | None = None, stage: str = ""
) -> Patterns:
    """Read Patterns from the paths in `files`, which has the keys of PATTERN_FILES.

    Only `matrix` and `symbols` are needed. `files` may also name the dataset's `traces`, and its
    `stains`, which bring the user's own columns.
    """
    table = with_embryo_ids(read_table(files["matrix"], ROW_COLUMNS))
    locations = [name for name in table.columns if name not in ROW_COLUMNS]
    rows = table.reindex(columns=ROW_COLUMNS, fill_value="").astype(object)
    rows["symbol"] = rows["gene"].map(read_table(files["symbols"]).set_index("gene")["symbol"])
    rows["unsure_of"] = ""
    if files.get("unsure"):
        marks = with_embryo_ids(read_table(files["unsure"], [*ROW_KEY, "unsure_of"]))
        rows["unsure_of"] = rows[ROW_KEY].merge(marks, "left", ROW_KEY)["unsure_of"].fillna("")
    cells = read_cells(files["cells"]) if files.get("cells") else None
    traces = read_traces(files["traces"]) if files.get("traces") else None
    values = table[locations].to_numpy(float)
    patterns = Patterns.from_rows(rows, locations, values, cells, control, stage, traces)
    if files.get("stains"):
        return with_listing(patterns, read_images(files["stains"]))
    return patterns


def write_patterns(patterns: Patterns, files: Mapping[str, Any]) -> None:
    """Write the `matrix`, `gene_matrix`, `symbols` and `unsure` that `files` names."""
    values = pd.DataFrame(patterns.values, columns=patterns.locations)
    write_table(without_unused(patterns.rows[ROW_COLUMNS]).join(values), files["matrix"])

    genes, means = patterns.means_by_condition()
    values = pd.DataFrame(means.astype(np.float32), columns=patterns.locations)
    write_table(without_unused(genes.drop(columns="symbol")).join(values), files["gene_matrix"])

    write_table(patterns.genes_and_symbols, files["symbols"])
    columns = ["image", "scene", "channel", "unsure_of", "embryo_id"]
    marks = patterns.rows.reindex(columns=columns, fill_value="")
    write_table(marks[marks["unsure_of"] != ""], files["unsure"])


def read_matrix(matrix: str | Path) -> Patterns:
    """Read a run's matrix, with those of its files that lie beside it."""
    beside = {key: Path(matrix).with_name(name) for key, name in PATTERN_FILES.items()}
    present = {key: path for key, path in beside.items() if path.exists()}
    return read_patterns(present | {"matrix": matrix})


def read_background(files: Mapping[str, Any], control: str | None, title: str = "") -> Origin:
    """Read the control's genes, with their symbols and numbers of stains, but no values."""
    columns = ["gene", "condition", "n_images"]
    genes = read_table(files["gene_matrix"], only=columns).reindex(columns=columns)
    if control is not None:
        genes = genes[genes["condition"] == control]
    genes = read_table(files["symbols"]).merge(genes).set_index("gene")
    return Origin(title, symbols=dict(genes["symbol"]), stain_counts=dict(genes["n_images"]))


def read_gene_means(files: Mapping[str, Any], control: str | None, view: str) -> Patterns:
    """Read the control's mean pattern of each gene, as Patterns with a row for each gene.

    It reads `gene_matrix`, `symbols` and `cells`, which is far quicker than reading the matrix.
    `n_images` counts the stains behind each mean.
    """
    table, cells = read_table(files["gene_matrix"]), read_cells(files["cells"])
    if control is not None:
        table = table[table.reindex(columns=["condition"])["condition"] == control]
    rows = table[["gene", "n_images"]].merge(read_table(files["symbols"]), "left", "gene")
    values = table[cells.names].to_numpy(float)
    return Patterns.from_rows(rows, cells.names, values, cells, view=view)


def gene_means(patterns: Patterns) -> Patterns:
    """Return what `read_gene_means` would, rounded as in the file, so that notebooks agree."""
    rows, means = patterns.of_control().means_by_condition()
    written = np.char.mod("%.6g", means.astype(np.float32)).astype(float)
    return Patterns.from_rows(rows, patterns.locations, written, patterns.cells, view=patterns.view)


def write_traces(traces: Traces, path: str | Path) -> None:
    """Write traces.npz, in which a dataset's profiles and maps pass between jobs."""
    arrays = {}
    for name, profile in {**traces.profiles, **traces.sides}.items():
        arrays[f"{name}_percent"] = profile.percent
        arrays[f"{name}_values"] = profile.values
    if traces.maps is not None:
        arrays["maps"] = traces.maps
    # The user's columns are not kept here. They come from images.tsv, as those of Patterns do.
    columns = [*ROW_COLUMNS, "symbol", "unsure_of", "length_um", "height_um"]
    rows = traces.rows[[name for name in columns if name in traces.rows]]
    write_arrays(path, rows=table_bytes(rows), band=traces.band, **arrays)


def read_traces(path: str | Path) -> Traces:
    """Read traces.npz."""
    stored = read_arrays(path)

    def profiles(names: tuple[str, ...]) -> dict[str, Profile]:
        return {
            name: Profile(stored[f"{name}_percent"], stored[f"{name}_values"])
            for name in names
            if f"{name}_values" in stored
        }

    rows = read_table(io.BytesIO(stored["rows"].item()), [*ROW_COLUMNS, "unsure_of"])
    rows = rows.assign(**{name: "" for name in OPTIONAL_COLUMNS if name not in rows})
    band = stored["band"].item()
    return Traces.from_rows(rows, profiles(AXES), stored.get("maps"), band, profiles(SIDES))


def write_cells(cells: Cells, locations: str, shapes: str) -> None:
    """Write the locations' centres to locations.tsv, and their shapes to cells.json."""
    x, y = cells.centres.round(POSITION_DIGITS).T if cells.placed else (np.nan, np.nan)
    write_table(pd.DataFrame({"location": cells.names, "x": x, "y": y}), locations)
    Path(shapes).write_text(json.dumps(_cells_to_json(cells)))


def read_cells(shapes: str | Path) -> Cells:
    """Read cells.json, which holds the shapes that figures draw."""
    return _cells_from_json(json.loads(Path(shapes).read_bytes()))


def as_stored(cells: Cells) -> Cells:
    """Return the cells rounded as in cells.json, so that notebooks get the workflow's numbers."""
    return _cells_from_json(_cells_to_json(cells))


def _cells_to_json(cells: Cells) -> dict[str, Any]:
    return {
        "aspect": round(cells.aspect, POSITION_DIGITS),
        "names": cells.names,
        "placed": cells.placed,
        "centres": cells.centres.round(POSITION_DIGITS).tolist(),
        "polygons": [polygon.round(POSITION_DIGITS).tolist() for polygon in cells.polygons],
    }


def _cells_from_json(content: dict[str, Any]) -> Cells:
    polygons = [np.array(polygon) for polygon in content["polygons"]]
    arrays: dict[str, Any] = {"centres": np.array(content["centres"]), "polygons": polygons}
    return Cells(**content | arrays)
