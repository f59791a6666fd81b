"""The tables that describe the selected network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Integers
from embryomap.network.graph import (
    Edges,
    degree_distribution,
    find_hubs,
    power_law_fit,
    share_within_modules,
)
from embryomap.store.network import StoredKernel, read_kernel, read_sweep
from embryomap.store.tables import read_table

NO_EDGES = Edges(np.zeros(0, int), np.zeros(0, int), np.zeros(0))


@dataclass(frozen=True)
class SelectedNetwork:
    kernel: StoredKernel
    penalty: float | None
    edges: Edges

    @property
    def degrees(self) -> Integers:
        return self.edges.degrees(len(self.kernel.genes))

    @property
    def genes(self) -> pd.DataFrame:
        genes = self.kernel.genes
        symbols = [self.kernel.background[gene] for gene in genes]
        return pd.DataFrame({"gene": genes, "symbol": symbols}, dtype=object)

    def edge_table(self) -> pd.DataFrame:
        ends = {"a": self.edges.first, "b": self.edges.second}
        columns = {
            f"{name}_{end}": self.genes[name].to_numpy()[genes]
            for name in ("gene", "symbol")
            for end, genes in ends.items()
        }
        strength = self.edges.partial_correlation.astype(np.float32)
        return pd.DataFrame(columns).assign(partial_correlation=strength)

    def module_table(self, modules: Integers) -> pd.DataFrame:
        table = self.genes.assign(cluster=modules, degree=self.degrees)[modules > 0]
        return table.sort_values(["cluster", "degree", "gene"], ascending=[True, False, True])

    def hub_table(self, fraction: float) -> pd.DataFrame:
        return self.genes.assign(degree=self.degrees).iloc[find_hubs(self.degrees, fraction)]

    def degree_table(self) -> pd.DataFrame:
        levels, share = degree_distribution(self.degrees)
        counts = np.bincount(self.degrees, minlength=1)[levels]
        return pd.DataFrame({"degree": levels, "n_genes": counts, "share_at_least": share})

    def labels(self, modules: pd.DataFrame) -> Integers:
        """Undo `module_table`."""
        found = self.genes["gene"].map(modules.set_index("gene")["cluster"])
        return np.asarray(found.fillna(0), int)

    def summary(self, modules: Integers) -> pd.DataFrame:
        edges = self.edges
        exponent, fit = power_law_fit(self.degrees) or (np.nan, np.nan)
        empty = "No two genes are alike enough for an edge at the chosen lambdas."
        row = {
            "lambda": self.penalty,
            "dataset_genes": len(self.kernel.background),
            "connected_genes": len(edges.connected),
            "edges": len(edges),
            "negative_edges": int(np.sum(edges.partial_correlation < 0)),
            "modules": modules.max(initial=0),
            "share_within_modules": share_within_modules(edges, modules) if len(edges) else np.nan,
            "degree_exponent": exponent,
            "degree_fit_r2": fit,
            "reason": self.kernel.reason or ("" if len(edges) else empty),
        }
        return pd.DataFrame([row]).round(dict.fromkeys(list(row)[1:-1], 4))


def read_selected(kernel: str, networks: str, sweep: str) -> SelectedNetwork:
    """From the kernel, the networks at every lambda, and sweep.tsv, which selects one."""
    table = read_table(sweep)
    for penalty in table["lambda"][table["selected"].astype(bool)]:
        return SelectedNetwork(read_kernel(kernel), penalty, read_sweep(networks).networks[penalty])
    return SelectedNetwork(read_kernel(kernel), None, NO_EDGES)
