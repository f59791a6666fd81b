"""A user's own matrix, as the workflow analyses it."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from embryomap.embryos import with_embryo_ids
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.results.images import with_listing
from embryomap.io.results.matrix import as_stored
from embryomap.io.sheets.labels import parse_stage, parse_view
from embryomap.io.sheets.matrix import GivenMatrix, read_given_matrix
from embryomap.io.sheets.samples import SHEET_KEY
from embryomap.measure.listing import list_images
from embryomap.mesh.cells import given_cells
from embryomap.patterns import ROW_COLUMNS, Patterns
from embryomap.study.selection import control_condition, with_resolved_genes


def read_matrix(
    values: str | Path,
    locations: str | Path | None = None,
    *,
    stage: str = "",
    view: str = "",
    control: str | None = None,
    gene_ids: str | Path | None = None,
) -> Patterns:
    """Read a table of images by locations, in the forms of docs/inputs.md.

    `stage` and `view` pick one dataset out of several; `stage` also holds for rows without one.
    `gene_ids` is FlyBase's id map, which makes one gene of its several names.
    """
    given = read_given_matrix(str(values), str(locations) if locations else None)
    stage, view = parse_stage(str(stage)), parse_view(view)
    samples = with_resolved_genes(given.samples, read_gene_ids(str(gene_ids) if gene_ids else None))
    listed = samples.replace({"stage": {"": stage}})
    samples = listed[listed["exclude"] == ""]
    for column, wanted in (("stage", stage), ("view", view)):
        present = sorted(set(samples[column]))
        samples = samples[samples[column] == wanted] if wanted else samples
        if samples[column].nunique() != 1:
            raise InputError(f"{values}: choose one {column} of {present}.")
        listed = listed[listed[column] == samples[column].iloc[0]]
    samples = samples.sort_values(SHEET_KEY, ignore_index=True)
    control = control_condition(samples, control) if control else None
    patterns = take_rows(samples, given, control, samples["stage"].iloc[0])
    listing = list_images(listed.assign(dataset=""), []).drop(columns="dataset")
    return replace(with_listing(patterns, listing), view=samples["view"].iloc[0])


def take_rows(
    samples: pd.DataFrame, given: GivenMatrix, control: str | None = None, stage: str = ""
) -> Patterns:
    """One dataset's rows."""
    numbered = given.samples.assign(row=range(len(given.samples)))
    chosen = samples[SHEET_KEY].merge(numbered[numbered["exclude"] == ""], "left", SHEET_KEY)["row"]
    rows = with_embryo_ids(samples)[[*ROW_COLUMNS, "symbol"]].assign(unsure_of="")
    cells = as_stored(given_cells(given.locations, given.positions))
    return Patterns.from_rows(rows, given.locations, given.values[chosen], cells, control, stage)
