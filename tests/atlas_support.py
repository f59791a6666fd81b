"""The atlas of a study of conditions, made by the library alone."""

import numpy as np
import pandas as pd

from embryomap import __version__, compare_conditions, find_boundaries, read_matrix
from embryomap.io.results.folder import Run
from embryomap.report import write_atlas
from embryomap.study.config import resolve_config

PERCENT = np.arange(100) + 0.5


class RunInMemory(Run):
    """A run whose patterns were never stored."""

    def patterns(self, dataset=None, grid=None):
        return vars(self)["given"]


def atlas_of(patterns, folder, **design):
    """Write the page, and return its address with the boundaries and the comparison."""
    boundaries = find_boundaries(patterns, **design)
    comparison = compare_conditions(patterns, boundaries=boundaries, **design)
    (folder / "all/given/conditions").mkdir(parents=True, exist_ok=True)
    files = {}
    for result in (boundaries, comparison):
        names = {key: f"all/given/{table.name}" for key, table in result.tables().items()}
        result.write({key: folder / name for key, name in names.items()})
        files |= dict.fromkeys(names.values(), "")
    write_atlas(run_of(patterns, folder, files), folder / "report.html")
    return (folder / "report.html").as_uri(), boundaries, comparison


def run_of(patterns, folder, files):
    run = RunInMemory(folder, files)
    genes = patterns.listing[["gene", "symbol"]].drop_duplicates()
    config = resolve_config({}) | {"samples": "", "control": patterns.control}
    vars(run).update(
        given=patterns,
        images=patterns.listing.assign(dataset="all", stage="", view=""),
        gene_names=genes.assign(given=genes["gene"], status="no id map"),
        provenance={"config": config, "versions": {"embryomap": __version__}},
        grids=["given"],
        datasets={"all": ("", "")},
    )
    return run


def profile_study(embryos, seed=0):
    """Synthetic profiles of a gradient, and of a domain from 40% to each embryo's `edge`."""
    rng = np.random.default_rng(seed)
    edge = embryos["edge"].to_numpy()[:, None]
    domain = 1 / (1 + np.exp((40 - PERCENT) / 1.2)) / (1 + np.exp((PERCENT - edge) / 1.2))
    gradient = np.exp(-PERCENT / rng.normal(20, 1, edge.shape))
    tables = []
    for gene, values in (("Kr", domain), ("bcd", gradient)):
        noisy = 0.1 + values * rng.normal(1, 0.05, edge.shape) + rng.normal(0, 0.004, values.shape)
        labels = embryos.drop(columns="edge").assign(gene=gene)
        tables.append(labels.join(pd.DataFrame(noisy, columns=PERCENT.astype(str))))
    return read_matrix(pd.concat(tables, ignore_index=True), positions="percent", control="wt")
