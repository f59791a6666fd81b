"""GINI, figure 7: is the degree distribution a power law, at every lambda?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.network.figures import draw_degrees
from embryomap.network.graph import degree_distribution, power_law_fit
from embryomap.plotting.canvas import BLUE, ORANGE, panels
from embryomap.reproduce.evidence import Evidence, NotPossibleError


def measure(evidence: Evidence) -> pd.DataFrame:
    """Any falling curve fits a line fairly well, so an exponential is fitted for comparison."""
    rows = []
    for penalty, network in evidence.networks.items():
        if fit := power_law_fit(network.degrees):
            levels, share = degree_distribution(network.degrees)
            exponential = np.corrcoef(levels, np.log(share))[0, 1] ** 2
            rows.append(
                (
                    penalty,
                    len(network.edges),
                    *fit,
                    exponential,
                    penalty == evidence.network.penalty,
                )
            )
    if not rows:
        raise NotPossibleError("No network has three different degrees to fit.")
    return pd.DataFrame(
        rows, columns=["lambda", "edges", "exponent", "r2", "r2_exponential", "selected"]
    ).round(3)


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure, (degrees, exponents, fits) = panels(3, 3, (3.7, 3.2), title)
    network = evidence.network
    draw_degrees(
        degrees, network.degree_table(), *(power_law_fit(network.degrees) or (np.nan, np.nan))
    )
    exponents.plot(table["lambda"], table["exponent"], "o-", color=BLUE, markersize=3)
    exponents.set(xlabel="Lambda", ylabel="Exponent of the power law")
    fits.plot(table["lambda"], table["r2"], "o-", color=BLUE, markersize=3, label="power law")
    fits.plot(
        table["lambda"],
        table["r2_exponential"],
        "s-",
        color=ORANGE,
        markersize=3,
        label="exponential",
    )
    fits.set(xlabel="Lambda", ylabel="R² of the fit")
    fits.legend()
    return figure
