"""Fit the domains of one k, and make their tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.cocluster.choosing import too_few_genes
from embryomap.cocluster.consensus import Consensus, fit_consensus, fit_stains
from embryomap.cocluster.em import normalise
from embryomap.cocluster.mapping import METHODS, Mapper, as_fitted
from embryomap.cocluster.tables import FIT_COLUMNS, Domains
from embryomap.cocluster.validation import strongest_region, tile, validate
from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.mesh.cells import Cells
from embryomap.mesh.template import TYPICAL_ASPECT
from embryomap.patterns import Patterns, without_unused
from embryomap.progress import progress
from embryomap.settings import CoclusteringSettings, Settings
from embryomap.tissue import is_unstained, tissue_of

STAIN_LABELS = ["image", "gene", "symbol", "scene", "channel", "condition", "embryo_id"]
CLUSTER_COLUMNS = ["cluster", "n_locations", "largest_piece", "n_images", "n_genes", "x", "y"]

Tables = dict[str, pd.DataFrame]


def fit_domains(
    patterns: Patterns,
    k: int,
    *,
    method: str = CoclusteringSettings.method,
    restarts: int = CoclusteringSettings.restarts,
    max_steps: int = CoclusteringSettings.max_steps,
    tolerance: float = CoclusteringSettings.tolerance,
    splits: int = CoclusteringSettings.splits,
    seed: int = Settings.seed,
) -> Domains:
    """Divide the embryo into k domains that express the same genes.

    Parameters
    ----------
    patterns
        The stains to cluster. If they have several conditions, only the control is used.
    k
        The number of domains, at least 2.
    method
        "above_tissue" subtracts the background of tissue first. "paper" fits the values as they
        were measured, as Zhang et al. (2013) did.
    restarts
        The number of fits from different starts. Their consensus gives the domains.
    max_steps, tolerance
        A fit stops after `max_steps`, or when a step lowers the divergence by less than the share
        `tolerance`.
    splits
        How often the genes are halved, to test the map on genes that it has not seen. 0 skips this.
    seed
        The seed of every random step.

    Returns
    -------
    Domains
        `domains` has each location's cluster, numbered from anterior, and `genes` has each stain's.
        Stains without a pattern, and locations that are zero in every stain, are left out. `fit`
        scores the map. If the data cannot support k domains, the other tables are empty and `fit`
        gives the reason.

    Examples
    --------
    >>> found = em.fit_domains(em.read_matrix("values.tsv.gz", "locations.tsv"), k=10)
    >>> found.genes.query("symbol == 'sna'")
    >>> found.plot().savefig("domains.pdf")
    """
    if k < 2 or restarts < 1:
        raise InputError(f"k must be at least 2 and restarts at least 1, not {k} and {restarts}.")
    if method not in METHODS:
        raise InputError(f'method is "{method}", but must be one of {", ".join(METHODS)}.')
    settings = CoclusteringSettings(
        method=method, restarts=restarts, max_steps=max_steps, tolerance=tolerance, splits=splits
    )
    patterns = patterns.of_control()
    tables = _fit_tables(patterns, k, settings, seed)
    return Domains({**tables, "patterns": patterns}, Origin.of(patterns))


def shuffled_domains(patterns: Patterns, k: int, *, seed: int, **settings: Any) -> pd.DataFrame:
    """Make domains.tsv from the matrix with its rows and columns in a random order.

    This is the paper's check that the order plays no part. The keywords are `fit_domains`'s,
    except for `splits`.
    """
    patterns, rng = patterns.of_control(), np.random.default_rng(seed)
    rows, columns = (rng.permutation(size) for size in patterns.values.shape)
    cells = replace(
        patterns.cells,
        names=[patterns.cells.names[column] for column in columns],
        centres=patterns.cells.centres[columns],
        polygons=[patterns.cells.polygons[column] for column in columns],
    )
    values = patterns.values[np.ix_(rows, columns)]
    shuffled = Patterns.from_rows(patterns.rows.iloc[rows], cells.names, values, cells)
    return fit_domains(shuffled, k, splits=0, seed=seed, **settings).domains


def _fit_tables(patterns: Patterns, k: int, settings: CoclusteringSettings, seed: int) -> Tables:
    is_used = patterns.values.sum(axis=0) > 0  # Of each location.
    values, gene_of_row = patterns.values[:, is_used], patterns.gene_of_row
    fitted = values
    if values.size:
        fitted = as_fitted(values, tissue_of(values, gene_of_row), settings.method)
    # Of each stain. The noise of an unstained embryo would otherwise be given a domain.
    has_pattern = fitted.any(axis=1) & ~is_unstained(patterns.values, patterns.rows.get("measure"))
    values, fitted = values[has_pattern], fitted[has_pattern]
    stains = without_unused(patterns.rows[STAIN_LABELS])[has_pattern].reset_index(drop=True)
    locations = pd.DataFrame({"location": patterns.locations})[is_used].reset_index(drop=True)

    fit_row: dict[str, Any] = dict.fromkeys(FIT_COLUMNS)
    fit_row |= {"k": k, "images": len(stains), "locations": len(locations)}
    if reason := _why_k_is_too_large(k, values, len(patterns.genes)):
        return _empty_tables(stains, locations, fit_row | {"reason": reason})

    cells, tiles = patterns.cells, None
    if cells.placed:
        tiles = tile(cells.centres[is_used] * (TYPICAL_ASPECT, 1), k, seed)
    mapper = Mapper(values, gene_of_row[has_pattern], k, settings, seed)
    fit_row |= validate(mapper, tiles)
    tables, scores = _map_tables(mapper, normalise(fitted), stains, locations, cells, is_used)
    tables |= _tile_tables(stains, locations, values, tiles)
    return tables | {"fit": pd.DataFrame([fit_row | scores])}


def _why_k_is_too_large(k: int, values: Floats, genes: int) -> str:
    """Return the reason, or "". There can be no more clusters than distinct rows or columns."""
    if reason := too_few_genes(k, genes):
        return reason
    sides = {"stains with different patterns": values, "different locations": values.T}
    for name, vectors in sides.items():
        shapes = vectors / vectors.sum(axis=1, keepdims=True) * vectors.shape[1]
        count = len({shape.tobytes() for shape in shapes.round(4)})
        if count < k:
            return f"{k} co-clusters need at least {k} {name}, and this dataset has {count}."
    return ""


def _map_tables(
    mapper: Mapper,
    data: Floats,
    stains: pd.DataFrame,
    locations: pd.DataFrame,
    cells: Cells,
    is_used: Booleans,
) -> tuple[Tables, dict[str, Any]]:
    """Fit the map, and return its tables and its columns of fit.tsv."""
    k = mapper.k
    fits = list(progress(mapper.restarts(), f"Restarts at k = {k}", mapper.settings.restarts))
    consensus = _number_from_anterior(mapper.consensus(fits), cells.centres[is_used])
    if len(fits) == 1:  # One restart always agrees with itself, which says nothing.
        consensus = replace(
            consensus,
            location_stability=np.full(len(locations), np.nan),
            domain_stability=np.full(k, np.nan),
            agreement=np.nan,
        )
    final = fit_consensus(data, consensus)
    genes, gene_weights = _membership_tables(stains, final.stains)
    domains, domain_weights = _membership_tables(locations, final.locations, consensus.labels)
    cell_labels = np.zeros(len(is_used), int)
    cell_labels[is_used] = domains["cluster"]
    clusters = _cluster_table(cells, cell_labels, genes, k)
    tables = {
        "domains": domains.assign(stability=consensus.location_stability.round(3)),
        "genes": genes,
        "clusters": clusters.assign(stability=consensus.domain_stability.round(3)),
        "domain_weights": domain_weights,
        "gene_weights": gene_weights,
    }
    best = min(fits, key=lambda fit: fit.divergences[-1])
    scores = {
        "divergence": round(final.divergences[-1], 5),
        "best_restart_divergence": round(fit_stains(data, best.locations).divergences[-1], 5),
        "restarts": len(fits),
        "restarts_converged": sum(fit.converged for fit in fits),
        "stability": round(consensus.domain_stability.mean(), 3),
        "adjusted_rand": round(consensus.agreement, 3),
        "contiguity": round(clusters["largest_piece"].sum(skipna=False) / len(domains), 4),
    }
    return tables, scores


def _number_from_anterior(consensus: Consensus, centres: Points) -> Consensus:
    x, y = pd.DataFrame(centres).groupby(consensus.labels).mean().round(6).to_numpy().T
    return consensus.renumbered(np.lexsort((y, x)))


def _membership_tables(
    rows: pd.DataFrame, factor: Floats, labels: Integers | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows with their own cluster and its weight, and with the weights of all clusters.

    A row's weights sum to 1. Unless `labels` are given, its cluster is that of its largest weight.
    """
    weights = (factor / factor.sum(axis=1, keepdims=True)).astype(np.float32)
    if labels is None:
        labels = weights.argmax(axis=1)
    assigned = rows.assign(cluster=labels + 1, weight=weights[np.arange(len(labels)), labels])
    names = [f"cluster{number + 1}" for number in range(factor.shape[1])]
    return assigned, rows.join(pd.DataFrame(weights.round(6), columns=names))


def _cluster_table(cells: Cells, labels: Integers, genes: pd.DataFrame, k: int) -> pd.DataFrame:
    """Make clusters.tsv. `labels` has each cell's domain, or 0."""
    # Pieces come largest first, so in reverse each domain's largest is the one that stays.
    largest_piece = {labels[piece[0]]: len(piece) for piece in reversed(cells.pieces(labels))}
    rows = []
    for cluster in range(1, k + 1):
        inside, members = labels == cluster, genes["gene"][genes["cluster"] == cluster]
        x, y = cells.centres[inside].mean(axis=0).round(3) if cells.placed else (np.nan, np.nan)
        piece = largest_piece[cluster] if cells.placed else np.nan
        rows.append((cluster, inside.sum(), piece, len(members), members.nunique(), x, y))
    return pd.DataFrame(rows, columns=CLUSTER_COLUMNS)


def _tile_tables(
    stains: pd.DataFrame, locations: pd.DataFrame, values: Floats, tiles: Integers | None
) -> Tables:
    """Make tiles.tsv and tile_genes.tsv, which are empty if there are no tiles."""
    if tiles is None:
        locations, stains = locations.head(0), stains.head(0)
        return {"tiles": locations.assign(cluster=0), "tile_genes": stains.assign(cluster=0)}
    return {
        "tiles": locations.assign(cluster=tiles + 1),
        "tile_genes": stains.assign(cluster=strongest_region(values, tiles) + 1),
    }


def _empty_tables(stains: pd.DataFrame, locations: pd.DataFrame, fit_row: dict[str, Any]) -> Tables:
    """Make the tables of a map that was not fitted. Only fit.tsv has a row."""
    genes, gene_weights = _membership_tables(stains.head(0), np.zeros((0, 1)))
    domains, domain_weights = _membership_tables(locations.head(0), np.zeros((0, 1)))
    return _tile_tables(stains, locations, np.zeros(0), None) | {
        "domains": domains.assign(stability=np.nan),
        "genes": genes,
        "domain_weights": domain_weights,
        "gene_weights": gene_weights,
        "clusters": pd.DataFrame(columns=[*CLUSTER_COLUMNS, "stability"]),
        "fit": pd.DataFrame([fit_row]),
    }
