"""The predicted terms' part of the atlas."""

from collections.abc import Iterator

import pandas as pd

from embryomap.atlas.section import DatasetAtlas, Json, pack_table
from embryomap.reference.predicting import FEWEST_GENES, LEAST_AUC, MISSING, UNSUPPORTED
from embryomap.reference.tables import LIKELY, PredictedTerms

HEADING = "Predicted terms"


def content(atlas: DatasetAtlas) -> Json:
    """Genes and predicted terms go by their places. A conflict's term may not be among these."""
    if (accuracy := atlas.table(PredictedTerms.accuracy)) is None or accuracy.empty:
        return {"predicted": None}
    likely = _likely(atlas).sort_values("probability", ascending=False, kind="stable")
    likely = likely.assign(
        gene=atlas.numbered(likely["gene"]),
        term=pd.Index(accuracy["term"]).get_indexer(pd.Index(likely["term"])),
        probability=likely["probability"].round(2),
    )
    conflicts = atlas.required(PredictedTerms.conflicts)
    conflicts = conflicts.assign(gene=atlas.numbered(conflicts["gene"]))
    return {
        "predicted": {
            "leastAuc": LEAST_AUC,
            "leastProbability": LIKELY,
            "terms": pack_table(accuracy),
            "likely": pack_table(likely, ["gene", "condition", "term", "probability", "curated"]),
            "conflicts": pack_table(conflicts, ["gene", "term", "conflict", "probability"]),
        }
    }


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    if (accuracy := atlas.table(PredictedTerms.accuracy)) is None:
        return
    if accuracy.empty:
        yield f"None are predicted, since no anatomy term has {FEWEST_GENES} genes at this stage."
        return
    offered = accuracy[accuracy["offered"]]
    yield (
        f"{len(offered)} of {len(accuracy)} terms, learnt from {accuracy['learnt_from'][0]}, "
        f"can be predicted from a pattern, with a cross-validated AUC of at least {LEAST_AUC}."
    )
    if len(offered):
        best = offered.loc[offered["auc"].idxmax()]
        yield (
            f"{_likely(atlas)['gene'].nunique():,} genes have one with a probability of {LIKELY} "
            f"or more. The best predicted is {best['term']} (AUC {best['auc']:.2f})."
        )
    if len(conflicts := atlas.required(PredictedTerms.conflicts)):
        genes = conflicts.groupby("conflict")["gene"].nunique()
        yield (
            f"Worth a second look: {genes.get(MISSING, 0):,} genes show a term that they were not "
            f"given, and {genes.get(UNSUPPORTED, 0):,} have one that their pictures do not show."
        )


def methods(atlas: DatasetAtlas) -> Json | None:
    if (accuracy := atlas.table(PredictedTerms.accuracy)) is None or accuracy.empty:
        return None
    return {
        "terms": len(accuracy),
        "offered": accuracy["offered"].sum(),
        "learnt_from": accuracy["learnt_from"][0],
        "least_auc": LEAST_AUC,
    }


def _likely(atlas: DatasetAtlas) -> pd.DataFrame:
    table = atlas.required(PredictedTerms.predictions)
    return table[table["likely"]]
