"""Find the stripes in many profiles at once, and measure where each starts, peaks and ends.

A stripe is any domain of expression along an axis, however wide. Positions are in percent of the
axis. The summits and troughs are found on a lightly smoothed profile. Each stripe is then measured
with as much smoothing as its edges allow: an edge is where the profile passes half of its height.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from embryomap.arrays import Booleans, Floats, Integers

# Preparing a profile. Distances are in percent.
MIN_PLACES = 8  # A profile with fewer known places is not measured.
DETECTION_SCALE = 0.7  # This smoothing is under a nucleus's width, and well under a stripe's.
NOISE_DISTANCE = 1.0  # Values that lie closer share nuclei and blur, and so share their noise.
TIP_WIDTH = 10.0  # This near a tip, the egg is thin and reads low.
MEDIAN_ABSOLUTE_NORMAL = 0.6745

# Whether a profile has any pattern. Its contrast must exceed both of these.
MIN_CONTRAST_IN_NOISE = 10.0
MIN_CONTRAST_SHARE = 0.25  # Of its highest level. Uneven tissue under a uniform stain has less.

# Whether a summit is a stripe. Its rise above the troughs beside it must reach all three.
MIN_RISE_SHARE = 0.08  # Of the profile's contrast.
MIN_RISE_IN_NOISE = 6.0  # The whole range of the smoothed noise is about five standard deviations.
MIN_DIP_SHARE = 0.15  # Of the stripe's own height. A shallower dip lies within one domain.
UNIFORM_MARGIN = 12.0  # A domain that comes this close to both tips is a uniform stain.

# Measuring a stripe.
SMOOTHING_SCALES = (0.5, 1.0, 2.0, 4.0)  # A stripe takes the largest that its sharper edge allows.
SCALE_PER_EDGE_WIDTH = 0.5  # An edge's width is from a quarter to three quarters of its height.
CROWN_SHARE = 0.2  # The peak is the centre of this upper share, so a flat top peaks in its middle.
# A top or a trough is flat if it stays within this much noise for this many smoothing scales.
FLAT_NOISE = 4.0
FLAT_SCALES = 6.0

# Fitting a gradient. Its rival is a domain with a logistic edge, of any of these places and widths.
DECAY_LENGTHS = np.geomspace(4, 100, 80)
RIVAL_EDGES = [(middle, width) for middle in np.arange(15, 86, 2.0) for width in (0.5, 1, 2, 4, 8)]
MIN_GRADIENT_R2 = 0.8


@dataclass(frozen=True)
class Curves:
    """(rows, places) profiles on an even grid. Values that are not `known` are interpolated."""

    percent: Floats
    values: Floats
    known: Booleans

    @classmethod
    def of(cls, percent: Floats, values: Floats) -> "Curves":
        """Prepare profiles that may have NaN, and whose positions may skip some steps."""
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
        """Whether enough of each row is known to look for stripes in it."""
        return np.asarray(self.known.sum(axis=1) >= max(MIN_PLACES, len(self.percent) / 2))

    @cached_property
    def is_inner(self) -> Booleans:
        """Whether each place is clear of both tips."""
        return np.abs(self.percent - 50) <= 50 - TIP_WIDTH

    @cached_property
    def noise(self) -> Floats:
        """Each row's standard deviation of a single value.

        It is estimated from fourth differences, which stripes hardly affect. Their variance is 70
        times that of the noise.
        """
        lag = max(round(NOISE_DISTANCE / self.step), 1)
        differences = self.values
        for _ in range(4):
            differences = differences[:, lag:] - differences[:, :-lag]
        typical = np.median(np.abs(differences), axis=1)
        return np.asarray(typical / (MEDIAN_ABSOLUTE_NORMAL * np.sqrt(70)))

    @cached_property
    def smoothed(self) -> Floats:
        """The values, smoothed enough to count stripes on."""
        return self._blur(self.values, DETECTION_SCALE)

    @cached_property
    def smoothed_noise(self) -> Floats:
        return self.noise_at(DETECTION_SCALE)

    @cached_property
    def background(self) -> Floats:
        """Each row's lowest level, away from the tips unless the profile covers nothing else."""
        places = self.is_inner if self.is_inner.any() else ~self.is_inner
        return np.asarray(self.smoothed[:, places].min(axis=1))

    @cached_property
    def contrast(self) -> Floats:
        """Each row's highest level above its background."""
        return np.asarray(self.smoothed.max(axis=1) - self.background)

    @cached_property
    def min_rise(self) -> Floats:
        """How far a stripe in each row must rise above its troughs to be found."""
        return np.maximum(MIN_RISE_SHARE * self.contrast, MIN_RISE_IN_NOISE * self.smoothed_noise)

    def noise_at(self, scale: float) -> Floats:
        """Return what is left of each row's noise after a Gaussian blur of this scale."""
        values_averaged = 2 * np.sqrt(np.pi) * scale / max(self.step, NOISE_DISTANCE / 2)
        return np.asarray(self.noise / np.sqrt(max(values_averaged, 1)))

    def smooth(self, scale: float) -> Floats:
        """Blur, and add back the blurred residual, so that peaks keep their height and width."""
        once = self._blur(self.values, scale)
        return once + self._blur(self.values - once, scale)

    def _blur(self, values: Floats, scale: float) -> Floats:
        return np.asarray(gaussian_filter1d(values, scale / self.step, axis=1, mode="reflect"))


@dataclass(frozen=True, slots=True)
class Stripe:
    """One stripe in one profile. If it runs to a tip, its start or end there is NaN."""

    row: int  # The profile that it was found in.
    start: float
    peak: float
    end: float
    height: float  # Above the profile's background.
    rise: float  # Above the higher of the troughs beyond its edges.
    is_joined: bool  # Whether the dip before it stays above half the height of both stripes.


def find_stripes(curves: Curves, faint: Floats | float = 0.0) -> dict[int, list[Stripe]]:
    """Return the stripes of each row that has any, in order of position.

    A row has none if its contrast is at most `faint`, which may be given for each row.
    """
    min_contrast = np.maximum(
        MIN_CONTRAST_IN_NOISE * curves.smoothed_noise,
        MIN_CONTRAST_SHARE * curves.smoothed.max(axis=1),
    )
    is_patterned = curves.is_measured & (curves.contrast > np.maximum(min_contrast, faint))
    min_rise = np.where(is_patterned, curves.min_rise, np.inf)
    heights = curves.smoothed - curves.background[:, None]

    # From here on, each array has one entry for each summit.
    row, summit = np.nonzero(_summits(heights, min_rise))
    is_first, is_last = np.diff(row, prepend=-1) != 0, np.diff(row, append=-1) != 0
    before = _lowest_between(heights[row], np.where(is_first, 0, np.roll(summit, 1)), summit)
    following = np.where(is_last, heights.shape[1] - 1, np.roll(summit, -1))
    after = _lowest_between(heights[row], summit, following)
    height, left, right = heights[row, summit], heights[row, before], heights[row, after]
    # Towards a tip, a domain has an edge only if it falls half as far as on its other side.
    has_start = ~is_first | (height - left >= np.maximum((height - right) / 2, min_rise[row]))
    has_end = ~is_last | (height - right >= np.maximum((height - left) / 2, min_rise[row]))
    start, peak, end = _measure_stripes(curves, row, before, summit, after, has_start, has_end)
    rise = height - np.maximum(np.where(has_start, left, 0), np.where(has_end, right, 0))
    is_joined = ~is_first & (left > np.minimum(height, np.roll(height, 1)) / 2)

    # Beside a dark tip, unstained tissue is a summit too, but it is no higher than the background.
    is_stained = height >= min_rise[row]
    reaches_start = ~has_start | (start < UNIFORM_MARGIN)
    reaches_end = ~has_end | (end > 100 - UNIFORM_MARGIN)
    keep = is_stained & np.isfinite(peak) & ~(reaches_start & reaches_end)
    columns = [column[keep].tolist() for column in (row, start, peak, end, height, rise, is_joined)]
    by_row: dict[int, list[Stripe]] = {}
    for stripe in map(Stripe, *columns):
        by_row.setdefault(stripe.row, []).append(stripe)
    return by_row


def _summits(heights: Floats, min_rise: Floats) -> Booleans:
    """Mark the highest place of each stripe.

    One sweep along all rows follows each profile up and down. It remembers the extreme value so
    far, and turns only when the profile has clearly come back from it.
    """
    is_summit = np.zeros(heights.shape, bool)
    is_rising = np.ones(len(heights), bool)
    extreme, extreme_place = heights[:, 0].copy(), np.zeros(len(heights), int)
    for place, value in enumerate(np.ascontiguousarray(heights.T)):
        retreat = np.where(is_rising, extreme - value, value - extreme)
        turns = retreat >= np.maximum(min_rise, MIN_DIP_SHARE * np.maximum(extreme, value))
        has_peaked = turns & is_rising
        is_summit[has_peaked, extreme_place[has_peaked]] = True
        is_new_extreme = turns | (retreat < 0)
        extreme[is_new_extreme] = value[is_new_extreme]
        extreme_place[is_new_extreme] = place
        is_rising ^= turns
    ends_rising = is_rising & np.isfinite(min_rise)
    is_summit[ends_rising, extreme_place[ends_rising]] = True
    return is_summit


def _between(count: int, first: Integers, last: Integers) -> Booleans:
    """Return a (stripes, count) mask of the places from `first` to `last`, both included."""
    places = np.arange(count)
    return (places >= first[:, None]) & (places <= last[:, None])


def _lowest_between(values: Floats, first: Integers, last: Integers) -> Integers:
    within = _between(values.shape[1], first, last)
    return np.asarray(np.where(within, values, np.inf).argmin(axis=1))


def _measure_stripes(
    curves: Curves,
    row: Integers,
    before: Integers,
    summit: Integers,
    after: Integers,
    has_start: Booleans,
    has_end: Booleans,
) -> Floats:
    """Return the (3, stripes) start, peak and end, from each summit and the troughs beside it."""
    left = _between(len(curves.percent), before, summit)
    right = _between(len(curves.percent), summit, after)
    edge_widths = []
    for side, trough, has_edge in ((left, before, has_start), (right, after, has_end)):
        high, low = curves.smoothed[row, summit, None], curves.smoothed[row, trough, None]
        is_midway = side & (np.abs(curves.smoothed[row] - (high + low) / 2) < (high - low) / 4)
        edge_widths.append(np.where(has_edge, is_midway.sum(axis=1) * curves.step, np.inf))
    choice = np.digitize(SCALE_PER_EDGE_WIDTH * np.minimum(*edge_widths), SMOOTHING_SCALES[1:])
    places = np.empty((3, len(row)))
    for index in np.unique(choice):
        these, scale = choice == index, SMOOTHING_SCALES[index]
        places[:, these] = _measure_at_scale(curves, scale, row[these], left[these], right[these])
    for edge, has_edge in ((places[0], has_start), (places[2], has_end)):
        edge[~has_edge] = np.nan
        was_seen = curves.known[row, np.rint(np.nan_to_num(edge)).astype(int)]
        edge[~was_seen] = np.nan  # It lies in a gap of the profile.
    return np.asarray(curves.percent[0] + curves.step * places)


def _measure_at_scale(
    curves: Curves, scale: float, row: Integers, left: Booleans, right: Booleans
) -> tuple[Floats, Floats, Floats]:
    """Return start, peak and end in steps. `left` and `right` mark the flanks of each stripe."""
    values = curves.smooth(scale)[row]
    tolerance = FLAT_NOISE * curves.noise_at(scale)[row]
    flat_places = FLAT_SCALES * max(scale / curves.step, 1)
    high = _top_level(values, left | right, tolerance, flat_places)
    low_left = -_top_level(-values, left, tolerance, flat_places)
    low_right = -_top_level(-values, right, tolerance, flat_places)
    summit = right.argmax(axis=1)
    start = summit - _length_above(values, left, (high + low_left) / 2)
    end = summit + _length_above(values, right, (high + low_right) / 2)
    # The crown stays clear of the higher trough, unless that is only the tip that a domain runs to.
    higher, lower = np.maximum(low_left, low_right), np.minimum(low_left, low_right)
    depth = np.maximum(high - higher, (high - lower) / 2)
    above = np.maximum(values - (high - CROWN_SHARE * depth)[:, None], 0)
    crown = np.where((left | right) & curves.known[row], above, 0)
    with np.errstate(invalid="ignore"):  # A crown that lies wholly in a gap gives NaN.
        peak = crown @ np.arange(values.shape[1]) / crown.sum(axis=1)
    return start, peak, end


def _top_level(values: Floats, within: Booleans, tolerance: Floats, flat_places: float) -> Floats:
    """Return the highest value, or the mean of a flat top, whose highest value is mostly noise."""
    highest = values.max(axis=1, where=within, initial=-np.inf)
    is_near = within & (values >= (highest - tolerance)[:, None])
    return np.where(is_near.sum(axis=1) >= flat_places, values.mean(axis=1, where=is_near), highest)


def _length_above(values: Floats, within: Booleans, level: Floats) -> Floats:
    """Return for how many steps a profile lies above a level, with straight lines between values.

    Unlike the first crossing, this is not biased by noise that crosses the level several times.
    """
    excess = np.maximum(values[:, 1:], values[:, :-1]) - level[:, None]
    share_above = np.clip(excess / np.maximum(np.abs(np.diff(values)), 1e-100), 0, 1)
    return np.asarray(share_above.sum(axis=1, where=within[:, 1:] & within[:, :-1]))


def fit_decay(curves: Curves, tip: float) -> tuple[Floats, Booleans]:
    """Fit a exp(-distance / length) + b to each row, with distances from the `tip` at 0 or 100.

    Return each row's decay length in percent, and whether the row is a gradient: the exponential
    must fit well, and better than any domain with an edge.
    """
    distance = np.abs(curves.percent - tip)[:, None]
    used = curves.known & curves.is_inner
    fits = _correlations(curves.values, used, np.exp(-distance / DECAY_LENGTHS))
    middles, widths = np.transpose(RIVAL_EDGES)
    rival = _correlations(curves.values, used, expit((middles - distance) / widths)).max(axis=1)
    # A parabola through the best of the lengths and its two neighbours refines it.
    best = fits.argmax(axis=1)
    inner, rows = best.clip(1, len(DECAY_LENGTHS) - 2), np.arange(len(fits))
    below, at, above = fits[rows, inner - 1], fits[rows, inner], fits[rows, inner + 1]
    vertex = inner + (above - below) / np.maximum(2 * (2 * at - above - below), 1e-15)
    length = np.interp(vertex, np.arange(len(DECAY_LENGTHS)), DECAY_LENGTHS)
    is_found = (best == inner) & (at > 0) & (used.sum(axis=1) >= MIN_PLACES)
    is_gradient = is_found & (at > rival) & (at**2 >= MIN_GRADIENT_R2)
    return np.where(is_found, length, np.nan), is_gradient


def _correlations(values: Floats, used: Booleans, shapes: Floats) -> Floats:
    """Return the (rows, shapes) correlations with (places, shapes), over each row's used places.

    The shape that correlates best is the least-squares fit, with gain and background free.
    """
    weights = used / np.maximum(used.sum(axis=1, keepdims=True), 1)
    centred = values - (weights * values).sum(axis=1, keepdims=True)
    variance = (weights * centred**2).sum(axis=1, keepdims=True)
    shape_variance = np.maximum(weights @ shapes**2 - (weights @ shapes) ** 2, 1e-12)
    return np.asarray((weights * centred) @ shapes / np.sqrt(variance * shape_variance + 1e-300))
