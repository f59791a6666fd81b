"""Patterns from a user's own matrix, in place of images."""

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
    """Read a table of stains by locations, as the workflow reads its `matrix`.

    Parameters
    ----------
    values
        A TSV, CSV or xlsx file with the columns `image` and `gene`, and one for each location.
        Any further columns reach `embryos` and `rows`. See docs/inputs.md.
    locations
        A table of each `location` with its `x` and `y`. Without it there are no maps or profiles.
    stage, view
        These pick one dataset from a table that has several. `stage` also holds for the rows that
        state none.
    control
        The condition that the others are compared with, if there are several.
    gene_ids
        FlyBase's id map, which makes one gene of its several names.

    Returns
    -------
    Patterns
        The `values` of the rows that are not excluded, with their `embryos`, `stains` and `cells`.

    Examples
    --------
    >>> patterns = em.read_matrix("values.tsv.gz", "locations.tsv", stage="4-6")
    >>> patterns.plot("sna", "eve")
    """
    given = read_given_matrix(str(values), str(locations) if locations else None)
    ids = read_gene_ids(str(gene_ids) if gene_ids else None)
    stage, view = parse_stage(str(stage)), parse_view(view)
    samples = with_resolved_genes(with_embryo_ids(given.samples), ids)
    samples = samples.assign(stage=samples["stage"].replace("", stage), dataset="")
    for column, wanted in (("stage", stage), ("view", view)):
        present = sorted(set(samples[column][samples["exclude"] == ""]))
        chosen = [label for label in present if label == wanted or not wanted]
        if len(chosen) != 1:
            raise InputError(f"{values}: choose one {column} of {present}.")
        samples = samples[samples[column] == chosen[0]]

    samples = samples.sort_values(SHEET_KEY, ignore_index=True)
    patterns = take_rows(samples, given)
    listing = list_images(samples, []).drop(columns="dataset")
    return replace(
        with_listing(patterns, listing),
        control=control_condition(patterns.rows, control) if control else None,
        stage=samples["stage"].iloc[0],
        view=samples["view"].iloc[0],
    )


def take_rows(samples: pd.DataFrame, given: GivenMatrix) -> Patterns:
    """Return the values of those of one dataset's `samples` that are not excluded."""
    used = samples[samples["exclude"] == ""]
    key = [*SHEET_KEY, "exclude"]
    numbered = given.samples[key].assign(position=range(len(given.samples)))
    positions = used[key].merge(numbered, "left", key)["position"]
    rows = used[[*ROW_COLUMNS, "symbol"]].assign(unsure_of="")
    cells = as_stored(given_cells(given.locations, given.positions))
    return Patterns.from_rows(rows, given.locations, given.values[positions], cells)
