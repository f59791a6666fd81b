"""The tables of one k."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.cocluster.em import normalise
from embryomap.cocluster.restarts import fit_restarts
from embryomap.mesh.cells import Cells
from embryomap.patterns import Patterns, without_unused
from embryomap.progress import progress

ROW_LABELS = ["image", "gene", "symbol", "channel", "condition"]


@dataclass(frozen=True)
class CoclusterTables:
    domains: pd.DataFrame
    genes: pd.DataFrame
    domain_weights: pd.DataFrame
    gene_weights: pd.DataFrame
    clusters: pd.DataFrame
    fit: pd.DataFrame


def cocluster_tables(
    patterns: Patterns,
    cells: Cells,
    k: int,
    *,
    restarts: int,
    seed: int,
    max_steps: int,
    tolerance: float,
) -> CoclusterTables:
    """Images and locations that are zero throughout belong to no cluster, and are left out."""
    stained, reached = patterns.values.sum(axis=1) > 0, patterns.values.sum(axis=0) > 0
    values = patterns.values[stained][:, reached]
    summary: dict[str, object] = {"k": k, "images": len(values), "locations": values.shape[1]}
    summary |= dict.fromkeys(("divergence", "converged", "contiguity"))
    if reason := why_not(values, k):
        stained, reached = np.zeros_like(stained), np.zeros_like(reached)
        images = locations = np.zeros((0, k), np.float32)
    else:
        fits = fit_restarts(
            normalise(values),
            k,
            restarts=restarts,
            seed=seed,
            max_steps=max_steps,
            tolerance=tolerance,
        )
        best = min(
            progress(fits, f"Restarts at k = {k}", restarts), key=lambda f: f.divergences[-1]
        )
        images, locations = best.images, best.locations
        summary |= {"divergence": round(best.divergences[-1], 6), "converged": best.converged}
    rows = without_unused(patterns.rows[ROW_LABELS])[stained].reset_index(drop=True)
    places = pd.DataFrame({"location": patterns.locations})[reached].reset_index(drop=True)
    genes, gene_weights = _memberships(rows, images)
    domains, domain_weights = _memberships(places, locations)
    clusters = _cluster_table(
        cells, _spread(domains["cluster"], reached), genes, 0 if reason else k
    )
    if cells.placed and not reason:
        summary["contiguity"] = round(clusters["largest_piece"].sum() / len(domains), 4)
    fit = pd.DataFrame([summary | {"reason": reason}])
    return CoclusterTables(domains, genes, domain_weights, gene_weights, clusters, fit)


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


def _memberships(labels: pd.DataFrame, factor: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's best cluster with its share of the row, and the shares of all clusters."""
    shares = (factor / factor.sum(axis=1, keepdims=True)).astype(np.float32)
    best = labels.assign(cluster=shares.argmax(axis=1) + 1, weight=shares.max(axis=1))
    names = [f"cluster{number + 1}" for number in range(factor.shape[1])]
    return best, labels.join(pd.DataFrame(shares.round(6), columns=names))


def _spread(clusters: pd.Series, present: Booleans) -> Integers:
    labels = np.zeros(len(present), int)
    labels[present] = clusters
    return labels


def _cluster_table(cells: Cells, labels: Integers, genes: pd.DataFrame, k: int) -> pd.DataFrame:
    largest = {labels[piece[0]]: len(piece) for piece in reversed(cells.pieces(labels))}
    rows = []
    for cluster in range(1, k + 1):
        inside, members = labels == cluster, genes["gene"][genes["cluster"] == cluster]
        has_place = inside.any() and cells.placed
        x, y = cells.centres[inside].mean(axis=0).round(3) if has_place else (np.nan, np.nan)
        piece = largest[cluster] if has_place else np.nan
        rows.append((cluster, inside.sum(), piece, len(members), members.nunique(), x, y))
    columns = ["cluster", "n_locations", "largest_piece", "n_images", "n_genes", "x", "y"]
    return pd.DataFrame(rows, columns=columns)
