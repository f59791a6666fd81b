"""The first page of a result's figure. The workflow's PDFs have them all."""

from matplotlib.figure import Figure

from embryomap.phenotypes.boundary_figures import boundary_pages
from embryomap.phenotypes.comparison_figures import abnormal_pages, condition_pages
from embryomap.phenotypes.tables import Boundaries, Comparison


def plot(result: Boundaries | Comparison, *, abnormal: bool = False) -> Figure:
    if isinstance(result, Boundaries):
        return next(boundary_pages(result))
    return next((abnormal_pages if abnormal else condition_pages)(result))
