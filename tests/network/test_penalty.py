import numpy as np
import pandas as pd
import pytest

from embryomap.errors import InputError
from embryomap.mesh.cells import given_cells
from embryomap.network.fitting import fit_network
from embryomap.network.glasso import solve_scaled_path
from embryomap.network.kernel import crowding, gene_scales, kernel_matrix
from embryomap.network.tables import along_the_egg
from embryomap.patterns import Patterns

LOCATIONS = 400


def groups(*kinds):
    """For each (size, correlation), genes that share a pattern."""
    rng = np.random.default_rng(0)
    return np.vstack([
        r**0.5 * rng.normal(size=LOCATIONS) + (1 - r) ** 0.5 * rng.normal(size=(size, LOCATIONS))
        for size, r in kinds
    ])  # fmt: skip


def fit(values, **settings):
    genes, names = [f"g{n:03}" for n in range(len(values))], list(map(str, range(LOCATIONS)))
    centres = (np.column_stack(np.divmod(np.arange(LOCATIONS), 10)) + 0.5) / (40, 10)
    rows = pd.DataFrame({"gene": genes, "symbol": genes})
    patterns = Patterns.from_rows(rows, names, values, given_cells(names, centres))
    return fit_network(patterns, **{"features": "raw", "resamples": 0} | settings)


def test_crowding_matches_a_plain_sort():
    kernel = np.corrcoef(groups((150, 0.9), (150, 0.4)))
    means = np.sort(np.abs(kernel))[:, -11:-1].mean(axis=1)
    assert crowding(kernel) == pytest.approx(np.minimum(means / np.quantile(means, 0.75), 1))


def test_each_solution_is_optimal_for_the_penalty_of_each_pair():
    values = groups((14, 0.9), (8, 0.7), (4, 0.6), (5, 0))
    values -= values.mean(axis=1, keepdims=True)
    kernel = kernel_matrix(values / np.linalg.norm(values, axis=1, keepdims=True))
    crowded, lambdas = crowding(kernel), [0.85, 0.75, 0.6, 0.5, 0.3]
    solutions = list(solve_scaled_path(kernel, crowded, lambdas, 1e-6, 500))
    assert [solution.penalty for solution in solutions] == lambdas
    for solution in solutions:
        scales = gene_scales(crowded, solution.penalty)
        precision = solution.precision.toarray() / np.outer(scales, scales)
        penalties = solution.penalty * np.outer(scales, scales)
        gap, linked = np.linalg.inv(precision) - kernel, precision != 0
        assert linked.sum() > len(kernel)
        assert gap[linked] == pytest.approx((penalties * np.sign(precision))[linked], abs=1e-5)
        assert np.all(np.abs(gap) <= penalties + 1e-5)
        assert penalties.min() >= min(solution.penalty, 0.5) - 1e-12


def test_look_alikes_do_not_take_all_edges_and_support_uses_the_same_penalties():
    values = groups((40, 0.9), *[(3, 0.75)] * 5, (20, 0))
    scaled, single = (
        fit(values, penalty=p, lambda_=0.85, resamples=5) for p in ("scaled", "single")
    )
    assert list(single.genes["degree"] > 0) == [True] * 40 + [False] * 35
    assert list(scaled.genes["degree"] > 0) == [True] * 55 + [False] * 20
    assert (scaled.edges.query("gene_a >= 'g040'")["support"] == 1).all()
    assert scaled.genes["penalty"].agg(["min", "max"]).tolist() == [0.5667, 0.85]
    assert scaled.summary["share_connected"][0] == pytest.approx(55 / 75, abs=1e-4)


@pytest.mark.parametrize("lambdas", [None, {"start": 0.5}])
@pytest.mark.parametrize("count", [3, 30, 200])
def test_noise_is_not_linked(count, lambdas):
    assert fit(groups((count, 0)), lambdas=lambdas).edges.empty


def test_a_small_study_keeps_the_single_lambda():
    values = groups((12, 0.7), (5, 0.7), (3, 0.7), (10, 0))
    assert fit(values).edges.equals(fit(values, penalty="single").edges)
    assert list(fit(values).genes["degree"] > 0) == [True] * 20 + [False] * 10
    assert fit(values[:1]).places.empty


@pytest.mark.parametrize("sizes", [[3], [3, 3], [6, 4], [6] * 4, [6] * 10])
@pytest.mark.parametrize("correlation", [0.7, 0.99])
def test_groups_come_back_without_the_lone_genes(sizes, correlation):
    network = fit(groups(*((size, correlation) for size in sizes), (len(sizes) - 1, 0)))
    expected = [*np.repeat(np.arange(len(sizes)) + 1, sizes), *[0] * (len(sizes) - 1)]
    assert list(network.genes["module"]) == expected
    assert network.summary["genes_in_modules"][0] == sum(sizes)


def test_edges_lie_where_their_genes_overlap():
    values = np.zeros((4, LOCATIONS))
    values[0, :80] = values[1, :100] = values[2, 240:320] = values[3, 320:] = 1
    fifths = along_the_egg(fit(values).places, 5)
    assert list(fifths["share_of_edges"]) == pytest.approx([1, 0, 0, 0, 0])
    assert list(fifths["share_of_genes"]) == pytest.approx([0.45, 0.05, 0, 0.25, 0.25])


def test_an_unknown_choice_is_refused():
    values = groups((3, 0.9))
    with pytest.raises(InputError, match="Choose scaled or single"):
        fit(values, penalty="paper")
    with pytest.raises(InputError, match="one of raw, above_median, above_tissue"):
        fit(values, features="Raw")
    with pytest.raises(InputError, match="one of network, sweep, degrees, places"):
        fit(values).plot("modules")
