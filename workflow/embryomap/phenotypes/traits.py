"""What is compared of an embryo: where its pattern lies, and its shape once that is undone.

Profiles and maps without the egg's rim, and in bins. The first axis is of embryos.

Take gain and background out of patterns. Arrays are (embryos, places), NaN where unseen.

How far each embryo's profile lies from the common one, place by place.

Embryos that scatter in position have a blurred mean, which would pass for another shape. So
position is measured first, and shape after undoing it. Distances are in percent of egg length.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from embryomap.arrays import Booleans, Floats, Points
from embryomap.mesh.template import TYPICAL_ASPECT

RIM = 2.5
"""This near the outline, in percent of egg length, a pixel says more of the egg than the gene."""
BIN, MAP_ROWS = 2.0, 10
"""Shape is compared in bins of this percent of egg length, and in so many from edge to edge."""


def without_tips(percent: Floats, profiles: Floats) -> tuple[Floats, Floats]:
    """Without the tips, and with gaps bridged."""
    keep = np.abs(percent - 50) <= 50 - RIM
    bridged = [np.interp(percent[keep], percent[row == row], row[row == row]) for row in profiles]
    return percent[keep], np.array(bridged)


def without_rim(maps: Floats) -> Floats:
    """The rim takes the value of the nearest pixel of its column that is inside."""
    rows, columns = maps.shape[1:]
    length, height = bin_centres(columns) / 50 - 1, np.abs(bin_centres(rows) / 50 - 1)[:, None]
    reach = np.sqrt(np.maximum(1 - (length / (1 - RIM / 50)) ** 2, 0) / (1 - length**2))
    inside = height <= reach * (1 - RIM / 50 * TYPICAL_ASPECT)
    inside[rows // 2] |= reach > 0
    first = np.where(inside.any(axis=0), inside.argmax(axis=0), rows // 2)
    down = np.clip(np.arange(rows)[:, None], first, np.maximum(rows - 1 - first, first))
    tip = (reach > 0).argmax()
    along = np.clip(np.arange(columns), tip, columns - 1 - tip)
    return _without_gaps(maps[:, down[:, along], along].astype(float))


def _without_gaps(maps: Floats) -> Floats:
    for index in np.flatnonzero(seen(maps) & np.isnan(maps).any(axis=(1, 2))):
        nearest = distance_transform_edt(
            np.isnan(maps[index]), return_distances=False, return_indices=True
        )
        maps[index] = maps[index][tuple(nearest)]
    return maps


def binned(maps: Floats) -> Floats:
    coarse = pooled(pooled(maps, round(100 / BIN)).swapaxes(1, 2), MAP_ROWS)
    return coarse.reshape(len(maps), -1)


def pooled(values: Floats, count: int) -> Floats:
    """Means in at most `count` bins of the last axis."""
    edges = np.unique(np.linspace(0, values.shape[-1], count + 1).round().astype(int))
    return np.asarray(np.add.reduceat(values, edges[:-1], axis=-1) / np.diff(edges))


def read_at(wanted: Floats, percent: Floats, values: Floats) -> Floats:
    return np.array([np.interp(wanted, percent, row) for row in values])


def bin_centres(count: int) -> Floats:
    return 100 * (np.arange(count) + 0.5) / count


def seen(part: Floats) -> Booleans:
    return np.asarray(np.isfinite(part).reshape(len(part), -1).any(axis=1))


LEAST_CONTRAST = 0.2
"""A pattern's height is at least this share of its level, so that a flat stain stays flat."""
MISFIT = 0.05
"""A place that is off by this share of the height, or by more than noise, counts less in a fit."""
BRIGHT = 0.85
"""The quantile that stands for the well stained embryos, even if most are unstained."""
TINY = 1e-30


@dataclass(frozen=True)
class Match:
    """Each embryo as background + slope * template. `gain` is the slope, where that is usable."""

    background: Floats
    slope: Floats
    gain: Floats
    likeness: Floats

    def levelled(self, values: Floats) -> Floats:
        """In heights of the pattern."""
        return (values - self.background[:, None]) / self.gain[:, None]

    def residual(self, values: Floats, template: Floats) -> Floats:
        """Noise does not shrink this, as it shrinks a pattern that is scaled by its own spread."""
        return self.levelled(values) - np.outer(self.slope / self.gain, template)


def heights(values: Floats) -> Floats:
    low, high = np.nanmin(values, axis=1), np.nanmax(values, axis=1)
    height = np.maximum(high - low, LEAST_CONTRAST * np.abs(high))
    return np.maximum(height, 1e-6 * height.max() + TINY)


def common_pattern(values: Floats) -> Floats:
    """The first singular vector, of height 1. Unlike a mean, opposite patterns do not cancel."""
    values = values[np.isfinite(values).all(axis=1)]
    height = heights(values)
    centred = values - values.mean(axis=1, keepdims=True)
    centred /= np.maximum(height, np.quantile(height, BRIGHT))[:, None]
    loadings = np.linalg.eigh(centred @ centred.T)[1][:, -1]
    pattern = np.copysign(1, loadings.sum()) * loadings @ centred
    return np.asarray(pattern / (np.ptp(pattern) + TINY))


def match(values: Floats, template: Floats, rounds: int = 6) -> Match:
    """A robust fit, so that a lost stripe does not pass for a gain in the others."""
    seen, height = np.isfinite(values), heights(values)
    filled, weights = np.nan_to_num(values), seen.astype(float)
    background, slope, likeness = _line(filled, template, weights)
    for _ in range(rounds):
        misfit = np.abs(filled - background[:, None] - np.outer(slope, template))
        usual = np.maximum(2 * np.median(misfit, axis=1), MISFIT * height)
        background, slope, _ = _line(filled, template, seen / (1 + (misfit / usual[:, None]) ** 2))
    return Match(background, slope, np.maximum(slope, height / 2), likeness)


def _line(values: Floats, template: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's intercept, slope and correlation."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    mean_x, mean_y = weights @ template, (weights * values).sum(axis=1)
    x, y = template - mean_x[:, None], values - mean_y[:, None]
    xx, xy, yy = ((weights * product).sum(axis=1) for product in (x * x, x * y, y * y))
    slope = xy / (xx + 1e-12)
    return mean_y - slope * mean_x, slope, xy / (np.sqrt(xx * yy) + TINY)


FARTHEST, FARTHEST_LOCALLY, FINEST = 10.0, 4.0, 0.25
WINDOW = 2.5
"""The standard deviation of the window within which a profile moves as one."""
STIFFNESS, LOCAL_STIFFNESS = 2e-4, 2e-4
"""What a squared point of movement costs: in correlation, and in squared heights."""
SELF_SIMILAR = 0.85
"""The correlation of a profile with its own slope, above which it has no position."""
FAINT, ALIKE = 1 / 3, 0.7
"""A faint embryo that is unlike the others is not moved, or its noise would be made to fit."""


@dataclass(frozen=True)
class Registration:
    """`moved` is (embryos, places). `steepness` is the common profile's, in heights per point."""

    moved: Floats
    steepness: Floats


def register(profiles: Floats, step: float, models: Booleans) -> Registration:
    """To the common profile of the `models`. Places are `step` apart, and none is NaN."""
    whole = _whole_shifts(profiles, step, models)
    moved = np.repeat(whole[:, None], profiles.shape[1], axis=1)
    aligned = undo(profiles, moved / step)
    height = heights(profiles)
    is_lost = (height < FAINT * np.quantile(height[models], BRIGHT)) & (
        match(aligned, common_pattern(aligned[models]), rounds=0).likeness < ALIKE
    )
    shifts = np.arange(-FARTHEST_LOCALLY, FARTHEST_LOCALLY + FINEST, FINEST)
    candidates = _shifted(aligned, shifts / step)
    for _ in range(3):
        template = common_pattern(aligned[models])
        misfit = (match(aligned, template, rounds=2).levelled(candidates) - template) ** 2
        cost = gaussian_filter1d(misfit, WINDOW / step, truncate=2.5)
        local = shifts[(cost + LOCAL_STIFFNESS * shifts[:, None, None] ** 2).argmin(axis=0)]
        moved = whole[:, None] + gaussian_filter1d(local, WINDOW / step / 2)
        moved[is_lost] = 0
        aligned = undo(profiles, moved / step)
    slope = np.gradient(common_pattern(aligned[models]), step)
    return Registration(moved, np.sqrt(gaussian_filter1d(slope**2, WINDOW / step)))


def undo(values: Floats, moved: Floats) -> Floats:
    """Read the last axis `moved` places further on. The ends are continued."""
    count = values.shape[-1]
    at = np.clip(np.arange(count) + moved, 0, count - 1)
    before = np.minimum(at.astype(int), count - 2)
    low, high = (np.take_along_axis(values, before + n, axis=-1) for n in (0, 1))
    return np.asarray(low + (at - before) * (high - low))


def has_landmarks(profile: Floats, step: float) -> bool:
    """Not so an exponential gradient, in which a shift is only a gain."""
    smooth = gaussian_filter1d(profile, WINDOW / step)
    edge = min(round(2 * WINDOW / step), len(profile) // 4)
    inner = slice(edge, len(profile) - edge)
    fit = match(np.gradient(smooth)[None, inner], smooth[inner] / (np.ptp(smooth) + 1e-30), 0)
    return bool(abs(fit.likeness[0]) < SELF_SIMILAR)


def _shifted(profiles: Floats, shifts: Floats) -> Floats:
    """(shifts, embryos, places): `undo` for each of the shifts."""
    count = profiles.shape[1]
    at = np.clip(np.arange(count) + shifts[:, None], 0, count - 1)
    before = np.minimum(at.astype(int), count - 2)
    return (profiles[:, before] + (at - before) * np.diff(profiles)[:, before]).swapaxes(0, 1)


def _whole_shifts(profiles: Floats, step: float, models: Booleans) -> Floats:
    shifts = np.arange(-FARTHEST, FARTHEST + FINEST, FINEST)
    candidates = _shifted(profiles, shifts / step)
    unit = candidates - candidates.mean(axis=2, keepdims=True)
    unit /= np.linalg.norm(unit, axis=2, keepdims=True) + 1e-9 * heights(profiles)[:, None]
    aligned = profiles
    for _ in range(3):
        template = common_pattern(aligned[models])
        likeness = unit @ template / (np.linalg.norm(template) + 1e-12)
        best = (likeness - STIFFNESS * shifts[:, None] ** 2).argmax(axis=0)
        aligned = candidates[best, np.arange(len(profiles))]
    return np.asarray(shifts[best])


SMALLEST_SHIFT, SMALLEST_CHANGE = 0.5, 0.1
"""What matters: in percent of egg length, and in heights of the pattern."""
CARRIES = 0.4
"""A profile with less than this share of the pattern's height says nothing of its position."""
LEAST_STEEPNESS = 0.025
WHOLE_WEIGHT = {"AP": 5, "DV": 1}
"""A shift along the egg is the commonest question, and gets about half of the error rate."""
GONE_SLOPE, GONE_LIKENESS, CLEAR = 0.15, 0.5, 0.5
"""A pattern that is clear in some embryos is gone where both of these shares of it are missed."""


@dataclass(frozen=True)
class Stains:
    """One gene's embryos, along the first axis. Any part may be None, and NaN in some embryos."""

    percent: Floats | None = None
    along: Floats | None = None
    """The AP profiles, at `percent`."""
    maps: Floats | None = None
    located: Floats | None = None
    """The values at a matrix's locations, which stand in for maps."""
    centres: Points | None = None

    def of(self, keep: Booleans) -> "Stains":
        along, maps, located = (
            None if part is None else part[keep] for part in (self.along, self.maps, self.located)
        )
        return replace(self, along=along, maps=maps, located=located)


@dataclass(frozen=True)
class Trait:
    """(embryos, places) values, and for each place the smallest difference that matters."""

    name: str
    values: Floats
    smallest: Floats | float
    weight: float = 1
    """Its share of the error rate, relative to the other traits."""


@dataclass(frozen=True)
class Description:
    """`aligned` is (embryos, places), as measured. `is_usable` embryos show enough to compare."""

    traits: list[Trait]
    aligned: Floats
    fit: Match
    is_usable: Booleans

    def lacks_pattern_of(self, models: Booleans) -> Booleans:
        slope, likeness = (np.median(v[models]) for v in (self.fit.slope, self.fit.likeness))
        return np.asarray(
            (abs(likeness) >= CLEAR)
            & (self.fit.slope * np.sign(slope) <= GONE_SLOPE * abs(slope))
            & (self.fit.likeness * np.sign(likeness) < GONE_LIKENESS * abs(likeness))
        )


def describe(stains: Stains, models: Booleans) -> Description:
    """Against the common pattern of the `models`."""
    along, maps, located = stains.along, stains.maps, stains.located
    # A part that hardly any model has cannot be compared.
    if along is not None:
        maps, located = (
            None if part is None or seen(part)[models].sum() < 2 else part
            for part in (maps, located)
        )
    maps = None if maps is None else without_rim(maps)
    field = located if maps is None else binned(maps)
    is_whole = np.ones(len(models), bool) if field is None else seen(field)
    traits, parts, is_usable = [], [], is_whole
    if along is not None and stains.percent is not None:
        percent, along = without_tips(stains.percent, along)
        step = percent[1] - percent[0]
        if _carries(along, field, models & is_whole):
            is_usable = np.ones(len(models), bool)
        if _carries(along, field, models & is_whole) and has_landmarks(along[models].mean(0), step):
            found = register(along, step, models)
            traits += _positions("AP", found, step, np.ones(len(models), bool))
            before, along = along, undo(along, found.moved / step)
            if maps is not None:
                moved = (
                    read_at(bin_centres(maps.shape[2]), percent, found.moved) * maps.shape[2] / 100
                )
                maps = undo(maps, moved[:, None])
            elif located is not None and stains.centres is not None:
                located = located + read_at(100 * stains.centres[:, 0], percent, along - before)
        parts.append(pooled(along, round(len(percent) * step / BIN)))
    if maps is not None:
        maps, across = _align_across(maps, models, is_whole)
        traits += across
        parts.append(binned(maps))
    elif located is not None:
        parts.append(located)
    aligned = np.hstack(parts)
    template = common_pattern(aligned[models & is_whole])
    fit = match(aligned, template)
    residual = np.where(is_usable[:, None], fit.residual(aligned, template), np.nan)
    ends = np.cumsum([part.shape[1] for part in parts])[:-1]
    traits += [Trait("shape", part, SMALLEST_CHANGE) for part in np.split(residual, ends, axis=1)]
    return Description(traits, aligned, fit, is_usable)


def _align_across(maps: Floats, models: Booleans, is_whole: Booleans) -> tuple[Floats, list[Trait]]:
    rows, columns = maps.shape[1:]
    across = np.nan_to_num(maps[:, :, columns // 5 : columns - columns // 5].mean(axis=2))
    if not _carries(across, binned(maps), models & is_whole):
        return maps, []
    step = 100 / TYPICAL_ASPECT / rows
    found = register(across, step, models & is_whole)
    aligned = undo(maps.swapaxes(1, 2), found.moved[:, None] / step).swapaxes(1, 2)
    return aligned, _positions("DV", found, step, is_whole)


def _positions(axis: str, found: Registration, step: float, is_seen: Booleans) -> list[Trait]:
    """The movement of the whole, and of each flank."""
    moved, steepness = np.where(is_seen[:, None], found.moved, np.nan), found.steepness
    flanks = np.flatnonzero(steepness >= LEAST_STEEPNESS)[:: max(round(2 * BIN / step), 1)]
    if not len(flanks):
        return []
    whole = moved @ steepness**2 / np.sum(steepness**2)
    smallest = np.maximum(SMALLEST_SHIFT, SMALLEST_CHANGE / 2 / steepness[flanks])
    return [
        Trait(f"{axis} position", whole[:, None], SMALLEST_SHIFT, WHOLE_WEIGHT[axis]),
        Trait(f"{axis} position", moved[:, flanks], smallest),
    ]


def _carries(profiles: Floats, field: Floats | None, models: Booleans) -> bool:
    height = heights((profiles if field is None else field)[models].mean(axis=0)[None])[0]
    return bool(np.ptp(profiles[models].mean(axis=0)) >= CARRIES * height)
