"""Fit the gene network.

`fit_network` takes three steps, which the workflow runs as separate jobs so that a changed setting
repeats less: `sweep_network`, `select_network`, and `selected.describe_network`.
"""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from embryomap.annotations import Annotations
from embryomap.arrays import Floats
from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.network.glasso import solve_scaled_path
from embryomap.network.graph import edges_of, select_lambda
from embryomap.network.kernel import bag_kernel, crowding, extract_features, kernel_matrix
from embryomap.network.selected import (
    SelectedNetwork,
    StoredKernel,
    Sweep,
    describe_network,
    selected_network,
)
from embryomap.network.support import agreement_table, edge_support, place_table
from embryomap.network.tables import Network
from embryomap.patterns import Patterns
from embryomap.progress import progress
from embryomap.settings import NetworkSettings, Settings, penalty_for, with_penalty
from embryomap.settings import lambdas as lambda_values

log = logging.getLogger(__name__)

MIN_GENES = 2
MIN_LOCATIONS = 3  # Over two locations, every correlation is 1 or -1.
DROPPED_COLUMNS = ["kind", "name", "symbol", "reason"]
SWEEP_COLUMNS = ["lambda", "genes", "edges", "edges_per_gene", "converged", "violation", "selected"]


def fit_network(
    patterns: Patterns,
    *,
    features: str = NetworkSettings.features,
    statistics: Sequence[str] = NetworkSettings.statistics,
    penalty: str = NetworkSettings.penalty,
    lambdas: Mapping[str, float] | None = None,
    lambda_: float | None = None,
    edges_per_gene: float | None = None,
    tolerance: float = NetworkSettings.tolerance,
    max_sweeps: int = NetworkSettings.max_sweeps,
    resamples: int = NetworkSettings.resamples,
    modules: int = NetworkSettings.modules,
    hub_fraction: float = NetworkSettings.hub_fraction,
    seed: int = Settings.seed,
) -> Network:
    """Link the genes that are expressed in the same places, by the graphical lasso.

    An edge means co-expression that the other genes do not explain. It does not mean regulation.

    Parameters
    ----------
    patterns
        The stains of the genes. If they have several conditions, only the control is used.
    features
        What is kept of each stain: "above_tissue", "above_median" or "raw".
    statistics
        What sums up the stains of a gene: any of "mean", "median" and "max".
    penalty
        "scaled" gives each gene its own penalty, if there are at least 50 genes. "single" is the
        paper's one penalty for all.
    lambdas
        The penalties to fit, such as `{"start": 0.5, "stop": 1, "count": 21}`. A higher lambda
        gives fewer edges. The default depends on `penalty`.
    lambda_, edges_per_gene
        The network is the one at `lambda_` or, without that, the one whose number of edges per
        connected gene is closest to `edges_per_gene`. The default depends on `penalty`.
    tolerance, max_sweeps
        How closely a fit must meet the optimality conditions, and within how many sweeps.
    resamples
        The number of refits that measure each edge's `support`. 0 skips them.
    modules
        The largest number of modules.
    hub_fraction
        The share of connected genes that are called hubs.
    seed
        The seed of the resampling and of the layout.

    Returns
    -------
    Network
        It has the tables `edges`, `modules`, `hubs`, `genes`, `degrees`, `places`, `sweep`,
        `dropped` and `summary`. If there is no edge, `summary` gives the reason.

    Examples
    --------
    >>> network = em.fit_network(patterns)
    >>> network.edges.query("symbol_a == 'sna' or symbol_b == 'sna'")
    >>> network.plot().savefig("network.pdf")
    """
    patterns = patterns.of_control()
    kernel, sweep, dropped = sweep_network(
        patterns,
        features=features,
        statistics=statistics,
        penalty=penalty,
        lambdas=lambdas,
        lambda_=lambda_,
        tolerance=tolerance,
        max_sweeps=max_sweeps,
    )
    network, tables = select_network(
        patterns,
        kernel,
        sweep,
        features=features,
        statistics=statistics,
        penalty=penalty,
        lambda_=lambda_,
        edges_per_gene=edges_per_gene,
        resamples=resamples,
        seed=seed,
    )
    tables |= describe_network(network, modules=modules, hub_fraction=hub_fraction, seed=seed)
    return Network({"dropped": dropped, **tables}, Origin.of(patterns))


def sweep_network(
    patterns: Patterns,
    *,
    features: str,
    statistics: Sequence[str],
    penalty: str,
    lambdas: Mapping[str, float] | None,
    lambda_: float | None,
    tolerance: float,
    max_sweeps: int,
) -> tuple[StoredKernel, Sweep, pd.DataFrame]:
    """Build the kernel, and fit it at every lambda. The keywords are `fit_network`'s.

    Return the kernel, the sweep, and dropped.tsv.
    """
    kernel, dropped = build_kernel(patterns, features, statistics)
    penalty = penalty_for(len(kernel.genes), penalty)
    given = {"lambdas": lambdas, "lambda": lambda_, "edges_per_gene": None}
    values = lambda_values(with_penalty(given, penalty))
    return kernel, sweep_lambdas(kernel.factor, values, tolerance, max_sweeps, penalty), dropped


def select_network(
    patterns: Patterns,
    kernel: StoredKernel,
    sweep: Sweep,
    anatomy: Sequence[Annotations] | None = None,
    *,
    features: str,
    statistics: Sequence[str],
    penalty: str,
    lambda_: float | None,
    edges_per_gene: float | None,
    resamples: int,
    seed: int,
) -> tuple[SelectedNetwork, dict[str, pd.DataFrame]]:
    """Select one network from the sweep, and test its edges. The keywords are `fit_network`'s.

    Return it with the tables `sweep`, `edges` and `places`, and `agreement` if `anatomy` is given.
    """
    given = {"lambdas": None, "edges_per_gene": edges_per_gene}
    target = with_penalty(given, penalty_for(len(kernel.genes), penalty))["edges_per_gene"]
    table = sweep_table(sweep, lambda_, target)
    network = selected_network(kernel, sweep, table)
    values = patterns.values
    if len(network.edges):
        values = extract_features(values, patterns.gene_of_row, features)
    support = edge_support(network, patterns, values, statistics, resamples, seed)
    tables = {
        "sweep": table,
        "edges": network.edge_table().assign(support=support),
        "places": place_table(network, patterns, values),
    }
    if anatomy is not None:
        agreement = agreement_table(kernel, sweep.networks, anatomy)
        tables["agreement"] = agreement.assign(selected=agreement["lambda"] == network.penalty)
    return network, tables


def build_kernel(
    patterns: Patterns, features: str, statistics: Sequence[str]
) -> tuple[StoredKernel, pd.DataFrame]:
    """Return the kernel, and dropped.tsv: the genes and locations that the kernel leaves out."""
    genes = np.array(patterns.genes, object)
    symbols = {gene: patterns.symbols[gene] for gene in genes}

    def no_kernel(reason: str) -> StoredKernel:
        return StoredKernel([], np.zeros((0, 0)), symbols, reason)

    if len(genes) < MIN_GENES:
        reason = f"A network needs {MIN_GENES} genes, and this dataset has {len(genes)}."
        return no_kernel(reason), pd.DataFrame(columns=DROPPED_COLUMNS)

    values = extract_features(patterns.values, patterns.gene_of_row, features)
    kernel = bag_kernel(values, patterns.gene_of_row, statistics)
    rows = [
        ("location", name, "", "the same in every image, after feature processing")
        for name in np.array(patterns.locations)[~kernel.varies]
    ]
    rows += [("gene", gene, symbols[gene], "no pattern") for gene in genes[~kernel.has_pattern]]
    dropped = pd.DataFrame(rows, columns=DROPPED_COLUMNS)
    if kernel.varies.sum() < MIN_LOCATIONS:
        return no_kernel(f"The images differ at fewer than {MIN_LOCATIONS} locations."), dropped
    if kernel.has_pattern.sum() < MIN_GENES:
        return no_kernel(f"Fewer than {MIN_GENES} genes have a pattern."), dropped
    return StoredKernel(list(genes[kernel.has_pattern]), kernel.factor, symbols, ""), dropped


def sweep_lambdas(
    factor: Floats,
    lambdas: Sequence[float],
    tolerance: float = NetworkSettings.tolerance,
    max_sweeps: int = NetworkSettings.max_sweeps,
    penalty: str = "single",
) -> Sweep:
    """Solve the graphical lasso for a kernel's factor at each lambda. Keep what converges."""
    if len(factor) == 0:
        return Sweep({}, {}, np.zeros(0))
    kernel = kernel_matrix(factor)
    crowded = crowding(kernel) if penalty == "scaled" else np.ones(len(kernel))
    networks, violations = {}, {}
    path = solve_scaled_path(kernel, crowded, lambdas, tolerance, max_sweeps)
    for solution in progress(path, "Lambdas", len(lambdas)):
        violations[solution.penalty] = solution.violation
        if solution.converged:
            networks[solution.penalty] = edges_of(solution.precision)
    return Sweep(networks, violations, crowded)


def sweep_table(sweep: Sweep, fixed: float | None, edges_per_gene: float) -> pd.DataFrame:
    """Make sweep.tsv, and select the `fixed` lambda or else the one nearest to `edges_per_gene`.

    A lambda that did not converge has no counts, and is never selected.
    """
    selected = round(fixed, 8) if fixed else select_lambda(sweep.networks, edges_per_gene)
    failed = sorted(set(sweep.violations) - set(sweep.networks))
    if selected in failed or (failed and selected is None):
        culprit = failed[-1] if selected is None else selected
        raise InputError(
            f"The graphical lasso did not converge at lambda {culprit}. "
            "Raise network.max_sweeps, or choose a larger lambda."
        )
    if failed:
        log.warning("The graphical lasso did not converge at lambda %s.", failed)
    rows = []
    for penalty, violation in sorted(sweep.violations.items()):
        row = {
            "lambda": penalty,
            "converged": penalty in sweep.networks,
            # Further digits, and any value near zero, are rounding that differs between machines.
            "violation": float(f"{violation:.1e}") if violation > 1e-12 else 0,
            "selected": penalty == selected,
        }
        if penalty in sweep.networks:
            edges = sweep.networks[penalty]
            genes = len(edges.connected)
            ratio = len(edges) / genes if genes else np.nan
            row |= {"genes": genes, "edges": len(edges), "edges_per_gene": ratio}
        rows.append(row)
    return pd.DataFrame(rows, columns=SWEEP_COLUMNS).round({"edges_per_gene": 3})
