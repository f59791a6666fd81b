"""Read one stain out of an RGB picture, in which several may have been merged.

A colour such as magenta lights two of the three channels, and a grey counterstain lights all of
them. On such a counterstain, a stain is its colour above the grey. Where three stains have a
channel each, nothing may be taken off, since what they have in common is their overlap.

`glow` is the (rows, columns, 3) light above the background. To judge a picture it is that of the
coarse image, in which noise has been averaged away. `colour` is a key of COLOURS.
"""

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.imaging.picture import COLOURS

# Channels are equal if they differ by no more than this fraction of their level, and the ripple.
EQUAL_FRACTION = 0.04
RIPPLE = 1.5 / 255
MIN_GREY_AREA = 0.1  # On a grey counterstain, at least this fraction of the embryo is plain grey.
MIN_REACH = 0.3  # A counterstain has this fraction of its peak almost all around the embryo.
STRAY_FRACTION = 0.01  # So much of the embryo may be an exception, such as a speck of dirt.


def planes_of(colour: str) -> list[int]:
    """Return the channels that a colour lights."""
    return [index for index, is_lit in enumerate(COLOURS[colour]) if is_lit]


def colour_glow(glow: Floats, colour: str, is_on_grey: bool) -> Floats:
    """Return the amount of one colour at each pixel."""
    amount = glow[..., planes_of(colour)].min(axis=2)
    return np.asarray(amount - glow.min(axis=2) if is_on_grey else amount)


def is_colourless(glow: Floats) -> bool:
    """Return whether a picture is grey but for noise, and so holds one channel three times."""
    return bool(_are_equal(glow).mean() >= 1 - STRAY_FRACTION)


def lies_on_grey(glow: Floats, colour: str) -> bool:
    """Return whether a colour has been merged onto a grey counterstain.

    The grey must reach all around the embryo, as an overlap of stripes does not. It must also be
    true grey: bare in a part of the embryo, or else under this one colour alone.
    """
    grey = glow.min(axis=2)
    reach = min(np.percentile(grey.max(axis=axis), 10) for axis in (0, 1))
    if colour == "grey" or is_colourless(glow) or reach <= max(MIN_REACH * grey.max(), RIPPLE):
        return False
    without_colour = glow - colour_glow(glow, colour, True)[..., None] * COLOURS[colour]
    has_no_other_colour = is_colourless(without_colour)
    return bool(has_no_other_colour or _are_equal(glow).mean() >= MIN_GREY_AREA)


def _are_equal(glow: Floats) -> Booleans:
    return np.asarray(np.ptp(glow, axis=2) <= EQUAL_FRACTION * glow.min(axis=2) + RIPPLE)
