import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from embryomap.cocluster.choosing import most_stable_k
from embryomap.cocluster.consensus import (
    adjusted_rand_index,
    compare_with_restarts,
    consensus_labels,
)
from embryomap.cocluster.fitting import fit_domains, shuffled_domains
from embryomap.mesh.cells import given_cells
from embryomap.patterns import Patterns

FITTING = {"method": "above_tissue", "restarts": 5, "seed": 0, "max_steps": 200, "tolerance": 3e-5}


def study(values, positions=None):
    names = [f"p{n}" for n in range(values.shape[1])]
    rows = pd.DataFrame({"image": [f"i{n}" for n in range(len(values))]})
    rows = rows.assign(gene=rows["image"], symbol=rows["image"], scene="", channel="", condition="")
    return Patterns.from_rows(rows, names, values, given_cells(names, positions))


@pytest.fixture
def bands():
    """Four bands, whose columns run from posterior to anterior."""
    values = np.kron(np.eye(4), np.ones((10, 6))) + 0.1 * np.random.default_rng(0).random((40, 24))
    return study(values, np.column_stack([np.arange(24.0)[::-1], np.zeros(24)]))


def test_the_adjusted_rand_index_matches_scikit_learn():
    first = np.random.default_rng(0).integers(6, size=200)
    second = np.where(np.arange(200) % 3, first, 9)
    assert adjusted_rand_index(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_planted_domains_come_back_numbered_from_anterior_with_their_genes(bands):
    tables = fit_domains(bands, 4, **FITTING)
    assert list(tables.domains["cluster"]) == list(np.repeat([4, 3, 2, 1], 6))
    assert list(tables.genes["cluster"]) == list(np.repeat([4, 3, 2, 1], 10))
    assert tables.fit[["stability", "contiguity"]].to_numpy().tolist() == [[1, 1]]
    weights = tables.domain_weights.set_index("location")
    assert list(weights.to_numpy().argmax(axis=1) + 1) == list(tables.domains["cluster"])
    assert shuffled_domains(bands, 4, **FITTING).set_index("location")["cluster"].to_dict() == (
        tables.domains.set_index("location")["cluster"].to_dict()
    )


def test_each_stain_keeps_its_embryo(bands):
    ids = [f"{n // 2:03}" for n in range(40)]
    found = fit_domains(bands.with_rows(bands.rows.assign(embryo_id=ids)), 4, splits=0, **FITTING)
    for table in (found.genes, found.gene_weights, found.tile_genes):
        assert list(table["embryo_id"]) == ids


def test_stability_is_the_share_of_restarts_that_agree():
    usual = np.repeat([0, 1, 2], 8)
    stray = np.where(np.arange(24) == 7, 1, usual)
    restarts = [
        np.eye(3)[(labels + n) % 3] + 0.01 for n, labels in enumerate([usual] * 3 + [stray])
    ]
    partitions = [factor.argmax(axis=1) for factor in restarts]
    consensus = compare_with_restarts(consensus_labels(restarts), restarts, partitions)
    assert adjusted_rand_score(consensus.labels, usual) == 1
    assert list(consensus.location_stability) == [1] * 7 + [0.75] + [1] * 16
    assert consensus.domain_stability[consensus.labels[0]] == pytest.approx((3 + 7 / 8) / 4)


def test_noise_has_unstable_domains():
    tables = fit_domains(study(np.random.default_rng(0).random((200, 100))), 10, **FITTING)
    assert tables.fit["stability"][0] < 0.7


@pytest.mark.parametrize(
    "values", [np.ones((30, 20)), np.zeros((30, 20)), np.eye(3, 20), np.zeros((0, 20))]
)
def test_too_few_patterns_give_empty_tables_and_the_reason(values):
    tables = fit_domains(study(values), 4, **FITTING)
    assert tables.domains.empty
    assert tables.genes.empty
    assert "need at least 4 " in tables.fit["reason"][0]


def test_no_more_domains_are_fitted_than_there_are_genes(bands):
    genes = list("abc") * 13 + ["a"]
    bands = bands.with_rows(bands.rows.assign(gene=genes, symbol=genes))
    assert "need at least 4 genes" in fit_domains(bands, 4, **FITTING).fit["reason"][0]


def test_the_most_stable_k_is_the_finest_that_is_stable():
    assert most_stable_k({10: 0.9, 15: 0.6, 20: 0.8, 30: 0.7}) == 20
    assert most_stable_k({10: 0.5, 15: 0.6}) == 15
    assert most_stable_k({}) is None


def test_real_domains_are_contiguous_and_hold_across_seeds(shared, wu2016):
    positions = pd.read_csv(shared / "wu2016/locations.tsv", sep="\t")[["x", "y"]].to_numpy(float)
    real = study(wu2016.iloc[:, 2:].to_numpy(), positions)
    first, second = (fit_domains(real, 10, **FITTING | {"seed": seed}, splits=0) for seed in (0, 1))
    assert adjusted_rand_score(first.domains["cluster"], second.domains["cluster"]) > 0.8
    assert first.fit["contiguity"][0] >= 0.9
    clusters = first.genes["cluster"][wu2016["gene"].isin(["twi", "sna"])]
    assert first.clusters.set_index("cluster")["y"][clusters].min() > 0.7
