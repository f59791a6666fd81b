"""Whether one gene's pattern differs from the control's, and where."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.phenotypes.difference import (
    compare_traits,
    contrast,
    in_shared_batch,
    least_p,
    plain_p,
)
from embryomap.phenotypes.groups import Embryos
from embryomap.phenotypes.traits import (
    SMALLEST_CHANGE,
    Description,
    Trait,
    common_pattern,
    describe,
    heights,
    match,
    seen,
)

LOST, GAINED, REPLACED = "pattern lost", "pattern gained", "pattern replaced"
NO_SHARED_BATCH = (
    "No batch holds both this condition and the control, so a difference may be the batch's."
)
FEW_IN_SHARED_BATCHES = (
    "Too few embryos share a batch with the control, so a difference may be the batch's."
)
MINORITY = "The difference rests on the abnormal embryos, which are a minority."


@dataclass(frozen=True)
class Settings:
    alpha: float
    permutations: int
    seed: int


@dataclass(frozen=True)
class Verdict:
    """`p` is NaN where there was no test. `batch` has the batches that were relabelled within."""

    p: float = np.nan
    change: str = ""
    is_confounded: bool = False
    notes: tuple[str, ...] = ()
    batch: Integers | None = None


def judge_pattern(
    pair: Embryos, is_other: Booleans, is_abnormal: Booleans, settings: Settings
) -> Verdict:
    """`pair` has the embryos of the control and of one other condition."""
    counts = int(is_other.sum()), int((~is_other).sum())
    if min(counts) < 2:
        return Verdict(notes=("Too few embryos to test: {} against {}.".format(*counts),))
    described = describe(pair.stains, np.ones(len(is_other), bool))
    usable = described.is_usable
    verdict = _design(pair.rows, is_other, usable, settings)
    if verdict.batch is None:
        return verdict
    traits = described.traits + _presence(described, is_other)
    batch, alpha = verdict.batch, settings.alpha
    found = compare_traits(
        [_of(trait, usable) for trait in traits],
        is_other[usable],
        batch[usable],
        settings.permutations,
        settings.seed,
    )
    p = float(min(places.min() for places in found))
    if p > alpha:
        return replace(verdict, p=p)
    differing = [(t, places <= alpha) for t, places in zip(traits, found, strict=True)]
    rest = usable & ~(is_abnormal & is_other)
    if 0 < np.sum(usable & ~rest) < np.sum(usable & is_other) / 2:
        p = max(p, _p_among(rest, differing, is_other, batch))
    if p > alpha:
        return replace(verdict, p=p, notes=(*verdict.notes, MINORITY))
    names = [trait.name for trait, places in differing if places.any()]
    # A pattern that is gone has no position, and no shape.
    whole = [name for name in names if name in (LOST, GAINED, REPLACED)]
    return replace(verdict, p=p, change=", ".join(dict.fromkeys(whole or names)))


def levelled(values: Floats, is_other: Booleans, change: str) -> Floats:
    """(embryos, places) in heights of the pattern. An unstained group is not scaled up."""
    fit = match(values, common_pattern(values))
    if change in (LOST, GAINED):
        is_blank = is_other == (change == LOST)
        gain = np.where(is_blank, np.maximum(fit.gain, np.median(fit.gain[~is_blank])), fit.gain)
        scaled = values / gain[:, None]
        return np.asarray(scaled - np.quantile(scaled, 0.1, axis=1, keepdims=True))
    return fit.levelled(values)


def locate(
    pair: Embryos, is_other: Booleans, verdict: Verdict, settings: Settings
) -> tuple[Floats, Floats]:
    """At each location, the difference of pattern and its p, which is never below the gene's."""
    keep, unknown = seen(pair.located), np.full(pair.located.shape[1], np.nan)
    is_other = is_other[keep]
    if is_other.all() or not is_other.any():
        return unknown, unknown
    values = levelled(pair.located[keep], is_other, verdict.change)
    if verdict.batch is None or not (found := contrast(values, is_other, verdict.batch[keep])):
        return values[is_other].mean(axis=0) - values[~is_other].mean(axis=0), unknown
    if verdict.p == 1:
        return found.difference, np.ones(len(unknown))
    trait = Trait("shape", values, SMALLEST_CHANGE)
    (p,) = compare_traits(
        [trait], is_other, verdict.batch[keep], settings.permutations, settings.seed
    )
    return found.difference, np.maximum(p, verdict.p)


def _design(
    rows: pd.DataFrame, is_other: Booleans, usable: Booleans, settings: Settings
) -> Verdict:
    """Within batches where they allow a test, and else across them, with a warning."""
    batch, as_one = pd.factorize(rows["batch"])[0], np.zeros(len(rows), np.int64)
    is_other = is_other[usable]
    if _can_test(is_other, batch[usable], settings):
        return Verdict(batch=batch)
    stated = [set(rows["batch"][usable][group]) - {""} for group in (is_other, ~is_other)]
    is_apart = not in_shared_batch(is_other, batch[usable]).any()
    if _can_test(is_other, as_one[usable], settings):
        notes = (NO_SHARED_BATCH if is_apart else FEW_IN_SHARED_BATCHES,) * all(stated)
        return Verdict(is_confounded=all(stated), notes=notes, batch=as_one)
    least = least_p(is_other, as_one[usable], settings.permutations)
    note = (
        f"Too few embryos to test: {is_other.sum()} against {(~is_other).sum()} cannot give a p "
        f"below {least:.2g}."
    )
    is_confounded = is_apart and all(stated)
    return Verdict(is_confounded=is_confounded, notes=(note,) + (NO_SHARED_BATCH,) * is_confounded)


def _can_test(is_other: Booleans, batch: Integers, settings: Settings) -> bool:
    shared = is_other[in_shared_batch(is_other, batch)]
    enough = min(shared.sum(), (~shared).sum()) >= 2
    return bool(enough and least_p(is_other, batch, settings.permutations) <= settings.alpha)


def _presence(described: Description, is_other: Booleans) -> list[Trait]:
    """Likeness to the pattern falls with any noise, so it is a trait only where that is gone."""
    fit, usable = described.fit, described.is_usable
    for name, blank in ((LOST, usable & is_other), (GAINED, usable & ~is_other)):
        if described.lacks_pattern_of(usable & ~blank)[blank].mean() > 0.5:
            height = heights(described.aligned)
            is_faint = np.median(height[blank]) < np.median(height[usable & ~blank]) / 2
            return [Trait(name if is_faint else REPLACED, fit.likeness[:, None], SMALLEST_CHANGE)]
    return []


def _p_among(
    keep: Booleans, differing: list[tuple[Trait, Booleans]], is_other: Booleans, batch: Integers
) -> float:
    """The smallest p that these embryos alone give, at the places that differ among all."""
    found = [(plain_p(_of(t, keep), is_other[keep], batch[keep]), at) for t, at in differing]
    return float(min((p[at].min() for p, at in found if p is not None and at.any()), default=1))


def _of(trait: Trait, keep: Booleans) -> Trait:
    return replace(trait, values=trait.values[keep])
