"""Patterns as AnnData, for scanpy and squidpy."""

from collections.abc import Mapping

import anndata
import numpy as np
import pandas as pd

from embryomap.embryos import EMBRYO_ID
from embryomap.errors import InputError
from embryomap.mesh.cells import Cells
from embryomap.patterns import Patterns, without_unused

SAME_PLACE = 1e-4  # In fractions of the egg. Stored positions are rounded more finely than this.


def to_anndata(
    patterns: Patterns,
    cells: Cells,
    *,
    by_image: bool = False,
    domains: Mapping[str, pd.DataFrame] | None = None,
    modules: pd.DataFrame | None = None,
) -> anndata.AnnData:
    """Return AnnData whose observations are the locations, like the spots of a spatial assay.

    The variables are the mean of each gene and condition or, `by_image`, the single stains with
    all of `patterns.rows`. Either way, `uns["embryos"]` is the table of embryos.
    `obsm["spatial"]` is in percent of egg length on both axes, so that distances are true.
    Each table of `domains` gives a column of `obs`, and `modules` gives one of `var`.
    """
    if by_image:
        rows, values = patterns.rows, patterns.values
        naming = [EMBRYO_ID, "channel"]
    else:
        rows, values = patterns.means_by_condition()
        naming = ["symbol", "condition"]
    names = [":".join(filter(None, parts)) for parts in rows[naming].to_numpy()]
    data = anndata.AnnData(
        np.ascontiguousarray(values.T, np.float32),
        obs=pd.DataFrame(index=pd.Index(patterns.locations, dtype=object)),
        var=_storable(rows).set_axis(pd.Index(names, dtype=object)),
        uns={"embryos": _storable(patterns.embryos)},
    )
    data.var_names_make_unique()
    for name, table in (domains or {}).items():
        data.obs[name] = _clusters(table.set_index("location"), patterns.locations)
    if modules is not None:
        data.var["module"] = _clusters(modules.set_index("gene"), list(rows["gene"]))
    if cells.placed:
        data.obs["x"], data.obs["y"] = cells.centres.T
        data.obsm["spatial"] = 100 * cells.isotropic_centres
    return data


def join_stages(parts: Mapping[str, anndata.AnnData], stages: Mapping[str, str]) -> anndata.AnnData:
    """Join the AnnData of several datasets, which must have the same locations.

    The variables are named `dataset:gene`, and each dataset's domains `dataset:domain`.
    `obsm["spatial"]` is that of the datasets' mean shape.
    """
    first_name, first = next(iter(parts.items()))
    shared = first.obs.filter(["x", "y"])
    obs, variables = [shared], []
    for name, part in parts.items():
        places = part.obs.filter(["x", "y"])
        if not places.index.equals(shared.index) or not np.allclose(places, shared, 0, SAME_PLACE):
            raise InputError(
                f"{first_name} and {name} have different triangles, so joining them would scramble "
                "their patterns. Versions before 0.3 gave each dataset a mesh of its own, which a "
                "study also takes from such a reference. Run the workflow again, and first that "
                "of any reference, or name one dataset."
            )
        obs.append(part.obs.drop(columns=shared.columns).add_prefix(f"{name}:"))
        labelled = part.var.assign(dataset=name, stage=stages[name])
        variables.append(labelled.add_prefix(f"{name}:", axis="index"))
    embryos = pd.concat([part.uns["embryos"] for part in parts.values()])
    data = anndata.AnnData(
        np.hstack([part.X for part in parts.values()]),
        obs=pd.concat(obs, axis="columns"),
        var=_storable(pd.concat(variables)),
        uns={"embryos": _storable(embryos)},
    )
    if "spatial" in first.obsm:
        data.obsm["spatial"] = np.mean([part.obsm["spatial"] for part in parts.values()], axis=0)
    return data


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """Make categories of text, and take out of the headers the slash that HDF5 reads as a path."""
    table = without_unused(table)
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    table = table.astype(dict.fromkeys(text, "category"))
    return table.rename(columns=lambda name: name.replace("/", "_"))


def _clusters(table: pd.DataFrame, names: list[str]) -> pd.Categorical:
    """Return the `cluster` of each name as text, which is how scanpy has its own clusters."""
    numbers = [str(number) for number in sorted(set(table["cluster"]))]
    return pd.Categorical(
        table["cluster"].astype(str).reindex(names), pd.Index(numbers, dtype=object)
    )
