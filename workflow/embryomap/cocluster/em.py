"""The paper's EM for A ~ P Q', where every column of P and of Q sums to 1."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats

EXPLORING_FLOOR, FINAL_FLOOR = 1e-3, 1e-9
"""The least entry of a factor, as a share of its mean. The updates are multiplicative, so an
entry near zero is slow to recover; and denormal numbers are slow to compute with."""
STEPS_PER_CHECK = 20
MOMENTUM = 0.95
BLOCK_VALUES = 80_000
"""The rows that are worked on together fit the processor's cache."""

Factors = tuple[Floats, Floats]
"""P, which is (images, k), and Q, which is (locations, k)."""


@dataclass(frozen=True)
class Fit:
    """`divergences` has an entry for each check, and never rises."""

    images: Floats
    locations: Floats
    divergences: tuple[float, ...]
    converged: bool


def normalise(matrix: Floats) -> Floats:
    """The matrix as a distribution, in the precision that the EM works in."""
    return np.ascontiguousarray(matrix / matrix.sum(), dtype=np.float32)


def random_factors(shape: tuple[int, ...], k: int, rng: np.random.Generator) -> list[Floats]:
    return [unit_columns(rng.uniform(0.1, 1, (size, k)).astype(np.float32)) for size in shape]


def unit_columns(factor: Floats, floor: float = FINAL_FLOOR) -> Floats:
    scaled = factor * (1 / (np.ones(len(factor), factor.dtype) @ factor))
    return np.maximum(scaled, floor / len(factor), out=scaled)


def divergence(data: Floats, images: Floats, locations: Floats) -> float:
    """KL divergence of P Q' / k from the data. It falls exactly as the likelihood rises."""
    total = np.log(images.sum(axis=0, dtype=float) @ locations.sum(axis=0, dtype=float))
    for rows, ratio in _ratios(data, images, locations):
        np.log(np.maximum(ratio, 1e-20, out=ratio), out=ratio)
        total += np.einsum("ij,ij->i", data[rows], ratio).sum(dtype=float)
    return float(total)


def em_step(data: Floats, images: Floats, locations: Floats, floor: float = FINAL_FLOOR) -> Factors:
    """One step as published. The m x n x k expectation is never formed."""
    for_images, for_locations = np.empty_like(images), np.zeros_like(locations)
    for rows, ratio in _ratios(data, images, locations):
        np.matmul(ratio, locations, out=for_images[rows])
        for_locations += ratio.T @ images[rows]
    return unit_columns(images * for_images, floor), unit_columns(locations * for_locations, floor)


def _step_images(data: Floats, images: Floats, locations: Floats, floor: float) -> Factors:
    gains = np.concatenate([ratio @ locations for _, ratio in _ratios(data, images, locations)])
    return unit_columns(images * gains, floor), locations


def fit(
    data: Floats,
    images: Floats,
    locations: Floats,
    *,
    max_steps: int,
    tolerance: float,
    floor: float = EXPLORING_FLOOR,
    hold_locations: bool = False,
) -> Fit:
    """Maximise the likelihood from a start, until a step gains less than `tolerance` of it.

    Each published step is taken from a point that momentum has carried ahead. A run of steps
    that lowers the likelihood is discarded and retried with less, so the likelihood never falls.
    """
    take_step = _step_images if hold_locations else em_step
    trace = [divergence(data, images, locations)]
    factors = before = (images, locations)
    moving, converged = 0, False  # Steps since the momentum was last reset.
    for first in range(0, max_steps, STEPS_PER_CHECK):
        trial, trial_before = factors, before
        for step in range(moving, moving + min(STEPS_PER_CHECK, max_steps - first)):
            momentum = min(MOMENTUM, step / (step + 3)) if step > 0 else 0
            ahead = [
                _carry_on(*pair, momentum, floor) for pair in zip(trial, trial_before, strict=True)
            ]
            trial, trial_before = take_step(data, ahead[0], ahead[1], floor), trial
        reached = divergence(data, *trial)
        gain = trace[-1] - reached
        if gain > 0:
            factors, before, moving = trial, trial_before, moving + STEPS_PER_CHECK
            trace.append(reached)
            converged = moving > 0 and gain < STEPS_PER_CHECK * tolerance * reached
        else:
            # Momentum is first reset, and then left out. If plain steps gain nothing, it is done.
            converged = moving < 0
            before, moving = factors, 0 if moving > 0 else -STEPS_PER_CHECK
        if converged:
            break
    return Fit(*factors, tuple(trace), converged)


def _carry_on(factor: Floats, before: Floats, momentum: float, floor: float) -> Floats:
    """Extrapolate in log space, which keeps the factor positive."""
    if factor is before or not momentum:
        return factor
    growth = np.clip(factor / before, 0.1, 10)
    return unit_columns(factor * np.power(growth, np.float32(momentum), out=growth), floor)


def _ratios(data: Floats, images: Floats, locations: Floats) -> Iterator[tuple[slice, Floats]]:
    """A / (P Q'), a block of rows at a time."""
    height = max(BLOCK_VALUES // data.shape[1], 64)
    for first in range(0, len(data), height):
        rows = slice(first, first + height)
        model = images[rows] @ locations.T
        yield rows, np.divide(data[rows], model, out=model)
