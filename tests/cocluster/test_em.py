from itertools import pairwise

import numpy as np
import pytest
from scipy.special import rel_entr

from embryomap.cocluster import em


@pytest.fixture
def data():
    values = np.random.default_rng(0).gamma(0.5, size=(60, 40))
    return em.normalise(values * (values > 0.1))


def start(data, k=5, seed=1):
    return em.random_factors(data.shape, k, np.random.default_rng(seed))


def test_a_step_is_the_papers_step(data):
    p, q = start(data)
    expectation = np.einsum("ik,jk->ijk", p, q) / (p @ q.T)[..., None] * data[..., None]
    for ours, axis in zip(em.em_step(data, p, q), (1, 0), strict=True):
        theirs = expectation.sum(axis)
        assert ours == pytest.approx(theirs / theirs.sum(axis=0), rel=1e-4)


def test_the_divergence_is_kullback_leibler(data):
    p, q = start(data)
    assert em.divergence(data, p, q) == pytest.approx(rel_entr(data, p @ q.T / 5).sum(), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_never_falls(data, seed):
    likelihoods = []
    for steps in range(20, 320, 20):
        fit = em.fit(data, *start(data, seed=seed), max_steps=steps, tolerance=0)
        likelihoods.append(np.sum(data * np.log(fit.stains.astype(float) @ fit.locations.T)))
    assert all(later >= earlier - 1e-6 for earlier, later in pairwise(likelihoods))
    assert likelihoods[-1] > likelihoods[0] + 0.001
    assert list(fit.divergences) == sorted(fit.divergences, reverse=True)


def test_the_fit_is_a_fixed_point_of_the_papers_step_with_equal_masses(data):
    fit = em.fit(data, *start(data), max_steps=5000, tolerance=1e-8, floor=em.FINAL_FLOOR)
    stains, locations = em.em_step(data, fit.stains, fit.locations)
    assert fit.converged
    assert np.abs(stains - fit.stains).max() < 1e-4
    assert np.abs(locations - fit.locations).max() < 1e-4
    assert np.vstack([fit.stains.sum(0), fit.locations.sum(0)]) == pytest.approx(1, abs=1e-5)


def test_an_exact_model_is_fitted_exactly():
    blocks = np.kron(np.eye(3), np.ones((7, 5)))
    fit = em.fit(em.normalise(blocks), *start(blocks, 3), max_steps=500, tolerance=1e-6, floor=1e-9)
    assert fit.stains @ fit.locations.T / 3 == pytest.approx(blocks / blocks.sum(), abs=1e-6)
