"""Patterns from a user's own matrix, in place of images."""

import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.embryos import EMBRYO_ID, counted
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.results.images import with_listing
from embryomap.io.results.matrix import as_stored
from embryomap.io.sheets.labels import parse_stage, parse_view
from embryomap.io.sheets.matrix import GivenMatrix, read_given_matrix
from embryomap.io.sheets.samples import EXTRA_PREFIX, SHEET_KEY
from embryomap.measure.listing import list_images
from embryomap.measure.profiles import profiles_of
from embryomap.mesh.cells import Cells, given_cells
from embryomap.patterns import ROW_COLUMNS, Patterns, Traces
from embryomap.study.selection import control_condition, with_resolved_genes

if TYPE_CHECKING:
    from anndata import AnnData

ROW_ORDER = [*SHEET_KEY, EMBRYO_ID]
NEARLY_LARGEST = 0.9  # A matrix may shrink to this share of its values, in order to keep more rows.

log = logging.getLogger(__name__)


def read_matrix(
    values: "str | Path | pd.DataFrame | AnnData",
    locations: str | Path | pd.DataFrame | None = None,
    *,
    positions: str | None = None,
    stage: str = "",
    view: str = "",
    control: str | None = None,
    gene_ids: str | Path | None = None,
) -> Patterns:
    """Read a table of stains by locations, as the workflow reads its `matrix`.

    Parameters
    ----------
    values
        A TSV, CSV or xlsx file, or a DataFrame, with the columns `image` (or `embryo`) and `gene`,
        and one for each location. Any further columns reach `embryos` and `rows`. See
        docs/inputs.md. An AnnData has those columns in `obs` and any `x` and `y` in `var`, or the
        other way round.
    locations
        A table of each `location` with its `x` and `y`.
    positions
        The unit of positions: "percent" or "fraction" of egg length. Without `locations`, the
        headers that are numbers are the positions. Without either there are no maps or profiles.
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
    >>> profiles = em.read_matrix("profiles.tsv", positions="percent", control="wt")
    """
    given = _read_given(values, locations, positions)
    ids = read_gene_ids(str(gene_ids) if gene_ids else None)
    stage, view = parse_stage(str(stage)), parse_view(view)
    samples = with_resolved_genes(given.samples, ids)
    samples = samples.assign(stage=samples["stage"].replace("", stage), dataset="")
    for column, wanted in (("stage", stage), ("view", view)):
        present = sorted(set(samples[column][samples["exclude"] == ""]))
        chosen = [label for label in present if label == wanted or not wanted]
        if len(chosen) != 1:
            raise InputError(f"The matrix has several datasets: choose one {column} of {present}.")
        samples = samples[samples[column] == chosen[0]]

    samples = samples.sort_values(ROW_ORDER, ignore_index=True)
    patterns = take_rows(samples, given)
    listing = list_images(samples, []).drop(columns="dataset")
    return replace(
        with_listing(patterns, listing),
        control=control_condition(patterns.rows, control) if control else None,
        stage=samples["stage"].iloc[0],
        view=samples["view"].iloc[0],
    )


def _read_given(
    values: "str | Path | pd.DataFrame | AnnData",
    locations: str | Path | pd.DataFrame | None,
    unit: str | None,
) -> GivenMatrix:
    """Read files. A table in memory is saved first, so that it is checked just as a file is."""
    if not isinstance(values, str | Path | pd.DataFrame):
        data = values if "gene" in values.obs or "gene" not in values.var else values.T
        # Our own export repeats a stated length under this name.
        facts = data.obs.drop(columns="sheet_length_um", errors="ignore")
        values = pd.concat([facts, data.to_df()], axis=1)
        if locations is None and ("x" in data.var or not unit):
            places = data.var.reindex(columns=["x", "y"]).rename_axis("location")
            is_line = "x" in data.var and "y" not in data.var
            locations = places.assign(y=0.5) if is_line else places
    with TemporaryDirectory() as folder:

        def as_file(table: str | Path | pd.DataFrame, name: str) -> str:
            if not isinstance(table, pd.DataFrame):
                return str(table)
            # An index that has no name stands in for `image`, as R's row names do.
            has_index = table.index.name not in table and not isinstance(table.index, pd.RangeIndex)
            table.to_csv(Path(folder, name), sep="\t", index=has_index)
            return str(Path(folder, name))

        listed = None if locations is None else as_file(locations, "locations")
        try:
            return read_given_matrix(as_file(values, "values"), listed, unit)
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None


def take_rows(samples: pd.DataFrame, given: GivenMatrix) -> Patterns:
    """Return the values of those of one dataset's `samples` that are not excluded.

    A missing value is never filled in. It stays a gap in the profiles, and the matrix is the
    largest part of the table that has none.
    """
    key = [*ROW_ORDER, "exclude"]
    lengths = given.samples.get(f"{EXTRA_PREFIX}length_um", pd.Series("", given.samples.index))
    numbered = given.samples[key].assign(
        position=range(len(given.samples)),
        length_um=pd.to_numeric(lengths.str.replace(",", "."), errors="coerce"),
    )
    used = samples[samples["exclude"] == ""].merge(numbered, "left", key)
    rows = used[[*ROW_COLUMNS, "symbol"]].assign(unsure_of="")
    if used["length_um"].notna().any():
        rows["length_um"] = used.groupby(EMBRYO_ID)["length_um"].transform("first")
    values = given.values[used["position"]]
    if given.positions is None or not np.isnan(values).any():
        cells = as_stored(given_cells(given.locations, given.positions))
        return Patterns.from_rows(rows, given.locations, values, cells)

    def cells_at(keep: Booleans) -> Cells:
        names = [name for name, is_kept in zip(given.locations, keep, strict=True) if is_kept]
        return as_stored(given_cells(names, np.asarray(given.positions)[keep]))

    is_whole, is_shared = _largest_complete_part(values)
    log.warning(
        "Values are missing, so domains and networks leave out %s and %s.",
        counted(int((~is_shared).sum()), "position"),
        counted(int((~is_whole).sum()), "stain"),
    )
    # Profiles end where the matrix does, so that embryos are compared over the same stretch.
    along = given.positions[:, np.ptp(given.positions, axis=0).argmax()]
    is_within = (along >= along[is_shared].min()) & (along <= along[is_shared].max())
    is_within &= np.isfinite(values).any(axis=0)
    profiles = profiles_of(values[:, is_within], cells_at(is_within))
    sizes = {name: rows.get(name, np.nan) for name in ("length_um", "height_um")}
    traces = Traces.from_rows(rows.assign(**sizes), profiles)
    cells = cells_at(is_shared)
    complete = values[np.ix_(is_whole, is_shared)]
    return Patterns.from_rows(rows[is_whole], cells.names, complete, cells, traces=traces)


def _largest_complete_part(values: Floats) -> tuple[Booleans, Booleans]:
    """Mark rows and columns that hold no NaN. Columns are given up in order of their gaps."""
    is_missing = np.isnan(values)
    order = np.argsort(is_missing.sum(axis=0), kind="stable")
    is_whole = ~np.logical_or.accumulate(is_missing[:, order], axis=1)
    counts = is_whole.sum(axis=0)
    sizes = counts * np.arange(len(order))  # One column alone is no profile.
    if not sizes.any():
        raise InputError("No row of the matrix has values at two of its commonest positions.")
    most_rows = counts[sizes >= NEARLY_LARGEST * sizes.max()].max()
    last = np.flatnonzero(counts == most_rows)[-1]
    return is_whole[:, last], np.isin(np.arange(len(order)), order[: last + 1])
