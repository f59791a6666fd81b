"""The result tables of placement, of a search, and of predicted anatomy terms."""

from typing import TYPE_CHECKING

from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The files, beside the tables, that a run keeps for each dataset.
EXCERPT = "reference.npz"  # What the atlas shows of the reference.
MODEL = "term_model.npz"  # What a later run needs to predict terms for its own images.

# The verdicts that a search gives to a query.
MATCH = "match"
NO_MATCH = "no match"
NO_STAIN = "no stain"
UNUSABLE = "unusable"

FEWEST_GENES = 20  # A term is learnt only if this many of the dataset's genes have it.
LIKELY = 0.5  # An offered term is named for a pattern if its probability is at least this.

PLACEMENT = ResultTable(
    "placement.tsv",
    "reference_dataset domain_name nearest nearest_symbols nearest_likeness terms_note",
    flags="match",
    sheet="placement",
)


class Matches(Result):
    """The result of a search.

    `ranking` orders the run's genes by their likeness to each query, `terms` has the anatomy terms
    that are predicted for each query, and `summary` has one row for each query.
    """

    ranking = ResultTable("search.tsv", "query", flags="match")
    summary = ResultTable("search.summary.tsv", "query verdict flip matches terms domains")
    terms = ResultTable("search.terms.tsv", "query term", flags="offered likely")

    def plot(self, top: int = 20, query: int = 0) -> "Figure":
        """Draw the `top` genes that are most like a query, which is a row of `summary`."""
        from embryomap.reference.figures import plot  # matplotlib is slow to import.

        return plot(self, top, query)


class PredictedTerms(Result):
    """The anatomy terms that are predicted from each gene's pattern.

    `predictions` has a row for each gene and term, of which those marked `likely` are findings.
    `accuracy` says how well each term is predicted, and `conflicts` lists the predictions that
    contradict the curators.
    """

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
