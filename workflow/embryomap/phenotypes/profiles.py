"""Write the profiles along the AP and DV axes as tables, for each stain and for each gene."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.io.results.tables import Block, write_long_table
from embryomap.patterns import Profile, Traces, without_unused
from embryomap.phenotypes.groups import one_stain_per_embryo
from embryomap.phenotypes.tables import STAIN_LABELS

COARSE_STEPS = {"AP": 2, "DV": 5}  # In percent. At full detail, a screen's tables would be huge.


def write_embryo_profiles(traces: Traces, path: str) -> None:
    """Write profiles.tsv.gz, which has a row for each stain, axis and position."""
    blocks = [
        Block(axis, profile.percent, [profile.values, *_positions_um(sizes, profile)])
        for axis, profile, sizes in _axes(traces)
    ]
    columns = ["axis", "percent", "value"]
    if _has_sizes(traces):
        columns.append("position_um")
    write_long_table(without_unused(traces.rows[STAIN_LABELS]), columns, blocks, path)


def write_gene_profiles(traces: Traces, path: str) -> None:
    """Write gene_profiles.tsv.gz: the mean and spread over the embryos of each gene and condition.

    Its positions in µm are those in an egg of these embryos' mean size.
    """
    traces = one_stain_per_embryo(traces)
    groups = traces.rows.groupby(["gene", "symbol", "condition"])
    group_of_row = groups.ngroup().to_numpy()
    blocks = []
    for axis, profile, sizes in _axes(traces):
        values = pd.DataFrame(profile.values).groupby(group_of_row)
        # A count of NaN leaves a gene out along an axis where none of its embryos has a profile.
        statistics = [values.count().replace(0, np.nan), values.mean(), values.std()]
        mean_sizes = None
        if sizes is not None:
            has_profile = np.isfinite(profile.values).any(axis=1)
            mean_sizes = pd.Series(sizes).where(has_profile).groupby(group_of_row).mean().to_numpy()
        arrays = [statistic.to_numpy(float) for statistic in statistics]
        blocks.append(Block(axis, profile.percent, arrays + _positions_um(mean_sizes, profile)))
    columns = ["axis", "percent", "n_embryos", "mean", "sd"]
    if _has_sizes(traces):
        columns.append("position_um")
    labels = groups.size().index.to_frame(index=False)
    write_long_table(without_unused(labels), columns, blocks, path)


def coarsened(traces: Traces) -> Traces:
    """Return the traces with their profiles averaged over COARSE_STEPS."""
    profiles = {axis: _in_steps(one, COARSE_STEPS[axis]) for axis, one in traces.profiles.items()}
    sides = {side: _in_steps(one, COARSE_STEPS["AP"]) for side, one in traces.sides.items()}
    return replace(traces, profiles=profiles, sides=sides)


def _in_steps(profile: Profile, step: float) -> Profile:
    """Average over steps. A step that a matrix covers only in part lies at that part's middle."""
    _, starts, counts = np.unique(profile.percent // step, return_index=True, return_counts=True)

    def averaged(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, starts, axis=-1) / counts.astype(values.dtype))

    return Profile(averaged(profile.percent), averaged(profile.values))


def _axes(traces: Traces) -> Iterator[tuple[str, Profile, Floats | None]]:
    """Yield each axis's name and profile, and each egg's size along it in µm if any is known."""
    sides = {f"AP {side}": profile for side, profile in traces.sides.items()}
    for axis, profile in {**traces.profiles, **sides}.items():
        sizes = traces.rows["height_um" if axis == "DV" else "length_um"].to_numpy(float)
        yield axis, profile, sizes if _has_sizes(traces) else None


def _has_sizes(traces: Traces) -> bool:
    return bool(traces.rows["length_um"].notna().any())


def _positions_um(sizes: Floats | None, profile: Profile) -> list[Floats]:
    """Return the (rows, places) positions in µm as a list of one column, or of none."""
    return [] if sizes is None else [np.outer(sizes, profile.percent / 100).round(1)]
