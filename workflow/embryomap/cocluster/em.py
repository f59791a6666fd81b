"""The EM algorithm of Zhang et al., which fits the matrix A by P Q' / k.

A is (stains, locations) and sums to 1. The factor P is (stains, k) and the factor Q is
(locations, k), and each of their columns sums to 1. In the code they are `data`, `stains` and
`locations`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats

# A floor is the smallest entry of a factor, as a share of its mean. The updates multiply, so an
# entry near zero is slow to recover, and denormal numbers are slow to compute with.
EXPLORING_FLOOR = 1e-3
FINAL_FLOOR = 1e-9
STEPS_PER_CHECK = 20  # The divergence costs about as much as a step, so it is rarely computed.
MAX_MOMENTUM = 0.95
STRIDE = 1.25  # A step with momentum goes this much further than the paper's. At 1.6 it diverges.
BLOCK_VALUES = 80_000  # A block of rows with this many values fits the processor's cache.

Factors = tuple[Floats, Floats]  # P and Q.


@dataclass(frozen=True)
class Fit:
    """The factors P and Q, and the divergence at each check, which never rises."""

    stains: Floats
    locations: Floats
    divergences: tuple[float, ...]
    converged: bool


def fit(
    data: Floats,
    stains: Floats,
    locations: Floats,
    *,
    max_steps: int,
    tolerance: float,
    floor: float = EXPLORING_FLOOR,
    hold_locations: bool = False,
) -> Fit:
    """Improve the factors until a step lowers the divergence by less than the share `tolerance`.

    Each of the paper's steps starts from a point that momentum has carried ahead. If a run of steps
    does not lower the divergence, it is discarded. The run is then repeated with the momentum
    reset, and after that with none. If plain steps gain nothing either, the fit has converged.
    """
    take_step = _step_stains_only if hold_locations else em_step
    divergences = [divergence(data, stains, locations)]
    factors = previous = (stains, locations)
    momentum_age = 0  # Steps since the momentum was reset. Below zero, steps have no momentum.
    converged = False
    for steps_done in range(0, max_steps, STEPS_PER_CHECK):
        trial, trial_previous = factors, previous
        steps = min(STEPS_PER_CHECK, max_steps - steps_done)
        for age in range(momentum_age, momentum_age + steps):
            momentum = min(MAX_MOMENTUM, age / (age + 2)) if age > 0 else 0
            stains = _extrapolate(trial[0], trial_previous[0], momentum, floor)
            locations = _extrapolate(trial[1], trial_previous[1], momentum, floor)
            stride = STRIDE if momentum else 1
            trial, trial_previous = take_step(data, stains, locations, floor, stride), trial
        reached = divergence(data, *trial)
        gain = divergences[-1] - reached
        if gain > 0:
            factors, previous = trial, trial_previous
            momentum_age += STEPS_PER_CHECK
            divergences.append(reached)
            converged = momentum_age > 0 and gain < STEPS_PER_CHECK * tolerance * reached
        else:
            converged = momentum_age < 0
            previous = factors
            momentum_age = 0 if momentum_age > 0 else -STEPS_PER_CHECK
        if converged:
            break
    return Fit(*factors, tuple(divergences), converged)


def em_step(
    data: Floats, stains: Floats, locations: Floats, floor: float = FINAL_FLOOR, stride: float = 1
) -> Factors:
    """Take one step as published, without forming its (stains, locations, k) expectation."""
    stain_gains, location_gains = np.empty_like(stains), np.zeros_like(locations)
    for rows, ratio in _ratios(data, stains, locations):
        np.matmul(ratio, locations, out=stain_gains[rows])
        location_gains += ratio.T @ stains[rows]
    stains, locations = stains * stain_gains**stride, locations * location_gains**stride
    return unit_columns(stains, floor), unit_columns(locations, floor)


def divergence(data: Floats, stains: Floats, locations: Floats) -> float:
    """Return the Kullback-Leibler divergence of P Q' / k from the data.

    It falls by exactly as much as the log likelihood rises.
    """
    total = np.log(stains.sum(axis=0, dtype=float) @ locations.sum(axis=0, dtype=float))
    for rows, ratio in _ratios(data, stains, locations):
        log_ratio = np.log(np.maximum(ratio, 1e-20, out=ratio), out=ratio)
        total += np.einsum("ij,ij->i", data[rows], log_ratio).sum(dtype=float)
    return float(total)


def normalise(matrix: Floats) -> Floats:
    """Scale the matrix to sum to 1, in the single precision that the EM works in."""
    return np.ascontiguousarray(matrix / matrix.sum(), dtype=np.float32)


def random_factors(shape: tuple[int, ...], k: int, rng: np.random.Generator) -> list[Floats]:
    """Draw a random P and Q for a matrix of this shape."""
    return [unit_columns(rng.uniform(0.1, 1, (size, k)).astype(np.float32)) for size in shape]


def unit_columns(factor: Floats, floor: float = FINAL_FLOOR) -> Floats:
    """Scale each column to sum to 1, and raise the entries that are below the floor."""
    sums = np.ones(len(factor), factor.dtype) @ factor  # Quicker than sum() on a narrow matrix.
    scaled = factor * (1 / sums)
    return np.maximum(scaled, floor / len(factor), out=scaled)


def _step_stains_only(
    data: Floats, stains: Floats, locations: Floats, floor: float, stride: float
) -> Factors:
    gains = np.concatenate([ratio @ locations for _, ratio in _ratios(data, stains, locations)])
    return unit_columns(stains * gains**stride, floor), locations


def _extrapolate(factor: Floats, previous: Floats, momentum: float, floor: float) -> Floats:
    """Continue the last step on a log scale, which keeps the factor positive."""
    if factor is previous or momentum == 0:
        return factor
    growth = factor / previous
    np.power(growth.clip(0.1, 10, out=growth), np.float32(momentum), out=growth)
    return unit_columns(np.multiply(factor, growth, out=growth), floor)


def _ratios(data: Floats, stains: Floats, locations: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield each block of rows, and its part of A / (P Q')."""
    height = max(BLOCK_VALUES // data.shape[1], 64)
    for first in range(0, len(data), height):
        rows = slice(first, first + height)
        model = stains[rows] @ locations.T
        yield rows, np.divide(data[rows], model, out=model)
