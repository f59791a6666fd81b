"""How far a network's edges can be trusted, and where on the embryo they come from."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from embryomap.annotations import Annotations, restrict
from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.network.glasso import solve_path
from embryomap.network.graph import Edges, edges_of, informative, jaccard_of_pairs, mean_jaccard
from embryomap.network.kernel import bag_kernel, kernel_matrix, linked_genes, rescale
from embryomap.network.selected import SelectedNetwork, StoredKernel
from embryomap.patterns import Patterns
from embryomap.progress import progress
from embryomap.tissue import mean_by_gene

# Neighbouring locations are not independent, so they are resampled together, in a grid of patches.
PATCHES_ALONG = 10
PATCHES_ACROSS = 4

PLACE_COLUMNS = ["location", "x", "y", "share_of_edges", "share_of_genes"]
AGREEMENT_COLUMNS = [
    "lambda", "connected_genes", "edges", "jaccard", "agreement", "agreement_connected",
]  # fmt: skip


def edge_support(
    network: SelectedNetwork,
    patterns: Patterns,
    features: Floats,
    statistics: Sequence[str],
    resamples: int,
    seed: int,
) -> Floats:
    """Return the share of resampled networks that have each edge, or NaN without resamples.

    Each resampled network is fitted with the same lambda and the same scale for each gene.
    """
    if network.penalty is None or len(network.edges) == 0 or resamples == 0:
        return np.full(len(network.edges), np.nan)
    # A gene without a pattern may get one in a resample, so all of the dataset's genes take part.
    index = _indices_in(patterns.genes, network.kernel.genes)
    edges = network.edges
    edges = Edges(index[edges.first], index[edges.second], edges.partial_correlation)
    scales = np.ones(len(patterns.genes))
    scales[index] = network.scales
    patches, genes = find_patches(patterns.cells.centres), patterns.gene_of_row
    returned = [
        edges_that_return(edges, features, genes, patches, statistics, network.penalty, rng, scales)
        for rng in progress(np.random.default_rng(seed).spawn(resamples), "Resamples", resamples)
    ]
    return np.asarray(np.mean(returned, axis=0).round(4))


def find_patches(centres: Points) -> list[Integers]:
    """Divide the locations into compact patches of about equal size."""
    patches: list[Integers] = []
    for strip in np.array_split(np.argsort(centres[:, 0], kind="stable"), PATCHES_ALONG):
        from_the_top = strip[np.argsort(centres[strip, 1], kind="stable")]
        patches += [patch for patch in np.array_split(from_the_top, PATCHES_ACROSS) if len(patch)]
    return patches


def edges_that_return(
    edges: Edges,
    features: Floats,
    gene_of_row: Integers,
    patches: Sequence[Integers],
    statistics: Sequence[str],
    penalty: float,
    rng: np.random.Generator,
    scales: Floats | float = 1.0,
) -> Booleans:
    """Fit the network to one resample, and say which edges are in it with the same sign.

    The patches are drawn with replacement, and so are the stains of each gene.
    """
    drawn_patches = rng.integers(len(patches), size=len(patches))
    locations = np.concatenate([patches[index] for index in drawn_patches])
    rows_by_gene, stain_counts = np.argsort(gene_of_row, kind="stable"), np.bincount(gene_of_row)
    genes, first_rows = gene_of_row[rows_by_gene], stain_counts.cumsum() - stain_counts
    drawn_rows = rows_by_gene[first_rows[genes] + rng.integers(stain_counts[genes])]

    gene_count = len(stain_counts)
    kernel = bag_kernel(features[drawn_rows], genes, statistics, locations)
    kept_scales = np.full(gene_count, scales)[kernel.has_pattern]
    linked = linked_genes(kernel.factor / kept_scales[:, None], penalty)
    if len(linked) < 2:
        return np.zeros(len(edges), bool)
    rescaled = rescale(kernel_matrix(kernel.factor[linked]), kept_scales[linked])
    (solution,) = solve_path(rescaled, [penalty])
    if not solution.converged:
        raise ArithmeticError(f"A resampled network did not converge at lambda {penalty}.")
    solved_genes = np.flatnonzero(kernel.has_pattern)[linked]
    resampled = _edge_codes(edges_of(solution.precision), solved_genes, gene_count)
    return np.isin(_edge_codes(edges, np.arange(gene_count), gene_count), resampled)


def place_table(network: SelectedNetwork, patterns: Patterns, features: Floats) -> pd.DataFrame:
    """Make places.tsv: each location's share of the positive edges, and of the genes' patterns.

    An edge lies where both of its genes are above their means, in proportion to the product of the
    two excesses. For comparison, a gene lies where an edge with a copy of itself would.
    """
    edges = network.edges
    is_positive = edges.partial_correlation > 0
    if not is_positive.any():
        return pd.DataFrame(columns=PLACE_COLUMNS)
    means = mean_by_gene(features, patterns.gene_of_row)
    means = means[_indices_in(patterns.genes, network.kernel.genes)]
    excess = sparse.csr_array(np.maximum(means - means.mean(axis=1, keepdims=True), 0))
    of_edges = _mean_shares(excess[edges.first[is_positive]] * excess[edges.second[is_positive]])
    x, y = np.where(patterns.cells.placed, patterns.cells.centres, np.nan).round(4).T
    columns = patterns.locations, x, y, of_edges, _mean_shares(excess * excess)
    return pd.DataFrame(dict(zip(PLACE_COLUMNS, columns, strict=True)))


def agreement_table(
    kernel: StoredKernel, networks: Mapping[float, Edges], anatomy: Sequence[Annotations]
) -> pd.DataFrame:
    """Make agreement.tsv: whether linked genes share more anatomy terms than other pairs do.

    `jaccard` is the mean Jaccard index of linked genes' terms. `agreement` divides it by the mean
    of all pairs, and `agreement_connected` by the mean of all pairs of connected genes.
    """
    rows = []
    background = list(kernel.background)
    for source in anatomy:
        dataset_terms = informative(restrict(source, background))
        terms = dataset_terms[_indices_in(background, kernel.genes)]
        of_all_pairs = mean_jaccard(dataset_terms)
        for penalty, edges in sorted(networks.items()):
            if len(edges) == 0:
                continue
            of_edges = jaccard_of_pairs(terms, edges.first, edges.second).mean()
            baselines = np.array([of_all_pairs, mean_jaccard(terms[edges.connected])])
            ratios = (of_edges / np.where(baselines > 0, baselines, np.nan)).round(3)
            rows.append((penalty, len(edges.connected), len(edges), round(of_edges, 4), *ratios))
    return pd.DataFrame(rows, columns=AGREEMENT_COLUMNS)


def _indices_in(all_genes: Sequence[str], genes: Sequence[str]) -> Integers:
    return pd.Index(all_genes).get_indexer(pd.Index(genes))


def _edge_codes(edges: Edges, genes: Integers, gene_count: int) -> Integers:
    """Encode each edge's genes and sign as one integer. `genes` renumbers the edges' ends."""
    pairs = genes[edges.first] * gene_count + genes[edges.second]
    return np.where(edges.partial_correlation > 0, pairs, -pairs)


def _mean_shares(overlaps: sparse.csr_array) -> Floats:
    """Scale each row to sum to 1, and return the mean of the rows that are not all zero."""
    totals = overlaps.sum(axis=1)
    weights = np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    return np.asarray(weights @ overlaps / max(np.count_nonzero(totals), 1)).round(7)
