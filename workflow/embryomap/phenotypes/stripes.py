"""The stripes and domains of many profiles at once. Positions are in percent.

Profiles made ready for measuring: on an even grid, with their noise and their contrast.

Where a stripe starts, peaks and ends, between the steps of its profile.

Decay lengths of profiles that fall exponentially from a tip, above any background.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from embryomap.arrays import Booleans, Floats, Integers

LEAST_PLACES = 8
OUTLINE_SCALE = 0.7
"""In percent: under a nucleus's width, and well under a pair-rule stripe's."""
GRAIN = 1.0
"""In percent. Values that lie closer share nuclei and blur, and so their noise."""
RIM = 10.0
"""In percent from each tip, where the egg is thin and reads low."""
MEDIAN_OF_NORMAL = 0.6745


@dataclass(frozen=True)
class Curves:
    """(rows, places) `values`, interpolated where they are not `known`."""

    percent: Floats
    values: Floats
    known: Booleans

    @classmethod
    def of(cls, percent: Floats, values: Floats) -> "Curves":
        step = np.diff(percent).min()
        places = np.rint((percent - percent[0]) / step).astype(int)
        grid = np.linspace(percent[0], percent[-1], places[-1] + 1)
        even = np.full((len(values), len(grid)), np.nan)
        even[:, places] = values
        known = np.isfinite(even)
        for row in np.flatnonzero(~known.all(axis=1)):
            has = known[row]
            even[row] = np.interp(grid, grid[has], even[row, has]) if has.any() else 0
        return cls(grid, even, known)

    @cached_property
    def step(self) -> float:
        return float(self.percent[1] - self.percent[0])

    @cached_property
    def is_measured(self) -> Booleans:
        return np.asarray(self.known.sum(axis=1) >= max(LEAST_PLACES, len(self.percent) / 2))

    @cached_property
    def noise(self) -> Floats:
        """One value's standard deviation, from fourth differences, which stripes hardly move."""
        lag = max(round(GRAIN / self.step), 1)
        rough = self.values
        for _ in range(4):
            rough = rough[:, lag:] - rough[:, :-lag]
        return np.asarray(np.median(np.abs(rough), axis=1) / (MEDIAN_OF_NORMAL * np.sqrt(70)))

    @cached_property
    def outline(self) -> Floats:
        """Smoothed enough to count stripes on."""
        return self._blur(self.values, OUTLINE_SCALE)

    @cached_property
    def outline_noise(self) -> Floats:
        return self.noise_at(OUTLINE_SCALE)

    @cached_property
    def floor(self) -> Floats:
        inner = np.abs(self.percent - 50) <= 50 - RIM
        return np.asarray(self.outline[:, inner if inner.any() else ~inner].min(axis=1))

    @cached_property
    def contrast(self) -> Floats:
        return np.asarray(self.outline.max(axis=1) - self.floor)

    def noise_at(self, scale: float) -> Floats:
        """What a Gaussian of this scale leaves of the noise."""
        averaged = 2 * np.sqrt(np.pi) * scale / max(self.step, GRAIN / 2)
        return np.asarray(self.noise / np.sqrt(max(averaged, 1)))

    def smooth(self, scale: float) -> Floats:
        """Twicing: the blurred residual is added back, so peaks keep their height and width."""
        once = self._blur(self.values, scale)
        return once + self._blur(self.values - once, scale)

    def _blur(self, values: Floats, scale: float) -> Floats:
        return np.asarray(gaussian_filter1d(values, scale / self.step, axis=1, mode="reflect"))


SCALES = (0.5, 1.0, 2.0, 4.0)
"""Of smoothing, in percent. A stripe takes the largest that its sharper edge allows."""
SCALE_PER_RISE = 0.5
"""Of the distance over which an edge climbs from a quarter to three quarters."""
CROWN = 0.2
"""The peak is the centre of this upper share of a stripe, so a flat top has it in the middle."""
FLAT_NOISE, FLAT_SCALES = 4.0, 6.0
"""A top or trough is flat if it stays within this much noise for this many smoothing scales."""


def measure_stripes(
    curves: Curves,
    row: Integers,
    before: Integers,
    top: Integers,
    after: Integers,
    has_start: Booleans,
    has_end: Booleans,
) -> Floats:
    """(3, stripes): start, peak and end, from the places of each summit and of its troughs."""
    places = np.arange(len(curves.percent))
    left = (places >= before[:, None]) & (places <= top[:, None])
    right = (places >= top[:, None]) & (places <= after[:, None])
    outline, climbs = curves.outline[row], []
    for side, trough, has_edge in ((left, before, has_start), (right, after, has_end)):
        high, low = curves.outline[row, top, None], curves.outline[row, trough, None]
        midway = side & (np.abs(outline - (high + low) / 2) < (high - low) / 4)
        climbs.append(np.where(has_edge, midway.sum(axis=1) * curves.step, np.inf))
    choice = np.digitize(SCALE_PER_RISE * np.minimum(*climbs), SCALES[1:])
    found = np.empty((3, len(row)))
    for index in np.unique(choice):
        these, scale = choice == index, SCALES[index]
        found[:, these] = _at_scale(curves, scale, row[these], left[these], right[these])
    found[0, ~has_start] = found[2, ~has_end] = np.nan
    # An edge in a gap of the profile was not seen.
    for edge in (found[0], found[2]):
        edge[~curves.known[row, np.rint(np.nan_to_num(edge)).astype(int)]] = np.nan
    return np.asarray(curves.percent[0] + curves.step * found)


def _at_scale(
    curves: Curves, scale: float, row: Integers, left: Booleans, right: Booleans
) -> tuple[Floats, Floats, Floats]:
    """In steps. `left` and `right` mark the places from each trough to the summit."""
    values, known = curves.smooth(scale)[row], curves.known[row]
    tolerance = FLAT_NOISE * curves.noise_at(scale)[row]
    flat = FLAT_SCALES * max(scale / curves.step, 1)
    high = _top(values, left | right, tolerance, flat)
    low_left, low_right = (-_top(-values, side, tolerance, flat) for side in (left, right))
    summit = right.argmax(axis=1)
    start = summit - _length_above(values, left, (high + low_left) / 2)
    end = summit + _length_above(values, right, (high + low_right) / 2)
    # The crown stays clear of the higher trough, unless that is the level of a tip it runs to.
    base = np.maximum(low_left, low_right)
    lower = np.minimum(low_left, low_right)
    depth = np.maximum(high - base, (high - lower) / 2)
    crown = np.maximum(values - (high - CROWN * depth)[:, None], 0) * ((left | right) & known)
    with np.errstate(invalid="ignore"):
        return start, crown @ np.arange(values.shape[1]) / crown.sum(axis=1), end


def _top(values: Floats, within: Booleans, tolerance: Floats, flat: float) -> Floats:
    """The highest value, or the mean of a flat top, whose highest value is mostly noise."""
    highest = values.max(axis=1, where=within, initial=-np.inf)
    near = within & (values >= (highest - tolerance)[:, None])
    return np.where(near.sum(axis=1) >= flat, values.mean(axis=1, where=near), highest)


def _length_above(values: Floats, within: Booleans, level: Floats) -> Floats:
    """In steps, with straight lines between values. Noise that crosses twice cancels out."""
    upper = np.maximum(values[:, 1:], values[:, :-1]) - level[:, None]
    share = np.clip(upper / np.maximum(np.abs(np.diff(values)), 1e-100), 0, 1)
    return np.asarray(share.sum(axis=1, where=within[:, 1:] & within[:, :-1]))


LEAST_RISE = 0.08
"""Of the profile's contrast, between a stripe and its troughs."""
LEAST_DIP = 0.15
"""Of a stripe's own height. A shallower dip is part of one domain."""
NOISE_RISE = 6.0
"""In standard deviations of the smoothed noise, whose whole range is about five."""
NOISE_CONTRAST = 10.0
LEAST_CONTRAST = 0.25
"""Of the highest level. Uneven tissue under a uniform stain stays below it."""
MARGIN = 12.0
"""A domain that reaches this close to both tips is a uniform stain that fades at the ends."""


@dataclass(frozen=True)
class Stripes:
    """An entry for each stripe, by row and position. A start or an end at a tip is NaN."""

    row: Integers
    start: Floats
    peak: Floats
    end: Floats
    height: Floats
    joined: Booleans
    """Whether the dip before it stays above half the height of both stripes."""
    rise: Floats
    """Above the higher trough of its edges."""


def find_stripes(curves: Curves, faint: Floats | float = 0.0) -> Stripes:
    """A row whose contrast is no more than its `faint` has none."""
    values, contrast, noise = curves.outline, curves.contrast, curves.outline_noise
    least = np.maximum(NOISE_CONTRAST * noise, LEAST_CONTRAST * values.max(axis=1))
    is_patterned = curves.is_measured & (contrast > np.maximum(least, faint))
    rise = np.where(is_patterned, least_rise(curves), np.inf)
    heights = values - curves.floor[:, None]
    row, top = np.nonzero(_summits(heights, rise))
    before, after = _troughs(heights, row, top)
    height, left, right = (heights[row, place] for place in (top, before, after))
    is_first, is_last = np.diff(row, prepend=-1) != 0, np.diff(row, append=-1) != 0
    # Towards a tip, a domain must fall half as far as on its other side to have an edge.
    has_start = ~is_first | (height - left >= np.maximum((height - right) / 2, rise[row]))
    has_end = ~is_last | (height - right >= np.maximum((height - left) / 2, rise[row]))
    start, peak, end = measure_stripes(curves, row, before, top, after, has_start, has_end)
    joined = ~is_first & (left > np.minimum(height, np.roll(height, 1)) / 2)
    # A rim that is darker than the tissue makes no stripe of the tissue beside it.
    keep = (height >= rise[row]) & np.isfinite(peak)
    keep &= ~((~has_start | (start < MARGIN)) & (~has_end | (end > 100 - MARGIN)))
    risen = height - np.maximum(left * has_start, right * has_end)
    return Stripes(*(column[keep] for column in (row, start, peak, end, height, joined, risen)))


def least_rise(curves: Curves) -> Floats:
    """What a stripe of each row needs, to be found."""
    return np.maximum(LEAST_RISE * curves.contrast, NOISE_RISE * curves.outline_noise)


def _summits(heights: Floats, rise: Floats) -> Booleans:
    """The highest place of each stripe: one sweep that turns only at a clear fall or rise."""
    found = np.zeros(heights.shape, bool)
    is_rising = np.ones(len(heights), bool)
    extreme, place = heights[:, 0].copy(), np.zeros(len(heights), int)
    for index, value in enumerate(np.ascontiguousarray(heights.T)):
        back = np.where(is_rising, extreme - value, value - extreme)
        turns = back >= np.maximum(rise, LEAST_DIP * np.maximum(extreme, value))
        found[turns & is_rising, place[turns & is_rising]] = True
        moves = turns | (back < 0)
        extreme[moves], place[moves] = value[moves], index
        is_rising ^= turns
    is_open = is_rising & np.isfinite(rise)
    found[is_open, place[is_open]] = True
    return found


def _troughs(heights: Floats, row: Integers, top: Integers) -> tuple[Integers, Integers]:
    """The lowest places between each summit and its neighbours, or the tips."""
    places = np.arange(heights.shape[1])
    previous = np.where(np.diff(row, prepend=-1) == 0, np.roll(top, 1), 0)
    following = np.where(np.diff(row, append=-1) == 0, np.roll(top, -1), places[-1])
    before, after = (
        np.where((places >= a[:, None]) & (places <= b[:, None]), heights[row], np.inf).argmin(1)
        for a, b in ((previous, top), (top, following))
    )
    return before, after


LENGTHS = np.geomspace(4, 100, 80)
EDGES = [(middle, width) for middle in np.arange(15, 86, 2.0) for width in (0.5, 1, 2, 4, 8)]
"""The rival: a domain with a logistic edge, at these places and of these widths."""
LEAST_EXPLAINED = 0.8


def fit_decay(curves: Curves, tip: float) -> tuple[Floats, Booleans]:
    """Each row's length in a exp(-distance / length) + b, and whether that is its shape."""
    distance = np.abs(curves.percent - tip)[:, None]
    used = curves.known & (np.abs(curves.percent - 50) <= 50 - RIM)
    fits = _correlations(curves.values, used, np.exp(-distance / LENGTHS))
    middles, widths = np.transpose(EDGES)
    rival = _correlations(curves.values, used, expit((middles - distance) / widths)).max(axis=1)
    best = fits.argmax(axis=1)
    inner = best.clip(1, len(LENGTHS) - 2)
    below, at, above = (fits[np.arange(len(fits)), inner + offset] for offset in (-1, 0, 1))
    vertex = inner + (above - below) / np.maximum(2 * (2 * at - above - below), 1e-15)
    is_found = (best == inner) & (at > 0) & (used.sum(axis=1) >= LEAST_PLACES)
    length = np.where(is_found, np.interp(vertex, np.arange(len(LENGTHS)), LENGTHS), np.nan)
    return length, is_found & (at > rival) & (at**2 >= LEAST_EXPLAINED)


def _correlations(values: Floats, used: Booleans, shapes: Floats) -> Floats:
    """(rows, shapes), over each row's own places. The highest is the least-squares fit."""
    weights = used / np.maximum(used.sum(axis=1, keepdims=True), 1)
    centred = values - (weights * values).sum(axis=1, keepdims=True)
    spread = (weights * centred**2).sum(axis=1, keepdims=True)
    shape_spread = np.maximum(weights @ shapes**2 - (weights @ shapes) ** 2, 1e-12)
    return np.asarray((weights * centred) @ shapes / np.sqrt(spread * shape_spread + 1e-300))
