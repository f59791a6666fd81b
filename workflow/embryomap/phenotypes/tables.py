"""The result tables of profiles, of stripes, and of conditions against the control."""

from typing import TYPE_CHECKING

from embryomap.io.results.result import Result, ResultTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The columns that say which stain a row is about, in a table that has rows for each stain.
STAIN_LABELS = ["image", "gene", "symbol", "scene", "channel", "condition", "embryo_id"]
LENGTHS = ["start", "peak", "end", "width", "decay_length"]  # The measures that are in percent.
GRADIENT = "gradient"  # What a gradient has under `stripe`.
FDR = 0.05  # A shift, or a hit in a screen, is a finding at this false discovery rate.
SMALLEST_P = 1e-37  # A table has no room for a smaller p, and 0 would be untrue.
MIN_SCREEN_CONDITIONS = 6  # With this many besides the control, a study is a screen.


class Profiles(Result):
    """The profile of each stain along each axis, and the mean profile of each gene."""

    embryos = ResultTable("profiles.tsv.gz", "axis")
    genes = ResultTable("gene_profiles.tsv.gz", "axis")


class Comparison(Result):
    """Each condition against the control.

    `summary` has a row for each gene and condition, `differences` has one for each of their
    locations, and `embryos` says how abnormal each embryo is for each gene. `overview` has a
    row for each pair of conditions. docs/outputs.md explains the columns. Runs of earlier versions
    have fewer columns and no `overview`, and those of 0.1 have no `embryos`.
    """

    summary = ResultTable(
        "conditions/summary.tsv",
        "versus change adjusted_for",
        flags="tested differs level_differs level_relative batch_confounded",
        sheet="conditions",
    )
    differences = ResultTable("conditions/differences.tsv.gz", "versus", flags="significant")
    embryos = ResultTable("conditions/embryos.tsv", "batch", flags="abnormal")
    overview = ResultTable(
        "conditions/overview.tsv",
        "versus factor control_level adjusted_for",
        flags="hit",
        sheet="overview",
    )

    def plot(self, *, abnormal: bool = False) -> "Figure":
        """Draw the first page of the comparison or, with `abnormal`, of the abnormal embryos."""
        # matplotlib is slow to import.
        from embryomap.phenotypes.comparison_figures import abnormal_pages, condition_pages

        return next(abnormal_pages(self) if abnormal else condition_pages(self))


class Boundaries(Result):
    """Each embryo's stripes, how many embryos show each, and their shifts from the control's."""

    boundaries = ResultTable("boundaries.tsv", "axis stripe", sheet="boundaries")
    stripes = ResultTable("stripes.tsv", "axis stripe domain change", flags="expected")
    precision = ResultTable(
        "precision.tsv", "axis stripe domain measure adjusted_for", sheet="precision"
    )
    shifts = ResultTable(
        "conditions/shifts.tsv",
        "versus axis stripe measure adjusted_for",
        flags="batch_confounded",
        sheet="shifts",
    )
    interactions = ResultTable(
        "conditions/interactions.tsv",
        "versus axis stripe measure factor level control_level adjusted_for",
        flags="batch_confounded",
    )

    def plot(self) -> "Figure":
        """Draw the first page of the stripes' boundaries."""
        # matplotlib is slow to import.
        from embryomap.phenotypes.boundary_figures import boundary_pages

        return next(boundary_pages(self))


TABLES = [table for kind in (Profiles, Comparison, Boundaries) for table in kind.tables().values()]
