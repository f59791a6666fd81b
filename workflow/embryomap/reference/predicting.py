"""Predict anatomy terms for a dataset's genes, and keep the model for later runs.

A dataset with curated terms learns from its own genes (`learn_terms`). A study that has a
reference takes its terms from the model that the reference stored (`borrow_terms`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.annotations import Annotations, restrict
from embryomap.arrays import Booleans, Floats
from embryomap.io.annotations.anatomy import is_structure
from embryomap.io.results.matrix import read_cells
from embryomap.io.results.tables import read_arrays, write_arrays
from embryomap.network.graph import UNINFORMATIVE
from embryomap.patterns import Patterns, without_unused
from embryomap.reference.matching import carry_over, contrast, is_flat
from embryomap.reference.tables import FEWEST_GENES, LIKELY, PredictedTerms
from embryomap.reference.term_model import Classifier, TermModel, auc, auc_error, learn
from embryomap.tissue import is_unstained

# A term is offered only if its AUC reaches LEAST_AUC, and is so many standard errors above 0.5.
LEAST_AUC = 0.7
ERRORS_OVER_CHANCE = 3
# A model lends terms to stains that have this share of the lower quartile of its own contrasts.
MIN_CONTRAST_SHARE = 0.5

# The two ways in which a prediction can contradict the curators, and the probability for each.
MISSING = "seen, not curated"
MIN_MISSING_PROBABILITY = 0.8
UNSUPPORTED = "curated, not seen"
MAX_UNSUPPORTED_PROBABILITY = 0.05

SUBJECT = ["gene", "symbol", "condition"]  # What a reference lends terms to.
ACCURACY_COLUMNS = ["term", "n_genes", "auc", "offered"]
PREDICTION_COLUMNS = [
    "gene", "symbol", "term", "probability", "auc", "offered", "likely", "curated",
]  # fmt: skip
CONFLICT_COLUMNS = ["gene", "symbol", "term", "conflict", "probability", "auc"]


@dataclass(frozen=True)
class Predictor:
    """A model of terms, and a table of its `accuracy` with a row for each of its terms."""

    model: TermModel
    accuracy: pd.DataFrame

    def knows_contrast_of(self, stains: Floats) -> bool:
        """Say whether the model has learnt from stains that are as nearly uniform as a gene's.

        The model sees only a pattern's shape. If it has learnt from patterned genes alone, it reads
        organs into the faint shading of a ubiquitous one.
        """
        least = MIN_CONTRAST_SHARE * np.quantile(contrast(self.model.landmarks), 0.25)
        return bool(contrast(stains).mean() >= least)

    def table(self, subjects: pd.DataFrame, probabilities: Floats) -> pd.DataFrame:
        """Lay out (subjects, terms) probabilities with a row for each subject and term."""
        table = subjects.merge(self.accuracy.drop(columns="n_genes"), how="cross")
        table.insert(subjects.shape[1] + 1, "probability", probabilities.round(4).ravel())
        return table.assign(likely=table["offered"] & (table["probability"] >= LIKELY))


def predict_terms(
    patterns: Patterns,
    anatomy: Sequence[Annotations],
    source: Mapping[str, Any],
    placed: pd.DataFrame | None,
    seed: int,
) -> tuple[Predictor | None, PredictedTerms]:
    """Return the dataset's own predictor, if it teaches any, and the tables of predicted terms.

    If the `source` has a reference's model, the predictions and their accuracy are that model's.
    The conflicts with the curators always come from the dataset's own. `placed` is placement.tsv,
    if the study has a reference.
    """
    predictor, found = learn_terms(patterns.of_control(), anatomy, seed)
    if "term_model" in source and placed is not None:
        found = PredictedTerms(found.sources | borrow_terms(patterns, source, placed))
    return predictor, found


def learn_terms(
    patterns: Patterns, anatomy: Sequence[Annotations], seed: int
) -> tuple[Predictor | None, PredictedTerms]:
    """Learn a dataset's anatomy terms, and predict each of its genes without that gene's own.

    `anatomy` holds the annotations of the dataset's stage, or is empty. If no term has enough
    genes, there is no predictor and the tables are empty.
    """
    terms = restrict(anatomy[0], patterns.genes, FEWEST_GENES) if anatomy else None
    if terms is None or not terms.terms:
        empty = {
            "predictions": pd.DataFrame(columns=PREDICTION_COLUMNS),
            "accuracy": pd.DataFrame(columns=[*ACCURACY_COLUMNS, "learnt_from"]),
            "conflicts": pd.DataFrame(columns=CONFLICT_COLUMNS),
        }
        return None, PredictedTerms(empty)
    labels = terms.incidence.toarray() > 0
    # If no curator saw a gene at this stage, its terms are unknown and not absent.
    annotated = restrict(anatomy[0], patterns.genes).incidence.sum(axis=1) > 0
    points = patterns.cells.isotropic_centres
    model, probabilities = learn(
        patterns.values, patterns.gene_of_row, points, labels, annotated, seed
    )
    accuracy = _accuracy(terms.terms, probabilities[annotated], labels[annotated])
    predictor = Predictor(model, accuracy)
    predictions = predictor.table(patterns.genes_and_symbols, probabilities)
    is_known = annotated.repeat(len(terms.terms))
    predictions["curated"] = pd.Series(labels.ravel(), dtype=object).where(is_known)
    predictions = predictions[predictions["gene"].isin(_with_pattern(patterns).genes)]
    tables = {
        "predictions": predictions,
        "accuracy": accuracy.assign(learnt_from="this run"),
        "conflicts": _conflicts(predictions),
    }
    return predictor, PredictedTerms(tables)


def borrow_terms(
    patterns: Patterns, source: Mapping[str, Any], placed: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Predict terms with a reference's model, for each gene and condition that it can support.

    That takes a match in `placed`, which is placement.tsv, and a contrast that the model knows.
    `source` comes from `terms_source`. Return the tables `predictions` and `accuracy`.
    """
    predictor, shown = read_predictor(source["term_model"]), _with_pattern(patterns)
    values = carry_over(shown.values, shown.cells, read_cells(source["cells"]))
    matches = placed[placed["match"]].reindex(columns=SUBJECT, fill_value="")
    matched = set(matches.itertuples(index=False, name=None))
    is_supported = np.zeros(len(values), bool)
    for subject, rows in shown.rows.groupby(SUBJECT).indices.items():
        is_supported[rows] = subject in matched and predictor.knows_contrast_of(values[rows])
    groups = shown.rows[is_supported].groupby(SUBJECT)
    subjects = groups.size().index.to_frame(index=False)
    probabilities = predictor.model.predict(values[is_supported], groups.ngroup().to_numpy(int))
    return {
        "predictions": without_unused(predictor.table(subjects, probabilities)),
        "accuracy": predictor.accuracy.assign(learnt_from="the reference"),
    }


def unstained_rows(patterns: Patterns) -> Booleans:
    """Say which stains show nothing. Those of a user's matrix do not say how they were measured."""
    return is_unstained(patterns.values, patterns.rows.get("measure"))


def _with_pattern(patterns: Patterns) -> Patterns:
    return patterns.where(~unstained_rows(patterns) & ~is_flat(patterns.values))


def _accuracy(terms: list[str], probabilities: Floats, labels: Booleans) -> pd.DataFrame:
    """Return each term's cross-validated AUC, and whether the term is offered as a finding.

    Only parts of the embryo are offered, and never a term such as `subset` or `ubiquitous`.
    """
    areas = auc(probabilities, labels).round(4)
    beats_chance = areas > 0.5 + ERRORS_OVER_CHANCE * auc_error(labels)
    is_part = np.array([is_structure(term) and not UNINFORMATIVE.search(term) for term in terms])
    offered = (areas >= LEAST_AUC) & beats_chance & is_part
    return pd.DataFrame(
        {"term": terms, "n_genes": labels.sum(axis=0), "auc": areas, "offered": offered}
    )


def _conflicts(predictions: pd.DataFrame) -> pd.DataFrame:
    """List the predictions that contradict the curators, the starkest of each kind first."""
    table = predictions[predictions["offered"] & predictions["curated"].notna()]
    is_curated, probability = table["curated"].astype(bool), table["probability"]
    # A rare term is improbable for every gene, so a gene must also be below the term's median.
    term_median = probability.groupby(table["term"]).transform("median")
    is_unsupported = (probability <= MAX_UNSUPPORTED_PROBABILITY) & (probability < term_median)
    is_missing = probability >= MIN_MISSING_PROBABILITY
    table = table.assign(
        conflict=np.where(is_curated, UNSUPPORTED, MISSING), gap=abs(is_curated - probability)
    )
    table = table[np.where(is_curated, is_unsupported, is_missing)]
    return table.sort_values(["conflict", "gap"], ascending=False, kind="stable")[CONFLICT_COLUMNS]


def write_predictor(predictor: Predictor | None, path: str | Path) -> None:
    """Write term_model.npz. If the dataset gave no predictor, the file holds no arrays."""
    arrays = {}
    if predictor:
        model = predictor.model
        arrays = {name: np.array(predictor.accuracy[name].tolist()) for name in ACCURACY_COLUMNS}
        arrays |= vars(model.classifier) | {"landmarks": model.landmarks, "points": model.points}
    write_arrays(path, **arrays)


def read_predictor(path: str | Path) -> Predictor:
    arrays = read_arrays(path)
    classifier = Classifier(**{field.name: arrays[field.name] for field in fields(Classifier)})
    accuracy = pd.DataFrame({name: arrays[name].tolist() for name in ACCURACY_COLUMNS})
    return Predictor(TermModel(arrays["landmarks"], arrays["points"], classifier), accuracy)
