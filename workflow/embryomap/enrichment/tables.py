"""The result tables of enrichment. docs/outputs.md explains their columns."""

from typing import TYPE_CHECKING

from embryomap.errors import InputError
from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _terms(stem: str, sheet: str = "") -> ResultTable:
    """Declare a table of terms. The workbook gets only its significant rows."""
    text = "source term name genes symbols"
    return ResultTable(f"{stem}.tsv", text, "significant", sheet=sheet, sheet_rows="significant")


class Enrichment(Result):
    """The `terms` of each group of genes. `null` compares their number with chance."""

    group_name = "Group"
    terms = _terms("enrichment")
    null = ResultTable("enrichment_null.tsv")

    def plot(self) -> "Figure":
        """Draw the strongest enriched terms of each group."""
        from embryomap.enrichment.figures import plot  # matplotlib is slow to import.

        return plot(self)


class DomainTerms(Enrichment):
    """The terms of the co-clusters of one k."""

    group_name = "Co-cluster"
    terms = _terms("coclusters/k{k}/enrichment", "co-cluster terms")
    null = ResultTable("coclusters/k{k}/enrichment_null.tsv", sheet="co-cluster null")


class TermsOfMaps(Enrichment):
    """The terms of the co-clusters of several k, which share one false discovery rate."""

    terms = _terms("enrichment")
    null = ResultTable("enrichment_null.tsv")

    def of_k(self, k: int) -> DomainTerms:
        """Return the part that concerns one map."""
        tables = {"terms": self.terms, "null": self.null}
        own = {key: table[table["k"] == k].drop(columns="k") for key, table in tables.items()}
        return DomainTerms(own, self.origin)

    def plot(self) -> "Figure":
        raise InputError("These are the terms of several maps. Draw one, as in .of_k(10).plot().")


class ModuleTerms(Enrichment):
    """The terms of the network's modules."""

    group_name = "Module"
    terms = _terms("network/enrichment", "module terms")
    null = ResultTable("network/enrichment_null.tsv", sheet="module null")


class HubTerms(Enrichment):
    """The terms of the network's hubs, taken as one group."""

    group_name = "Hubs"
    terms = _terms("network/hub_enrichment")
    null = ResultTable("network/hub_enrichment_null.tsv")


COVERAGE = ResultTable("annotation_coverage.tsv")
TABLES = [
    COVERAGE,
    *DomainTerms.tables().values(),
    *ModuleTerms.tables().values(),
    *HubTerms.tables().values(),
]
