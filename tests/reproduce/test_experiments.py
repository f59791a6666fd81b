import numpy as np
import pytest

from embryomap.reproduce.catalogue import EXPERIMENTS
from embryomap.reproduce.evidence import Evidence
from embryomap.reproduce.experiments import FUNCTIONS, run_experiment
from embryomap.reproduce.simulation import chain_precision, dependent_samples


def test_every_experiment_of_the_catalogue_has_a_function():
    assert set(FUNCTIONS) == {*EXPERIMENTS, "simulation"}


def test_an_experiment_that_the_data_does_not_allow_gives_the_reason(tmp_path):
    path = tmp_path / "mesh311/paper/k10/domains.tsv"
    path.parent.mkdir(parents=True)
    path.write_text("location\tcluster\n")
    outcome = run_experiment("domains_by_k", Evidence({"domains": [path]}, {}), "Title")
    assert "too few stains" in outcome.reason
    assert list(outcome.table["reason"]) == [outcome.reason]


@pytest.mark.parametrize("overlap", [0, 0.6])
def test_dependent_samples_keep_their_distribution(overlap):
    samples = dependent_samples(chain_precision(), 4000, overlap, np.random.default_rng(0))
    assert np.mean(samples[1:] == samples[:-1]) == pytest.approx(overlap)
    error = np.cov(samples.T) - np.linalg.inv(chain_precision())
    assert abs(np.diag(error).mean()) < 0.06
    assert abs(np.diag(error, 1).mean()) < 0.06
