"""A matrix as AnnData, for scanpy and squidpy."""

from collections.abc import Mapping

import anndata
import numpy as np
import pandas as pd

from embryomap.mesh.cells import Cells
from embryomap.patterns import ROW_KEY, Patterns, without_unused


def to_anndata(
    patterns: Patterns,
    cells: Cells,
    *,
    by_image: bool = False,
    domains: Mapping[str, pd.DataFrame] | None = None,
    modules: pd.DataFrame | None = None,
) -> anndata.AnnData:
    """Locations are the observations, like the spots of a spatial assay; genes are the variables.

    `obsm["spatial"]` is in percent of egg length on both axes, so that distances are true.
    Each table of `domains` gives a column of `obs`, and `modules` one of `var`.
    """
    rows, values = (patterns.rows, patterns.values) if by_image else patterns.means_by_condition()
    rows = without_unused(rows)
    keys = [name for name in (ROW_KEY if by_image else ("symbol", "condition")) if name in rows]
    names = [":".join(filter(None, parts)) for parts in rows[keys].to_numpy()]
    data = anndata.AnnData(
        np.ascontiguousarray(values.T, np.float32),
        obs=pd.DataFrame(index=pd.Index(patterns.locations, dtype=object)),
        var=rows.astype({name: "category" for name in rows if name != "n_images"}).set_axis(
            pd.Index(names, dtype=object)
        ),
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


def _clusters(table: pd.DataFrame, names: list[str]) -> pd.Categorical:
    """As text, which is how scanpy has its own clusters."""
    numbers = [str(number) for number in sorted(set(table["cluster"]))]
    return pd.Categorical(
        table["cluster"].astype(str).reindex(names), pd.Index(numbers, dtype=object)
    )
