"""Carrying patterns over to a reference, and finding their dataset, genes and domains there."""

import numpy as np
import pandas as pd
import pytest
from support import elastic_mesh

from embryomap.mesh.cells import given_cells, triangle_cells
from embryomap.reference.matching import Collection, carry_over, domain_weights
from embryomap.study.reference import Reference

CELLS = triangle_cells(elastic_mesh().template)


def test_known_mixtures_of_fixed_domains_come_back():
    domains = np.random.default_rng(0).dirichlet(np.full(60, 0.2), size=3).T
    mixtures = np.array([[0.7, 0.3, 0], [0.2, 0.2, 0.6], [0, 0, 0]])
    weights = domain_weights(5 * mixtures @ domains.T, domains)
    assert weights[:2] == pytest.approx(mixtures[:2], abs=1e-3)
    assert np.isnan(weights[2]).all()


def test_patterns_carry_over_to_other_locations():
    values = CELLS.centres.T
    assert carry_over(values, CELLS, CELLS) == pytest.approx(values)
    grid = given_cells(list("abcd"), np.array([[0.3, 0.3], [0.3, 0.7], [0.7, 0.3], [0.7, 0.7]]))
    assert carry_over(values, CELLS, grid) == pytest.approx(grid.centres.T, abs=0.03)


@pytest.mark.parametrize(
    ("stage", "view", "dataset"),
    [
        ("nc14", "lateral", "a"),
        ("5", "dorsal", "d"),
        ("6", "dorsal", "b"),
        ("9", "ventral", "c"),
        ("5", "ventral", None),
        ("4", "", None),
        ("12", "", None),
        ("", "lateral", "a"),
        ("larva", "lateral", None),
    ],
)
def test_a_stage_finds_the_range_that_holds_it(stage, view, dataset):
    labels = {
        "a": ("4-6", "lateral"),
        "b": ("4-6", "dorsal"),
        "c": ("9-10", ""),
        "d": ("5", "dorsal"),
    }
    assert Reference(None, labels).counterpart(stage, view) == dataset


def test_real_genes_find_themselves_at_least_as_well_as_by_correlation(wu2016):
    values, gene = wu2016.iloc[:, 2:].to_numpy(), pd.factorize(wu2016["gene"])[0]
    held = (wu2016["gene"].duplicated(keep=False) & ~wu2016["gene"].duplicated()).to_numpy()
    means = pd.DataFrame(values[~held]).groupby(gene[~held]).mean()
    plain = np.corrcoef(values[held], means)[: held.sum(), held.sum() :]
    ours = Collection.of(values[~held], gene[~held]).likeness(values[held])
    found = [(np.argsort(-scores)[:, :10] == gene[held, None]).sum() for scores in (ours, plain)]
    assert found[0] >= found[1] > 150
