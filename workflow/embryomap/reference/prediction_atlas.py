"""The atlas's section on the anatomy terms that are predicted from patterns."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from embryomap.atlas.section import DatasetAtlas, Detail, Json, Section, pack_table
from embryomap.reference.predicting import LEAST_AUC, MISSING, UNSUPPORTED
from embryomap.reference.tables import LIKELY, PredictedTerms


def has_run(atlas: DatasetAtlas) -> bool:
    """Return whether any term had enough genes for a model to be fitted."""
    accuracy = atlas.table(PredictedTerms.accuracy)
    return accuracy is not None and not accuracy.empty


def content(atlas: DatasetAtlas) -> Json:
    """Pack the terms, the likely predictions, and the conflicts with curated terms.

    A prediction gives its term as an index into the terms. A conflict spells its term out, because
    it may be missing from terms that were learnt from a reference.
    """
    accuracy = atlas.required(PredictedTerms.accuracy)
    likely = _likely_predictions(atlas).sort_values("probability", ascending=False, kind="stable")
    likely = likely.assign(
        gene=atlas.gene_numbers(likely["gene"]),
        term=pd.Index(accuracy["term"]).get_indexer(pd.Index(likely["term"])),
        probability=likely["probability"].round(2),
    )
    conflicts = atlas.required(PredictedTerms.conflicts)
    conflicts = conflicts.assign(gene=atlas.gene_numbers(conflicts["gene"]))
    return {
        "predicted": {
            "minAuc": LEAST_AUC,
            "minProbability": LIKELY,
            "terms": pack_table(accuracy),
            "likely": pack_table(likely, ["gene", "condition", "term", "probability", "curated"]),
            "conflicts": pack_table(conflicts, ["gene", "term", "conflict", "probability"]),
        }
    }


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    accuracy = atlas.required(PredictedTerms.accuracy)
    offered = accuracy[accuracy["offered"]]
    yield Detail(
        f"{len(offered)} of {len(accuracy)} terms, learnt from {accuracy['learnt_from'][0]}, "
        f"can be predicted from a pattern, with a cross-validated AUC of at least {LEAST_AUC}."
    )
    if len(offered):
        best = offered.loc[offered["auc"].idxmax()]
        yield Detail(
            f"{_likely_predictions(atlas)['gene'].nunique():,} genes have such a term with a "
            f"probability of {LIKELY} or more. The best predicted term is {best['term']} "
            f"(AUC {best['auc']:.2f})."
        )
    conflicts = atlas.required(PredictedTerms.conflicts)
    if len(conflicts):
        genes = conflicts.groupby("conflict")["gene"].nunique()
        yield Detail(
            f"Worth a second look: {genes.get(MISSING, 0):,} genes show a term that they were not "
            f"given, and {genes.get(UNSUPPORTED, 0):,} have one that their pictures do not show."
        )


def methods(atlas: DatasetAtlas) -> Json:
    accuracy = atlas.required(PredictedTerms.accuracy)
    return {
        "terms": len(accuracy),
        "offered": accuracy["offered"].sum(),
        "learnt_from": accuracy["learnt_from"][0],
        "min_auc": LEAST_AUC,
    }


def _likely_predictions(atlas: DatasetAtlas) -> pd.DataFrame:
    predictions = atlas.required(PredictedTerms.predictions)
    return predictions[predictions["likely"]]


PREDICTED_TERMS = Section(
    heading="Predicted terms",
    assets=Path(__file__).with_name("prediction_atlas_data"),
    has_run=has_run,
    findings=findings,
    methods=methods,
    content=content,
)
