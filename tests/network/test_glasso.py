import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import graphical_lasso

from embryomap.errors import InputError
from embryomap.network.fitting import sweep_lambdas, sweep_table
from embryomap.network.glasso import solve_path
from embryomap.network.graph import edges_of
from embryomap.network.kernel import kernel_matrix, linked_genes


def factor(genes=40, samples=25, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(genes, 3)) @ rng.normal(size=(3, samples))
    values += 0.7 * rng.normal(size=values.shape)
    return values / np.linalg.norm(values, axis=1, keepdims=True)


def kernel(**size):
    return factor(**size) @ factor(**size).T


def violation(matrix, solution):
    """The optimality conditions, from a plain inverse."""
    precision = solution.precision.toarray()
    gap = np.linalg.inv(precision) - matrix
    on_edges = np.abs(gap - solution.penalty * np.sign(precision))
    return np.where(precision != 0, on_edges, np.abs(gap) - solution.penalty).max()


def test_two_genes_have_the_exact_solution():
    (solution,) = solve_path(np.array([[1, -0.8], [-0.8, 1]]), [0.5])
    exact = np.linalg.inv([[1.5, -0.3], [-0.3, 1.5]])
    assert solution.precision.toarray() == pytest.approx(exact, abs=1e-6)
    assert edges_of(solution.precision).partial_correlation == pytest.approx([-0.2], abs=1e-6)


def test_a_pair_just_past_the_penalty_is_an_edge():
    (solution,) = solve_path(np.array([[1, 0.80001], [0.80001, 1]]), [0.8])
    assert len(edges_of(solution.precision)) == 1


@given(st.integers(2, 60), st.integers(3, 40), st.integers(0, 1000))
def test_the_reported_bound_holds(genes, samples, seed):
    matrix = kernel(genes=genes, samples=samples, seed=seed)
    for solution in solve_path(matrix, [0.1, 0.4, 0.7, 0.9, 1.0]):
        assert solution.converged
        assert violation(matrix, solution) <= solution.violation + 1e-9 <= 1.1e-3


@pytest.mark.parametrize(("tolerance", "sweeps"), [(1e-3, 40), (1e-6, 40), (1e-8, 500)])
def test_a_large_network_meets_even_a_tolerance_beyond_single_precision(tolerance, sweeps):
    matrix = kernel(genes=400, samples=60)
    for solution in solve_path(matrix, [0.4, 0.6, 0.8], tolerance=tolerance, max_sweeps=sweeps):
        assert solution.converged
        assert violation(matrix, solution) <= solution.violation + 1e-12 <= 1.01 * tolerance


def test_genes_without_a_link_can_be_left_out():
    vectors = factor(genes=600, samples=60)
    whole = kernel_matrix(vectors)
    linked = linked_genes(vectors, 0.92)
    assert set(np.flatnonzero((np.abs(whole) > 0.92).sum(axis=1) > 1)) <= set(linked)
    assert 20 < len(linked) < 400
    (of_all,), (of_linked,) = (solve_path(k, [0.92]) for k in (whole, whole[linked][:, linked]))
    assert len(edges_of(of_all.precision)) == len(edges_of(of_linked.precision))


def test_scikit_learn_agrees_once_its_diagonal_is_penalised():
    matrix = kernel(genes=25, samples=200)
    (ours,) = solve_path(matrix, [0.3])
    _, theirs = graphical_lasso(matrix + 0.3 * np.eye(25), 0.3, tol=1e-8, enet_tol=1e-10)
    assert ours.precision.toarray() == pytest.approx(theirs, abs=2e-4)


def test_identical_genes_converge():
    (solution,) = solve_path(np.ones((30, 30)), [0.5])
    assert violation(np.ones((30, 30)), solution) < 1e-4


def test_an_unconverged_network_is_never_returned():
    sweep = sweep_lambdas(factor(), [0.2, 1.0], max_sweeps=1)
    assert list(sweep.networks) == [1.0]
    assert sweep.violations[0.2] > 1e-3
    for fixed in (0.2, None):
        with pytest.raises(InputError, match=r"did not converge at lambda 0\.2"):
            sweep_table(sweep, fixed, 2.5)


def test_the_check_values_of_glassofast(wu2016):
    matrix = np.corrcoef(wu2016.iloc[:, 2:])
    expected = {0.9: 364, 0.775: 4188, 0.5: 22_260}
    for solution in solve_path(matrix, list(expected)):
        assert len(edges_of(solution.precision)) == pytest.approx(
            expected[solution.penalty], rel=0.01
        )
        assert violation(matrix, solution) < 1e-3
