"""The result tables of co-clustering. docs/outputs.md explains their columns."""

from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIT_COLUMNS = [
    "k", "images", "locations", "divergence", "best_restart_divergence", "restarts",
    "restarts_converged", "stability", "adjusted_rand", "contiguity", "reason",
    "splits", "half_agreement", "explained", "tiles_explained", "beats_tiles",
]  # fmt: skip


class DomainNames(Result):
    """The genes that mark each domain of one k, and what the domains are called."""

    markers = ResultTable(
        "coclusters/k{k}/markers.tsv", flags="transcription_factor", sheet="markers"
    )
    names = ResultTable(
        "coclusters/k{k}/names.tsv",
        "name term term_markers next_term position markers transcription_factors unnamed_genes",
        sheet="domain names",
    )
    territories = ResultTable("coclusters/k{k}/territories.tsv")


class Domains(Result):
    """The co-clusters of one k: the domain of each location, and the stains that go with it."""

    domains = ResultTable("coclusters/k{k}/domains.tsv", sheet="domains")
    genes = ResultTable("coclusters/k{k}/genes.tsv", sheet="co-cluster genes")
    domain_weights = ResultTable("coclusters/k{k}/domain_weights.tsv.gz")
    gene_weights = ResultTable("coclusters/k{k}/gene_weights.tsv.gz")
    clusters = ResultTable("coclusters/k{k}/clusters.tsv")
    fit = ResultTable("coclusters/k{k}/fit.tsv")
    tiles = ResultTable("coclusters/k{k}/tiles.tsv")
    tile_genes = ResultTable("coclusters/k{k}/tile_genes.tsv")

    def plot(self, *, stability: bool = False) -> "Figure":
        """Draw the map of domains or, with `stability`, how often the restarts agree on it."""
        from embryomap.cocluster.figures import plot  # matplotlib is slow to import.

        return plot(self, stability=stability)

    @property
    def markers(self) -> pd.DataFrame:
        """The genes that mark each domain best."""
        return self._named.markers

    @property
    def names(self) -> pd.DataFrame:
        """Each domain's name, extent and first markers."""
        return self._named.names

    @cached_property
    def _named(self) -> DomainNames:
        """Domains that nobody has named are named on first use, without annotations."""
        if "names" in self.sources:
            return DomainNames(self.sources)
        from embryomap.cocluster.naming import name_domains  # That module imports this one.

        return DomainNames(name_domains(self).sources)


SUMMARY = ResultTable("coclusters/summary.tsv", flags="suggested", sheet="co-cluster summary")
ENRICHED = ResultTable("coclusters/enriched.tsv", "source", sheet="co-clusters and tiles")
TABLES = [SUMMARY, ENRICHED, *Domains.tables().values(), *DomainNames.tables().values()]
