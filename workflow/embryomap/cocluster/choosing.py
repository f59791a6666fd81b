"""Which values of k are fitted, and which of those is suggested.

Judge maps, and suggest a number of co-clusters.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.cocluster.tables import FIT_COLUMNS
from embryomap.errors import InputError

STABLE = 0.75
"""The mean Jaccard index at which a restart redraws most of each domain."""
LEAST_GAIN = 0.01
"""The share of variance by which a map must beat tiles."""
AGREEMENT_NOISE = 0.05
"""About how far the agreement between halves moves from one split to the next."""


def beats_tiles(gains: Floats) -> bool:
    """From what a map explains beyond tiles, in each half of the genes that it did not see."""
    return bool(gains.min() > 0 and np.mean(gains) >= LEAST_GAIN)


def most_reproducible_k(agreement: Mapping[int, float]) -> int:
    """The finest map on which halves of the genes agree about as well as on any."""
    enough = max(agreement.values()) - AGREEMENT_NOISE
    return max(k for k, value in agreement.items() if value >= enough)


def most_stable_k(stability: Mapping[int, float]) -> int | None:
    """The finest map whose domains are stable; failing that, the most stable map."""
    stable = [k for k, value in stability.items() if value >= STABLE]
    return max(stable) if stable else max(stability, key=lambda k: stability[k], default=None)


ENRICHED_COLUMNS = ["source", "enriched_clusters", "enriched_tiles", "null_enriched_clusters"]


def too_few_genes(k: int, genes: int) -> str:
    """More domains than genes would only cut up the noise between replicates."""
    return f"{k} co-clusters need at least {k} genes, and this dataset has {genes}." * (genes < k)


def summarise(fits: Sequence[pd.DataFrame], ks: Sequence[int], genes: int) -> pd.DataFrame:
    """A row for each of `ks`, whether it was fitted or not."""
    rows = [row for fit in fits for row in fit.to_dict("records")]
    rows += [{"k": k, "reason": reason} for k in ks if (reason := too_few_genes(k, genes))]
    summary = pd.DataFrame(rows, columns=FIT_COLUMNS)
    summary.insert(1, "suggested", summary["k"] == suggest_k(summary))
    return summary


def suggest_k(summary: pd.DataFrame) -> int | None:
    """Among the maps that beat tiles, if any do. Without halves, only restarts can tell."""
    fits = summary.set_index("k")
    tested = fits.dropna(subset="half_agreement")
    if tested.empty:
        return most_stable_k(fits["stability"].dropna().to_dict())
    better = tested[tested["beats_tiles"].eq(True)]
    return most_reproducible_k((better if len(better) else tested)["half_agreement"].to_dict())


def count_enriched(nulls: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    """For each k and source, the domains and the tiles that have a significant term."""
    rows = [
        (k, *(row.get(name) for name in ENRICHED_COLUMNS))
        for k, null in nulls.items()
        for row in null[null["rule"] == "fdr"].to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["k", *ENRICHED_COLUMNS])


def usual_k(summary: pd.DataFrame, wanted: int | None = None) -> int | None:
    """The wanted k, or else the suggested one, or else the largest. None if it was not fitted."""
    if wanted is not None and wanted not in list(summary["k"]):
        raise InputError(f"k is {wanted}, but the run has {summary['k'].tolist()}.")
    fitted = summary[summary["reason"] == ""].sort_values(["suggested", "k"])["k"].tolist()
    return next((k for k in reversed(fitted) if wanted in (None, k)), None)
