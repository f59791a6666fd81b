"""Find anterior and dorsal with a small neural network. training/orientation.py makes it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from embryomap.arrays import Floats
from embryomap.mesh.ellipse import MIRRORS

MODEL_PATH = Path(__file__).with_name("orientation_data") / "model.json"
FLIPS = tuple(MIRRORS)
SURE, SURE_BY_SHAPE = 0.9, 0.98
"""The model learnt from transmitted light, so it sees only the shape of a fluorescent embryo."""
SYMMETRIC_VIEWS = ("dorsal", "ventral")
GIVEN, AUTOMATIC, UNSURE = "given", "automatic", "unsure"


@dataclass(frozen=True)
class Model:
    """One hidden layer and a linear path score how properly oriented a view looks."""

    hidden: Floats
    bias: Floats
    output: Floats
    linear: Floats

    def activations(self, features: Floats) -> Floats:
        return np.maximum(features @ self.hidden + self.bias, 0)

    def probabilities(self, features: Floats) -> Floats:
        """From (..., 4, features) to the (..., 4) probabilities of FLIPS."""
        scores = self.activations(features) @ self.output + features @ self.linear
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Orientation:
    """The flip to apply, and the model's confidence in its own call on each axis."""

    flip: str
    source: str
    confidence_ap: float | None = None
    confidence_dv: float | None = None


@cache
def shipped_model() -> Model:
    weights = json.loads(MODEL_PATH.read_bytes())["weights"]
    return Model(**{name: np.array(values) for name, values in weights.items()})


def orient(probabilities: Sequence[float], view: str, by_shape: bool = False) -> Orientation:
    """An embryo is flipped only on a sure call. Seen from above or below, it has no dorsal side."""
    none, ap, dv, both = probabilities
    confidence_ap, confidence_dv = (
        round(max(none + dv, ap + both), 3),
        round(max(none + ap, dv + both), 3),
    )
    is_symmetric = view in SYMMETRIC_VIEWS
    calls = [none + dv, ap + both] if is_symmetric else list(probabilities)
    is_sure = max(calls) >= (SURE_BY_SHAPE if by_shape else SURE)
    flip, source = (FLIPS[int(np.argmax(calls))], AUTOMATIC) if is_sure else ("none", UNSURE)
    return Orientation(flip, source, confidence_ap, None if is_symmetric else confidence_dv)


def lie_at_random(flips: Sequence[str]) -> bool:
    """Whether sure calls flip many embryos, and clearly more than the model's errors would."""
    from scipy.special import bdtrc  # Slow to import, and needed by one small job.

    flipped = sum(flip != "none" for flip in flips)
    return bool(flipped > 0.15 * len(flips) and bdtrc(flipped - 1, len(flips), 0.05) < 0.01)
