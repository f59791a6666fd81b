"""Synthetic embryos, painted and then measured once, from which many studies are drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from scipy.special import ndtri

from benchmarks.boundaries import CONTROL, PERCENT, Reader
from benchmarks.common import elastic_mesh
from benchmarks.painting import paint
from embryomap.arrays import Floats, Integers, Points
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import EVERYTHING
from embryomap.measure.gathering import gather
from embryomap.measure.outlining import outline_file
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import Row
from embryomap.measure.stains import usable_stains
from embryomap.mesh.cells import triangle_cells
from embryomap.patterns import Banding, Patterns, Profile, Traces

LENGTH = 300  # An egg's length, in pixels.
GAIN, GAIN_SPREAD = 0.6, 0.15  # The median gain of the stain, and the SD of its logarithm.
MUTANT = "mutant"
# A draw is a pool, the embryos that are taken from it, their condition, and their staining batch.
Draw = tuple[Patterns, Integers, str, str]
mesh = cache(elastic_mesh)


def measured(rows: Sequence[Row]) -> Patterns:
    """Measure images by the workflow's own steps, leaving out those that are rejected."""
    stacks, elastic = StackSettings(), mesh(311)
    found = {row.embryo_id: outline_file(row.path, "", stacks, "", "") for row in rows}
    chunk = measure_chunk(usable_stains(rows, found), elastic, stacks, banding=Banding())
    sheet = pd.DataFrame({"image": list(found), "embryo_id": list(found)})
    sheet = sheet.assign(gene="", symbol="", used_for=EVERYTHING, unsure_of="")
    patterns = gather(sheet, [chunk], elastic.template.location_names, "all")
    return replace(patterns, layout=triangle_cells(elastic.template))


def traces(patterns: Patterns) -> Traces:
    assert patterns.traces
    return patterns.traces


def painted(
    profiles: Floats, outlines: Sequence[Points], seed: int, gain: float = 1, **style: Any
) -> Patterns:
    """Paint each profile on an outline with a random gain, and measure the images.

    The images are named 0, 1, 2 and so on.
    """
    rng = np.random.default_rng(seed)
    order = np.resize(rng.permutation(len(outlines)), len(profiles)).tolist()
    gains = GAIN * gain * rng.lognormal(0, GAIN_SPREAD, len(profiles))
    style = {"length": LENGTH} | style
    return _read(
        paint(outlines[index], profile, gain=own, seed=int(rng.integers(2**32)), **style)
        for index, profile, own in zip(order, profiles, gains, strict=True)
    )


def reader(outlines: Sequence[Points], **style: Any) -> Reader:
    def read(rows: pd.DataFrame, values: Floats) -> Traces:
        found = traces(painted(paintable(values), outlines, 0, **style))
        named = rows.iloc[found.rows["image"].astype(int)].reset_index(drop=True)
        return found.with_rows(named.assign(length_um=np.nan, height_um=np.nan))

    return read


def paintable(profiles: Floats) -> Floats:
    """Return the profiles with their gaps filled, scaled to a height of 1."""
    whole = np.array([np.interp(PERCENT, PERCENT[~np.isnan(p)], p[~np.isnan(p)]) for p in profiles])
    return np.asarray(whole / whole.max(axis=1, keepdims=True))


def normal_places(count: int, spread: float) -> Floats:
    """Return normal quantiles with a mean of exactly 0 and exactly this SD.

    Pools that are made from them differ by nothing but chance.
    """
    quantiles = ndtri((np.arange(count) + 0.5) / count)
    return np.asarray(spread * quantiles / quantiles.std())


def study(genes: Sequence[Sequence[Draw]], with_maps: bool = True) -> Patterns:
    """Assemble a study from each gene's draws. Without maps, it has only the AP profiles."""
    draws = [draw for gene in genes for draw in gene]
    labels = [
        (f"g{number:04}", condition, batch)
        for number, gene in enumerate(genes)
        for _, taken, condition, batch in gene
        for _ in taken
    ]
    rows = pd.DataFrame(labels, columns=["gene", "condition", "batch"])
    rows = rows.assign(**dict.fromkeys(["scene", "channel", "unsure_of"], ""), symbol=rows["gene"])
    rows = rows.assign(image=rows.index.astype(str), length_um=np.nan, height_um=np.nan)
    along = np.concatenate([traces(pool).profiles["AP"].values[at] for pool, at, *_ in draws])
    maps = [np.asarray(traces(pool).maps)[at] for pool, at, *_ in draws if with_maps]
    return draws[0][0].with_rows(
        rows,
        values=np.concatenate([pool.values[at] for pool, at, *_ in draws]),
        control=CONTROL,
        traces=Traces.from_rows(
            rows, {"AP": Profile(PERCENT, along)}, np.vstack(maps) if maps else None
        ),
    )


def _read(images: Iterable[NDArray[np.uint8]]) -> Patterns:
    with TemporaryDirectory() as folder:
        rows = []
        for number, image in enumerate(images):
            rows.append(Row(f"{number}", f"{folder}/{number}.tif", flip="none"))
            Image.fromarray(image).save(rows[-1].path)
        return measured(rows)
