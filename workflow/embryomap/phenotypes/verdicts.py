"""Decide whether one gene's pattern differs between a condition and the control, and where.

A `pair` holds the embryos of the control and of one other condition, and `is_other` marks those of
the latter. Gain and background are no part of a pattern; `levels` compares them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.phenotypes.difference import (
    compare_traits,
    contrast,
    in_shared_batch,
    least_p,
    uncorrected_p,
)
from embryomap.phenotypes.groups import GeneEmbryos
from embryomap.phenotypes.registration import common_pattern, fit_gain, heights
from embryomap.phenotypes.traits import SHAPE, SMALLEST_CHANGE, Description, Trait, describe, seen

# The changes of a pattern as a whole, as the column `change` gives them.
LOST = "pattern lost"
GAINED = "pattern gained"
REPLACED = "pattern replaced"

NO_SHARED_BATCH = (
    "No batch holds both this condition and the control, so a difference may be the batch's."
)
FEW_IN_SHARED_BATCHES = (
    "Too few embryos share a batch with the control, so a difference may be the batch's."
)
MINORITY = "The difference rests on the abnormal embryos, which are a minority."

BACKGROUND_QUANTILE = 0.1  # Of an embryo's values, where one group has no pattern to fit.


@dataclass(frozen=True)
class PatternTest:
    """The settings of the test."""

    alpha: float
    permutations: int
    seed: int


@dataclass(frozen=True)
class Verdict:
    """The outcome of the test. If there was none, `p` is NaN and the notes say why."""

    p: float = np.nan
    change: str = ""  # The names of the traits that differ.
    is_confounded: bool = False
    notes: tuple[str, ...] = ()
    batch: Integers | None = None  # The batches within which the embryos were compared.


def judge_pattern(
    pair: GeneEmbryos, is_other: Booleans, is_abnormal: Booleans, test: PatternTest
) -> Verdict:
    """Test all traits at once, and name those that differ."""
    n_other, n_control = int(is_other.sum()), int((~is_other).sum())
    if min(n_other, n_control) < 2:
        return Verdict(notes=(f"Too few embryos to test: {n_other} against {n_control}.",))
    # Both groups shape the common pattern, since relabelling must treat all embryos alike.
    described = describe(pair.measurements, models=np.ones(len(is_other), bool))
    usable = described.is_usable
    verdict = _choose_batches(pair.rows["batch"], is_other, usable, test)
    batch = verdict.batch
    if batch is None:
        return verdict
    traits = described.traits + _presence_traits(described, is_other)
    usable_traits = [trait.where(usable) for trait in traits]
    p_by_trait = compare_traits(
        usable_traits, is_other[usable], batch[usable], test.permutations, test.seed
    )
    p = float(min(at_places.min() for at_places in p_by_trait))
    if p > test.alpha:
        return replace(verdict, p=p)

    differing = [
        (trait, at_places <= test.alpha)
        for trait, at_places in zip(traits, p_by_trait, strict=True)
        if at_places.min() <= test.alpha
    ]
    # If a minority is abnormal, the condition as a whole differs only if the others do too.
    abnormal_others = usable & is_other & is_abnormal
    if 0 < abnormal_others.sum() < np.sum(usable & is_other) / 2:
        p = max(p, _p_among(usable & ~abnormal_others, differing, is_other, batch))
    if p > test.alpha:
        return replace(verdict, p=p, notes=(*verdict.notes, MINORITY))
    names = list(dict.fromkeys(trait.name for trait, _ in differing))
    # A pattern that is gone has neither a position nor a shape.
    of_whole = [name for name in names if name in (LOST, GAINED, REPLACED)]
    return replace(verdict, p=p, change=", ".join(of_whole or names))


def locate_difference(
    pair: GeneEmbryos, is_other: Booleans, verdict: Verdict, test: PatternTest
) -> tuple[Floats, Floats]:
    """Return the difference of pattern at each location, and its p. Either may be NaN.

    No location's p is below the gene's, so only a gene that differs has significant locations.
    """
    keep, unknown = seen(pair.located), np.full(pair.located.shape[1], np.nan)
    is_other = is_other[keep]
    if is_other.all() or not is_other.any():
        return unknown, unknown
    values = levelled(pair.located[keep], is_other, verdict.change)
    batch = None if verdict.batch is None else verdict.batch[keep]
    found = None if batch is None else contrast(values, is_other, batch)
    if batch is None or found is None:
        return values[is_other].mean(axis=0) - values[~is_other].mean(axis=0), unknown
    if verdict.p == 1:
        return found.difference, np.ones(len(unknown))
    shape = Trait(SHAPE, values, SMALLEST_CHANGE)
    (p,) = compare_traits([shape], is_other, batch, test.permutations, test.seed)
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


def _choose_batches(
    names: pd.Series, is_other: Booleans, usable: Booleans, test: PatternTest
) -> Verdict:
    """Begin a verdict, with the batches to test within if the embryos allow any test.

    If the stated batches allow none, all embryos are taken as one batch, and a note warns of that.
    """
    batch, one_batch = pd.factorize(names)[0], np.zeros(len(names), np.int64)
    is_other = is_other[usable]
    if _can_test(is_other, batch[usable], test):
        return Verdict(batch=batch)
    is_stated = (names != "").to_numpy()[usable]
    both_stated = bool(is_stated[is_other].any() and is_stated[~is_other].any())
    share_none = not in_shared_batch(is_other, batch[usable]).any()
    if _can_test(is_other, one_batch[usable], test):
        if not both_stated:
            return Verdict(batch=one_batch)
        note = NO_SHARED_BATCH if share_none else FEW_IN_SHARED_BATCHES
        return Verdict(is_confounded=True, notes=(note,), batch=one_batch)
    least = least_p(is_other, one_batch[usable], test.permutations)
    note = (
        f"Too few embryos to test: {is_other.sum()} against {(~is_other).sum()} cannot give a p "
        f"below {least:.2g}."
    )
    if share_none and both_stated:
        return Verdict(is_confounded=True, notes=(note, NO_SHARED_BATCH))
    return Verdict(notes=(note,))


def _can_test(is_other: Booleans, batch: Integers, test: PatternTest) -> bool:
    """Say whether these embryos could give a significant p at all."""
    shared = is_other[in_shared_batch(is_other, batch)]
    has_spread = min(shared.sum(), (~shared).sum()) >= 2
    return bool(has_spread and least_p(is_other, batch, test.permutations) <= test.alpha)


def _presence_traits(described: Description, is_other: Booleans) -> list[Trait]:
    """Return the embryos' likeness to the pattern as a trait, if most of one group lack it.

    Otherwise it is no trait, because mere noise lowers the likeness too.
    """
    usable = described.is_usable
    for name, group in ((LOST, usable & is_other), (GAINED, usable & ~is_other)):
        rest = usable & ~group
        if described.lacks_pattern_of(rest)[group].mean() > 0.5:
            height = heights(described.aligned)
            is_faint = np.median(height[group]) < np.median(height[rest]) / 2
            likeness = described.fit.likeness[:, None]
            return [Trait(name if is_faint else REPLACED, likeness, SMALLEST_CHANGE)]
    return []


def _p_among(
    keep: Booleans, differing: Sequence[tuple[Trait, Booleans]], is_other: Booleans, batch: Integers
) -> float:
    """Return the smallest p that the kept embryos give, at the places that differ among all."""
    smallest = 1.0
    for trait, places in differing:
        p = uncorrected_p(trait.where(keep), is_other[keep], batch[keep])
        if p is not None:
            smallest = min(smallest, float(p[places].min()))
    return smallest
