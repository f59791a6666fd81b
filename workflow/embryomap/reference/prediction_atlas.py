"""The atlas's section on the anatomy terms that are predicted from patterns."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from embryomap.atlas.section import DatasetAtlas, Detail, Json, Section, link, pack_table
from embryomap.embryos import counted
from embryomap.reference.predicting import LEAST_AUC, MISSING, UNSUPPORTED
from embryomap.reference.tables import LIKELY, PredictedTerms

BEST_GENES = 8  # An offered term shows at least this many genes, even if none of them is likely.
PREDICTION_COLUMNS = ["gene", "condition", "term", "probability", "curated"]


def has_run(atlas: DatasetAtlas) -> bool:
    """Return whether any term had enough genes for a model to be fitted."""
    accuracy = atlas.table(PredictedTerms.accuracy)
    return accuracy is not None and not accuracy.empty


def content(atlas: DatasetAtlas) -> Json:
    """Pack the terms, the likely predictions, each term's next best genes, and the conflicts.

    A prediction gives its term as an index into the terms. A conflict spells its term out, because
    it may be missing from terms that were learnt from a reference.
    """
    accuracy = atlas.required(PredictedTerms.accuracy)
    ranked = atlas.required(PredictedTerms.predictions)
    ranked = ranked[ranked["offered"]].sort_values("probability", ascending=False, kind="stable")
    ranked = ranked.assign(
        gene=atlas.gene_numbers(ranked["gene"]),
        term=pd.Index(accuracy["term"]).get_indexer(pd.Index(ranked["term"])),
    )
    best = ranked.groupby("term").head(BEST_GENES)
    conflicts = atlas.required(PredictedTerms.conflicts)
    conflicts = conflicts.assign(gene=atlas.gene_numbers(conflicts["gene"]))
    return {
        "predicted": {
            "minAuc": LEAST_AUC,
            "minProbability": LIKELY,
            "terms": pack_table(accuracy),
            "likely": pack_table(ranked[ranked["likely"]], PREDICTION_COLUMNS),
            "nextBest": pack_table(best[~best["likely"]], PREDICTION_COLUMNS),
            "conflicts": pack_table(conflicts, ["gene", "term", "conflict", "probability"]),
        }
    }


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    accuracy = atlas.required(PredictedTerms.accuracy)
    offered = accuracy[accuracy["offered"]]
    yield Detail(
        link(f"{len(offered)} of {len(accuracy)} terms", "predictions"),
        f", learnt from {accuracy['learnt_from'][0]}, are body parts whose genes can be told from "
        f"the others by their patterns (a cross-validated AUC of at least {LEAST_AUC}, where 0.5 "
        "is guessing).",
    )
    if len(offered):
        predictions = atlas.required(PredictedTerms.predictions)
        likely = predictions[predictions["likely"]]
        best = offered.loc[offered["auc"].idxmax()]
        text = (
            f"{likely['term'].nunique()} of them reach a probability of {LIKELY} in some gene, "
            f"which gives a term to {counted(likely['gene'].nunique(), 'gene')}."
        )
        if "curated" in likely and likely["curated"].notna().any():
            checked = likely["curated"].dropna().astype(bool)
            known = predictions.dropna(subset="curated")
            share_of_term = known["curated"].astype(float).groupby(known["term"]).mean()
            guessed = share_of_term[likely.dropna(subset="curated")["term"]].sum()
            text += (
                f" Curators agree with {checked.sum():,} of {len(checked):,} such predictions, "
                f"where genes picked at random would give {guessed:,.0f}."
            )
        yield Detail(f"{text} The best predicted term is {best['term']} (AUC {best['auc']:.2f}).")
    conflicts = atlas.required(PredictedTerms.conflicts)
    if len(conflicts):
        genes = conflicts.groupby("conflict")["gene"].nunique()
        clauses = {
            MISSING: "whose pictures show a term that was not curated",
            UNSUPPORTED: "whose pictures do not show a curated term",
        }
        told = [
            f"{counted(genes[kind], 'gene')} {clauses[kind]}" for kind in clauses if kind in genes
        ]
        yield Detail(f"Worth a second look: {', and '.join(told)}.")


def methods(atlas: DatasetAtlas) -> Json:
    accuracy = atlas.required(PredictedTerms.accuracy)
    return {
        "terms": len(accuracy),
        "reached": (accuracy["auc"] >= LEAST_AUC).sum(),
        "offered": accuracy["offered"].sum(),
        "learnt_from": accuracy["learnt_from"][0],
        "min_auc": LEAST_AUC,
    }


PREDICTED_TERMS = Section(
    heading="Predicted terms",
    assets=Path(__file__).with_name("prediction_atlas_data"),
    has_run=has_run,
    findings=findings,
    methods=methods,
    content=content,
)
