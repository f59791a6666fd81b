from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from embryomap.annotations import collect
from embryomap.network.fitting import build_kernel
from embryomap.network.graph import Edges, mean_jaccard
from embryomap.network.kernel import extract_features
from embryomap.network.selected import StoredKernel
from embryomap.network.support import agreement_table, edges_that_return, find_patches
from embryomap.patterns import Patterns


def test_tissue_links_no_genes_and_a_broad_pattern_survives():
    rng = np.random.default_rng(0)
    patterns = (rng.random((40, 200)) < 0.1) * 1.0
    patterns[0] = np.arange(200) < 150
    values = patterns + 3 * np.sin(np.linspace(0, np.pi, 200)) + rng.random((40, 1))
    values += rng.normal(0, 0.01, values.shape)
    features = extract_features(values, np.arange(40), "above_tissue")
    pairs = np.triu_indices(40, 1)
    assert np.corrcoef(values)[pairs].mean() > 0.8
    assert abs(np.corrcoef(features)[pairs].mean()) < 0.05
    assert np.corrcoef(features[0], patterns[0])[0, 1] > 0.8


def test_an_edge_that_hangs_on_one_region_has_low_support():
    rng = np.random.default_rng(0)
    centres = np.column_stack(np.divmod(np.arange(400), 10)) / (40, 10)
    patches, features = find_patches(centres), 0.01 * rng.random((4, 400))
    features[:2] += rng.random(400)
    features[2:, patches[7]] += 1
    edges = Edges(np.array([0, 2]), np.array([1, 3]), np.ones(2))
    draws = [
        edges_that_return(edges, features, np.arange(4), patches, ["mean"], 0.7, rng)
        for _ in range(200)
    ]
    assert sorted(np.concatenate(patches)) == list(range(400))
    assert np.mean(draws, axis=0) == pytest.approx([1, 1 - (39 / 40) ** 40], abs=0.08)


def test_the_mean_jaccard_index_matches_a_plain_loop():
    incidence = np.random.default_rng(0).random((30, 6)) < 0.2
    expected = np.mean(
        [(a & b).sum() / max((a | b).sum(), 1) for a, b in combinations(incidence, 2)]
    )
    assert mean_jaccard(sparse.csr_array(incidence.astype(int))) == pytest.approx(expected)


def test_edge_agreement_ignores_terms_that_name_no_place():
    terms = {("a",): ["gut", "maternal"], ("b",): ["gut"], ("c",): ["maternal"], ("d",): ["brain"]}
    kernel = StoredKernel(["b", "a", "c"], np.eye(3), {gene: gene for gene in "abcd"}, "")
    edges = Edges(np.array([0, 1]), np.array([1, 2]), np.ones(2))
    row = agreement_table(kernel, {0.5: edges}, [collect("anatomy", terms)]).iloc[0]
    assert list(row[["jaccard", "agreement", "agreement_connected"]]) == [0.5, 3, 1.5]


@pytest.mark.parametrize("values", [np.zeros((3, 5)), np.tile([1.0, 2, 3, 4, 9], (3, 1))])
def test_zero_or_identical_rows_give_no_kernel_and_the_reason(values):
    rows = pd.DataFrame({"gene": list("abc"), "symbol": list("abc")})
    kernel, dropped = build_kernel(
        Patterns.from_rows(rows, list("vwxyz"), values), "above_tissue", ["mean"]
    )
    assert not kernel.genes
    assert "fewer than 3 locations" in kernel.reason
    assert list(dropped["name"]) == list("vwxyzabc")
