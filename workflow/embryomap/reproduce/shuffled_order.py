"""Zhang et al.'s control: the same domains should come from rows and columns in another order."""

import pandas as pd
from matplotlib.figure import Figure

from embryomap.cocluster.consensus import adjusted_rand_index
from embryomap.cocluster.figures import labels_on
from embryomap.plotting.canvas import panels
from embryomap.plotting.embryo import ORIENTATION, draw_domains
from embryomap.reproduce.evidence import Evidence


def measure(evidence: Evidence) -> pd.DataFrame:
    both = evidence.tables("domains").merge(
        evidence.tables("shuffled"), on=["grid", "k", "location"]
    )
    rows = [
        (
            *key,
            round(
                adjusted_rand_index(pair["cluster_x"].to_numpy(), pair["cluster_y"].to_numpy()), 3
            ),
        )
        for key, pair in both.groupby(["grid", "k"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["grid", "k", "adjusted_rand"])


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure, axes = panels(2 * len(table), 2, (4.4, 2), f"{title} ({ORIENTATION})")
    for column, name in enumerate(("domains", "shuffled")):
        maps = evidence.tables(name).set_index(["grid", "k"]).sort_index()
        for panel, (grid, k, agreement) in zip(axes[column::2], table.to_numpy(), strict=True):
            cells = evidence.cells_of[grid]
            draw_domains(panel, cells, labels_on(cells, maps.loc[[(grid, k)]]), font_size=6)
            shuffled = f"shuffled: adjusted Rand index {agreement:.2f}"
            panel.set_title(shuffled if column else f"k = {k}, {len(cells.names)} locations")
    return figure
