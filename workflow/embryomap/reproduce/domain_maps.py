"""Zhang et al., figures 2 and 3: domains for several k, and on several meshes."""

import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from embryomap.cocluster.consensus import adjusted_rand_index
from embryomap.cocluster.figures import labels_on
from embryomap.plotting.canvas import panels
from embryomap.plotting.embryo import ORIENTATION, draw_domains
from embryomap.reproduce.evidence import Evidence


def measure(evidence: Evidence) -> pd.DataFrame:
    """Each map's contiguity and stability, and its agreement with the map before it."""
    table = evidence.tables("domains")[["grid", "k"]].drop_duplicates()
    fits = evidence.tables("clusters").groupby(["grid", "k"], sort=False)
    contiguity = fits["largest_piece"].sum(min_count=1) / fits["n_locations"].sum()
    scores = pd.DataFrame({"contiguity": contiguity, "stability": fits["stability"].mean()})
    agreement: list[float | None] = []
    before = None
    for (grid, _), domains in evidence.tables("domains").groupby(["grid", "k"], sort=False):
        cells = evidence.cells_of[str(grid)]
        nearest = KDTree(cells.isotropic_centres).query(evidence.cells.isotropic_centres)[1]
        labels = labels_on(cells, domains)[nearest]
        agreement.append(None if before is None else adjusted_rand_index(before, labels))
        before = labels
    return (
        table.join(scores, on=["grid", "k"]).assign(adjusted_rand_with_previous=agreement).round(3)
    )


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure, axes = panels(len(table), 2, (4.6, 2.1), f"{title} ({ORIENTATION})")
    maps = evidence.tables("domains").groupby(["grid", "k"], sort=False)
    for panel, ((grid, k), domains) in zip(axes, maps, strict=True):
        cells = evidence.cells_of[str(grid)]
        draw_domains(panel, cells, labels_on(cells, domains), font_size=6)
        panel.set_title(f"k = {k}, {len(cells.names)} locations")
    return figure
