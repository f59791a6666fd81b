"""Bring embryos' patterns onto a common one: in brightness, and in position along an axis.

`fit_gain` takes out each embryo's gain and background. `register` measures how far each part of its
profile has moved. Arrays are (embryos, places), and distances are in percent of egg length. The
unit of brightness is the height of the pattern, from its lowest value to its highest.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from embryomap.arrays import Booleans, Floats

TINY = 1e-30  # Keeps a division finite.

# Brightness.
MIN_CONTRAST = 0.2  # A height is at least this share of the level, so a flat stain stays flat.
OUTLIER_MISFIT = 0.05  # A place that is off by this share of the height counts less in a fit.
WELL_STAINED = 0.85  # This quantile of the heights is a stained embryo, even if most are unstained.

# Position.
MAX_WHOLE_SHIFT = 10.0
MAX_LOCAL_SHIFT = 4.0  # On top of the shift of the whole profile.
SHIFT_STEP = 0.25
WINDOW = 2.5  # The standard deviation of the window within which a profile moves as one.
WHOLE_STIFFNESS = 2e-4  # The cost of a squared point of shift, in correlation.
LOCAL_STIFFNESS = 2e-4  # The same, in squared heights.
ROUNDS = 3  # Of aligning the embryos, and then updating their common pattern.
# An embryo that correlates less with the common pattern is not moved, since noise or another
# pattern would be made to fit.
MIN_LIKENESS = 0.5


@dataclass(frozen=True)
class GainFit:
    """Each embryo's values as background + slope * template."""

    background: Floats
    slope: Floats
    gain: Floats  # The slope, but at least half of the embryo's height, so that it can divide.
    likeness: Floats  # The correlation with the template.

    def levelled(self, values: Floats) -> Floats:
        """Return the values without gain and background, in heights of the pattern."""
        return (values - self.background[:, None]) / self.gain[:, None]

    def residual(self, values: Floats, template: Floats) -> Floats:
        """Return what the template does not explain, in heights of the pattern.

        Scaling an embryo by its own spread would shrink a noisy one's pattern. This does not.
        """
        return self.levelled(values) - np.outer(self.slope / self.gain, template)


def fit_gain(values: Floats, template: Floats, rounds: int = 6) -> GainFit:
    """Fit each embryo to a template, leaving out the places that are NaN.

    Each of the `rounds` gives less weight to the places that fit badly, so that a lost stripe is
    not taken for a gain in the others.
    """
    is_known, height = np.isfinite(values), heights(values)
    filled = np.nan_to_num(values)
    background, slope, likeness = _fit_lines(filled, template, is_known.astype(float))
    for _ in range(rounds):
        misfit = np.abs(filled - background[:, None] - np.outer(slope, template))
        tolerance = np.maximum(2 * np.median(misfit, axis=1), OUTLIER_MISFIT * height)
        weights = is_known / (1 + (misfit / tolerance[:, None]) ** 2)
        background, slope, _ = _fit_lines(filled, template, weights)
    return GainFit(background, slope, np.maximum(slope, height / 2), likeness)


def heights(values: Floats) -> Floats:
    """Return the height of each embryo's pattern, which is always positive."""
    low, high = np.nanmin(values, axis=1), np.nanmax(values, axis=1)
    height = np.maximum(high - low, MIN_CONTRAST * np.abs(high))
    return np.maximum(height, 1e-6 * height.max() + TINY)


def common_pattern(values: Floats) -> Floats:
    """Return the embryos' first principal pattern, with height 1.

    Unlike in a mean, opposite patterns do not cancel. Embryos with any NaN are left out.
    """
    values = values[np.isfinite(values).all(axis=1)]
    height = heights(values)
    centred = values - values.mean(axis=1, keepdims=True)
    centred /= np.maximum(height, np.quantile(height, WELL_STAINED))[:, None]
    loadings = np.linalg.eigh(centred @ centred.T).eigenvectors[:, -1]
    pattern = np.copysign(1, loadings.sum()) * loadings @ centred
    return np.asarray(pattern / (np.ptp(pattern) + TINY))


def _fit_lines(values: Floats, template: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each row's intercept, slope and correlation, by weighted least squares."""
    total, weighted = weights.sum(axis=1), weights * values
    mean_x, mean_y = weights @ template / total, weighted.sum(axis=1) / total
    xx = np.maximum(weights @ template**2 / total - mean_x**2, 0)
    xy = weighted @ template / total - mean_x * mean_y
    yy = np.maximum(np.einsum("ep,ep->e", weighted, values) / total - mean_y**2, 0)
    slope = xy / (xx + 1e-12)
    likeness = xy / (np.sqrt((xx + 1e-12) * (yy + 1e-12 * mean_y**2)) + TINY)
    return mean_y - slope * mean_x, slope, likeness


@dataclass(frozen=True)
class Registration:
    """How far each embryo's profile lies from the common one."""

    shifts: Floats  # (embryos, places), in points.
    steepness: Floats  # Of the common profile at each place, in heights per point.


def register(profiles: Floats, step: float, models: Booleans) -> Registration:
    """Align profiles with the common profile of the `models`, first as a whole and then locally.

    The places are `step` percent apart, and no value is NaN.
    """
    whole = _whole_shifts(profiles, step, models)
    aligned = unshift(profiles, whole[:, None] / step)
    likeness = fit_gain(aligned, common_pattern(aligned[models]), rounds=0).likeness
    stays = likeness < MIN_LIKENESS

    tried, candidates = _with_each_shift(aligned, step, MAX_LOCAL_SHIFT)
    blur = gaussian_filter1d(np.eye(profiles.shape[1], dtype="f"), WINDOW / step, truncate=2.5)
    stiffness = (LOCAL_STIFFNESS * tried[:, None] ** 2).astype(np.float32)
    for _ in range(ROUNDS):
        template = common_pattern(aligned[models])
        fit = fit_gain(aligned, template, rounds=2)
        # These are the largest arrays of a comparison, so they are worked on in place.
        expected = fit.background[:, None] + np.outer(fit.gain, template)
        misfit = candidates - expected[:, None].astype(np.float32)
        misfit /= fit.gain[:, None, None].astype(np.float32)
        cost = np.square(misfit, out=misfit) @ blur
        cost += stiffness
        shifts = whole[:, None] + gaussian_filter1d(tried[cost.argmin(axis=1)], WINDOW / step / 2)
        shifts[stays] = 0
        aligned = unshift(profiles, shifts / step)
    slope = np.gradient(common_pattern(aligned[models]), step)
    return Registration(shifts, np.sqrt(gaussian_filter1d(slope**2, WINDOW / step)))


def unshift(values: Floats, shifts: Floats) -> Floats:
    """Undo shifts along the last axis, which are given in places. The end values are continued."""
    before, fraction = _interpolation(values.shape[-1], np.arange(values.shape[-1]) + shifts)
    low = np.take_along_axis(values, before, axis=-1)
    high = np.take_along_axis(values, before + 1, axis=-1)
    return np.asarray(low + fraction * (high - low))


def _whole_shifts(profiles: Floats, step: float, models: Booleans) -> Floats:
    """Return the one shift of each profile at which it best correlates with the common one."""
    centred = (profiles - profiles.mean(axis=1, keepdims=True)) / heights(profiles)[:, None]
    tried, candidates = _with_each_shift(centred, step, MAX_WHOLE_SHIFT)
    squares = np.einsum("esp,esp->es", candidates, candidates)
    squares -= np.einsum("esp->es", candidates) ** 2 / profiles.shape[1]
    lengths = np.sqrt(np.maximum(squares, 1e-6))
    aligned = profiles
    for _ in range(ROUNDS):
        template = common_pattern(aligned[models])
        unit = (template / (np.linalg.norm(template) + 1e-12)).astype(np.float32)
        likeness = np.einsum("esp,p->es", candidates, unit) / lengths
        shifts = tried[(likeness - WHOLE_STIFFNESS * tried**2).argmax(axis=1)]
        aligned = unshift(profiles, shifts[:, None] / step)
    return np.asarray(shifts)


def _with_each_shift(profiles: Floats, step: float, reach: float) -> tuple[Floats, Floats]:
    """Return the shifts to try, and the (embryos, shifts, places) profiles with each one undone.

    The profiles are interpolated once, and every shift is a view of that.
    """
    finer = max(round(step / SHIFT_STEP), 1)
    count, length = round(reach * finer / step), (profiles.shape[1] - 1) * finer + 1
    before, fraction = _interpolation(profiles.shape[1], np.arange(-count, length + count) / finer)
    fine = profiles[:, before] + fraction * np.diff(profiles)[:, before]
    windows = sliding_window_view(np.ascontiguousarray(fine, np.float32), length, axis=1)
    return np.arange(-count, count + 1) * step / finer, windows[:, :, ::finer]


def _interpolation(count: int, places: Floats) -> tuple[np.ndarray, Floats]:
    """Return the whole place before each of these, and the fraction of the way to the next."""
    places = np.clip(places, 0, count - 1)
    before = np.minimum(places.astype(int), count - 2)
    return before, places - before
