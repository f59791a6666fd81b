"""Score how unlike the controls each embryo is, in position, in shape and in relief.

A score is a multiple of the limit that normal embryos stay within, so over 1 is abnormal. A control
is scored against the other controls.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtrit

from embryomap.arrays import Booleans, Floats
from embryomap.phenotypes.experiment import MIN_EMBRYOS, Facts
from embryomap.phenotypes.levels import FAINT_LEVEL
from embryomap.phenotypes.linear_model import indicators
from embryomap.phenotypes.registration import GainFit
from embryomap.phenotypes.traits import FLANK_CHANGE, SHAPE, Description, Trait

MIN_CONTROLS = 5
# An embryo is not scored if its age lies beyond the controls' by over this share of their range.
MAX_EXTRAPOLATION = 0.5
# The share of normal embryos that may pass a limit: half by position, and half by shape or relief.
FALSE_CALLS = 0.01

# The lowest limits, in standard deviations of the controls. Each of those is first widened by the
# smallest difference that matters.
MIN_POSITION_LIMIT = 3.0
MIN_SHAPE_LIMIT = 1.5

WORST_PLACES = 5  # Shape is scored over so many places, since a lost stripe is wider than a speck.
MIN_LOG_SPREAD = 0.15  # Of the logarithms of the controls' shape scores.
MAD_TO_SD = 1.4826

# A noisy embryo is allowed more. Noise is judged by the misfit everywhere, and grain by the steps
# between neighbouring places. Both floors are in heights of the pattern.
NOISE_FLOOR = 0.01
GRAIN_FLOOR = 0.002
GRAIN_QUANTILE = 0.25  # Grain roughens every place, whereas another pattern leaves some smooth.
MAX_ALLOWANCE = 2.0  # More is allowed only as far as the embryo is also pale or grainy.


@dataclass(frozen=True)
class Expectation:
    """What the controls predict of each embryo, given its age, its other covariates and its batch.

    It is the experiment's model, fitted to the controls. No control helps to predict itself.
    """

    weights: Floats  # (embryos, controls). An embryo that cannot be predicted has NaN.
    is_control: Booleans
    freedom: float

    @classmethod
    def of(cls, facts: Facts, is_control: Booleans) -> "Expectation":
        names = [
            name
            for name, values in facts.covariates.items()
            if np.isfinite(values[is_control]).all(axis=1).sum() >= MIN_CONTROLS
        ]
        weights, freedom = _prediction_weights(facts, [], is_control)
        if not names:
            return cls(weights, is_control, freedom)
        # An embryo of unknown age is set against controls of every age.
        values = np.hstack([facts.covariates[name] for name in names])
        is_known = np.asarray(np.isfinite(values).all(axis=1))
        if (known := is_control & is_known).sum() >= MIN_CONTROLS:
            adjusted, freedom = _prediction_weights(facts, names, known)
            weights[is_known] = 0
            weights[np.ix_(is_known, is_known[is_control])] = adjusted[is_known]
            low, high = values[known].min(axis=0), values[known].max(axis=0)
            beyond = np.maximum(low - values, values - high) > MAX_EXTRAPOLATION * (high - low)
            weights[beyond.any(axis=1)] = np.nan
        return cls(weights, is_control, freedom)

    def deviations(self, values: Floats) -> tuple[Floats, Floats]:
        """Return each embryo's deviation from its prediction, and the other controls' variance.

        A deviation is shrunk as far as its prediction is uncertain.
        """
        uncertainty = np.sqrt(1 + (self.weights**2).sum(axis=1, keepdims=True))
        deviations = (values - self.weights @ values[self.is_control]) / uncertainty
        squares = np.where(self.is_control[:, None], deviations**2, 0)
        others = self.is_control.sum() - self.is_control[:, None]
        return deviations, (squares.sum(axis=0) - squares) / others


@dataclass(frozen=True)
class Controls:
    """The controls of one gene. Traits that the same of them have share one Expectation."""

    facts: Facts
    is_control: Booleans
    expectations: dict[bytes, Expectation] = field(default_factory=dict)

    def deviations(self, trait: Trait) -> tuple[Floats, Floats, float]:
        """Return deviations, variances and freedom, in units of the smallest difference of note."""
        values = trait.values / trait.smallest
        known = self.is_control & np.isfinite(values).all(axis=1)
        if known.sum() < MIN_CONTROLS:
            return np.full(values.shape, np.nan), np.ones(values.shape), 1
        if known.tobytes() not in self.expectations:
            self.expectations[known.tobytes()] = Expectation.of(self.facts, known)
        expectation = self.expectations[known.tobytes()]
        return *expectation.deviations(values), expectation.freedom


def _prediction_weights(facts: Facts, names: list[str], known: Booleans) -> tuple[Floats, float]:
    """Return the (embryos, known embryos) weights of the predictions, and their freedom."""
    covariates, batches = facts.terms(names, known), indicators(facts.batch)
    terms = np.hstack([np.ones((len(known), 1)), covariates, batches])
    # A batch's effect is shrunk as if by one more control, so that a batch may have one or none.
    penalty = np.diag([0] + [1e-6] * covariates.shape[1] + [1] * batches.shape[1])
    weights = terms @ np.linalg.solve(terms[known].T @ terms[known] + penalty, terms[known].T)
    leverage = np.diag(weights[known])
    weights[known] = (weights[known] - np.diag(leverage)) / (1 - leverage[:, None])
    return weights, float(known.sum() - leverage.sum())


def abnormality(described: Description, facts: Facts, is_control: Booleans) -> Floats:
    """Return each embryo's largest score. It is NaN if it or the controls show too little."""
    is_control = is_control & described.is_usable
    scores = np.full(len(is_control), np.nan)
    if is_control.sum() < MIN_CONTROLS or facts.is_clock:
        return scores
    shapes = [trait for trait in described.traits if trait.name == SHAPE]
    positions = [trait for trait in described.traits if trait.name != SHAPE]
    noise, grain = _noise(shapes, described, facts, is_control)
    allowance = _allowance(noise, grain, described.fit, is_control)
    controls = Controls(facts, is_control)

    for trait in shapes:
        scores = np.fmax(scores, _shape_scores(trait, controls) / allowance)
    of_controls = scores[is_control & np.isfinite(scores)]
    if len(of_controls):
        scores /= max(_shape_limit(of_controls), MIN_SHAPE_LIMIT)
    # Extra noise adds to the scatter of positions, most of which is the embryos' own.
    extra_noise = MAD_TO_SD * np.median(noise[is_control]) * np.sqrt(allowance**2 - 1)
    total_weight = sum(trait.weight for trait in positions)
    for trait in positions:
        chance = FALSE_CALLS / 2 * trait.weight / total_weight
        signed = _signed_scores(trait, controls, chance, extra_noise[:, None] / FLANK_CHANGE)
        scores = np.fmax(scores, np.abs(signed).max(axis=1))
    if described.relief:
        # Only a loss of relief counts, since any speck adds to it.
        signed = _signed_scores(described.relief, controls, FALSE_CALLS / 2)
        # A lost stripe raises the misfit itself, so only noise that grain explains is allowed for.
        scores = np.fmax(scores, -signed.min(axis=1) / np.maximum(allowance / MAX_ALLOWANCE, 1))
    return scores


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Return the 95% Clopper-Pearson interval (low, high) of count / total."""
    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return float(low), float(high)


def _signed_scores(
    trait: Trait, controls: Controls, chance: float, noise: Floats | float = 0
) -> Floats:
    """Score against Student's prediction limit, which a normal embryo passes with this chance."""
    deviations, variance, freedom = controls.deviations(trait)
    variance = variance + noise**2
    # The chance is shared between both directions at every place.
    predicted = stdtrit(freedom, 1 - chance / 2 / deviations.shape[1]) * np.sqrt(variance)
    limit = np.maximum(predicted, MIN_POSITION_LIMIT * np.sqrt(variance + 1))
    return np.asarray(deviations / limit)


def _shape_scores(trait: Trait, controls: Controls) -> Floats:
    """Return the deviation at its worst places, in the controls' standard deviations."""
    deviations, variance, _ = controls.deviations(trait)
    squares = np.sort(deviations**2 / (variance + 1), axis=1)
    return np.asarray(np.sqrt(squares[:, -WORST_PLACES:].mean(axis=1)))


def _shape_limit(scores: Floats) -> float:
    """Return a prediction limit for the controls' scores, which one odd control hardly moves."""
    logs = np.log(np.maximum(scores, 1e-3))
    centre = np.median(logs)
    spread = max(MAD_TO_SD * np.median(np.abs(logs - centre)), MIN_LOG_SPREAD)
    return float(np.exp(centre + _prediction_factor(len(logs), FALSE_CALLS / 2) * spread))


def _noise(
    shapes: list[Trait], described: Description, facts: Facts, is_control: Booleans
) -> tuple[Floats, Floats]:
    """Return each embryo's noise and grain, in heights of the pattern."""
    usable = described.is_usable
    misfit = np.hstack([trait.values for trait in shapes])[usable]
    # The misfit that a condition's embryos share is their phenotype, and no noise.
    for condition in np.unique(facts.condition[usable]):
        is_own = facts.condition[usable] == condition
        if (count := is_own.sum()) >= MIN_EMBRYOS:
            shared = pd.DataFrame(misfit[is_own]).mean().to_numpy()
            misfit[is_own] = (misfit[is_own] - shared) * np.sqrt(count / (count - 1))
    noise, grain = np.full((2, len(usable)), np.nan)
    quantile = np.nanquantile if np.isnan(misfit).any() else np.quantile  # The first is slow.
    # The floor stands for uneven tissue, which looms larger beside a pale stain.
    paleness = np.median(described.fit.gain[is_control]) / described.fit.gain[usable]
    floor = NOISE_FLOOR * np.maximum(paleness, 1)
    noise[usable] = np.hypot(quantile(np.abs(misfit), 0.5, axis=1), floor)
    steps = np.abs(np.diff(misfit, append=0))
    grain[usable] = np.hypot(quantile(steps, GRAIN_QUANTILE, axis=1), GRAIN_FLOOR)
    return noise, grain


def _allowance(noise: Floats, grain: Floats, fit: GainFit, is_control: Booleans) -> Floats:
    """Return the factor, at least 1, by which each embryo may be noisier than the controls."""

    def relative(values: Floats) -> Floats:
        return np.asarray(values / np.median(values[is_control]))

    explained = np.maximum(relative(grain), 1 / relative(fit.gain))
    allowance = np.clip(relative(noise), 1, np.maximum(explained, MAX_ALLOWANCE))
    # An embryo with next to none of the pattern is all noise, so noise cannot be its excuse.
    return np.where(relative(fit.slope) < FAINT_LEVEL, 1, allowance)


def _prediction_factor(count: int, chance: float) -> float:
    """Return how far above the mean of `count` normal values a new one lies with this chance.

    The unit is the standard deviation of those values.
    """
    return float(stdtrit(count - 1, 1 - chance) * np.sqrt(1 + 1 / count))
