"""A map beside tiles, on genes that it has not seen.

Test a way of mapping on genes that the map has not seen.

Tiles, which never saw the data, and the measure by which a map has to beat them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.cocluster.choosing import beats_tiles
from embryomap.cocluster.consensus import adjusted_rand_index
from embryomap.cocluster.mapping import Mapper, as_fitted, standardised, tissue_of
from embryomap.kmeans import k_means, sums_by_label
from embryomap.progress import progress

STARTS = 50


def tile(positions: Points, k: int, seed: int) -> Integers:
    """The most compact of several k-means clusterings of the positions alone."""
    tilings = [k_means(positions, k, rng) for rng in np.random.default_rng(seed).spawn(STARTS)]
    return max(tilings, key=lambda labels: _squares_kept(positions.T, labels))


def explained(values: Floats, labels: Integers) -> float:
    """The share of variance that is left when each image has one value in each region."""
    patterns = _patterns(values)
    return _squares_kept(patterns, labels) / patterns.size if patterns.size else np.nan


def strongest_region(values: Floats, labels: Integers) -> Integers:
    """For each image, where it lies highest above the locations' medians."""
    regions, sums, sizes = _sums(values - np.median(values, axis=0), labels)
    return np.asarray(regions[(sums / sizes).argmax(axis=1)])


def _patterns(values: Floats) -> Floats:
    return standardised(values - np.median(values, axis=0))


def _squares_kept(rows: Floats, labels: Integers) -> float:
    _, sums, sizes = _sums(rows, labels)
    return float(np.sum(sums**2 / sizes))


def _sums(rows: Floats, labels: Integers) -> tuple[Integers, Floats, Integers]:
    """The regions, each row's sum in each, and their sizes."""
    regions, numbered, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return regions, sums_by_label(rows.T, numbered, len(regions)).T, sizes


@dataclass(frozen=True)
class Split:
    """Two maps from disjoint halves of the genes. Each is scored on the other's half."""

    agreement: float
    explained: tuple[float, ...]
    tiles_explained: tuple[float, ...]


def split_genes(gene_of_image: Integers, splits: int, seed: int) -> Iterator[list[Booleans]]:
    """The images of each half. Every k gets the same halves, so that they compare."""
    genes, numbered = np.unique(gene_of_image, return_inverse=True)
    for rng in np.random.default_rng(seed).spawn(splits):
        first = (rng.permutation(len(genes)) % 2 == 0)[numbered]
        yield [first, ~first]


def score_split(whole: Mapper, halves: list[Booleans], tiles: Integers | None) -> Split | None:
    """None if a half has fewer genes with a pattern than there are to be domains."""
    mappers = [_half(whole, images, side) for side, images in enumerate(halves)]
    if any(_patterned_genes(mapper) < whole.k for mapper in mappers):
        return None
    maps = [mapper.labels(list(mapper.restarts())) for mapper in mappers]
    unseen = [mapper.values for mapper in reversed(mappers)]
    return Split(
        adjusted_rand_index(*maps),
        tuple(map(explained, unseen, maps)),
        tuple(np.nan if tiles is None else explained(values, tiles) for values in unseen),
    )


def _half(whole: Mapper, images: Booleans, side: int) -> Mapper:
    """Half the restarts, and a seed of its own: shared starts would pass for agreement."""
    how = whole.fitting
    fitting = replace(how, restarts=-(-how.restarts // 2), seed=how.seed + 1 + side)
    genes = whole.gene_of_image[images]
    return replace(whole, values=whole.values[images], gene_of_image=genes, fitting=fitting)


def _patterned_genes(mapper: Mapper) -> int:
    values, genes = mapper.values, mapper.gene_of_image
    fitted = as_fitted(values, tissue_of(values, genes), mapper.fitting.method)
    return len(np.unique(genes[fitted.any(axis=1)]))


def validate(mapper: Mapper, tiles: Integers | None, splits: int) -> dict[str, Any]:
    """Columns of fit.tsv: means over the splits whose halves can both be mapped."""
    halves = split_genes(mapper.gene_of_image, splits, mapper.fitting.seed)
    scored = (score_split(mapper, pair, tiles) for pair in halves)
    done = [split for split in progress(scored, f"Splits at k = {mapper.k}", splits) if split]
    if not done:
        return {"splits": 0}
    ours = np.array([split.explained for split in done])
    theirs = np.array([split.tiles_explained for split in done])
    return {
        "splits": len(done),
        "half_agreement": round(np.mean([split.agreement for split in done]), 3),
        "explained": round(ours.mean(), 3),
        "tiles_explained": round(theirs.mean(), 3),
        "beats_tiles": None if tiles is None else beats_tiles(ours - theirs),
    }
