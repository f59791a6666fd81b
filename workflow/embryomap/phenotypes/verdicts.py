"""Decide whether one gene's pattern differs between two conditions, and where.

A `pair` holds the embryos of a condition, which `is_other` marks, and of what it is compared with.
Gain and background are no part of a pattern; `levels` compares them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.phenotypes.difference import compare_traits, least_p, trait_contrast, uncorrected_p
from embryomap.phenotypes.experiment import Facts, Model
from embryomap.phenotypes.groups import GeneEmbryos
from embryomap.phenotypes.levels import FAINT_LEVEL
from embryomap.phenotypes.registration import common_pattern, fit_gain
from embryomap.phenotypes.traits import (
    SHAPE,
    SMALLEST_CHANGE,
    Description,
    Trait,
    describe,
    seen,
    usable_embryos,
)

# The changes of a pattern as a whole, and of its extent, as the column `change` gives them.
LOST = "pattern lost"
GAINED = "pattern gained"
REPLACED = "pattern replaced"
NARROWER = "narrower"
EXPANDED = "expanded"

MINORITY = "The difference rests on the abnormal embryos, which are a minority."
MIN_MEANS_LIKENESS = 0.6  # Mean patterns that correlate less are different patterns.
BACKGROUND_QUANTILE = 0.1  # Of an embryo's values, where one group has no pattern to fit.


@dataclass(frozen=True)
class PatternTest:
    """The settings of the test."""

    alpha: float
    permutations: int
    seed: int


@dataclass(frozen=True)
class Verdict:
    """The outcome of the test. If there was none, `p` is NaN and the model's notes say why."""

    model: Model
    p: float = np.nan
    change: str = ""  # The names of the traits that differ.


def pattern_model(pair: GeneEmbryos, facts: Facts, is_other: Booleans, test: PatternTest) -> Model:
    """Return the model, if permuting its embryos could give a significant p at all."""
    is_usable = usable_embryos(pair.measurements)
    model = facts.model(
        [is_usable & ~is_other, is_usable & is_other],
        is_enough=lambda design: least_p(design, test.permutations) <= test.alpha,
    )
    if model.design is None or (least := least_p(model.design, test.permutations)) <= test.alpha:
        return model
    sizes = f"{model.counts[1]} against {model.counts[0]}"
    note = f"Too few embryos to test: {sizes} cannot give a p below {least:.2g}."
    return replace(model, design=None, notes=(note,), adjusted_for=())


def judge_pattern(
    pair: GeneEmbryos,
    model: Model,
    is_other: Booleans,
    level: Floats,
    area: Trait,
    is_abnormal: Booleans,
    test: PatternTest,
) -> Verdict:
    """Test all traits at once, and name those that differ. `area` is the log of the extent."""
    if model.design is None:
        return Verdict(model)
    # Both groups shape the common pattern, since permuting must treat all embryos alike.
    described = describe(pair.measurements, models=model.used)
    traits = described.traits + _presence_traits(described, model.used, is_other, level)
    if found := trait_contrast(area, model):
        traits.append(replace(area, name=EXPANDED if found.difference[0] > 0 else NARROWER))
    p_by_trait = compare_traits(traits, model, test.permutations, test.seed)
    p = float(min(at_places.min() for at_places in p_by_trait))
    if p > test.alpha:
        return Verdict(model, p)

    differing = [
        (trait, at_places <= test.alpha)
        for trait, at_places in zip(traits, p_by_trait, strict=True)
        if at_places.min() <= test.alpha
    ]
    # If a minority is abnormal, the condition as a whole differs only if the others do too.
    abnormal_others = model.used & is_other & is_abnormal
    if 0 < abnormal_others.sum() < model.counts[1] / 2:
        p_of_rest = _p_among(~abnormal_others, differing, model)
        if p_of_rest > test.alpha:
            return Verdict(replace(model, notes=(*model.notes, MINORITY)), p_of_rest)
    return Verdict(model, p, _change([trait.name for trait, _ in differing]))


def locate_difference(
    pair: GeneEmbryos, is_other: Booleans, verdict: Verdict, test: PatternTest
) -> tuple[Floats, Floats]:
    """Return the difference of pattern at each location, and its p. Either may be NaN.

    No location's p is below the gene's, so only a gene that differs has significant locations.
    """
    keep, unknown = seen(pair.located), np.full(pair.located.shape[1], np.nan)
    if not (keep & is_other).any() or not (keep & ~is_other).any():
        return unknown, unknown
    values = np.full(pair.located.shape, np.nan)
    values[keep] = levelled(pair.located[keep], is_other[keep], verdict.change)
    shape = Trait(SHAPE, values, SMALLEST_CHANGE)
    found = trait_contrast(shape, verdict.model)
    if found is None:
        return values[keep & is_other].mean(axis=0) - values[keep & ~is_other].mean(axis=0), unknown
    if verdict.p == 1:
        return found.difference, np.ones(len(unknown))
    (p,) = compare_traits([shape], verdict.model, test.permutations, test.seed)
    return found.difference, np.maximum(p, verdict.p)


def levelled(values: Floats, is_other: Booleans, change: str) -> Floats:
    """Return the (embryos, places) values without gain and background, in heights of the pattern.

    If the `change` says that one group has no pattern, its noise is not scaled up to look like one.
    """
    fit = fit_gain(values, common_pattern(values))
    if change not in (LOST, GAINED):
        return fit.levelled(values)
    is_blank = is_other if change == LOST else ~is_other
    gain = np.where(is_blank, np.maximum(fit.gain, np.median(fit.gain[~is_blank])), fit.gain)
    scaled = values / gain[:, None]
    return np.asarray(scaled - np.quantile(scaled, BACKGROUND_QUANTILE, axis=1, keepdims=True))


def _change(names: list[str]) -> str:
    """Name the change. A pattern that is gone has neither a position, a shape nor an extent."""
    of_whole = [name for name in names if name in (LOST, GAINED)]
    if not of_whole and REPLACED in names:
        of_whole = [name for name in names if name in (REPLACED, NARROWER, EXPANDED)]
    return ", ".join(dict.fromkeys(of_whole or names))


def _presence_traits(
    described: Description, usable: Booleans, is_other: Booleans, level: Floats
) -> list[Trait]:
    """Return the embryos' likeness to the pattern as a trait, if most of one group lack it.

    The pattern is lost only if next to nothing is stained. If something else is, it has been
    replaced. Mere noise lowers an embryo's likeness too, so otherwise that is a trait only where
    the groups' means, in which noise cancels, are unlike as well.
    """
    for name, group in ((LOST, usable & is_other), (GAINED, usable & ~is_other)):
        rest = usable & ~group
        if described.lacks_pattern_of(rest)[group].mean() > 0.5:
            is_faint = np.median(level[group]) < FAINT_LEVEL * np.median(level[rest])
            presence = described.presence(rest)[:, None]
            return [Trait(name if is_faint else REPLACED, presence, SMALLEST_CHANGE)]
    values = described.fit.levelled(described.aligned)[usable]
    values = values[:, np.isfinite(values).all(axis=0)]
    own, other = (values[is_other[usable] == side].mean(axis=0) for side in (False, True))
    are_unlike = fit_gain(other[None], own, rounds=0).likeness[0] < MIN_MEANS_LIKENESS
    return [Trait(SHAPE, described.fit.likeness[:, None], SMALLEST_CHANGE)] if are_unlike else []


def _p_among(keep: Booleans, differing: Sequence[tuple[Trait, Booleans]], model: Model) -> float:
    """Return the smallest p that the kept embryos give, at the places that differ among all."""
    smallest = 1.0
    for trait, places in differing:
        if found := trait_contrast(trait, model, keep):
            smallest = min(smallest, float(uncorrected_p(trait, found)[places].min()))
    return smallest
