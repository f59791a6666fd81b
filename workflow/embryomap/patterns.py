"""Each stain in its own egg's coordinates, which no mesh has bent.

The image-by-location matrix, with what its rows and columns stand for.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers
from embryomap.errors import InputError
from embryomap.mesh.cells import Cells, given_cells

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AUTO, MIDLINE, CORTEX, SIDES = "auto", "midline", "cortex", ("dorsal", "ventral")
PLACES = 200
"""Of a profile, along either axis."""
MOST_MAPS = 500
"""The rows up to which a dataset without conditions keeps its maps."""


@dataclass(frozen=True)
class Banding:
    """Where profiles are read. Widths are in percent, as in config.yaml."""

    band: str = AUTO
    width: float = 20
    cortex_width: float = 10
    keeps_maps: bool = True


@dataclass(frozen=True)
class Profile:
    """(rows, places) values at evenly spaced percents. NaN where a row has none."""

    percent: Floats
    values: Floats


@dataclass(frozen=True)
class Traces:
    """`rows` is like that of Patterns, with `length_um` and `height_um`, which may be NaN.

    It also has the embryos that are sure of anterior alone, whose DV profile and map are NaN.
    `profiles` has "AP", from tip to tip, and "DV", from dorsal to ventral; neither, for locations
    without positions. `maps` is (rows, down, along): columns from tip to tip, each from edge to
    edge. Images keep them in a study with conditions, or a dataset of up to MOST_MAPS rows.
    `band` is where "AP" was read. Where that is the cortex, `sides` has the AP profile of each.
    """

    rows: pd.DataFrame
    profiles: Mapping[str, Profile]
    maps: Floats | None = None
    band: str = MIDLINE
    sides: Mapping[str, Profile] = field(default_factory=dict)

    def where(self, keep: "pd.Series[bool] | np.ndarray") -> "Traces":
        keep = np.asarray(keep)
        return Traces(
            self.rows[keep].reset_index(drop=True),
            {axis: replace(p, values=p.values[keep]) for axis, p in self.profiles.items()},
            None if self.maps is None else self.maps[keep],
            self.band,
            {side: replace(p, values=p.values[keep]) for side, p in self.sides.items()},
        )


ROW_KEY = ["image", "scene", "channel"]
ROW_COLUMNS = ["image", "gene", "scene", "channel", "condition"]
LISTED = [*ROW_COLUMNS, "symbol", "batch", "dye", "status", "reason", "suggested_stage"]


@dataclass(frozen=True)
class Patterns:
    """`rows` has ROW_COLUMNS, `symbol`, and under `unsure_of` any axis that is not settled.

    `values` is (rows, locations), higher for more.
    """

    rows: pd.DataFrame
    locations: list[str]
    values: Floats
    layout: Cells | None = None
    control: str | None = None
    stage: str = ""
    traces: Traces | None = None
    """Of the whole dataset, where it was measured from pixels."""
    listing: pd.DataFrame | None = None
    """The LISTED columns of the dataset's rows, with those that were rejected or excluded."""
    view: str = ""

    def __repr__(self) -> str:
        counts = len(self.rows), len(self.genes), len(self.locations)
        return "<Patterns: {:,} images of {:,} genes at {:,} locations>".format(*counts)

    @cached_property
    def cells(self) -> Cells:
        """Without a layout, the locations lie side by side."""
        return self.layout or given_cells(self.locations, None)

    def plot(self, *genes: str) -> "Figure":
        """These genes' mean patterns, or else the most distinct images."""
        # By name, so that a change to a figure reruns no fit.
        figure: Figure = import_module("embryomap.plotting.embryo").plot_patterns(self, genes)
        return figure

    def where(self, keep: "pd.Series[bool] | np.ndarray") -> "Patterns":
        keep = np.asarray(keep)
        rows, listing = self.rows[keep].reset_index(drop=True), self.listing
        if listing is not None:
            # A row that is set aside here was not lost to the study.
            aside = pd.MultiIndex.from_frame(self.rows[~keep][ROW_KEY])
            listing = listing[~pd.MultiIndex.from_frame(listing[ROW_KEY]).isin(aside)]
        return replace(self, rows=rows, values=self.values[keep], listing=listing)

    def of_control(self, control: str | None = None) -> "Patterns":
        """The rows that domains and networks are fitted on. Conditions are never pooled."""
        if control := control or self.control:
            return self.where(self.rows["condition"] == control)
        if len(conditions := sorted(set(self.rows.get("condition", ())))) > 1:
            raise InputError(
                f"These patterns have several conditions ({', '.join(conditions)}), which are "
                "never pooled. Name the control."
            )
        return self

    @cached_property
    def genes(self) -> list[str]:
        return sorted(set(self.rows["gene"]))

    @cached_property
    def gene_of_row(self) -> Integers:
        """Positions in `genes`."""
        return pd.Index(self.genes).get_indexer(pd.Index(self.rows["gene"]))

    @cached_property
    def symbols(self) -> dict[str, str]:
        return dict(zip(self.rows["gene"], self.rows["symbol"], strict=True))

    def gene_means(self) -> Floats:
        """(genes, locations)."""
        return pd.DataFrame(self.values).groupby(self.gene_of_row).mean().to_numpy()

    @cached_property
    def genes_and_symbols(self) -> pd.DataFrame:
        """In the order of `genes`."""
        return pd.DataFrame(
            {"gene": self.genes, "symbol": map(self.symbols.get, self.genes)}, dtype=object
        )

    def means_by_condition(self) -> tuple[pd.DataFrame, Floats]:
        """A row for each gene and condition, with its `n_images`, and their mean patterns."""
        groups = pd.DataFrame(self.values).groupby(
            [self.rows[c] for c in ("gene", "symbol", "condition")]
        )
        return groups.size().rename("n_images").reset_index(), groups.mean().to_numpy()

    def most_distinct(self, count: int) -> "Patterns":
        """Strong patterns of different genes, each as unlike those before it as can be."""
        residual = self.values - self.values.mean(axis=1, keepdims=True)
        available = np.ones(len(residual), bool)
        chosen = np.zeros(len(residual), bool)
        while available.any() and chosen.sum() < count:
            lengths = np.linalg.norm(residual, axis=1)
            row = np.where(available, lengths, -1).argmax()
            chosen[row] = True
            available &= (self.rows["gene"] != self.rows["gene"][row]).to_numpy()
            direction = residual[row] / max(lengths[row], 1e-30)
            residual = residual - np.outer(residual @ direction, direction)
        return self.where(chosen)


def without_unused(rows: pd.DataFrame) -> pd.DataFrame:
    """Scene, channel and condition are written only where a study uses them."""
    unused = [name for name in ROW_COLUMNS[2:] if name in rows and not any(rows[name])]
    return rows.drop(columns=unused)
