"""The tables of anterior-posterior and dorsal-ventral profiles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.io.results.tables import Block, write_long_table
from embryomap.patterns import Profile, Traces, without_unused

EMBRYO_KEYS = ["image", "gene", "symbol", "scene", "channel", "condition"]
GENE_KEYS = ["gene", "symbol", "condition"]
MICRONS = "position_um"
COARSE_STEPS = {"AP": 2, "DV": 5}


def coarsened(traces: Traces) -> Traces:
    """In the steps of a screen's tables."""
    profiles = {axis: _in_steps(p, COARSE_STEPS[axis]) for axis, p in traces.profiles.items()}
    sides = {side: _in_steps(p, COARSE_STEPS["AP"]) for side, p in traces.sides.items()}
    return replace(traces, profiles=profiles, sides=sides)


def write_embryo_profiles(traces: Traces, path: str) -> None:
    blocks = [
        Block(axis, profile.percent, [profile.values, *_microns(sizes, profile)])
        for axis, profile, sizes in _axes(traces)
    ]
    columns = ["axis", "percent", "value", *[MICRONS] * _has_sizes(traces)]
    write_long_table(without_unused(traces.rows[EMBRYO_KEYS]), columns, blocks, path)


def write_gene_profiles(traces: Traces, path: str) -> None:
    """Each gene's mean and spread. Its µm are those of its mean egg."""
    genes = traces.rows.groupby(GENE_KEYS)
    gene_of_row, blocks = genes.ngroup().to_numpy(), []
    for axis, profile, sizes in _axes(traces):
        values = pd.DataFrame(profile.values).groupby(gene_of_row)
        parts = [values.count().replace(0, np.nan), values.mean(), values.std()]
        if sizes is not None:
            known = pd.Series(sizes).where(np.isfinite(profile.values).any(axis=1))
            sizes = known.groupby(gene_of_row).mean().to_numpy()
        columns = [*(part.to_numpy(float) for part in parts), *_microns(sizes, profile)]
        blocks.append(Block(axis, profile.percent, columns))
    names = ["axis", "percent", "n_embryos", "mean", "sd", *[MICRONS] * _has_sizes(traces)]
    write_long_table(without_unused(genes.size().reset_index()[GENE_KEYS]), names, blocks, path)


def _in_steps(profile: Profile, step: float) -> Profile:
    """A step that a matrix covers in part lies at the middle of that part."""
    _, firsts, counts = np.unique(profile.percent // step, return_index=True, return_counts=True)
    percent, values = (
        np.add.reduceat(part, firsts, axis=-1) / counts.astype(part.dtype)
        for part in (profile.percent, profile.values)
    )
    return Profile(percent, values)


def _axes(traces: Traces) -> Iterator[tuple[str, Profile, Floats | None]]:
    """With each egg's size along that axis, if any is known."""
    sides = {f"AP {side}": profile for side, profile in traces.sides.items()}
    for axis, profile in {**traces.profiles, **sides}.items():
        sizes = traces.rows["height_um" if axis == "DV" else "length_um"].to_numpy(float)
        yield axis, profile, sizes if _has_sizes(traces) else None


def _has_sizes(traces: Traces) -> bool:
    return bool(traces.rows["length_um"].notna().any())


def _microns(sizes: Floats | None, profile: Profile) -> list[Floats]:
    return [] if sizes is None else [np.outer(sizes, profile.percent / 100).round(1)]
