"""Train the orientation model on standardised lateral embryos.

    python -m training.orientation SHEET [SHEET ...]

The sheets' images must have anterior left and dorsal up. The shipped model learnt from BDGP's
photographs (Tomancak et al. 2002, 2007; Hammonds et al. 2013), as standardised by FlyExpress
(Kumar et al. 2011).
"""

import argparse
import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.imaging.embryo import Embryo
from embryomap.imaging.orientation_network import (
    MODEL_PATH,
    RAYS,
    VIEW,
    Model,
    orientation_features,
)
from embryomap.io.microscopes.images import read_picture
from embryomap.io.sheets.samples import read_sheet
from embryomap.measure.outlining import outline_picture
from embryomap.mesh.ellipse import fit_ellipse
from embryomap.mesh.polygon import outward_normals, smooth

CREDIT = (
    "Trained on images of the Berkeley Drosophila Genome Project (Tomancak et al. 2002, 2007; "
    "Hammonds et al. 2013), as standardised by FlyExpress (Kumar et al. 2011)."
)
DISTORTIONS = 4
HIDDEN, EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 64, 20, 128, 0.004, 0.025
SHAPE_ONLY = 0.35
"""The share of examples shown without texture. Shape carries over best to other stages."""


def examples(sheets: Sequence[str], seed: int) -> tuple[pd.DataFrame, Floats]:
    """The lateral rows, and (rows, 1 + DISTORTIONS, 4, features): as they are, and distorted."""
    rng = np.random.default_rng(seed)
    rows = pd.concat(map(read_sheet, sheets), ignore_index=True).query("view == 'lateral'")
    features = {}
    for index, path in rows["path"].items():
        picture = read_picture(path)
        if isinstance(embryo := outline_picture(picture), Embryo):
            grey, outline = picture.pixels.mean(axis=2), picture.from_file(embryo.outline)
            views = [(grey, outline), *(as_if_raw(grey, outline, rng) for _ in range(DISTORTIONS))]
            features[index] = [orientation_features(g, o, fit_ellipse(o).tilt) for g, o in views]
    return rows.loc[list(features)], np.array(list(features.values()), np.float32)


def as_if_raw(grey: Floats, outline: Points, rng: np.random.Generator) -> tuple[Floats, Points]:
    """A rougher outline, uneven light, blur, noise, and relief that is lit from any side.

    BDGP's relief is mostly lit from one side, which would tell the model nothing about embryos.
    """
    pixel = grey.shape[1] / VIEW[1]
    wobble = ndimage.gaussian_filter1d(
        rng.normal(size=len(outline)), rng.uniform(2, 8), mode="wrap"
    )
    offsets = pixel * (rng.uniform(0, 0.45) * wobble / wobble.std() + rng.uniform(-0.3, 1))
    outline = smooth(outline + offsets[:, None] * outward_normals(outline), rng.uniform(0, 2))
    levels, sun = np.log(grey + 0.1), rng.uniform(0, 2 * np.pi)
    down, across = np.gradient(ndimage.gaussian_filter(levels, 0.7 * pixel))
    y, x = np.indices(grey.shape) / grey.shape[1]
    levels = levels + rng.uniform(0, pixel) * (down * np.cos(sun) + across * np.sin(sun))
    levels = ndimage.gaussian_filter(
        levels + rng.normal(0, 0.1) * x + rng.normal(0, 0.25) * y, pixel * rng.uniform(0, 0.7)
    )
    return np.exp(levels + rng.normal(0, rng.uniform(0, 0.008), grey.shape)), outline


def train(features: Floats, stages: pd.Series, seed: int) -> Model:
    """Adam on the cross-entropy over the four flips. Rare stages are drawn more often."""
    rng, width = np.random.default_rng(seed), features.shape[-1]
    chance = stages.map(stages.value_counts() ** -0.5).to_numpy(float)
    start = rng.normal(size=(width, HIDDEN)) / np.sqrt(width), np.zeros(HIDDEN)
    model = Model(*start, 0.05 * rng.normal(size=HIDDEN), np.zeros(width))
    weights = list(vars(model).values())
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
    steps = EPOCHS * features.shape[0] * features.shape[1] // BATCH
    for step in range(steps):
        rows = rng.choice(len(features), BATCH, p=chance / chance.sum())
        batch = features[rows, rng.integers(features.shape[1], size=BATCH)]
        batch[rng.random(BATCH) < SHAPE_ONLY, :, RAYS:] = 0
        for weight, gradient, mean, square in zip(
            weights, _gradients(model, batch), means, squares, strict=True
        ):
            gradient += WEIGHT_DECAY * weight
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= LEARNING_RATE * (1 - step / steps) * mean / (np.sqrt(square) + 1e-6)
    return model


def _gradients(model: Model, batch: Floats) -> list[Floats]:
    """The right flip is always the first, none."""
    error = ((model.probabilities(batch) - np.eye(4)[0]) / len(batch)).ravel()
    inputs = batch.reshape(len(error), -1)
    hidden = model.activations(inputs)
    hidden_error = error[:, None] * model.output * (hidden > 0)
    return [inputs.T @ hidden_error, hidden_error.sum(axis=0), hidden.T @ error, inputs.T @ error]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rows, features = examples(arguments.sheets, arguments.seed)
    model = train(features, rows["stage"], arguments.seed)
    # Weight decay leaves many hidden units silent.
    alive = np.abs(model.output) > 1e-3
    model = Model(model.hidden[:, alive], model.bias[alive], model.output[alive], model.linear)
    weights = {name: values.round(4).tolist() for name, values in vars(model).items()}
    content = {"credit": CREDIT, "images": len(rows), "weights": weights}
    MODEL_PATH.write_text(json.dumps(content, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
