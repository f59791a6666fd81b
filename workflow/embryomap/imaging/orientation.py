"""Which way a levelled embryo faces, by what the user states or by the model's probabilities."""

import math

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.mesh.ellipse import MIRRORS

# A sign for the AP axis and one for the DV axis. It is 1 for anterior left or dorsal up, -1 for the
# mirror image, and 0 where the side is unknown.
Sides = tuple[int, int]

FLIPS = tuple(MIRRORS)
FLIP_OF_SIDES = {sides: flip for flip, sides in MIRRORS.items()}
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
MAX_STATED_ANGLE = 70  # A direction that is more degrees off the embryo's axis names neither end.

# How often the model is wrong, however sure it is.
ERROR_RATE = 0.001
ERROR_RATE_BY_SHAPE = 0.02  # It learnt from transmitted light, and sees only a glow's shape.
ERROR_RATE_AT_FULL_DOUBT = 0.3  # An outline that is nearly rejected misleads it.


def stated_sides(flip: str, anterior: str, dorsal: str, tilt: float) -> Sides:
    """Return the sides that the user stated, as a flip or as directions in the photograph.

    A flip wins, so that one row of the sheet can correct what the config says of all.
    """
    if flip:
        return MIRRORS[flip]
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    # This is where the levelled embryo's left end and upper side point in the photograph.
    left, upper = np.array([-cos, -sin]), np.array([sin, -cos])
    return _stated_side("anterior", anterior, left), _stated_side("dorsal", dorsal, upper)


def flip_of(sides: Sides) -> str:
    """Return the flip that puts anterior left and dorsal up. An unknown axis is left as it is."""
    ap, dv = (-1 if side < 0 else 1 for side in sides)
    return FLIP_OF_SIDES[ap, dv]


def model_evidence(probabilities: Floats, doubts: Floats, by_shape: Booleans) -> Floats:
    """Return the (2, embryos) log-odds that anterior is left, and that dorsal is up.

    `probabilities` has the model's own, in that shape. `doubts` has each outline's
    `Scores.doubt`, and `by_shape` marks the embryos of which the model saw only the shape.
    """
    error_rates = np.where(by_shape, ERROR_RATE_BY_SHAPE, ERROR_RATE)
    error_rates = error_rates + ERROR_RATE_AT_FULL_DOUBT * doubts**8
    chances = np.clip(probabilities, error_rates, 1 - error_rates)
    return np.asarray(np.log(chances / (1 - chances)))


def _stated_side(name: str, direction: str, axis: Floats) -> int:
    """Return 1 if the direction points along the axis, -1 if against it, and 0 if it is empty."""
    if not direction:
        return 0
    cosine = float(axis @ DIRECTIONS[direction])
    if abs(cosine) < math.cos(math.radians(MAX_STATED_ANGLE)):
        raise UnusableImageError(
            f"orientation does not fit: {name} cannot be {direction}, as the embryo lies"
        )
    return 1 if cosine > 0 else -1
