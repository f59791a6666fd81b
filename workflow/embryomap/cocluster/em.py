"""The paper's EM for A ~ P Q', where every column of P and of Q sums to 1."""

from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats

FLOOR = np.float32(1e-12)
"""Keeps the factors and their products clear of denormal numbers, which are slow."""
STEPS_PER_CHECK = 10
MOMENTUM = 0.9


@dataclass(frozen=True)
class Fit:
    """P is (images, k) and Q is (locations, k). `divergences` has an entry per check."""

    images: Floats
    locations: Floats
    divergences: tuple[float, ...]
    converged: bool


def normalise(matrix: Floats) -> Floats:
    """The matrix as a distribution, in the precision that the EM works in."""
    return np.ascontiguousarray(matrix / matrix.sum(), dtype=np.float32)


def random_factors(shape: tuple[int, ...], k: int, rng: np.random.Generator) -> list[Floats]:
    return [unit_columns(rng.uniform(0.1, 1, (size, k)).astype(np.float32)) for size in shape]


def unit_columns(factor: Floats) -> Floats:
    return np.maximum(factor / factor.sum(axis=0), FLOOR)


def divergence(data: Floats, images: Floats, locations: Floats) -> float:
    """KL divergence of P Q' / k from the data. It falls exactly as the likelihood rises."""
    ratio = _ratio(data, images, locations, np.empty_like(data))
    np.log(np.maximum(ratio, FLOOR, out=ratio), out=ratio)
    by_image = np.einsum("ij,ij->i", data, ratio)
    return float(by_image.sum(dtype=np.float64) + np.log(images.shape[1]))


def em_step(data: Floats, images: Floats, locations: Floats) -> tuple[Floats, Floats]:
    """One step exactly as published. The m x n x k expectation is never formed."""
    ratio = _ratio(data, images, locations, np.empty_like(data))
    return unit_columns(images * (ratio @ locations)), unit_columns(locations * (ratio.T @ images))


def fit(
    data: Floats,
    images: Floats,
    locations: Floats,
    *,
    max_steps: int,
    tolerance: float,
    hold_locations: bool = False,
) -> Fit:
    """Maximise the likelihood from a start, until a step gains less than `tolerance` of it.

    The published updates alternate and carry momentum. A run of steps that lowers the
    likelihood is discarded and retried with less momentum, so the likelihood never falls.
    """
    trace = [divergence(data, images, locations)]
    momentum, converged = MOMENTUM, False
    factors = before = (images, locations)
    for _ in range(-(-max_steps // STEPS_PER_CHECK)):
        trial, trial_before = _run(data, factors, before, momentum, hold_locations)
        reached = divergence(data, *trial)
        gain = trace[-1] - reached
        if not gain >= 0 and momentum:
            momentum, before = (momentum**2 if momentum > 0.5 else 0), factors
            continue
        if gain >= 0:
            factors, before = trial, trial_before
            trace.append(reached)
        # A random start lies on a plateau, where little is gained at first.
        leaving_plateau = len(trace) > 2 and gain > trace[-3] - trace[-2]
        if gain <= 0 or (
            len(trace) > 3 and not leaving_plateau and gain < STEPS_PER_CHECK * tolerance * reached
        ):
            converged = True
            break
        momentum = max(np.sqrt(momentum * MOMENTUM), 0.5)
    return Fit(*factors, tuple(trace), converged)


Factors = tuple[Floats, Floats]


def _run(
    data: Floats, factors: Factors, before: Factors, momentum: float, hold_locations: bool
) -> tuple[Factors, Factors]:
    """The factors after a run of steps, and those one step earlier."""
    ratio = np.empty_like(data)
    for _ in range(STEPS_PER_CHECK):
        images, locations = factors
        ahead = _extrapolate(images, before[0], momentum)
        images = unit_columns(ahead * (_ratio(data, ahead, locations, ratio) @ locations))
        if not hold_locations:
            ahead = _extrapolate(locations, before[1], momentum)
            locations = unit_columns(ahead * (_ratio(data, images, ahead, ratio).T @ images))
        factors, before = (images, locations), factors
    return factors, before


def _extrapolate(factor: Floats, before: Floats, momentum: float) -> Floats:
    """Carry on in log space, which keeps the factor positive."""
    return unit_columns(factor * np.clip(factor / before, 0.1, 10) ** np.float32(momentum))


def _ratio(data: Floats, images: Floats, locations: Floats, out: Floats) -> Floats:
    np.matmul(images, locations.T, out=out)
    return np.divide(data, out, out=out)
