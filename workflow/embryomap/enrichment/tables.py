"""Enriched terms, for each kind of group, and how far the annotations cover the genes."""

from typing import TYPE_CHECKING

from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _terms(stem: str, sheet: str = "") -> ResultTable:
    text = "source term name genes symbols"
    return ResultTable(f"{stem}.tsv", text, "significant", sheet=sheet, sheet_rows="significant")


class Enrichment(Result):
    """`terms` in each group of genes, and their count beside chance in `null`."""

    group_name = "Group"
    terms = _terms("enrichment")
    null = ResultTable("enrichment_null.tsv")

    def plot(self) -> "Figure":
        """Draw the strongest enriched terms of each group."""
        from embryomap.enrichment.figures import plot  # matplotlib is slow to import.

        return plot(self)


class DomainTerms(Enrichment):
    group_name = "Co-cluster"
    terms = _terms("coclusters/k{k}/enrichment", "co-cluster terms")
    null = ResultTable("coclusters/k{k}/enrichment_null.tsv", sheet="co-cluster null")


class ModuleTerms(Enrichment):
    group_name = "Module"
    terms = _terms("network/enrichment", "module terms")
    null = ResultTable("network/enrichment_null.tsv", sheet="module null")


class HubTerms(Enrichment):
    group_name = "Hubs"
    terms = _terms("network/hub_enrichment")
    null = ResultTable("network/hub_enrichment_null.tsv")


COVERAGE = ResultTable("annotation_coverage.tsv")
TABLES = [COVERAGE, *(t for kind in Enrichment.__subclasses__() for t in kind.tables().values())]
