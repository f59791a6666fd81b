"""How unlike the controls each embryo is. A control is scored against the others."""

from collections.abc import Iterator

import numpy as np
from scipy.special import betaincinv, stdtrit

from embryomap.arrays import Booleans, Floats
from embryomap.phenotypes.matching import lost_stripes
from embryomap.phenotypes.traits import Description, Stains, Trait

FEWEST_CONTROLS = 5
FALSE_CALLS = 0.01
"""The share of normal embryos that would pass a limit: half by position, and half by shape."""
NEAREST = 0.25
"""Shape is set against this share of the controls, the most alike: patterns change with age."""
WORST_PLACES = 5
"""Shape is scored over so many places: a lost stripe is wider than a speck."""
LEAST_SPREAD = 0.15
"""Of the controls' log scores."""
LEAST_SHAPE_LIMIT, LEAST_POSITION_LIMIT = 1.5, 3.0
"""In standard deviations of the controls, each widened by the smallest difference that matters."""
NORMAL_MAD = 1.4826
QUIET, NOISIEST = 0.01, 2.0
"""Misfit that counts as none, in heights; and the most that is noise unless pale or grainy."""
QUIET_GRAIN, CALMEST = 0.002, 0.25
"""The same of steps between places, at this quantile: another pattern leaves some places calm."""


def abnormality(stains: Stains, described: Description, is_control: Booleans) -> Floats:
    """Each embryo's largest deviation, as a multiple of the controls' limit: over 1 is abnormal.

    NaN where an embryo, or the controls, show too little.
    """
    is_control = is_control & described.is_usable
    if is_control.sum() < FEWEST_CONTROLS:
        return np.full(len(is_control), np.nan)
    shapes = [trait for trait in described.traits if trait.name == "shape"]
    positions = [trait for trait in described.traits if trait.name != "shape"]
    allowance = _allowance(shapes, described, is_control)
    scores = np.fmax.reduce([_misshapen(trait, is_control) for trait in shapes]) / allowance
    if len(usual := scores[is_control & np.isfinite(scores)]):
        scores /= max(_limit(usual), LEAST_SHAPE_LIMIT)
    for trait in positions:
        chance = FALSE_CALLS / 2 * trait.weight / sum(other.weight for other in positions)
        scores = np.fmax(scores, _displaced(trait, is_control, chance, allowance))
    # Where the AP profile has no position, it misses the pattern, and its stripes are noise.
    has_position = any(trait.name == "AP position" for trait in positions)
    if has_position and stains.percent is not None and stains.along is not None:
        missed = lost_stripes(stains.percent, stains.along, is_control)
        scores = np.maximum(scores, missed / allowance)
    # An unstained embryo is all noise, in which no deviation stands out.
    likeness = described.fit.likeness
    lost = 2 * (1 - likeness / max(float(np.median(likeness[is_control])), 1e-9))
    is_lost = described.lacks_pattern_of(is_control) & described.is_usable
    return np.where(is_lost, np.fmax(scores, lost), scores)


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Clopper and Pearson's, at 95%."""
    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return float(low), float(high)


def _beside_controls(trait: Trait, is_control: Booleans) -> Iterator[tuple[int, Floats, Floats]]:
    """Each embryo's index and values, and the other controls', in differences that matter."""
    values = trait.values / trait.smallest
    is_seen = np.isfinite(values).all(axis=1)
    if len(controls := np.flatnonzero(is_control & is_seen)) >= FEWEST_CONTROLS:
        for embryo in np.flatnonzero(is_seen).tolist():
            yield embryo, values[embryo], values[controls[controls != embryo]]


def _displaced(trait: Trait, is_control: Booleans, chance: float, allowance: Floats) -> Floats:
    """In multiples of Student's prediction limit, which a normal embryo passes by this chance."""
    scores = np.full(len(is_control), np.nan)
    for embryo, own, others in _beside_controls(trait, is_control):
        variance = others.var(axis=0, ddof=1)
        scatter = _reach(len(others), chance / 2 / len(own)) * np.sqrt(variance)
        limit = np.maximum(scatter, LEAST_POSITION_LIMIT * np.sqrt(variance + 1))
        scores[embryo] = np.max(np.abs(own - others.mean(axis=0)) / limit)
    return scores / allowance


def _misshapen(trait: Trait, is_control: Booleans) -> Floats:
    """At each embryo's worst places, in standard deviations of the controls."""
    scores = np.full(len(is_control), np.nan)
    for embryo, own, others in _beside_controls(trait, is_control):
        order = np.argsort(((others - own) ** 2).sum(axis=1), kind="stable")
        alike = others[order[: max(round(NEAREST * (len(others) + is_control[embryo])), 3)]]
        squares = (own - alike.mean(axis=0)) ** 2 / (others.var(axis=0, ddof=1) + 1)
        scores[embryo] = np.sqrt(np.sort(squares)[-WORST_PLACES:].mean())
    return scores


def _allowance(shapes: list[Trait], described: Description, is_control: Booleans) -> Floats:
    """How much noisier each embryo is than the controls, by the misfit that it has everywhere."""
    usable = described.is_usable
    misfit = np.hstack([trait.values for trait in shapes])[usable]
    noise, grain = np.full((2, len(usable)), np.nan)
    noise[usable] = np.hypot(np.nanmedian(np.abs(misfit), axis=1), QUIET)
    steps = np.abs(np.diff(misfit, append=0))
    grain[usable] = np.hypot(np.nanquantile(steps, CALMEST, axis=1), QUIET_GRAIN)
    noise, grain, gain = (v / np.median(v[is_control]) for v in (noise, grain, described.fit.gain))
    return np.clip(noise, 1, np.maximum(np.maximum(grain, 1 / gain), NOISIEST))


def _limit(scores: Floats) -> float:
    """A prediction limit from the median and its deviation, which an odd control hardly moves."""
    logs = np.log(np.maximum(scores, 1e-3))
    spread = max(NORMAL_MAD * np.median(np.abs(logs - np.median(logs))), LEAST_SPREAD)
    return float(np.exp(np.median(logs) + _reach(len(logs), FALSE_CALLS / 2) * spread))


def _reach(count: int, chance: float) -> float:
    """How many standard deviations of `count` normal values one more exceeds, by this chance."""
    return float(stdtrit(count - 1, 1 - chance) * np.sqrt(1 + 1 / count))
