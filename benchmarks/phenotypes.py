"""Boundaries, shifts, differences and penetrance, from synthetic images on real outlines."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import boundaries
from benchmarks.boundaries import CONTROL, PERCENT, bump, domain, named_rows
from benchmarks.conditions import EVE_TROUGHS, aged, named
from benchmarks.painted_pools import (
    MUTANT,
    Draw,
    measured,
    normal_places,
    paintable,
    painted,
    reader,
    study,
    traces,
)
from benchmarks.painting import real_outlines
from benchmarks.simulated_embryos import real_profiles, without_stripes
from embryomap import compare_conditions, find_boundaries
from embryomap.arrays import Points
from embryomap.measure.sources import Row
from embryomap.mesh.polygon import vertical_extent
from embryomap.patterns import Patterns

OUTLINES = 60  # At most so many real outlines are painted on.
POOL = 30  # The embryos that are painted for each treatment and shape.
GENES = 40  # The genes on which error rates are measured.
INTERVALS = 100  # The intervals on which coverage is measured.
STUDIES = 120  # The studies on which penetrance is measured.
# Each shape has a function from displacements to profiles, and says whether it is fluorescent.
SHAPES = {
    "boundary": (lambda by: domain(by - 100, 47 + by, 1.5), False),
    "domain": (lambda by: bump(52 + by, 5.5), True),
}
# One side of a comparison lists pools, with the number of embryos from each and their batch.
Side = Sequence[tuple[str, int, str]]
UNCHANGED: dict[str, tuple[Side, Side]] = {
    "paler slide": ([("plain", 15, "")], [("pale", 15, "")]),
    "darker batch": ([("plain", 9, "a"), ("dark", 1, "b")], [("plain", 1, "a"), ("dark", 9, "b")]),
    "5 varied mutants": ([("plain", 20, "")], [("varied", 5, "")]),
    "another taper": ([("pointed", 15, "")], [("blunt", 15, "")]),
}
SHIFTED: tuple[Side, Side] = [("plain", 15, "")], [("moved", 15, "")]
Pools = Mapping[str, Sequence[Patterns]]  # Each treatment has a pool for each shape.


def known_boundaries(outlines: Sequence[Points]) -> Iterator[str]:
    by = np.random.default_rng(0).uniform(-1, 1, len(outlines))
    rows, truth = named_rows("g", [CONTROL] * len(by)), np.column_stack([20 + by, 47 + by])
    for fluorescent, cutout in product((True, False), (False, True)):
        read = reader(outlines, fluorescent=fluorescent, cutout=cutout)
        found = boundaries.measure(read(rows, domain(20 + by, 47 + by, 0.75))).boundaries
        found = found.query("axis == 'AP' and stripe == '1'").set_index("image")
        errors = (found[["start", "end"]].reindex(rows["image"]) - truth).dropna()
        near = errors[errors.abs().max(axis=1) <= 1]
        yield (
            f"{'fluorescent' if fluorescent else 'purple'} {'cut-outs' if cutout else 'photos'}: "
            f"{len(errors)} of {len(rows)} read, bias {errors.mean().round(2).tolist()}, sd "
            f"{errors.std().round(2).tolist()}, worst {errors.abs().max().max():.2f}; "
            f"{len(errors) - len(near)} off by over 1, and the rest have sd {near.std().max():.2f}"
        )


def real_boundaries(outlines: Sequence[Points], data: Path) -> Iterator[str]:
    embryos, shifts = boundaries.kruppel(reader(outlines), data)
    source, _ = boundaries.kruppel(boundaries.as_given, data)
    for name in boundaries.EDGES:
        alike = (embryos - source)[name].abs() <= 0.5
        yield (
            f"Kr {name}: of {len(embryos)} ({embryos[name].notna().sum()} read), "
            f"{(embryos[name].abs() <= 0.5).sum()} within 0.5 of the plain definition and "
            f"{alike.sum()} of our reading of the source; bias {embryos[name].mean():+.2f}; "
            f"{len(shifts)} shifts within {shifts[name].abs().max():.2f}"
        )
    seven = boundaries.seven_stripes(reader(outlines), data)
    yield f"eve: all seven stripes in {seven.sum()} of {len(seven)}"


def taper(outline: Points) -> float:
    """Return the height at a fifth of the length, divided by that at four fifths."""
    top, bottom = vertical_extent(
        outline, np.quantile(outline[:, 0], [0, 1]) @ [[4, 1], [1, 4]] / 5
    )
    return float((bottom - top)[0] / (bottom - top)[1])


def paint_pools(outlines: Sequence[Points]) -> Pools:
    ranked, third = sorted(outlines, key=taper), len(outlines) // 3
    places = partial(normal_places, POOL)
    treatments: dict[str, tuple[Any, Sequence[Points], dict[str, Any]]] = {
        "plain": (places(1), outlines, {}),
        "moved": (places(1) + 2, outlines, {}),
        "pale": (places(1), outlines, {"gain": 0.35}),
        "dark": (places(1), outlines, {"gain": 1.8, "background": 0.15}),
        "varied": (places(3), outlines, {"noise": 0.03}),
        "pointed": (places(0.5), ranked[:third], {}),
        "blunt": (places(0.5), ranked[-third:], {}),
    }
    return {
        name: [
            painted(shape(by), eggs, 2 * seed + glows, fluorescent=glows, **style)
            for shape, glows in SHAPES.values()
        ]
        for seed, (name, (by, eggs, style)) in enumerate(treatments.items())
    }


def drawn(pools: Pools, sides: tuple[Side, Side], genes: int, seed: int = 0) -> list[list[Draw]]:
    """Draw each gene's embryos from the pools. The genes take the shapes in turn.

    They are drawn with replacement, so that they are independent.
    """
    rng = np.random.default_rng(seed)
    return [
        [
            (pool, rng.integers(len(pool.rows), size=count), condition, batch)
            for condition, side in zip((CONTROL, MUTANT), sides, strict=True)
            for name, count, batch in side
            for pool in [pools[name][gene % len(SHAPES)]]
        ]
        for gene in range(genes)
    ]


def end_shifts(genes: list[list[Draw]]) -> pd.DataFrame:
    """Return the measured shift of each gene's posterior edge."""
    shifts = find_boundaries(study(genes, with_maps=False)).shifts
    return shifts.query("stripe == '1' and measure == 'end'")


def error_rates(pools: Pools) -> Iterator[str]:
    read = sum(len(pool.rows) for some in pools.values() for pool in some)
    yield f"pools: {read} of {POOL * len(SHAPES) * len(pools)} images read"
    for name, sides in UNCHANGED.items():
        summary = compare_conditions(study(drawn(pools, sides, GENES))).summary
        ends = end_shifts(drawn(pools, sides, INTERVALS, 1))
        covered = (ends["low"] <= 0) & (ends["high"] >= 0)
        yield (
            f"{name}: {summary['differs'].sum()} of {summary['tested'].sum()} genes differ; "
            f"{summary['n_abnormal'].sum() / summary['n_scored'].sum():.1%} of mutants abnormal; "
            f"{covered.mean():.1%} of {len(ends)} intervals cover; "
            f"mean shift {ends['shift'].mean():+.2f}"
        )
    # Among unchanged genes, since shifts everywhere would ease the correction.
    others = drawn(pools, (SHIFTED[0], SHIFTED[0]), 3 * GENES, 3)
    ends = end_shifts(drawn(pools, SHIFTED, GENES, 2) + others)
    found = (ends["fdr"] <= 0.05).groupby(ends["gene"] < f"g{GENES:04}").sum()
    yield f"shift of 2: found in {found[True]} of {GENES}, and in {found[False]} of {len(others)}"


def penetrance(
    outlines: Sequence[Points], data: Path, ages: tuple[int, int], studies: int
) -> Iterator[str]:
    """Score studies of 20 real wild types against 20 others, 5 of which lose two eve stripes."""
    source = aged(real_profiles(data)["eve"], *ages)
    eve = paintable(source.to_numpy(float))
    cut = [without_stripes(p, *EVE_TROUGHS[n % 4 :: 2][:2]) for n, p in enumerate(eve)]
    whole, lacking = painted(eve, outlines, 20), painted(np.array(cut), outlines, 21)
    pairs = whole.rows.reset_index().merge(lacking.rows.reset_index(), on="image")
    rng, genes = np.random.default_rng(0), []
    for _ in range(studies):
        normal, abnormal = rng.permutation(pairs[["index_x", "index_y"]].to_numpy())[:40].T
        wild = [(whole, normal[:20], CONTROL, ""), (whole, normal[20:35], MUTANT, "")]
        genes.append([*wild, (lacking, abnormal[35:], MUTANT, "")])
    patterns = study(genes)
    names = np.concatenate([pool.rows["image"][at] for gene in genes for pool, at, *_ in gene])
    stated = dict(zip(patterns.embryos.index, source.index[names.astype(int)], strict=True))
    found = named(
        patterns.assign(age=stated), {str(n) for n in range(40 * studies) if n % 40 >= 35}
    )
    right = (found["missed"] == 0) & (found["false"] <= 1)
    yield (
        f"5 of 20 lack two eve stripes, from {len(pairs)} embryos of {ages} min: all named with at "
        f"most one false call in {right.sum()} of {studies}; {found['missed'].sum()} missed, "
        f"{found['false'].sum()} false; {found['differs'].sum()} differ"
    )


def bicoid(data: Path) -> Iterator[str]:
    paths = sorted((data / "bicoid-sections/upright").glob("*.tif"))
    found = measured([Row(path.name, str(path), anterior="down", dorsal="left") for path in paths])
    profiles = traces(found).profiles["AP"].values
    fifths = profiles.reshape(len(profiles), 5, -1).mean(axis=2)
    peak = PERCENT[profiles.argmax(axis=1)].max()
    spot = 100 * found.cells.centres[found.values.argmax(axis=1), 0].max()
    yield (
        f"real Bicoid sections, {traces(found).band}: each fifth is below the one before in "
        f"{(np.diff(fifths) < 0).all(axis=1).sum()} of {len(paths)}; the profile peaks before "
        f"{peak:.0f}%, and the matrix before {spot:.0f}%"
    )


def run(data: Path) -> Iterator[str]:
    outlines = real_outlines(data, OUTLINES)
    yield f"{len(outlines)} outlines"
    yield from known_boundaries(outlines)
    yield from real_boundaries(outlines, data)
    yield from error_rates(paint_pools(outlines))
    yield from penetrance(outlines, data, (30, 63), STUDIES)
    yield from bicoid(data)
