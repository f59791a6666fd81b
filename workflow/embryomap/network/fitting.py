"""The network in one call. The workflow runs the same steps as jobs, so that less is redone.

From a matrix to the kernel between its genes.

The graphical lasso over a range of lambdas.

Select one network from the sweep.

The modules of the selected network.

The `support` column of edges.tsv.

places.tsv: where on the embryo the edges lie.

Hubs, degrees and a layout for the selected network.

agreement.tsv: how well the edges agree with the curators' anatomy terms.
"""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from embryomap.annotations import Annotations, restrict
from embryomap.arrays import Floats
from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.network.graph import (
    Edges,
    edges_of,
    find_modules,
    informative,
    jaccard_of_pairs,
    lay_out,
    mean_jaccard,
    select_lambda,
)
from embryomap.network.kernel import bag_kernel, bag_statistics, kernel_matrix, process
from embryomap.network.penalty import crowding, regions, returns_once, solve_scaled_path
from embryomap.network.selected import SelectedNetwork, StoredKernel, Sweep, selected_network
from embryomap.network.tables import Network
from embryomap.patterns import Patterns
from embryomap.progress import progress
from embryomap.settings import lambdas as lambda_values
from embryomap.settings import penalty_for, with_penalty

log = logging.getLogger(__name__)


def choose_network(sweep: Sweep, fixed: float | None, edges_per_gene: float) -> pd.DataFrame:
    """sweep.tsv. A lambda that did not converge has no counts, and is never selected."""
    selected = round(fixed, 8) if fixed else select_lambda(sweep.networks, edges_per_gene)
    failed = sorted(set(sweep.violations) - set(sweep.networks))
    if selected in failed or (failed and selected is None):
        raise InputError(
            f"The graphical lasso did not converge at lambda {selected or failed[-1]}. "
            "Raise network.max_sweeps, or choose a larger lambda."
        )
    if failed:
        log.warning("The graphical lasso did not converge at lambda %s.", failed)
    rows = []
    for penalty, violation in sorted(sweep.violations.items()):
        edges = sweep.networks.get(penalty)
        counts = (np.nan, np.nan) if edges is None else (len(edges.connected), len(edges))
        ratio = counts[1] / counts[0] if counts[0] else np.nan
        bound = float(f"{violation:.1e}") if violation > 1e-12 else 0
        rows.append((penalty, *counts, ratio, edges is not None, bound, penalty == selected))
    columns = ["lambda", "genes", "edges", "edges_per_gene", "converged", "violation", "selected"]
    return pd.DataFrame(rows, columns=columns).round({"edges_per_gene": 3})


def describe(
    network: SelectedNetwork, module_table: pd.DataFrame, hub_fraction: float, seed: int
) -> dict[str, pd.DataFrame]:
    modules = network.labels(module_table)
    x, y = lay_out(network.edges, modules, seed).round(2).T
    penalties = ((network.penalty or np.nan) * network.scales**2).round(4)
    return {
        "genes": network.genes.assign(
            degree=network.degrees, module=modules, x=x, y=y, penalty=penalties
        ),
        "hubs": network.hub_table(hub_fraction),
        "degrees": network.degree_table(),
        "summary": network.summary(modules),
    }


FEWEST_GENES = 2
FEWEST_LOCATIONS = 3


def build_kernel(
    patterns: Patterns, features: str, statistics: Sequence[str]
) -> tuple[StoredKernel, pd.DataFrame]:
    """The kernel, and a table of the genes and locations that it leaves out."""
    genes, symbols = np.array(patterns.genes, object), patterns.symbols
    background = {gene: symbols[gene] for gene in genes}
    dropped: list[tuple[str, str, str, str]] = []
    kept: list[str] = []
    factor: Floats = np.zeros((0, 0))
    if len(genes) < FEWEST_GENES:
        reason = f"A network needs {FEWEST_GENES} genes, and this dataset has {len(genes)}."
    else:
        gene_of_row = patterns.gene_of_row
        kernel = bag_kernel(
            process(patterns.values, gene_of_row, features), gene_of_row, statistics
        )
        constant = np.array(patterns.locations)[~kernel.varies]
        dropped += [
            ("location", name, "", "the same in every image, after feature processing")
            for name in constant
        ]
        dropped += [
            ("gene", gene, symbols[gene], "no pattern") for gene in genes[~kernel.has_pattern]
        ]
        if kernel.varies.sum() < FEWEST_LOCATIONS:
            reason = f"The images differ at fewer than {FEWEST_LOCATIONS} locations."
        elif kernel.has_pattern.sum() < FEWEST_GENES:
            reason = f"Fewer than {FEWEST_GENES} genes have a pattern."
        else:
            reason, kept, factor = "", list(genes[kernel.has_pattern]), kernel.factor
    table = pd.DataFrame(dropped, columns=["kind", "name", "symbol", "reason"])
    return StoredKernel(kept, factor, background, reason), table


def module_table(network: SelectedNetwork, count: int) -> pd.DataFrame:
    modules = find_modules(network.edges.positive_adjacency(len(network.kernel.genes)), count)
    table = network.genes.assign(cluster=modules, degree=network.degrees)[modules > 0]
    return table.sort_values(["cluster", "degree", "gene"], ascending=[True, False, True])


COLUMNS = ["location", "x", "y", "share_of_edges", "share_of_genes"]


def place_table(network: SelectedNetwork, patterns: Patterns, features: str) -> pd.DataFrame:
    """A positive edge lies where both of its genes are above their means, by their product.

    A gene lies where an edge with its own copy would, which is what the edges are set beside.
    """
    alike = network.edges.partial_correlation > 0
    if not alike.any():
        return pd.DataFrame(columns=COLUMNS)
    values = process(patterns.values, patterns.gene_of_row, features)
    means = bag_statistics(values, patterns.gene_of_row, ["mean"])[:, 0]
    means = means[pd.Index(patterns.genes).get_indexer(pd.Index(network.kernel.genes))]
    excess = sparse.csr_array(np.maximum(means - means.mean(axis=1, keepdims=True), 0))
    edges = _shares(excess[network.edges.first[alike]] * excess[network.edges.second[alike]])
    x, y = np.where(patterns.cells.placed, patterns.cells.centres, np.nan).round(4).T
    columns = patterns.locations, x, y, edges, _shares(excess * excess)
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def _shares(overlaps: sparse.csr_array) -> Floats:
    """Of each location, where every row that lies anywhere counts once."""
    totals = overlaps.sum(axis=1)
    weights = np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    return np.asarray(weights @ overlaps / max(np.count_nonzero(totals), 1)).round(7)


def edge_support(
    network: SelectedNetwork,
    patterns: Patterns,
    *,
    features: str,
    statistics: Sequence[str],
    resamples: int,
    seed: int,
) -> Floats:
    """The share of resampled networks, under the same penalties, that hold each edge."""
    if network.penalty is None or not len(network.edges) or not resamples:
        return np.full(len(network.edges), np.nan)
    gene_of_row = patterns.gene_of_row
    position = pd.Index(patterns.genes).get_indexer(pd.Index(network.kernel.genes))
    edges = network.edges
    edges = Edges(position[edges.first], position[edges.second], edges.partial_correlation)
    scales = np.ones(len(patterns.genes))
    scales[position] = network.scales
    values, patches = (
        process(patterns.values, gene_of_row, features),
        regions(patterns.cells.centres),
    )
    returned = [
        returns_once(edges, values, gene_of_row, patches, statistics, network.penalty, rng, scales)
        for rng in progress(np.random.default_rng(seed).spawn(resamples), "Resamples", resamples)
    ]
    return np.asarray(np.mean(returned, axis=0).round(4))


def sweep_lambdas(
    factor: Floats,
    lambdas: Sequence[float],
    tolerance: float = 1e-3,
    max_sweeps: int = 500,
    penalty: str = "single",
) -> Sweep:
    """Only a network that has converged is kept."""
    if not len(factor):
        return Sweep({}, {}, np.zeros(0))
    kernel = kernel_matrix(factor)
    sweep = Sweep({}, {}, crowding(kernel) if penalty == "scaled" else np.ones(len(kernel)))
    path = solve_scaled_path(kernel, sweep.crowding, lambdas, tolerance, max_sweeps)
    for solution in progress(path, "Lambdas", len(lambdas)):
        sweep.violations[solution.penalty] = solution.violation
        if solution.converged:
            sweep.networks[solution.penalty] = edges_of(solution.precision)
    return sweep


def fit_network(
    patterns: Patterns,
    *,
    features: str = "above_tissue",
    statistics: Sequence[str] = ("mean",),
    penalty: str = "scaled",
    lambdas: Mapping[str, float] | None = None,
    lambda_: float | None = None,
    edges_per_gene: float | None = None,
    tolerance: float = 1e-3,
    max_sweeps: int = 500,
    resamples: int = 50,
    modules: int = 12,
    hub_fraction: float = 0.05,
    seed: int = 0,
) -> Network:
    """Fit the graphical lasso to the control's genes. The keywords are those under `network`."""
    patterns = patterns.of_control()
    kernel, dropped = build_kernel(patterns, features, statistics)
    penalty = penalty_for(len(kernel.genes), penalty)
    given = {"lambdas": lambdas, "lambda": lambda_, "edges_per_gene": edges_per_gene}
    settings = with_penalty(given, penalty)
    sweep = sweep_lambdas(kernel.factor, lambda_values(settings), tolerance, max_sweeps, penalty)
    choice = choose_network(sweep, lambda_, settings["edges_per_gene"])
    network = selected_network(kernel, sweep, choice)
    support = edge_support(
        network, patterns, features=features, statistics=statistics, resamples=resamples, seed=seed
    )
    tables = {
        "dropped": dropped,
        "sweep": choice,
        "edges": network.edge_table().assign(support=support),
        "places": place_table(network, patterns, features),
        "modules": module_table(network, modules),
    }
    tables |= describe(network, tables["modules"], hub_fraction, seed)
    return Network(tables, Origin.of(patterns))


AGREEMENT_COLUMNS = [
    "lambda",
    "connected_genes",
    "edges",
    "jaccard",
    "agreement",
    "agreement_connected",
]


def agreement_table(
    kernel: StoredKernel, networks: Mapping[float, Edges], anatomy: Sequence[Annotations]
) -> pd.DataFrame:
    """Linked genes' mean Jaccard index, over that of all pairs, and of pairs of connected genes."""
    rows = []
    for source in anatomy:
        background = list(kernel.background)
        of_dataset = informative(restrict(source, background))
        of_kernel = of_dataset[pd.Index(background).get_indexer(pd.Index(kernel.genes))]
        everyone = mean_jaccard(of_dataset)
        for penalty, edges in sorted(networks.items()):
            if len(edges):
                linked = jaccard_of_pairs(of_kernel, edges.first, edges.second).mean()
                baselines: Floats = np.array([everyone, mean_jaccard(of_kernel[edges.connected])])
                ratios = linked / np.where(baselines > 0, baselines, np.nan)
                rows.append(
                    (penalty, len(edges.connected), len(edges), round(linked, 4), *ratios.round(3))
                )
    return pd.DataFrame(rows, columns=AGREEMENT_COLUMNS)
