"""Find the stripes in many profiles at once, and measure where each starts, peaks and ends.

A stripe is any domain of expression along an axis, however wide. Positions are in percent of the
axis. The summits and troughs are found on a lightly smoothed profile. Each stripe is then measured
with as much smoothing as its edges allow: an edge is where the profile passes half of its height.

One profile cannot tell whether a shallow dip parts two stripes, or whether a faint summit is one.
So every reading is offered, and `stripe_matching` chooses among them with the other embryos' help.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.kmeans import sums_by_label

# Preparing a profile. Distances are in percent.
MIN_PLACES = 8  # A profile with fewer known places is not measured.
DETECTION_SCALE = 0.7  # This smoothing is under a nucleus's width, and well under a stripe's.
NOISE_DISTANCE = 1.0  # Values that lie closer share nuclei and blur, and so share their noise.
RIM = 2.5  # This near the outline, a pixel says more about the egg than about the gene.
TIP_WIDTH = 10.0  # This near a tip, the egg is thin and reads low.
MEDIAN_ABSOLUTE_NORMAL = 0.6745

# Whether a profile has any pattern. Its contrast must exceed both of these.
MIN_CONTRAST_IN_NOISE = 10.0
MIN_CONTRAST_SHARE = 0.25  # Of its highest level. Uneven tissue under a uniform stain has less.

# A pattern that the embryo's siblings do not share must also stand out from its own texture, which
# is the variation at the scale of stripes in the quietest part of the profile.
TEXTURE_SCALE = 3.0
QUIET_SHARE = 0.15
MIN_CONTRAST_IN_TEXTURE = 30.0  # Smooth noise alone reaches about 15.
MIN_UNSHARED_CONTRAST = 0.5  # It also needs this share of the gene's usual contrast.
MIN_LIKENESS = 0.5  # A pattern is shared if it correlates so well with the siblings' mean.
MIN_SIBLINGS = 3

# Whether a summit is a stripe. Its rise above the troughs beside it must reach all three.
MIN_RISE_SHARE = 0.08  # Of the profile's contrast.
MIN_RISE_IN_NOISE = 6.0  # The whole range of the smoothed noise is about five standard deviations.
MIN_DIP = 0.15  # A dip is measured as a share of the lower summit's height.
FAINT_RISE_SHARE = 0.025  # A faint stripe counts only where other embryos have a clear one.
PARTING_DIP = 0.4  # By default, a shallower dip lies within one domain,
MAX_INNER_DIP = 0.65  # and a deeper one than this never does.
UNIFORM_MARGIN = 12.0  # A domain that comes this close to both tips is a uniform stain.

# Measuring a stripe.
SMOOTHING_SCALES = (0.5, 1.0, 2.0, 4.0)  # A stripe takes the largest that its sharper edge allows.
SCALE_PER_EDGE_WIDTH = 0.5  # An edge's width is from a quarter to three quarters of its height.
MIN_FALL_TO_TIP = 0.75  # An edge towards a tip is given if it falls this far, against the other.
CROWN_SHARE = 0.2  # The peak is the centre of this upper share, so a flat top peaks in its middle.
# A top or a trough is flat if it stays within this much noise for this many smoothing scales.
FLAT_NOISE = 4.0
FLAT_SCALES = 6.0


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
        """Whether each place is clear of both tips. All count if the profile covers only a tip."""
        is_inner = np.abs(self.percent - 50) <= 50 - TIP_WIDTH
        return is_inner if is_inner.any() else ~is_inner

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
        """Each row's lowest level, away from the tips."""
        return np.asarray(self.smoothed[:, self.is_inner].min(axis=1))

    @cached_property
    def contrast(self) -> Floats:
        """Each row's highest level above its background."""
        return np.asarray(self.smoothed.max(axis=1) - self.background)

    @cached_property
    def texture(self) -> Floats:
        """Each row's standard deviation at the scale of stripes, where it is quietest."""
        detail = self.smoothed - self._blur(self.smoothed, TEXTURE_SCALE)
        local = np.sqrt(self._blur(detail**2, TEXTURE_SCALE))
        return np.asarray(np.quantile(local, QUIET_SHARE, axis=1))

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
    """One reading of some neighbouring summits as a stripe. An edge that is not seen is NaN."""

    row: int  # The profile that it was found in.
    first: int  # The profile's summits are numbered from 0. This stripe has those from `first`
    last: int  # to `last`, both included.
    start: float
    peak: float
    end: float
    span: list[float]  # The edges for matching: guessed in a gap, and 0 or 100 at a tip.
    height: float  # Above the profile's background.
    rise: float  # Above the higher of the troughs beyond its edges.
    is_faint: bool
    is_plain: bool  # Whether it is one of the stripes that this profile alone would be read as.

    @property
    def summits(self) -> range:
        return range(self.first, self.last + 1)


def has_pattern(curves: Curves, group: Integers, usual_contrast: Floats) -> Booleans:
    """Mark the rows that vary by more than noise and uneven tissue would make them.

    Rows with the same number in `group` are siblings: they have one gene and one condition.
    `usual_contrast` is that of the well stained embryos of each row's gene.
    """
    min_contrast = np.maximum(
        MIN_CONTRAST_IN_NOISE * curves.smoothed_noise,
        MIN_CONTRAST_SHARE * curves.smoothed.max(axis=1),
    )
    varies = curves.is_measured & (curves.contrast > min_contrast)
    inner = curves.smoothed[:, curves.is_inner]
    shapes = _unit_length(inner - inner.mean(axis=1, keepdims=True))
    totals = sums_by_label(shapes, group, group.max() + 1)
    likeness = (shapes * _unit_length(totals[group] - shapes)).sum(axis=1)
    levels = sums_by_label(_unit_length(inner), group, group.max() + 1)
    mean_varies = np.ptp(levels, axis=1) > MIN_CONTRAST_SHARE * levels.max(axis=1)
    is_shared = (likeness >= MIN_LIKENESS) & mean_varies[group]
    is_shared |= np.bincount(group)[group] <= MIN_SIBLINGS
    stands_out = curves.contrast >= MIN_CONTRAST_IN_TEXTURE * curves.texture
    stands_out &= curves.contrast >= MIN_UNSHARED_CONTRAST * usual_contrast
    return np.asarray(varies & (is_shared | stands_out))


def _unit_length(values: Floats) -> Floats:
    return np.asarray(values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-300))


def find_stripes(curves: Curves, is_patterned: Booleans) -> dict[int, list[Stripe]]:
    """Return all the readings of each row that has a plain stripe, ordered by their last summit."""
    min_rise = np.where(is_patterned, curves.min_rise, np.inf)
    min_faint_rise = np.maximum(
        FAINT_RISE_SHARE * curves.contrast, MIN_RISE_IN_NOISE * curves.smoothed_noise
    )
    min_faint_rise[~is_patterned] = np.inf
    heights = curves.smoothed - curves.background[:, None]
    # Beside a dark tip, unstained tissue is a summit too, but it is no higher than the background.
    is_clear = _summits(heights, min_rise, MIN_DIP) & (heights >= min_rise[:, None])
    is_faint = _summits(heights, min_faint_rise, PARTING_DIP) & (heights >= min_faint_rise[:, None])
    is_faint &= ~is_clear
    readings = [
        (row, *reading)
        for row in np.flatnonzero(is_clear.any(axis=1))
        for reading in _readings(heights[row], is_clear[row], is_faint[row])
    ]
    if not readings:
        return {}

    # From here on, each array has one entry for each reading.
    row, first, last, landmarks, is_outermost, faint, plain = map(
        np.array, zip(*readings, strict=True)
    )
    left, right = heights[row, landmarks[:, 0]], heights[row, landmarks[:, 3]]
    within = _between(heights.shape[1], landmarks[:, 1], landmarks[:, 2])
    height = heights[row].max(axis=1, where=within, initial=0)
    # Towards a tip, a domain has an edge only if it falls half as far as on its other side.
    needed = np.where(faint, min_faint_rise[row], min_rise[row])
    has_start = ~is_outermost[:, 0] | (height - left >= np.maximum((height - right) / 2, needed))
    has_end = ~is_outermost[:, 1] | (height - right >= np.maximum((height - left) / 2, needed))
    start, peak, end = _measure_stripes(curves, row, landmarks, height, has_start, has_end)
    span = np.column_stack([np.where(has_start, start, 0), np.where(has_end, end, 100)])
    # Where it falls little more than that, half its fall is no place to compare between embryos.
    is_start_full = ~is_outermost[:, 0] | (height - left >= MIN_FALL_TO_TIP * (height - right))
    is_end_full = ~is_outermost[:, 1] | (height - right >= MIN_FALL_TO_TIP * (height - left))
    for edge, has_edge in ((start, has_start & is_start_full), (end, has_end & is_end_full)):
        place = np.rint((edge - curves.percent[0]) / curves.step).astype(int)
        edge[~has_edge | ~curves.known[row, place]] = np.nan
    rise = height - np.maximum(np.where(has_start, left, 0), np.where(has_end, right, 0))

    is_uniform = (span[:, 0] < UNIFORM_MARGIN) & (span[:, 1] > 100 - UNIFORM_MARGIN)
    is_rim = (span[:, 1] < RIM) | (span[:, 0] > 100 - RIM)
    keep = np.isfinite(peak) & ~is_uniform & ~is_rim
    columns = (row, first, last, start, peak, end, span, height, rise, faint, plain)
    by_row: dict[int, list[Stripe]] = {}
    for stripe in map(Stripe, *(column[keep].tolist() for column in columns)):
        by_row.setdefault(stripe.row, []).append(stripe)
    return {row: own for row, own in by_row.items() if any(stripe.is_plain for stripe in own)}


def _readings(
    heights: Floats, is_clear: Booleans, is_faint: Booleans
) -> Iterator[tuple[int, int, list[int], list[bool], bool, bool]]:
    """Yield each faint summit of a profile, and each run of clear ones that no deep dip parts.

    A reading has the numbers of its first and last summit; the places of the trough before it, of
    those summits and of the trough after it; whether no summit lies before it, and after it; and
    whether it is faint, and plain. A faint summit never cuts a clear one's flank short.
    """
    summits, clear = np.flatnonzero(is_clear | is_faint), np.flatnonzero(is_clear)

    def troughs_around(places: Integers) -> list[int]:
        bounds = pairwise([0, *places, len(heights) - 1])
        return [int(low + heights[low : high + 1].argmin()) for low, high in bounds]

    troughs, faint_troughs = troughs_around(clear), troughs_around(summits)
    lower_summit = np.minimum(heights[clear[:-1]], heights[clear[1:]])
    dips = [1, *(1 - heights[troughs[1:-1]] / lower_summit), 1]
    numbers = np.searchsorted(summits, clear)
    for number, summit in enumerate(summits.tolist()):
        if is_faint[summit]:
            places = [faint_troughs[number], summit, summit, faint_troughs[number + 1]]
            yield number, number, places, [number == 0, number == len(summits) - 1], True, False
            continue
        last = int(np.searchsorted(clear, summit))
        for first in range(last, -1, -1):
            inner_dip = max(dips[first + 1 : last + 1], default=0)
            if inner_dip > MAX_INNER_DIP:
                break
            is_plain = inner_dip < PARTING_DIP <= min(dips[first], dips[last + 1])
            places = [troughs[first], clear[first], summit, troughs[last + 1]]
            is_outermost = [first == 0, last == len(clear) - 1]
            yield numbers[first], number, places, is_outermost, False, is_plain


def _summits(heights: Floats, min_rise: Floats, min_dip: float) -> Booleans:
    """Mark the highest place of each stripe.

    One sweep along all rows follows each profile up and down. It remembers the extreme value so
    far, and turns only when the profile has clearly come back from it.
    """
    is_summit = np.zeros(heights.shape, bool)
    is_rising = np.ones(len(heights), bool)
    extreme, extreme_place = heights[:, 0].copy(), np.zeros(len(heights), int)
    for place, value in enumerate(np.ascontiguousarray(heights.T)):
        retreat = np.where(is_rising, extreme - value, value - extreme)
        turns = retreat >= np.maximum(min_rise, min_dip * np.maximum(extreme, value))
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


def _measure_stripes(
    curves: Curves,
    row: Integers,
    landmarks: Integers,
    height: Floats,
    has_start: Booleans,
    has_end: Booleans,
) -> Floats:
    """Return the (3, stripes) start, peak and end.

    `landmarks` has the places of each stripe's trough, first summit, last summit and next trough.
    """
    before, first, last, after = landmarks.T
    high = (height + curves.background[row])[:, None]
    edge_widths = []
    for ends, trough, has_edge in (
        ((before, first), before, has_start),
        ((last, after), after, has_end),
    ):
        low = curves.smoothed[row, trough, None]
        is_midway = np.abs(curves.smoothed[row] - (high + low) / 2) < (high - low) / 4
        is_midway &= _between(len(curves.percent), *ends)
        edge_widths.append(np.where(has_edge, is_midway.sum(axis=1) * curves.step, np.inf))
    choice = np.digitize(SCALE_PER_EDGE_WIDTH * np.minimum(*edge_widths), SMOOTHING_SCALES[1:])
    places = np.empty((3, len(row)))
    for index in np.unique(choice):
        these, scale = choice == index, SMOOTHING_SCALES[index]
        places[:, these] = _measure_at_scale(curves, scale, row[these], landmarks[these])
    return np.asarray(curves.percent[0] + curves.step * places)


def _measure_at_scale(
    curves: Curves, scale: float, row: Integers, landmarks: Integers
) -> tuple[Floats, Floats, Floats]:
    """Return start, peak and end in steps."""
    values = curves.smooth(scale)[row]
    before, first, last, after = landmarks.T
    count = values.shape[1]
    crest = np.where(_between(count, first, last), values, -np.inf)
    summit = crest.argmax(axis=1)
    left, right = _between(count, before, summit), _between(count, summit, after)
    # The dips within a domain are filled, so that none is taken for one of its edges.
    rising, falling = (np.maximum.accumulate(side, axis=1) for side in (crest, crest[:, ::-1]))
    filled = np.maximum(values, np.minimum(rising, falling[:, ::-1]))
    tolerance = FLAT_NOISE * curves.noise_at(scale)[row]
    flat_places = FLAT_SCALES * max(scale / curves.step, 1)
    high = _top_level(values, left | right, tolerance, flat_places)
    low_left = -_top_level(-filled, left, tolerance, flat_places)
    low_right = -_top_level(-filled, right, tolerance, flat_places)
    start = summit - _length_above(filled, left, (high + low_left) / 2)
    end = summit + _length_above(filled, right, (high + low_right) / 2)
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
