"""Describe each embryo by the traits that are compared: its pattern's position, and its shape.

Embryos that scatter in position have a blurred mean, which would pass for another shape. So
position is measured first, and shape is measured once the shift has been undone. The first axis of
every array runs over embryos, and distances are in percent of egg length.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from embryomap.arrays import Booleans, Floats, Points
from embryomap.measure.profiles import percents
from embryomap.mesh.template import TYPICAL_ASPECT
from embryomap.phenotypes.gradients import is_gradient
from embryomap.phenotypes.registration import (
    GainFit,
    Registration,
    common_pattern,
    fit_gain,
    heights,
    register,
    unshift,
)
from embryomap.phenotypes.stripes import RIM

# The names of the traits, as the column `change` gives them.
AP_POSITION = "AP position"
DV_POSITION = "DV position"
SHAPE = "shape"

# The smallest differences that matter: in percent of egg length, and in heights of the pattern.
SMALLEST_SHIFT = 0.5
SMALLEST_CHANGE = 0.1
FLANK_CHANGE = (
    SMALLEST_CHANGE / 2
)  # The smallest shift of a flank changes it by at least this much.
# A shift of the whole pattern along the egg is the commonest question, so it gets about half of the
# error rate. Every other trait has the weight 1.
WHOLE_AP_SHIFT_WEIGHT = 5

BIN_LENGTH = 2.0  # Shape is compared in bins of this length,
BINS_ACROSS = 10  # and in this many bins from the dorsal to the ventral edge.
MIN_PROFILE_SHARE = 0.4  # A profile with less of the pattern's height says nothing of its position.
MIN_FLANK_STEEPNESS = 0.025  # In heights per point. A flatter place has no position of its own.

# Relief is the profile's detail between two scales of smoothing, averaged over a window.
RELIEF_SCALES = (0.75, 1.25)
RELIEF_WINDOW = 1.5
RELIEF_FLOOR = 0.001  # In heights of the pattern.
MIN_RELIEF_TO_NOISE = 3.0  # Where the models have less, there is no stripe or edge to lose.
SMALLEST_RELIEF_CHANGE = 0.25  # In its logarithm.

# A pattern is clear if the models' median likeness to it reaches CLEAR_LIKENESS. An embryo lacks it
# if it has no more than both of the following shares of the models' slope and likeness.
CLEAR_LIKENESS = 0.5
GONE_SLOPE_SHARE = 0.15
GONE_LIKENESS_SHARE = 0.5


@dataclass(frozen=True)
class Measurements:
    """What was measured of one gene in each embryo. A part may be None, or NaN in some embryos."""

    percent: Floats | None = None
    profiles: Floats | None = None  # (embryos, places) along the AP axis, at `percent`.
    maps: Floats | None = None  # (embryos, down, along).
    located: Floats | None = None  # (embryos, locations) of a matrix, which stand in for maps.
    centres: Points | None = None  # The positions of those locations.

    def where(self, keep: Booleans) -> "Measurements":
        def kept(part: Floats | None) -> Floats | None:
            return None if part is None else part[keep]

        return replace(
            self, profiles=kept(self.profiles), maps=kept(self.maps), located=kept(self.located)
        )


@dataclass(frozen=True)
class Trait:
    """One thing that is compared between embryos, at one place or at many."""

    name: str
    values: Floats  # (embryos, places).
    smallest: Floats | float  # The smallest difference that matters, at each place.
    weight: float = 1  # Its share of the error rate, relative to the other traits.

    def where(self, keep: Booleans) -> "Trait":
        return replace(self, values=self.values[keep])


@dataclass(frozen=True)
class Description:
    """The traits of one gene's embryos."""

    traits: list[Trait]
    aligned: Floats  # (embryos, places), with shifts undone but with the measured brightness.
    fit: GainFit  # Of `aligned` to the common pattern.
    is_usable: Booleans  # Whether an embryo shows enough to be compared.
    relief: Trait | None = None  # How sharply the AP profile rises and falls, if it has a position.

    def presence(self, models: Booleans) -> Floats:
        """Return each embryo's likeness to the pattern, reduced where the pattern is weak.

        Noise may resemble a pattern by chance, but not at half its strength in the `models`.
        """
        strength = 2 * self.fit.slope / np.median(self.fit.slope[models])
        return np.asarray(np.abs(self.fit.likeness) * strength.clip(0, 1))

    def lacks_pattern_of(self, models: Booleans) -> Booleans:
        """Mark the embryos that lack a pattern which is clear in the `models`."""
        slope, likeness = np.median(self.fit.slope[models]), np.median(self.fit.likeness[models])
        is_faint = self.fit.slope * np.sign(slope) <= GONE_SLOPE_SHARE * abs(slope)
        is_unlike = self.fit.likeness * np.sign(likeness) < GONE_LIKENESS_SHARE * abs(likeness)
        return np.asarray((abs(likeness) >= CLEAR_LIKENESS) & is_faint & is_unlike)


def describe(measured: Measurements, models: Booleans) -> Description:
    """Describe every embryo against the common pattern of those that `models` marks."""
    percent, profiles = measured.percent, measured.profiles
    maps, located = measured.maps, measured.located
    if profiles is not None:
        maps, located = _if_models_have(maps, models), _if_models_have(located, models)
    if maps is not None:
        maps = _without_rim(maps)
    picture = located if maps is None else _binned_maps(maps)
    everyone = np.ones(len(models), bool)
    has_picture = everyone if picture is None else seen(picture)
    is_usable = has_picture
    traits, parts, relief = [], [], None

    if profiles is not None and percent is not None:
        percent, profiles = _without_tips(percent, profiles)
        step = percent[1] - percent[0]
        shows_pattern = _shows_pattern(profiles, picture, models & has_picture)
        if shows_pattern:
            is_usable = everyone  # An embryo's profile is then enough to compare it.
        # A gradient has no position, since a shift of it is the same as a gain.
        if shows_pattern and not is_gradient(percent, profiles[models].mean(axis=0)):
            found = register(profiles, step, models)
            traits += _position_traits(AP_POSITION, found, step, everyone)
            unaligned, profiles = profiles, unshift(profiles, found.shifts / step)
            # Local stretching would close the gap that a lost stripe leaves.
            whole = found.shifts.mean(axis=1, keepdims=True)
            relief = _relief(unshift(unaligned, whole / step), step, models)
            if maps is not None:
                columns = maps.shape[2]
                shifts = _read_at(percents(columns), percent, found.shifts) * columns / 100
                maps = unshift(maps, shifts[:, None])
            elif located is not None and measured.centres is not None:
                # Locations cannot be shifted, so they get the change that the profile got.
                along = 100 * measured.centres[:, 0]
                located = located + _read_at(along, percent, profiles - unaligned)
        parts.append(_binned(profiles, round(len(percent) * step / BIN_LENGTH)))
    if maps is not None:
        maps, dv_traits = _align_across(maps, models, has_picture)
        traits += dv_traits
        parts.append(_binned_maps(maps))
    elif located is not None:
        parts.append(located)

    aligned = np.hstack(parts)
    template = common_pattern(aligned[models & has_picture])
    fit = fit_gain(aligned, template)
    residual = np.where(is_usable[:, None], fit.residual(aligned, template), np.nan)
    # The profile and the picture are separate traits, since an embryo may have only the profile.
    ends = np.cumsum([part.shape[1] for part in parts])[:-1]
    traits += [Trait(SHAPE, part, SMALLEST_CHANGE) for part in np.split(residual, ends, axis=1)]
    return Description(traits, aligned, fit, is_usable, relief)


def usable_embryos(measured: Measurements) -> Booleans:
    """Mark the embryos that show enough to be compared. Nearly always, all do."""
    pictures = measured.located if measured.maps is None else measured.maps
    assert pictures is not None
    everyone = np.ones(len(pictures), bool)
    return everyone if seen(pictures).all() else describe(measured, everyone).is_usable


def evenly_sampled(measured: Measurements) -> Floats:
    """Return (embryos, places) values inside the rim, where each place stands for the same area.

    If some of the usable embryos have only a profile, all are sampled on their profiles.
    """
    maps, located, is_usable = measured.maps, measured.located, usable_embryos(measured)
    if maps is not None and seen(maps)[is_usable].all():
        rows, columns = maps.shape[1:]
        # The egg is lower towards its tips, so the columns there are taken less often.
        area = np.cumsum(np.sqrt(1 - (percents(columns) / 50 - 1) ** 2))
        taken = np.searchsorted(area, percents(columns) / 100 * area[-1])
        return np.asarray(_without_rim(maps)[:, :, taken].reshape(len(maps), rows * columns))
    if located is not None and seen(located)[is_usable].all():
        return located[:, np.isfinite(located[seen(located)]).all(axis=0)]
    assert measured.percent is not None and measured.profiles is not None
    return _without_tips(measured.percent, measured.profiles)[1]


def seen(values: Floats) -> Booleans:
    """Mark the embryos that have any value."""
    return np.asarray(np.isfinite(values).any(axis=tuple(range(1, values.ndim))))


def _if_models_have(part: Floats | None, models: Booleans) -> Floats | None:
    """Return the part, unless fewer than two models have it, so that it cannot be compared."""
    return part if part is not None and seen(part)[models].sum() >= 2 else None


def _shows_pattern(profiles: Floats, picture: Floats | None, models: Booleans) -> bool:
    """Say whether the models' profile shows their pattern, as an AP profile of sna does not."""
    whole = profiles if picture is None else picture
    height = heights(whole[models].mean(axis=0)[None])[0]
    return bool(np.ptp(profiles[models].mean(axis=0)) >= MIN_PROFILE_SHARE * height)


def _align_across(maps: Floats, models: Booleans, has_map: Booleans) -> tuple[Floats, list[Trait]]:
    """Undo each map's shift along the DV axis, as read in the middle three fifths of the egg."""
    rows, columns = maps.shape[1:]
    profiles = np.nan_to_num(maps[:, :, columns // 5 : columns - columns // 5].mean(axis=2))
    if not _shows_pattern(profiles, _binned_maps(maps), models & has_map):
        return maps, []
    step = 100 / TYPICAL_ASPECT / rows
    found = register(profiles, step, models & has_map)
    aligned = unshift(maps.swapaxes(1, 2), found.shifts[:, None] / step).swapaxes(1, 2)
    return aligned, _position_traits(DV_POSITION, found, step, has_map)


def _position_traits(name: str, found: Registration, step: float, is_seen: Booleans) -> list[Trait]:
    """Return two traits: the shift of the whole pattern, and the shifts of its flanks."""
    shifts, steepness = np.where(is_seen[:, None], found.shifts, np.nan), found.steepness
    spacing = max(round(2 * BIN_LENGTH / step), 1)
    flanks = np.flatnonzero(steepness >= MIN_FLANK_STEEPNESS)[::spacing]
    if not len(flanks):
        return []
    whole = shifts @ steepness**2 / np.sum(steepness**2)
    weight = WHOLE_AP_SHIFT_WEIGHT if name == AP_POSITION else 1
    # A shallow flank must move further before the pattern changes by anything that matters.
    smallest = np.maximum(SMALLEST_SHIFT, FLANK_CHANGE / steepness[flanks])
    return [
        Trait(name, whole[:, None], SMALLEST_SHIFT, weight),
        Trait(name, shifts[:, flanks], smallest),
    ]


def _relief(aligned: Floats, step: float, models: Booleans) -> Trait | None:
    """Return the log of the profile's local contrast, wherever the models have stripes or edges.

    A faint stripe that is lost changes the shape very little, but its relief many times over. Each
    embryo's relief is relative to its own elsewhere, since patterns sharpen as a whole.
    """
    fine, coarse = (gaussian_filter1d(aligned, scale / step) for scale in RELIEF_SCALES)
    relief = np.sqrt(gaussian_filter1d((fine - coarse) ** 2, RELIEF_WINDOW / step))
    relief = relief[:, :: max(round(BIN_LENGTH / step), 1)] / heights(fine)[:, None] + RELIEF_FLOOR
    usual = np.median(relief[models], axis=0)
    places = usual >= MIN_RELIEF_TO_NOISE * usual.min()
    if not places.any():
        return None
    logs = np.log(relief / usual)[:, places]
    return Trait(SHAPE, logs - np.median(logs, axis=1, keepdims=True), SMALLEST_RELIEF_CHANGE)


def _without_tips(percent: Floats, profiles: Floats) -> tuple[Floats, Floats]:
    """Cut the RIM off both ends of the profiles, and bridge their gaps with straight lines."""
    inner = percent[np.abs(percent - 50) <= 50 - RIM]
    bridged = []
    for profile in profiles:
        is_known = ~np.isnan(profile)
        bridged.append(np.interp(inner, percent[is_known], profile[is_known]))
    return inner, np.array(bridged)


def _without_rim(maps: Floats) -> Floats:
    """Give each pixel of the RIM, and of any gap, the value of a nearby pixel that is usable.

    Each column of a map runs from edge to edge of the egg. Inside the rim lies a smaller ellipse.
    """
    rows, columns = maps.shape[1:]
    x = percents(columns) / 50 - 1
    y = np.abs(percents(rows) / 50 - 1)[:, None]
    inner_height = np.sqrt(np.maximum(1 - (x / (1 - RIM / 50)) ** 2, 0) / (1 - x**2))
    inside = y <= inner_height * (1 - RIM / 50 * TYPICAL_ASPECT)
    inside[rows // 2] |= inner_height > 0
    first_row = np.where(inside.any(axis=0), inside.argmax(axis=0), rows // 2)
    last_row = np.maximum(rows - 1 - first_row, first_row)
    down = np.clip(np.arange(rows)[:, None], first_row, last_row)
    first_column = (inner_height > 0).argmax()
    along = np.clip(np.arange(columns), first_column, columns - 1 - first_column)
    maps = maps[:, down[:, along], along].astype(float)

    for embryo in np.flatnonzero(seen(maps) & np.isnan(maps).any(axis=(1, 2))):
        gaps = np.isnan(maps[embryo])
        nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)
        maps[embryo] = maps[embryo][tuple(nearest)]
    return maps


def _binned_maps(maps: Floats) -> Floats:
    """Return the (embryos, bins) means of the maps."""
    along = _binned(maps, round(100 / BIN_LENGTH))
    return _binned(along.swapaxes(1, 2), BINS_ACROSS).reshape(len(maps), -1)


def _binned(values: Floats, count: int) -> Floats:
    """Return the means in at most `count` bins along the last axis."""
    edges = np.unique(np.linspace(0, values.shape[-1], count + 1).round().astype(int))
    return np.asarray(np.add.reduceat(values, edges[:-1], axis=-1) / np.diff(edges))


def _read_at(wanted: Floats, percent: Floats, profiles: Floats) -> Floats:
    return np.array([np.interp(wanted, percent, profile) for profile in profiles])
