"""Bring embryos' patterns onto a common one: in brightness, and in position along an axis.

`fit_gain` takes out each embryo's gain and background. `register` measures how far each part of its
profile has moved. Arrays are (embryos, places), and distances are in percent of egg length. The
unit of brightness is the height of the pattern, from its lowest value to its highest.
"""

from dataclasses import dataclass

import numpy as np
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
MAX_SELF_SIMILARITY = 0.85  # A profile that correlates more with its own slope has no position.
# An embryo that is this faint and this unlike the others is not moved, or its noise would be made
# to fit. The first is a share of a well stained embryo's height, and the second a correlation.
FAINT_SHARE = 1 / 3
MIN_LIKENESS = 0.7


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
    weights = weights / weights.sum(axis=1, keepdims=True)
    mean_x, mean_y = weights @ template, (weights * values).sum(axis=1)
    x, y = template - mean_x[:, None], values - mean_y[:, None]
    xx, xy, yy = ((weights * product).sum(axis=1) for product in (x * x, x * y, y * y))
    slope = xy / (xx + 1e-12)
    return mean_y - slope * mean_x, slope, xy / (np.sqrt(xx * yy) + TINY)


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
    aligned = unshift(profiles, np.repeat(whole[:, None], profiles.shape[1], axis=1) / step)
    height = heights(profiles)
    is_faint = height < FAINT_SHARE * np.quantile(height[models], WELL_STAINED)
    likeness = fit_gain(aligned, common_pattern(aligned[models]), rounds=0).likeness
    stays = is_faint & (likeness < MIN_LIKENESS)

    tried = np.arange(-MAX_LOCAL_SHIFT, MAX_LOCAL_SHIFT + SHIFT_STEP, SHIFT_STEP)
    candidates = _unshift_by_each(aligned, tried / step)
    for _ in range(ROUNDS):
        template = common_pattern(aligned[models])
        misfit = (fit_gain(aligned, template, rounds=2).levelled(candidates) - template) ** 2
        cost = gaussian_filter1d(misfit, WINDOW / step, truncate=2.5)
        local = tried[(cost + LOCAL_STIFFNESS * tried[:, None, None] ** 2).argmin(axis=0)]
        shifts = whole[:, None] + gaussian_filter1d(local, WINDOW / step / 2)
        shifts[stays] = 0
        aligned = unshift(profiles, shifts / step)
    slope = np.gradient(common_pattern(aligned[models]), step)
    return Registration(shifts, np.sqrt(gaussian_filter1d(slope**2, WINDOW / step)))


def unshift(values: Floats, shifts: Floats) -> Floats:
    """Undo shifts along the last axis, which are given in places. The end values are continued."""
    before, fraction = _interpolation(values.shape[-1], shifts)
    low = np.take_along_axis(values, before, axis=-1)
    high = np.take_along_axis(values, before + 1, axis=-1)
    return np.asarray(low + fraction * (high - low))


def has_position(profile: Floats, step: float) -> bool:
    """Say whether a shift of this profile can be told from a gain. For an exponential it cannot."""
    smooth = gaussian_filter1d(profile, WINDOW / step)
    margin = min(round(2 * WINDOW / step), len(profile) // 4)
    inner = slice(margin, len(profile) - margin)
    template = smooth[inner] / (np.ptp(smooth) + TINY)
    fit = fit_gain(np.gradient(smooth)[None, inner], template, rounds=0)
    return bool(abs(fit.likeness[0]) < MAX_SELF_SIMILARITY)


def _whole_shifts(profiles: Floats, step: float, models: Booleans) -> Floats:
    """Return the one shift of each profile at which it best correlates with the common one."""
    tried = np.arange(-MAX_WHOLE_SHIFT, MAX_WHOLE_SHIFT + SHIFT_STEP, SHIFT_STEP)
    candidates = _unshift_by_each(profiles, tried / step)
    unit = candidates - candidates.mean(axis=2, keepdims=True)
    unit /= np.linalg.norm(unit, axis=2, keepdims=True) + 1e-9 * heights(profiles)[:, None]
    aligned = profiles
    for _ in range(ROUNDS):
        template = common_pattern(aligned[models])
        likeness = unit @ template / (np.linalg.norm(template) + 1e-12)
        best = (likeness - WHOLE_STIFFNESS * tried[:, None] ** 2).argmax(axis=0)
        aligned = candidates[best, np.arange(len(profiles))]
    return np.asarray(tried[best])


def _unshift_by_each(profiles: Floats, shifts: Floats) -> Floats:
    """Return (shifts, embryos, places): all the profiles, with each of the shifts undone."""
    before, fraction = _interpolation(profiles.shape[1], shifts[:, None])
    return (profiles[:, before] + fraction * np.diff(profiles)[:, before]).swapaxes(0, 1)


def _interpolation(count: int, shifts: Floats) -> tuple[np.ndarray, Floats]:
    """Return the place before each shifted place, and the fraction of the way to the next."""
    places = np.clip(np.arange(count) + shifts, 0, count - 1)
    before = np.minimum(places.astype(int), count - 2)
    return before, places - before
