"""placement.tsv, and what a search gives.

Predicted terms, their accuracy, and where they differ from the curated ones.
"""

from typing import TYPE_CHECKING

from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLACEMENT = ResultTable(
    "placement.tsv",
    "reference_dataset domain_name nearest nearest_symbols nearest_likeness terms_note",
    flags="match",
    sheet="placement",
)
EXCERPT = "reference.npz"
MATCH, NO_MATCH, NO_STAIN, UNUSABLE = "match", "no match", "no stain", "unusable"


class Matches(Result):
    """A run's genes by their likeness to each query, and a row of `summary` for each query."""

    ranking = ResultTable("search.tsv", "query", flags="match")
    summary = ResultTable("search.summary.tsv", "query verdict flip matches terms domains")
    terms = ResultTable("search.terms.tsv", "query term", flags="offered likely")

    def plot(self, top: int = 20, query: int = 0) -> "Figure":
        """Draw the `top` genes that are most like a query, which is a row of `summary`."""
        from embryomap.reference.figures import plot  # matplotlib is slow to import.

        return plot(self, top, query)


MODEL = "term_model.npz"
LIKELY = 0.5
"""From this probability on, an offered term is named for a pattern."""


class PredictedTerms(Result):
    """`likely` marks the rows that are findings."""

    predictions = ResultTable(
        "predicted_terms.tsv",
        "term",
        flags="offered likely",
        sheet="predicted terms",
        sheet_rows="likely",
    )
    accuracy = ResultTable(
        "term_accuracy.tsv", "term learnt_from", flags="offered", sheet="term accuracy"
    )
    conflicts = ResultTable("term_conflicts.tsv", "term conflict", sheet="term conflicts")


TABLES = [PLACEMENT, *PredictedTerms.tables().values()]
