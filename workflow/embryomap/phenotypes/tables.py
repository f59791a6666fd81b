"""The tables of profiles, and of conditions against the control."""

from typing import TYPE_CHECKING

from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Profiles(Result):
    embryos = ResultTable("profiles.tsv.gz", "axis")
    genes = ResultTable("gene_profiles.tsv.gz", "axis")


class Comparison(Result):
    """Each condition against the control. docs/outputs.md explains the columns."""

    summary = ResultTable(
        "conditions/summary.tsv",
        "change",
        flags="tested differs level_differs level_relative batch_confounded",
        sheet="conditions",
    )
    differences = ResultTable("conditions/differences.tsv.gz", flags="significant")
    embryos = ResultTable("conditions/embryos.tsv", "batch", flags="abnormal")

    def plot(self, *, abnormal: bool = False) -> "Figure":
        """Draw the first page of the comparison or, with `abnormal`, of the abnormal embryos."""
        from embryomap.phenotypes.figures import plot  # matplotlib is slow to import.

        return plot(self, abnormal=abnormal)


class Boundaries(Result):
    """Each embryo's stripes, how many embryos show each, and their shifts from the control's."""

    boundaries = ResultTable("boundaries.tsv", "axis stripe")
    stripes = ResultTable("stripes.tsv", "axis stripe change", flags="expected")
    shifts = ResultTable(
        "conditions/shifts.tsv", "axis stripe measure", flags="batch_confounded", sheet="shifts"
    )

    def plot(self) -> "Figure":
        """Draw the first page of the stripes' boundaries."""
        from embryomap.phenotypes.figures import plot  # matplotlib is slow to import.

        return plot(self)


TABLES = [*Profiles.tables().values(), *Comparison.tables().values()]
TABLES += Boundaries.tables().values()
