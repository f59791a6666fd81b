"""Staged embryos, as they are and as a raw photograph of another gene might show them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.imaging.embryo import Embryo
from embryomap.imaging.stage_network import stage_features
from embryomap.io.microscopes.images import read_picture
from embryomap.measure.outlining import outline_picture
from embryomap.mesh.ellipse import fit_ellipse
from training.orientation import as_if_raw

DISTORTIONS, FOLDS = 8, 5
RESTAINED = 0.5
"""The share of distortions that get the stain of a random embryo, which tells nothing of age."""


def examples(table: Path, seed: int) -> tuple[pd.DataFrame, Floats]:
    """The rows that can be outlined, and (rows, 1 + DISTORTIONS, ...) features.

    The rows gain a `fold`, which a gene's embryos share, and the orientation model's `flips`.
    """
    rng, rows = np.random.default_rng(seed), pd.read_csv(table, sep="\t")
    groups = rng.permutation(rows["group"].unique())
    rows["fold"] = rows["group"].map({group: n % FOLDS for n, group in enumerate(groups)})
    pictures = [read_picture(str(table.parent / name)) for name in rows["image"]]
    greys = np.array([picture.pixels.mean(axis=2) for picture in pictures])
    # Stains are lent within a fold, so that nothing of a scored embryo is learnt from.
    lenders = rows.groupby("fold").indices
    features, flips = {}, []
    for index, (picture, grey, fold) in enumerate(zip(pictures, greys, rows["fold"], strict=True)):
        if isinstance(embryo := outline_picture(picture), Embryo):
            outline, tilt = picture.from_file(embryo.outline), embryo.ellipse.tilt
            views = [stage_features(grey, outline, tilt)] + [
                _distorted(grey, outline, greys[other], rng)
                for other in rng.choice(lenders[fold], DISTORTIONS)
            ]
            features[index] = np.array(views, np.float16)
            flips.append(embryo.flip_probabilities)
    kept = rows.loc[list(features)].assign(flips=flips).reset_index(drop=True)
    return kept, np.array(list(features.values()))


def _distorted(grey: Floats, outline: Points, other: Floats, rng: np.random.Generator) -> Floats:
    if rng.random() < RESTAINED:
        stain = ndimage.gaussian_filter(other[:: rng.choice([1, -1]), :: rng.choice([1, -1])], 1.2)
        grey = grey * stain ** rng.uniform(0.3, 1)
    grey, outline = as_if_raw(grey, outline, rng)
    return stage_features(grey, outline, fit_ellipse(outline).tilt + rng.normal(0, 1.5))
