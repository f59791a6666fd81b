"""The result tables of the network. docs/outputs.md explains their columns."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# These work files pass between the network's jobs.
KERNEL = "kernel.npz"
NETWORKS = "networks.npz"
FIGURES = ("network", "sweep", "degrees", "places")


class Network(Result):
    """The selected network, and the sweep of lambdas that it was selected from."""

    dropped = ResultTable("network/dropped.tsv", "name")
    sweep = ResultTable("network/sweep.tsv", flags="converged selected")
    edges = ResultTable("network/edges.tsv", "gene_a gene_b symbol_a symbol_b", sheet="edges")
    modules = ResultTable("network/modules.tsv", sheet="modules")
    hubs = ResultTable("network/hubs.tsv", sheet="hubs")
    genes = ResultTable("network/genes.tsv")
    degrees = ResultTable("network/degrees.tsv")
    places = ResultTable("network/places.tsv")
    summary = ResultTable("network/summary.tsv")
    agreement = ResultTable("network/agreement.tsv", flags="selected")

    def plot(self, which: str = "network") -> "Figure":
        """Draw one figure: `which` is "network", "sweep", "degrees" or "places"."""
        from embryomap.network.figures import plot  # matplotlib is slow to import.

        return plot(self, which)


TABLES = list(Network.tables().values())


def along_the_egg(places: pd.DataFrame, parts: int) -> pd.DataFrame:
    """Sum the shares of places.tsv over equal parts of egg length, from anterior."""
    part = np.minimum((places["x"].to_numpy() * parts).astype(int), parts - 1)
    shares = places[["share_of_edges", "share_of_genes"]].groupby(part).sum()
    return shares.reindex(range(parts), fill_value=0)
