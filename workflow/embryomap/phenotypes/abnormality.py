"""Score how unlike the controls each embryo is, in position, in shape, and by its lost stripes.

A score is a multiple of the limit that normal embryos stay within, so over 1 is abnormal. A control
is scored against the other controls.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import betaincinv, stdtrit

from embryomap.arrays import Booleans, Floats
from embryomap.phenotypes.stripe_matching import missing_stripes
from embryomap.phenotypes.stripes import Curves, find_stripes
from embryomap.phenotypes.traits import AP_POSITION, SHAPE, Description, Measurements, Trait

MIN_CONTROLS = 5
FALSE_CALLS = (
    0.01  # The share of normal embryos that pass a limit: half by position, half by shape.
)

# The lowest limits, in standard deviations of the controls. Each of those is first widened by the
# smallest difference that matters.
MIN_POSITION_LIMIT = 3.0
MIN_SHAPE_LIMIT = 1.5

NEAREST_SHARE = 0.25  # Patterns change with age, so shape is set against the most alike controls.
WORST_PLACES = (
    5  # Shape is scored over this many places, since a lost stripe is wider than a speck.
)
MIN_LOG_SPREAD = 0.15  # Of the logarithms of the controls' shape scores.
MAD_TO_SD = 1.4826

# A noisy embryo is allowed more. Noise is judged by the misfit everywhere, and grain by the steps
# between neighbouring places. Both floors are in heights of the pattern.
NOISE_FLOOR = 0.01
GRAIN_FLOOR = 0.002
GRAIN_QUANTILE = 0.25  # Grain roughens every place, whereas another pattern leaves some smooth.
MAX_ALLOWANCE = 2.0  # More is allowed only as far as the embryo is also pale or grainy.

# An embryo misses a stripe only if this share of the controls shows it, and if it would have risen
# this many times as far as it must to be found.
MIN_SHOWING_SHARE = 0.95
MIN_EXPECTED_RISE = 2.0


def abnormality(measured: Measurements, described: Description, is_control: Booleans) -> Floats:
    """Return each embryo's largest score. It is NaN if it or the controls show too little."""
    is_control = is_control & described.is_usable
    if is_control.sum() < MIN_CONTROLS:
        return np.full(len(is_control), np.nan)
    shapes = [trait for trait in described.traits if trait.name == SHAPE]
    positions = [trait for trait in described.traits if trait.name != SHAPE]
    allowance = _noise_allowance(shapes, described, is_control)

    scores = np.fmax.reduce([_shape_scores(trait, is_control) for trait in shapes]) / allowance
    of_controls = scores[is_control & np.isfinite(scores)]
    if len(of_controls):
        scores /= max(_shape_limit(of_controls), MIN_SHAPE_LIMIT)
    total_weight = sum(trait.weight for trait in positions)
    for trait in positions:
        chance = FALSE_CALLS / 2 * trait.weight / total_weight
        scores = np.fmax(scores, _position_scores(trait, is_control, chance) / allowance)
    # If the AP profile has no position, it misses the pattern, and its stripes are only noise.
    has_ap_position = any(trait.name == AP_POSITION for trait in positions)
    if has_ap_position and measured.percent is not None and measured.profiles is not None:
        lost = _lost_stripe_scores(Curves.of(measured.percent, measured.profiles), is_control)
        scores = np.maximum(scores, lost / allowance)

    # An unstained embryo is all noise, in which no deviation stands out. It is scored by its
    # likeness to the pattern instead: half of the controls' likeness gives 1, and none gives 2.
    likeness = described.fit.likeness
    unlikeness = 2 * (1 - likeness / max(float(np.median(likeness[is_control])), 1e-9))
    lacks_pattern = described.lacks_pattern_of(is_control) & described.is_usable
    return np.where(lacks_pattern, np.fmax(scores, unlikeness), scores)


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Return the 95% Clopper-Pearson interval (low, high) of count / total."""
    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return float(low), float(high)


def _position_scores(trait: Trait, is_control: Booleans, chance: float) -> Floats:
    """Score against Student's prediction limit, which a normal embryo passes with this chance."""
    scores = np.full(len(is_control), np.nan)
    for embryo, own, controls in _beside_controls(trait, is_control):
        variance = controls.var(axis=0, ddof=1)
        # The chance is shared between both directions at every place.
        predicted = _prediction_factor(len(controls), chance / 2 / len(own)) * np.sqrt(variance)
        limit = np.maximum(predicted, MIN_POSITION_LIMIT * np.sqrt(variance + 1))
        scores[embryo] = np.max(np.abs(own - controls.mean(axis=0)) / limit)
    return scores


def _shape_scores(trait: Trait, is_control: Booleans) -> Floats:
    """Return the deviation at its worst places, in the controls' standard deviations."""
    scores = np.full(len(is_control), np.nan)
    for embryo, own, controls in _beside_controls(trait, is_control):
        all_controls = len(controls) + int(is_control[embryo])
        order = np.argsort(((controls - own) ** 2).sum(axis=1), kind="stable")
        nearest = controls[order[: max(round(NEAREST_SHARE * all_controls), 3)]]
        squares = (own - nearest.mean(axis=0)) ** 2 / (controls.var(axis=0, ddof=1) + 1)
        scores[embryo] = np.sqrt(np.sort(squares)[-WORST_PLACES:].mean())
    return scores


def _shape_limit(scores: Floats) -> float:
    """Return a prediction limit for the controls' scores, which one odd control hardly moves."""
    logs = np.log(np.maximum(scores, 1e-3))
    centre = np.median(logs)
    spread = max(MAD_TO_SD * np.median(np.abs(logs - centre)), MIN_LOG_SPREAD)
    return float(np.exp(centre + _prediction_factor(len(logs), FALSE_CALLS / 2) * spread))


def _lost_stripe_scores(curves: Curves, is_control: Booleans) -> Floats:
    """Score how plainly each embryo would have shown the stripes that it lacks.

    An embryo without any stripe scores 0, since it may only be pale.
    """
    scores = np.zeros(len(is_control))
    embryos = find_stripes(curves)
    controls = [stripes for row, stripes in embryos.items() if is_control[row]]
    needed = MIN_EXPECTED_RISE * curves.min_rise
    for row, groups in zip(embryos, missing_stripes(list(embryos.values()), controls), strict=True):
        other_controls = is_control.sum() - is_control[row]
        for group in groups:
            if len(group) >= MIN_SHOWING_SHARE * other_controls:
                share = np.median([stripe.rise / curves.contrast[stripe.row] for stripe in group])
                scores[row] = max(scores[row], share * curves.contrast[row] / needed[row])
    return scores


def _noise_allowance(shapes: list[Trait], described: Description, is_control: Booleans) -> Floats:
    """Return the factor, at least 1, by which each embryo is noisier than the controls."""

    def relative(values: Floats) -> Floats:
        return np.asarray(values / np.median(values[is_control]))

    usable = described.is_usable
    misfit = np.hstack([trait.values for trait in shapes])[usable]
    noise, grain = np.full((2, len(usable)), np.nan)
    noise[usable] = np.hypot(np.nanmedian(np.abs(misfit), axis=1), NOISE_FLOOR)
    steps = np.abs(np.diff(misfit, append=0))
    grain[usable] = np.hypot(np.nanquantile(steps, GRAIN_QUANTILE, axis=1), GRAIN_FLOOR)
    explained = np.maximum(relative(grain), 1 / relative(described.fit.gain))
    return np.clip(relative(noise), 1, np.maximum(explained, MAX_ALLOWANCE))


def _beside_controls(trait: Trait, is_control: Booleans) -> Iterator[tuple[int, Floats, Floats]]:
    """Yield each embryo's index, its values, and those of the controls other than itself.

    The values are in units of the smallest difference that matters.
    """
    values = trait.values / trait.smallest
    is_seen = np.isfinite(values).all(axis=1)
    controls = np.flatnonzero(is_control & is_seen)
    if len(controls) >= MIN_CONTROLS:
        for embryo in np.flatnonzero(is_seen).tolist():
            yield embryo, values[embryo], values[controls[controls != embryo]]


def _prediction_factor(count: int, chance: float) -> float:
    """Return how far above the mean of `count` normal values a new one lies with this chance.

    The unit is the standard deviation of those values.
    """
    return float(stdtrit(count - 1, 1 - chance) * np.sqrt(1 + 1 / count))
