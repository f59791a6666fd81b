"""Fit the model from several random starts."""

from collections.abc import Iterator

import numpy as np

from embryomap.arrays import Floats
from embryomap.cocluster.em import Fit, fit, random_factors


def fit_restarts(
    data: Floats, k: int, *, restarts: int, seed: int, max_steps: int, tolerance: float
) -> Iterator[Fit]:
    for rng in np.random.default_rng([seed, k]).spawn(restarts):
        yield fit(
            data, *random_factors(data.shape, k, rng), max_steps=max_steps, tolerance=tolerance
        )
