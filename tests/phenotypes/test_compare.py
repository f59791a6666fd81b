import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import elastic_mesh, matrix_row

from embryomap.demo.design import MODULES, band
from embryomap.demo.files import render_embryo
from embryomap.mesh.cells import given_cells, triangle_cells
from embryomap.patterns import Patterns
from embryomap.phenotypes.comparing import compare_conditions
from embryomap.reference.matching import Collection, carry_over, domain_weights
from embryomap.study.reference import Reference

CELLS = triangle_cells(elastic_mesh().template)
TEST = {"control": "wt", "alpha": 0.01, "permutations": 5000, "seed": 0}


def patterns(groups):
    rows = pd.DataFrame(
        [key for key, values in groups.items() for _ in values], columns=["gene", "condition"]
    )
    rows = rows.assign(image=rows.index.astype(str), symbol=rows["gene"], scene="", channel="")
    values = np.vstack(list(groups.values()))
    return Patterns.from_rows(rows, CELLS.names[: values.shape[1]], values)


def test_a_lost_stripe_differs_and_added_background_does_not_in_synthetic_images(tmp_path):
    rng, stripes = np.random.default_rng(0), MODULES["even"]

    def embryos(pattern):
        for _ in range(6):
            Image.fromarray(render_embryo(pattern, rng, (160, 64))).save(tmp_path / "a.bmp")
            yield matrix_row(tmp_path / "a.bmp")

    mutant = {
        "lost": lambda x, y: stripes(x, y) - band(x, 0.45, 0.03),
        "gain": lambda x, y: stripes(x, y) + 0.15,
    }
    unchanged = {f"{name}{n}": pattern for name, pattern in MODULES.items() for n in range(2)}
    groups = {
        (gene, "wt"): list(embryos(unchanged.get(gene, stripes))) for gene in [*mutant, *unchanged]
    }
    groups |= {
        (gene, "mutant"): list(embryos(pattern)) for gene, pattern in (mutant | unchanged).items()
    }
    found = compare_conditions(patterns(groups), **TEST)
    summary, places = found.summary.set_index("gene"), found.differences
    assert summary["differs"][list(unchanged)].mean() <= 0.05
    assert not summary.loc["gain", "differs"]
    lost = places.query("gene == 'lost' and significant")
    assert len(lost) > 10
    assert (lost["pattern_difference"] < 0).all()
    assert np.abs(CELLS.centres[lost.index % len(CELLS.names), 0] - 0.45).max() < 0.05


def test_too_few_embryos_and_confounded_batches_are_named():
    values = np.random.default_rng(0).random((12, 8))
    groups = {
        ("a", "wt"): values[:6],
        ("a", "m"): values[6:],
        ("b", "wt"): values[:3],
        ("b", "m"): values[:3] + 9,
        ("c", "m"): values,
    }
    batches = {str(n): "May" if n < 6 else "June" for n in range(30)}
    summary = compare_conditions(patterns(groups).assign(batch=batches), **TEST).summary
    assert list(summary["tested"]) == [True, False, False]
    assert list(summary["batch_confounded"]) == [True, False, False]
    assert not summary["differs"][1]
    assert "3 against 3 cannot give a p below 0.1" in summary["note"][1]
    assert "no embryo" in summary["note"][2]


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


def test_a_stage_finds_the_range_that_holds_it():
    labels = {
        "a": ("4-6", "lateral"),
        "b": ("4-6", "dorsal"),
        "c": ("9-10", ""),
        "d": ("5", "dorsal"),
    }
    asked = [
        ("nc14", "lateral"),
        ("5", "dorsal"),
        ("6", "dorsal"),
        ("9", "ventral"),
        ("5", "ventral"),
        ("4", ""),
        ("12", ""),
    ]
    assert [Reference(None, labels).counterpart(*pair) for pair in asked] == [
        "a",
        "d",
        "b",
        "c",
        None,
        None,
        None,
    ]


def test_real_genes_find_themselves_at_least_as_well_as_by_correlation(wu2016):
    values, gene = wu2016.iloc[:, 2:].to_numpy(), pd.factorize(wu2016["gene"])[0]
    held = (wu2016["gene"].duplicated(keep=False) & ~wu2016["gene"].duplicated()).to_numpy()
    means = pd.DataFrame(values[~held]).groupby(gene[~held]).mean()
    plain = np.corrcoef(values[held], means)[: held.sum(), held.sum() :]
    ours = Collection.of(values[~held], gene[~held]).likeness(values[held])
    found = [(np.argsort(-scores)[:, :10] == gene[held, None]).sum() for scores in (ours, plain)]
    assert found[0] >= found[1] > 150
