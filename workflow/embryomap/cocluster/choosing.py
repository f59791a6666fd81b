"""Compare the maps for several numbers of domains k, and suggest one."""

from collections.abc import Mapping, Sequence

import pandas as pd

from embryomap.cocluster.tables import FIT_COLUMNS
from embryomap.errors import InputError

STABLE = 0.75  # At this mean Jaccard index, a restart finds most of each domain again.
AGREEMENT_NOISE = 0.05  # The agreement between halves varies by about this much between splits.
ENRICHED_COLUMNS = ["k", "source", "enriched_clusters", "enriched_tiles", "null_enriched_clusters"]


def summarise(fits: Sequence[pd.DataFrame], ks: Sequence[int], genes: int) -> pd.DataFrame:
    """Make summary.tsv from each fit.tsv. A k that has too few genes gets a row that says so."""
    rows = [row for fit in fits for row in fit.to_dict("records")]
    rows += [{"k": k, "reason": too_few_genes(k, genes)} for k in ks if too_few_genes(k, genes)]
    summary = pd.DataFrame(rows, columns=FIT_COLUMNS)
    summary.insert(1, "suggested", summary["k"] == suggest_k(summary))
    return summary


def count_enriched(null: pd.DataFrame) -> pd.DataFrame:
    """Make enriched.tsv from the comparison of all maps with chance.

    For each k and source, it counts the domains and the tiles that have a significant term.
    """
    ours = null[null["rule"] == "fdr"].sort_values("k", kind="stable")
    return ours.reindex(columns=ENRICHED_COLUMNS)


def suggest_k(summary: pd.DataFrame) -> int | None:
    """Suggest the most detailed map that two halves of the genes still agree on.

    If any maps beat tiles, only those are considered. If the genes were not halved, the agreement
    between restarts decides.
    """
    fits = summary.set_index("k")
    tested = fits.dropna(subset="half_agreement")
    if tested.empty:
        return most_stable_k(fits["stability"].dropna().to_dict())
    beats_tiles = tested["beats_tiles"].eq(True)
    if beats_tiles.any():
        tested = tested[beats_tiles]
    agreement = tested["half_agreement"]
    return int(agreement.index[agreement >= agreement.max() - AGREEMENT_NOISE].max())


def most_stable_k(stability: Mapping[int, float]) -> int | None:
    """Return the largest k whose domains are stable or, if there is none, the most stable k."""
    stable = [k for k, value in stability.items() if value >= STABLE]
    if stable:
        return max(stable)
    return max(stability, key=lambda k: stability[k], default=None)


def usual_k(summary: pd.DataFrame, wanted: int | None = None) -> int | None:
    """Return the wanted k, or else the suggested k, or else the largest.

    Return None if no such map was fitted.
    """
    if wanted is not None and wanted not in list(summary["k"]):
        raise InputError(f"k is {wanted}, but the run has {summary['k'].tolist()}.")
    fitted = summary[summary["reason"] == ""].sort_values(["suggested", "k"])["k"].tolist()
    if wanted is not None:
        return wanted if wanted in fitted else None
    return fitted[-1] if fitted else None


def too_few_genes(k: int, genes: int) -> str:
    """Say why k domains are too many for this number of genes, or return "" if they are not.

    More domains than genes would only divide up the noise between replicates.
    """
    if genes >= k:
        return ""
    return f"{k} co-clusters need at least {k} genes, and this dataset has {genes}."
