"""The tables that describe the selected network.

The files that carry a network from one rule to the next.

network.graphml, for Cytoscape and Gephi.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers
from embryomap.io.results.tables import read_arrays, write_arrays
from embryomap.network.graph import (
    Edges,
    degree_distribution,
    find_hubs,
    power_law_fit,
    share_within_modules,
)
from embryomap.network.penalty import gene_scales
from embryomap.network.tables import Network


@dataclass(frozen=True)
class StoredKernel:
    """The kernel's factor over `genes`, or none and the reason. `background` is the dataset."""

    genes: list[str]
    factor: Floats
    background: dict[str, str]
    reason: str


@dataclass(frozen=True)
class Sweep:
    """Networks by lambda, for those that converged; and the solver's error bound for all.

    `crowding` scales each gene's penalty, and is 1 throughout for a single lambda.
    """

    networks: dict[float, Edges]
    violations: dict[float, float]
    crowding: Floats


def write_kernel(kernel: StoredKernel, path: str | Path) -> None:
    background = np.array(list(kernel.background.items()), str).reshape(-1, 2)
    genes = np.array(kernel.genes, str)
    write_arrays(
        path, genes=genes, factor=kernel.factor, background=background, reason=kernel.reason
    )


def read_kernel(path: str | Path) -> StoredKernel:
    stored = read_arrays(path)
    background = dict(stored["background"].tolist())
    return StoredKernel(
        stored["genes"].tolist(), stored["factor"], background, str(stored["reason"])
    )


def write_sweep(sweep: Sweep, path: str | Path) -> None:
    arrays = {
        f"{field}{penalty}": values
        for penalty, edges in sweep.networks.items()
        for field, values in vars(edges).items()
    }
    violations = np.reshape(list(sweep.violations.items()), (-1, 2))
    write_arrays(path, violations=violations, crowding=sweep.crowding, **arrays)


def read_sweep(path: str | Path) -> Sweep:
    stored: Mapping[str, np.ndarray] = read_arrays(path)
    violations = dict(stored["violations"].tolist())
    networks = {
        penalty: Edges(*(stored[f"{field}{penalty}"] for field in Edges.__dataclass_fields__))
        for penalty in violations
        if f"first{penalty}" in stored
    }
    return Sweep(networks, violations, stored["crowding"])


NO_EDGES = Edges(np.zeros(0, int), np.zeros(0, int), np.zeros(0))


@dataclass(frozen=True)
class SelectedNetwork:
    kernel: StoredKernel
    penalty: float | None
    edges: Edges
    crowding: Floats | float = 1.0

    @property
    def scales(self) -> Floats:
        """The penalty on a pair of genes is lambda times both of theirs."""
        return gene_scales(np.full(len(self.kernel.genes), self.crowding), self.penalty or 1)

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

    def hub_table(self, fraction: float) -> pd.DataFrame:
        return self.genes.assign(degree=self.degrees).iloc[find_hubs(self.degrees, fraction)]

    def degree_table(self) -> pd.DataFrame:
        levels, share = degree_distribution(self.degrees)
        counts = np.bincount(self.degrees, minlength=1)[levels]
        return pd.DataFrame({"degree": levels, "n_genes": counts, "share_at_least": share})

    def labels(self, modules: pd.DataFrame) -> Integers:
        """Each gene's module, or 0."""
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
            "share_connected": len(edges.connected) / max(len(self.kernel.background), 1),
            "edges": len(edges),
            "negative_edges": int(np.sum(edges.partial_correlation < 0)),
            "modules": modules.max(initial=0),
            "genes_in_modules": np.count_nonzero(modules),
            "share_within_modules": share_within_modules(edges, modules) if len(edges) else np.nan,
            "degree_exponent": exponent,
            "degree_fit_r2": fit,
            "reason": self.kernel.reason or ("" if len(edges) else empty),
        }
        return pd.DataFrame([row]).round(dict.fromkeys(list(row)[1:-1], 4))


def selected_network(kernel: StoredKernel, sweep: Sweep, table: pd.DataFrame) -> SelectedNetwork:
    """`table` is sweep.tsv, which selects one."""
    for penalty in table["lambda"][table["selected"].astype(bool)]:
        return SelectedNetwork(kernel, penalty, sweep.networks[penalty], sweep.crowding)
    return SelectedNetwork(kernel, None, NO_EDGES)


def read_selected(files: Mapping[str, str]) -> SelectedNetwork:
    kernel, sweep = read_kernel(files["kernel"]), read_sweep(files["networks"])
    return selected_network(kernel, sweep, Network.sweep.read(files["sweep"]))


def write_graphml(genes: pd.DataFrame, edges: pd.DataFrame, path: str) -> None:
    """The connected genes, and the edges with their numeric columns."""
    graph = nx.Graph()
    for gene in genes[genes["degree"] > 0].to_dict("records"):
        graph.add_node(gene.pop("gene"), **{str(k): v for k, v in gene.items() if pd.notna(v)})
    numbers = edges.select_dtypes("number").dropna(axis=1).to_dict("records")
    graph.add_edges_from(zip(edges["gene_a"], edges["gene_b"], numbers, strict=False))
    nx.write_graphml_xml(graph, path)
