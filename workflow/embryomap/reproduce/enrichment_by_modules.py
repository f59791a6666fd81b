"""GINI, figure 12: enrichment against the number of modules."""

import pandas as pd
from matplotlib.figure import Figure

from embryomap.reproduce.evidence import Evidence
from embryomap.reproduce.scoring import against_module_count, enrichment_curves


def measure(evidence: Evidence) -> pd.DataFrame:
    return against_module_count(evidence, {"triangles": evidence.network})


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    return enrichment_curves(table, "modules_asked", "Modules", title)
