"""Train the stage model on standardised lateral embryos.

    python -m training.stage TABLE

The table has `image` (anterior left and dorsal up, all of one size), `stage` (3 to 17) and `group`
(the gene). CREDIT names what the shipped model learnt from.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from embryomap.arrays import Floats, Integers
from embryomap.imaging.stage import STAGES
from embryomap.imaging.stage_network import MODEL_PATH, WEIGHT_UNIT, Model, softmax
from training.stage_examples import examples
from training.stage_fitting import fit, fit_readout

CREDIT = (
    "Trained on images of the Berkeley Drosophila Genome Project (Tomancak et al. 2002, 2007; "
    "Hammonds et al. 2013), as standardised by FlyExpress (Kumar et al. 2011). The stages are from "
    "coderxiang/DLTest on GitHub, and appear to be those of Yuan et al. 2014."
)
SCORED_FOLD = 1
"""The design was chosen on fold 0, so another is scored."""


def labels_of(rows: pd.DataFrame) -> Integers:
    return np.asarray(rows["stage"] - STAGES[0])


def train(rows: pd.DataFrame, features: Floats, seed: int) -> Model:
    weights = fit(features, labels_of(rows), len(STAGES), seed)
    return Model(weights, fit_readout(weights, features, labels_of(rows), len(STAGES), seed))


def held_out(rows: pd.DataFrame, features: Floats, seed: int) -> tuple[Model, pd.DataFrame]:
    """A model that has seen no gene of the scored fold, and that fold's rows."""
    is_scored = (rows["fold"] == SCORED_FOLD).to_numpy()
    return train(rows[~is_scored], features[~is_scored], seed), rows[is_scored]


def scores_of(model: Model, rows: pd.DataFrame, views: Floats) -> Floats:
    """`rows` are some of those of `examples`, and `views` has one view of all of them."""
    return np.array([model.scores(views[index], flips) for index, flips in rows["flips"].items()])


def temperature(scores: Floats, labels: Integers) -> float:
    """The divisor of held-out scores under which their labels are likeliest."""

    def loss(divisor: float) -> float:
        return float(-np.log(softmax(scores / divisor)[np.arange(len(labels)), labels]).mean())

    return round(float(minimize_scalar(loss, bounds=(0.2, 5)).x), 3)


def save(model: Model, divisor: float, images: int) -> None:
    arrays = [*model.weights, model.readout]
    weights = [np.rint(values / WEIGHT_UNIT).astype(int).tolist() for values in arrays]
    content = {"credit": CREDIT, "images": images, "temperature": divisor, "weights": weights}
    MODEL_PATH.write_text(json.dumps(content, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rows, features = examples(arguments.table, arguments.seed)
    model, scored = held_out(rows, features, arguments.seed)
    scores = scores_of(model, scored, features[:, 0])
    save(train(rows, features, arguments.seed), temperature(scores, labels_of(scored)), len(rows))


if __name__ == "__main__":
    main()
