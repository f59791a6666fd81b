import networkx as nx
import numpy as np
import pytest

from embryomap.network.graph import Edges, find_hubs, power_law_fit, select_lambda
from embryomap.network.kernel import bag_kernel, kernel_matrix
from embryomap.network.layout import lay_out
from embryomap.network.modules import find_modules


def edges(graph):
    first, second = np.array(graph.edges, int).reshape(-1, 2).T
    return Edges(first, second, np.full(len(first), 0.1))


def modules(graph, count):
    return find_modules(edges(graph).positive_adjacency(len(graph)), count)


@pytest.mark.parametrize("statistic", ["mean", "median", "max"])
def test_the_kernel_is_the_correlation_of_bag_statistics(statistic):
    values = np.random.default_rng(0).random((12, 30))
    gene = np.array([2, 0, 1, 0, 2, 2, 3, 1, 0, 0, 3, 3])
    expected = np.corrcoef([getattr(np, statistic)(values[gene == g], axis=0) for g in range(4)])
    assert kernel_matrix(bag_kernel(values, gene, [statistic]).factor) == pytest.approx(expected)


def test_several_statistics_add_their_covariances():
    values = np.random.default_rng(0).random((3, 4, 30))
    total = np.cov(values.mean(axis=1)) + np.cov(values.max(axis=1))
    kernel = bag_kernel(values.reshape(12, 30), np.repeat(range(3), 4), ["mean", "max"])
    scale = np.sqrt(np.diag(total))
    assert kernel_matrix(kernel.factor) == pytest.approx(total / np.outer(scale, scale))


def test_constant_locations_and_flat_genes_are_dropped():
    values = np.array([[5, 1, 2, 4.0], [5, 3, 3, 3], [5, 2, 1, 0]])
    kernel = bag_kernel(values, np.arange(3), ["mean"])
    assert list(kernel.varies) == [False, True, True, True]
    assert list(kernel.has_pattern) == [True, False, True]


def test_lambda_is_selected_by_edges_per_connected_gene():
    networks = {
        p: edges(nx.complete_graph(n)) for p, n in {0.5: 11, 0.6: 6, 0.7: 6, 0.8: 3, 1: 0}.items()
    }
    assert select_lambda(networks, 2.5) == 0.7
    assert select_lambda({1: networks[1]}, 2.5) is None


def test_isolated_pairs_do_not_use_up_the_modules():
    planted = nx.planted_partition_graph(4, 20, 0.5, 0.01, seed=0)
    labels = modules(
        nx.disjoint_union_all([planted, *[nx.path_graph(2)] * 30, *[nx.path_graph(3)] * 5]), 4
    )
    assert sorted(map(tuple, map(np.unique, labels[:80].reshape(4, 20)))) == [
        (1,),
        (2,),
        (3,),
        (4,),
    ]
    assert not labels[80:].any()


def test_a_clique_is_not_cut_to_reach_the_count():
    labels = modules(nx.disjoint_union(nx.complete_graph(7), nx.complete_graph(9)), 12)
    assert list(labels) == [2] * 7 + [1] * 9


def test_hubs_are_the_top_share_with_their_ties():
    assert list(find_hubs(np.array([0] * 100 + [9, 7, 7] + [2] * 37), 0.05)) == [100, 101, 102]
    assert not len(find_hubs(np.full(40, 3), 0.05))


def test_the_exponent_of_an_exact_power_law():
    degrees = np.repeat([1, 2, 4, 8], [48, 12, 3, 1])
    assert power_law_fit(degrees) == pytest.approx((2, 1))


def test_modules_are_laid_out_apart():
    graph = nx.planted_partition_graph(3, 12, 0.8, 0.02, seed=0)
    positions = lay_out(edges(graph), np.append(modules(graph, 3), 0), seed=0)
    groups = positions[:36].reshape(3, 12, 2)
    nearest = np.linalg.norm(groups[:, :, None] - groups.mean(axis=1), axis=3).argmin(axis=2)
    assert (nearest == np.arange(3)[:, None]).all()
    assert np.isnan(positions[36]).all()
