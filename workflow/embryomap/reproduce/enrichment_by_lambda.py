"""GINI, figure 13: enrichment of the modules against lambda."""

import pandas as pd
from matplotlib.figure import Figure

from embryomap.reproduce.evidence import Evidence
from embryomap.reproduce.scoring import enrichment_curves, score_modules


def measure(evidence: Evidence) -> pd.DataFrame:
    count = evidence.settings["modules"]
    rows = [score_modules(evidence, network, count) for network in evidence.networks.values()]
    return pd.DataFrame(rows).assign(network="triangles")


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    return enrichment_curves(table, "lambda", "Lambda", title)
