"""Learn a dataset's anatomy terms, and predict each of its genes without its own.

A study's genes, given terms by its reference.

Which images show nothing to compare or to name.

term_model.npz: what a finished run keeps, to predict terms for new images.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.annotations import Annotations, restrict
from embryomap.arrays import Booleans, Floats
from embryomap.imaging.dyes import FAINTEST
from embryomap.imaging.stain import STAIN
from embryomap.io.annotations.anatomy import is_structure
from embryomap.io.results.matrix import read_cells
from embryomap.io.results.tables import read_arrays, write_arrays
from embryomap.network.graph import UNINFORMATIVE
from embryomap.patterns import ROW_KEY, Patterns, without_unused
from embryomap.reference.matching import carry_over
from embryomap.reference.tables import LIKELY, PredictedTerms
from embryomap.reference.term_model import Classifier, TermModel, auc, auc_error, learn

ACCURACY = {"term": str, "n_genes": int, "auc": float, "offered": bool}
PARTS = [part.name for part in fields(Classifier)]


@dataclass(frozen=True)
class Predictor:
    """`accuracy` has a row for each of the model's terms."""

    model: TermModel
    accuracy: pd.DataFrame

    def table(self, subjects: pd.DataFrame, probabilities: Floats) -> pd.DataFrame:
        """A row for each subject and term."""
        table = subjects.merge(self.accuracy.drop(columns="n_genes"), how="cross")
        table.insert(subjects.shape[1] + 1, "probability", probabilities.round(4).ravel())
        return table.assign(likely=table["offered"] & (table["probability"] >= LIKELY))


def write_predictor(predictor: Predictor | None, path: str | Path) -> None:
    """A dataset that taught nothing leaves a file without arrays."""
    arrays = {}
    if predictor:
        model = predictor.model
        arrays = {name: np.array(predictor.accuracy[name].tolist()) for name in ACCURACY}
        arrays |= vars(model.classifier) | {"landmarks": model.landmarks, "points": model.points}
    write_arrays(path, **arrays)


def has_predictor(path: str | Path) -> bool:
    with np.load(path) as arrays:
        return bool(arrays.files)


def read_predictor(path: str | Path) -> Predictor:
    arrays = read_arrays(path)
    classifier = Classifier(*(arrays[name] for name in PARTS))
    accuracy = pd.DataFrame({name: arrays[name].tolist() for name in ACCURACY})
    return Predictor(TermModel(arrays["landmarks"], arrays["points"], classifier), accuracy)


FEWEST_GENES = 20
LEAST_AUC, ERRORS_OVER_CHANCE = 0.7, 3
SURELY_THERE, SURELY_NOT = 0.8, 0.05
PREDICTIONS = ["gene", "symbol", "term", "probability", "auc", "offered", "likely", "curated"]
CONFLICTS = ["gene", "symbol", "term", "conflict", "probability", "auc"]
MISSING, UNSUPPORTED = "seen, not curated", "curated, not seen"


def learn_terms(
    patterns: Patterns, anatomy: Sequence[Annotations], seed: int
) -> tuple[Predictor | None, PredictedTerms]:
    """`anatomy` has the annotations of the dataset's stage, if there are any."""
    terms = restrict(anatomy[0], patterns.genes, FEWEST_GENES) if anatomy else None
    if terms is None or not terms.terms:
        columns = {
            "predictions": PREDICTIONS,
            "accuracy": [*ACCURACY, "learnt_from"],
            "conflicts": CONFLICTS,
        }
        return None, PredictedTerms({key: pd.DataFrame(columns=c) for key, c in columns.items()})
    labels = terms.incidence.toarray() > 0
    # A gene that no curator saw at this stage does not lack its terms.
    annotated = restrict(anatomy[0], patterns.genes).incidence.sum(axis=1) > 0
    points = patterns.cells.isotropic_centres
    model, chances = learn(patterns.values, patterns.gene_of_row, points, labels, annotated, seed)
    predictor = Predictor(model, _accuracy(terms.terms, chances[annotated], labels[annotated]))
    table = predictor.table(patterns.genes_and_symbols, chances)
    table["curated"] = pd.Series(labels.ravel(), dtype=object).where(
        annotated.repeat(labels.shape[1])
    )
    accuracy = predictor.accuracy.assign(learnt_from="this run")
    found = {"predictions": table, "accuracy": accuracy, "conflicts": _conflicts(table)}
    return predictor, PredictedTerms(found)


def _accuracy(terms: list[str], probabilities: Floats, labels: Booleans) -> pd.DataFrame:
    """Only parts of the embryo are offered, and no terms such as `subset` or `ubiquitous`."""
    areas = auc(probabilities, labels).round(4)
    offered = (areas >= LEAST_AUC) & (areas > 0.5 + ERRORS_OVER_CHANCE * auc_error(labels))
    offered &= np.array([is_structure(term) and not UNINFORMATIVE.search(term) for term in terms])
    return pd.DataFrame(
        {"term": terms, "n_genes": labels.sum(axis=0), "auc": areas, "offered": offered}
    )


def _conflicts(predictions: pd.DataFrame) -> pd.DataFrame:
    """The starkest first. A rare term is improbable for any gene, so that is not enough."""
    table = predictions[predictions["offered"] & predictions["curated"].notna()]
    curated, chance = table["curated"].astype(bool), table["probability"]
    is_low = (chance <= SURELY_NOT) & (chance < chance.groupby(table["term"]).transform("median"))
    table = table.assign(
        conflict=np.where(curated, UNSUPPORTED, MISSING), gap=abs(curated - chance)
    )
    table = table[np.where(curated, is_low, chance >= SURELY_THERE)]
    return table.sort_values(["conflict", "gap"], ascending=False, kind="stable")[CONFLICTS]


PEAK = 99.5
"""A percentile that pole cells reach, and a speck of dust does not."""


def is_unstained(values: Floats, is_dye: Booleans | bool) -> Booleans:
    """Only a dye's absorbance has a scale on which faint means none. Other measures must be 0."""
    return np.asarray(
        ~values.any(axis=1) | is_dye & (np.percentile(values, PEAK, axis=1) < FAINTEST)
    )


def is_flat(values: Floats) -> Booleans:
    return np.asarray(np.ptp(values, axis=1) <= 1e-9 * values.max(axis=1))


def unstained_rows(patterns: Patterns, images: pd.DataFrame) -> Booleans:
    """`images` is images.tsv."""
    listed = images.reindex(columns=[*ROW_KEY, "measure"], fill_value="")
    dyed = pd.MultiIndex.from_frame(listed[listed["measure"] == STAIN][ROW_KEY])
    return is_unstained(
        patterns.values, pd.MultiIndex.from_frame(patterns.rows[ROW_KEY]).isin(dyed)
    )


SUBJECT = ["gene", "symbol", "condition"]


def borrow_terms(
    patterns: Patterns, unstained: Booleans, source: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    """Predictions for each gene and condition that shows a pattern, and their accuracy."""
    predictor = read_predictor(source["term_model"])
    shown = patterns.where(~unstained & ~is_flat(patterns.values))
    groups = shown.rows.groupby(SUBJECT)
    values = carry_over(shown.values, shown.cells, read_cells(source["cells"]))
    chances = predictor.model.predict(values, groups.ngroup().to_numpy(int))
    return {
        "predictions": without_unused(
            predictor.table(groups.size().reset_index()[SUBJECT], chances)
        ),
        "accuracy": predictor.accuracy.assign(learnt_from="the reference"),
    }
