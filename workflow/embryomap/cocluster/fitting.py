"""The tables of one k."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.cocluster.choosing import too_few_genes
from embryomap.cocluster.consensus import Consensus, fit_consensus, fit_images
from embryomap.cocluster.em import normalise
from embryomap.cocluster.mapping import METHODS, Fitting, Mapper, as_fitted, tissue_of
from embryomap.cocluster.tables import FIT_COLUMNS, Domains
from embryomap.cocluster.validation import strongest_region, tile, validate
from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.mesh.cells import Cells
from embryomap.mesh.template import TYPICAL_ASPECT
from embryomap.patterns import Patterns, without_unused
from embryomap.progress import progress

ROW_LABELS = ["image", "gene", "symbol", "scene", "channel", "condition"]
CLUSTER_COLUMNS = ["cluster", "n_locations", "largest_piece", "n_images", "n_genes", "x", "y"]

Tables = dict[str, pd.DataFrame]


def fit_domains(
    patterns: Patterns,
    k: int,
    *,
    method: str = "above_tissue",
    restarts: int = 20,
    max_steps: int = 2000,
    tolerance: float = 3e-5,
    splits: int = 3,
    seed: int = 0,
) -> Domains:
    """Co-cluster the control's images and the locations into k domains.

    The genes are halved `splits` times, to set the map beside tiles on genes it has not seen.
    Images without a pattern and locations that are zero throughout are in no cluster.
    Where the data cannot support k, the tables are empty and `fit` has the reason.
    """
    if k < 2 or restarts < 1:
        raise InputError(f"k must be at least 2 and restarts at least 1, not {k} and {restarts}.")
    if method not in METHODS:
        raise InputError(f'method is "{method}", but must be one of {", ".join(METHODS)}.')
    patterns, fitting = patterns.of_control(), Fitting(method, restarts, max_steps, tolerance, seed)
    tables = _tables(patterns, patterns.cells, k, fitting, splits)
    return Domains({**tables, "patterns": patterns}, Origin.of(patterns))


def _tables(patterns: Patterns, cells: Cells, k: int, fitting: Fitting, splits: int) -> Tables:
    reached = patterns.values.sum(axis=0) > 0
    values, gene_of_row = patterns.values[:, reached], patterns.gene_of_row
    fitted = values
    if values.size:
        fitted = as_fitted(values, tissue_of(values, gene_of_row), fitting.method)
    stained = fitted.any(axis=1)
    values = values[stained]
    summary = dict.fromkeys(FIT_COLUMNS) | {
        "k": k,
        "images": len(values),
        "locations": values.shape[1],
    }
    rows = without_unused(patterns.rows[ROW_LABELS])[stained].reset_index(drop=True)
    places = pd.DataFrame({"location": patterns.locations})[reached].reset_index(drop=True)
    if reason := too_few_genes(k, len(patterns.genes)) or why_not(values, k):
        return _empty_tables(rows[:0], places[:0], summary | {"reason": reason})
    mapper = Mapper(values, gene_of_row[stained], k, fitting)
    positions = cells.centres[reached] * (TYPICAL_ASPECT, 1)
    tiles = tile(positions, k, fitting.seed) if cells.placed else None
    summary |= validate(mapper, tiles, splits)
    tables, scores = _map_tables(mapper, normalise(fitted[stained]), rows, places, cells, reached)
    tables |= _tile_tables(rows, places, values, tiles)
    return tables | {"fit": pd.DataFrame([summary | scores])}


def _map_tables(
    mapper: Mapper,
    data: Floats,
    rows: pd.DataFrame,
    places: pd.DataFrame,
    cells: Cells,
    reached: Booleans,
) -> tuple[Tables, dict[str, Any]]:
    """The map's tables, and its columns of fit.tsv."""
    k = mapper.k
    fits = list(progress(mapper.restarts(), f"Restarts at k = {k}", mapper.fitting.restarts))
    consensus = _from_anterior(mapper.consensus(fits), cells.centres[reached])
    best = min(fits, key=lambda fit: fit.divergences[-1])
    final = fit_consensus(data, consensus)
    genes, gene_weights = _memberships(rows, final.images)
    domains, domain_weights = _memberships(places, final.locations, consensus.labels)
    # One restart always agrees with itself, which says nothing.
    known = 1 if len(fits) > 1 else np.nan
    domains["stability"] = known * consensus.location_stability.round(3)
    clusters = _cluster_table(cells, _spread(domains["cluster"], reached), genes, k)
    clusters["stability"] = known * consensus.domain_stability.round(3)
    scores = {
        "divergence": round(final.divergences[-1], 5),
        "best_restart_divergence": round(fit_images(data, best.locations).divergences[-1], 5),
        "restarts": len(fits),
        "restarts_converged": sum(fit.converged for fit in fits),
        "stability": round(known * consensus.domain_stability.mean(), 3),
        "adjusted_rand": round(known * consensus.agreement, 3),
        "contiguity": round(clusters["largest_piece"].sum(skipna=False) / len(domains), 4),
    }
    tables = {"domains": domains, "genes": genes, "clusters": clusters}
    return tables | {"domain_weights": domain_weights, "gene_weights": gene_weights}, scores


def _tile_tables(
    rows: pd.DataFrame, places: pd.DataFrame, values: Floats, tiles: Integers | None
) -> Tables:
    if tiles is None:
        return {"tiles": places[:0].assign(cluster=0), "tile_genes": rows[:0].assign(cluster=0)}
    return {
        "tiles": places.assign(cluster=tiles + 1),
        "tile_genes": rows.assign(cluster=strongest_region(values, tiles) + 1),
    }


def shuffled_domains(patterns: Patterns, k: int, **fitting: Any) -> pd.DataFrame:
    """domains.tsv, from the matrix with its rows and its columns in a random order."""
    patterns, rng = patterns.of_control(), np.random.default_rng(fitting["seed"])
    cells = patterns.cells
    rows, columns = (rng.permutation(size) for size in patterns.values.shape)
    names, polygons = [cells.names[i] for i in columns], [cells.polygons[i] for i in columns]
    moved = replace(cells, names=names, centres=cells.centres[columns], polygons=polygons)
    shuffled = Patterns.from_rows(
        patterns.rows.iloc[rows], names, patterns.values[np.ix_(rows, columns)]
    )
    return _tables(shuffled, moved, k, Fitting(**fitting), splits=0)["domains"]


def _empty_tables(rows: pd.DataFrame, places: pd.DataFrame, summary: dict[str, Any]) -> Tables:
    genes, gene_weights = _memberships(rows, np.zeros((0, 1)))
    domains, domain_weights = _memberships(places, np.zeros((0, 1)))
    return _tile_tables(rows, places, np.zeros(0), None) | {
        "domains": domains.assign(stability=np.nan),
        "genes": genes,
        "domain_weights": domain_weights,
        "gene_weights": gene_weights,
        "clusters": pd.DataFrame(columns=[*CLUSTER_COLUMNS, "stability"]),
        "fit": pd.DataFrame([summary]),
    }


def _from_anterior(consensus: Consensus, centres: Points) -> Consensus:
    means = pd.DataFrame(centres).groupby(consensus.labels).mean().round(6)
    return consensus.renumbered(np.lexsort((means[1], means[0])))


def why_not(values: Floats, k: int) -> str:
    """The model cannot tell more clusters apart than there are different rows, or columns."""
    for name, vectors in (
        ("images with different patterns", values),
        ("different locations", values.T),
    ):
        shapes = vectors / vectors.sum(axis=1, keepdims=True) * vectors.shape[1]
        if (count := len({shape.tobytes() for shape in shapes.round(4)})) < k:
            return f"{k} co-clusters need at least {k} {name}, and this dataset has {count}."
    return ""


def _memberships(
    labels: pd.DataFrame, factor: Floats, best: Integers | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's best cluster with its share of the row, and the shares of all clusters."""
    shares = (factor / factor.sum(axis=1, keepdims=True)).astype(np.float32)
    best = shares.argmax(axis=1) if best is None else best
    assigned = labels.assign(cluster=best + 1, weight=shares[np.arange(len(best)), best])
    names = [f"cluster{number + 1}" for number in range(factor.shape[1])]
    return assigned, labels.join(pd.DataFrame(shares.round(6), columns=names))


def _spread(clusters: pd.Series, present: Booleans) -> Integers:
    labels = np.zeros(len(present), int)
    labels[present] = clusters
    return labels


def _cluster_table(cells: Cells, labels: Integers, genes: pd.DataFrame, k: int) -> pd.DataFrame:
    largest = {labels[piece[0]]: len(piece) for piece in reversed(cells.pieces(labels))}
    rows = []
    for cluster in range(1, k + 1):
        inside, members = labels == cluster, genes["gene"][genes["cluster"] == cluster]
        x, y = cells.centres[inside].mean(axis=0).round(3) if cells.placed else (np.nan, np.nan)
        piece = largest[cluster] if cells.placed else np.nan
        rows.append((cluster, inside.sum(), piece, len(members), members.nunique(), x, y))
    return pd.DataFrame(rows, columns=CLUSTER_COLUMNS)
