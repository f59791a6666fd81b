"""The time to co-cluster wu2016 at k = 39, to the likelihood that 1,000 plain EM steps reach."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.decomposition import NMF

from benchmarks.common import seconds, wu2016
from embryomap.arrays import Floats
from embryomap.cocluster import em

K = 39
STEPS = 1000
SEEDS = 5


def run(data: Path) -> Iterator[str]:
    matrix = em.normalise(wu2016(data).values)
    ours, plain = [], []
    for seed in range(SEEDS):
        start = em.random_factors(matrix.shape, K, np.random.default_rng(seed))
        reached: list[float] = []
        plain.append(seconds(partial(_plain_em, matrix, start, reached)))
        fit = partial(em.fit, matrix, *start, tolerance=0)
        trace = fit(max_steps=STEPS).divergences
        steps = next(
            (n * em.STEPS_PER_CHECK for n, kl in enumerate(trace) if kl <= reached[0]), STEPS
        )
        while steps < STEPS and fit(max_steps=steps).divergences[-1] > reached[0]:
            steps += em.STEPS_PER_CHECK
        ours.append(seconds(partial(fit, max_steps=steps)))
        missed = " (not reached)" if trace[-1] > reached[0] else ""
        yield f"seed {seed}: KL {reached[0]:.4f} after {steps} steps{missed}"
    ratio = sum(plain) / sum(ours)
    yield f"ours {np.mean(ours):.2f} s, plain EM {np.mean(plain):.2f} s: {ratio:.1f}x faster"

    model = NMF(
        K,
        init="random",
        solver="mu",
        beta_loss="kullback-leibler",
        max_iter=STEPS,
        tol=0,
        random_state=0,
    )
    scaled = matrix * np.float32(matrix.size)
    with warnings.catch_warnings(action="ignore"):
        taken = seconds(lambda: model.fit(scaled))
    divergence = model.reconstruction_err_**2 / 2 / matrix.size
    yield f"scikit-learn's KL-NMF, {STEPS} steps: {taken:.1f} s, KL {divergence:.4f}"


def _plain_em(matrix: Floats, start: list[Floats], reached: list[float]) -> None:
    p, q = start
    ratio = np.empty_like(matrix)
    for _ in range(STEPS):
        np.divide(matrix, np.matmul(p, q.T, out=ratio), out=ratio)
        p, q = p * (ratio @ q), q * (ratio.T @ p)
        p, q = np.maximum(p / p.sum(axis=0), 1e-12), np.maximum(q / q.sum(axis=0), 1e-12)
    reached.append(em.divergence(matrix, p, q))
