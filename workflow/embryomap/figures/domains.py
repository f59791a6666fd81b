"""Domain maps."""

import pandas as pd
from matplotlib.figure import Figure

from embryomap.arrays import Integers
from embryomap.figures.canvas import new_figure, notice
from embryomap.figures.embryo import draw_domains
from embryomap.mesh.cells import Cells


def domain_figure(cells: Cells, domains: pd.DataFrame, reason: str, title: str) -> Figure:
    if reason:
        return notice(title, reason)
    figure = new_figure(8, 3.9, title)
    draw_domains(figure.add_subplot(), cells, labels_on(cells, domains), labelled=True)
    return figure


def labels_on(cells: Cells, domains: pd.DataFrame) -> Integers:
    """Each cell's domain, or 0."""
    return domains.set_index("location")["cluster"].reindex(cells.names, fill_value=0).to_numpy(int)
