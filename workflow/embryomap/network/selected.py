"""The network at the selected lambda: its tables, and the files that carry it between jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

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
from embryomap.network.kernel import gene_scales
from embryomap.network.modules import NO_MODULE, find_modules
from embryomap.network.tables import Network

NO_EDGES = Edges(np.zeros(0, int), np.zeros(0, int), np.zeros(0))


@dataclass(frozen=True)
class StoredKernel:
    """A kernel's factor with the names of its genes, as kernel.npz holds it."""

    genes: list[str]
    factor: Floats
    background: dict[str, str]
    """Every gene of the dataset, with its symbol. That includes the genes without a pattern."""
    reason: str
    """Why the kernel has no genes, or "" if it has some."""


@dataclass(frozen=True)
class Sweep:
    """The graphical lasso's results at each lambda, as networks.npz holds them."""

    networks: dict[float, Edges]
    """The edges at each lambda that converged."""
    violations: dict[float, float]
    """The solver's bound on its error at every lambda."""
    crowding: Floats
    """What scales each gene's penalty. Under the single penalty, it is 1 for every gene."""


@dataclass(frozen=True)
class SelectedNetwork:
    """The edges at one lambda. `penalty` is that lambda, or None if no lambda gave an edge."""

    kernel: StoredKernel
    penalty: float | None
    edges: Edges
    crowding: Floats | float = 1.0

    @property
    def genes(self) -> pd.DataFrame:
        """The `gene` and `symbol` of each of the kernel's genes."""
        genes = self.kernel.genes
        symbols = [self.kernel.background[gene] for gene in genes]
        return pd.DataFrame({"gene": genes, "symbol": symbols}, dtype=object)

    @property
    def degrees(self) -> Integers:
        return self.edges.degrees(len(self.kernel.genes))

    @property
    def scales(self) -> Floats:
        """Each gene's scale. The penalty on a pair of genes is lambda times both their scales."""
        if self.penalty is None:
            return np.ones(len(self.kernel.genes))
        return gene_scales(np.full(len(self.kernel.genes), self.crowding), self.penalty)

    def edge_table(self) -> pd.DataFrame:
        """Make edges.tsv, without its column `support`."""
        genes, symbols = self.genes["gene"].to_numpy(), self.genes["symbol"].to_numpy()
        first, second = self.edges.first, self.edges.second
        columns = {
            "gene_a": genes[first],
            "gene_b": genes[second],
            "symbol_a": symbols[first],
            "symbol_b": symbols[second],
            "partial_correlation": self.edges.partial_correlation.astype(np.float32),
        }
        return pd.DataFrame(columns)

    def module_table(self, max_modules: int) -> pd.DataFrame:
        """Find the modules, and make modules.tsv."""
        labels = find_modules(self.edges.positive_adjacency(len(self.kernel.genes)), max_modules)
        table = self.genes.assign(cluster=labels, degree=self.degrees)[labels != NO_MODULE]
        return table.sort_values(["cluster", "degree", "gene"], ascending=[True, False, True])

    def module_labels(self, module_table: pd.DataFrame) -> Integers:
        """Return each gene's module according to modules.tsv, or NO_MODULE."""
        labels = self.genes["gene"].map(module_table.set_index("gene")["cluster"])
        return np.asarray(labels.fillna(NO_MODULE), int)

    def hub_table(self, fraction: float) -> pd.DataFrame:
        """Make hubs.tsv."""
        return self.genes.assign(degree=self.degrees).iloc[find_hubs(self.degrees, fraction)]

    def degree_table(self) -> pd.DataFrame:
        """Make degrees.tsv."""
        levels, share = degree_distribution(self.degrees)
        counts = np.bincount(self.degrees, minlength=1)[levels]
        return pd.DataFrame({"degree": levels, "n_genes": counts, "share_at_least": share})


def describe_network(
    network: SelectedNetwork, *, modules: int, hub_fraction: float, seed: int
) -> dict[str, pd.DataFrame]:
    """Find the modules and hubs, and lay the network out. The keywords are `fit_network`'s.

    Return the tables `modules`, `genes`, `hubs`, `degrees` and `summary`.
    """
    from embryomap.network.layout import lay_out  # networkx is slow to import.

    module_table = network.module_table(modules)
    labels = network.module_labels(module_table)
    x, y = lay_out(network.edges, labels, seed).round(2).T
    penalties = np.nan if network.penalty is None else network.penalty * network.scales**2
    genes = network.genes.assign(
        degree=network.degrees, module=labels, x=x, y=y, penalty=np.round(penalties, 4)
    )
    return {
        "modules": module_table,
        "genes": genes,
        "hubs": network.hub_table(hub_fraction),
        "degrees": network.degree_table(),
        "summary": _summary_table(network, labels),
    }


def selected_network(kernel: StoredKernel, sweep: Sweep, table: pd.DataFrame) -> SelectedNetwork:
    """Return the network at the lambda that `table`, which is sweep.tsv, marks as selected."""
    selected = table["lambda"][table["selected"].astype(bool)].tolist()
    if not selected:
        return SelectedNetwork(kernel, None, NO_EDGES)
    return SelectedNetwork(kernel, selected[0], sweep.networks[selected[0]], sweep.crowding)


def read_selected(files: Mapping[str, str]) -> SelectedNetwork:
    """Read the selected network from the paths under `kernel`, `networks` and `sweep`."""
    kernel, sweep = read_kernel(files["kernel"]), read_sweep(files["networks"])
    return selected_network(kernel, sweep, Network.sweep.read(files["sweep"]))


def write_kernel(kernel: StoredKernel, path: str | Path) -> None:
    background = np.array(list(kernel.background.items()), str).reshape(-1, 2)
    genes = np.array(kernel.genes, str)
    write_arrays(
        path, genes=genes, factor=kernel.factor, background=background, reason=kernel.reason
    )


def read_kernel(path: str | Path) -> StoredKernel:
    stored = read_arrays(path)
    genes, background = stored["genes"].tolist(), dict(stored["background"].tolist())
    return StoredKernel(genes, stored["factor"], background, str(stored["reason"]))


def write_sweep(sweep: Sweep, path: str | Path) -> None:
    """Store each network's arrays under a field's name and its lambda, such as `first0.75`."""
    arrays = {
        f"{field}{penalty}": values
        for penalty, edges in sweep.networks.items()
        for field, values in vars(edges).items()
    }
    violations = np.reshape(list(sweep.violations.items()), (-1, 2))
    write_arrays(path, violations=violations, crowding=sweep.crowding, **arrays)


def read_sweep(path: str | Path) -> Sweep:
    stored = read_arrays(path)
    violations = dict(stored["violations"].tolist())
    networks = {
        penalty: Edges(*(stored[f"{field.name}{penalty}"] for field in fields(Edges)))
        for penalty in violations
        if f"first{penalty}" in stored
    }
    return Sweep(networks, violations, stored["crowding"])


def _summary_table(network: SelectedNetwork, modules: Integers) -> pd.DataFrame:
    edges, dataset_genes = network.edges, len(network.kernel.background)
    exponent, r_squared = power_law_fit(network.degrees)
    reason = network.kernel.reason
    if not reason and len(edges) == 0:
        reason = "No two genes are alike enough for an edge at the chosen lambdas."
    measures = {
        "dataset_genes": dataset_genes,
        "connected_genes": len(edges.connected),
        "share_connected": len(edges.connected) / max(dataset_genes, 1),
        "edges": len(edges),
        "negative_edges": int(np.sum(edges.partial_correlation < 0)),
        "modules": modules.max(initial=0),
        "genes_in_modules": np.count_nonzero(modules),
        "share_within_modules": share_within_modules(edges, modules) if len(edges) else np.nan,
        "degree_exponent": exponent,
        "degree_fit_r2": r_squared,
    }
    table = pd.DataFrame([{"lambda": network.penalty, **measures, "reason": reason}])
    return table.round(dict.fromkeys(measures, 4))
