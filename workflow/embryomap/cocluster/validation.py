"""Test a map of domains on genes that it has not seen, and compare it with tiles.

Tiles are compact regions that are drawn without looking at the data. Expression is smooth, so tiles
explain much of it too, and a map is a finding only if it explains more.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.cocluster.consensus import adjusted_rand_index
from embryomap.cocluster.mapping import Mapper, as_fitted, standardised
from embryomap.kmeans import k_means, sums_by_label
from embryomap.progress import progress
from embryomap.tissue import tissue_of

TILING_STARTS = 50
# A half's restarts only feed its consensus. From our starts, further steps do not improve that.
HALF_STEPS = 40
MIN_GAIN_OVER_TILES = 0.01  # A map must explain this much more of the variance than tiles do.


@dataclass(frozen=True)
class _Split:
    """The scores of two maps, each made from one half of the genes and tested on the other."""

    agreement: float
    explained: list[float]
    tiles_explained: list[float]


def validate(mapper: Mapper, tiles: Integers | None) -> dict[str, Any]:
    """Halve the genes several times, and return the columns of fit.tsv that score the map.

    They are means over the splits in which both halves could be mapped.
    """
    count = mapper.settings.splits
    halvings = split_genes(mapper.gene_of_row, count, mapper.seed)
    scored = (_score_split(mapper, halves, tiles) for halves in halvings)
    splits = [split for split in progress(scored, f"Splits at k = {mapper.k}", count) if split]
    if not splits:
        return {"splits": 0}
    by_map = np.array([split.explained for split in splits])
    by_tiles = np.array([split.tiles_explained for split in splits])
    gains = by_map - by_tiles
    beats_tiles = bool(gains.min() > 0 and gains.mean() >= MIN_GAIN_OVER_TILES)
    return {
        "splits": len(splits),
        "half_agreement": round(np.mean([split.agreement for split in splits]), 3),
        "explained": round(by_map.mean(), 3),
        "tiles_explained": round(by_tiles.mean(), 3),
        "beats_tiles": None if tiles is None else beats_tiles,
    }


def split_genes(gene_of_row: Integers, splits: int, seed: int) -> Iterator[list[Booleans]]:
    """For each split, yield the rows of each half. Every k gets the same halves."""
    genes, numbers = np.unique(gene_of_row, return_inverse=True)
    for rng in np.random.default_rng(seed).spawn(splits):
        gene_is_first = rng.permutation(len(genes)) % 2 == 0
        yield [gene_is_first[numbers], ~gene_is_first[numbers]]


def tile(positions: Points, k: int, seed: int) -> Integers:
    """Label k tiles: the most compact of several k-means clusterings of the positions alone."""
    rngs = np.random.default_rng(seed).spawn(TILING_STARTS)
    tilings = [k_means(positions, k, rng) for rng in rngs]
    return max(tilings, key=lambda labels: _squares_between_regions(positions.T, labels))


def explained(values: Floats, labels: Integers) -> float:
    """Return the share of variance that remains when each stain has one value in each region.

    Each location's median is subtracted first, and each stain is standardised.
    """
    patterns = standardised(values - np.median(values, axis=0))
    if patterns.size == 0:
        return np.nan
    return _squares_between_regions(patterns, labels) / patterns.size


def strongest_region(values: Floats, labels: Integers) -> Integers:
    """Return the region in which each stain lies highest above the locations' medians."""
    regions, sums, sizes = _region_sums(values - np.median(values, axis=0), labels)
    return np.asarray(regions[(sums / sizes).argmax(axis=1)])


def _score_split(whole: Mapper, halves: list[Booleans], tiles: Integers | None) -> _Split | None:
    """Map and score both halves. Return None if one has fewer than k genes with a pattern."""
    mappers = [_half_mapper(whole, rows, side) for side, rows in enumerate(halves)]
    if any(_count_patterned_genes(mapper) < whole.k for mapper in mappers):
        return None
    maps = [mapper.labels(list(mapper.restarts())) for mapper in mappers]
    unseen = [mapper.values for mapper in reversed(mappers)]
    return _Split(
        adjusted_rand_index(*maps),
        [explained(values, labels) for values, labels in zip(unseen, maps, strict=True)],
        [np.nan if tiles is None else explained(values, tiles) for values in unseen],
    )


def _half_mapper(whole: Mapper, rows: Booleans, side: int) -> Mapper:
    """Give a half its own seed, since shared starts would look like agreement."""
    settings = replace(whole.settings, restarts=math.ceil(whole.settings.restarts / 2))
    if settings.method != "paper":
        settings = replace(settings, max_steps=min(settings.max_steps, HALF_STEPS))
    seed = whole.seed + 1 + side
    return Mapper(whole.values[rows], whole.gene_of_row[rows], whole.k, settings, seed)


def _count_patterned_genes(mapper: Mapper) -> int:
    values, genes = mapper.values, mapper.gene_of_row
    fitted = as_fitted(values, tissue_of(values, genes), mapper.settings.method)
    return len(np.unique(genes[fitted.any(axis=1)]))


def _squares_between_regions(rows: Floats, labels: Integers) -> float:
    """Return the sum of squares after each value is replaced by its row's mean in its region."""
    _, sums, sizes = _region_sums(rows, labels)
    return float(np.sum(sums**2 / sizes))


def _region_sums(rows: Floats, labels: Integers) -> tuple[Integers, Floats, Integers]:
    """Return the regions' labels, the (rows, regions) sums, and the regions' sizes."""
    regions, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return regions, sums_by_label(rows.T, numbers, len(regions)).T, sizes
