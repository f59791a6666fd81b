"""Feature processing, whose description is lost from the GINI paper's text."""

import numpy as np

from embryomap.arrays import Floats


def process(values: Floats, method: str) -> Floats:
    """(images, locations) features. Thick tissue is dark in every embryo, and is no pattern."""
    if method == "raw":
        return values
    return np.maximum(values - np.median(values, axis=1, keepdims=True), 0)
