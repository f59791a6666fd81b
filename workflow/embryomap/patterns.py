"""Patterns: the expression of each stain at each location, with the embryos that it came from.

The matrix is read through a mesh that is warped onto every embryo. Traces are profiles and maps
that are read straight from the pixels, in each egg's own coordinates, which no mesh has bent.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers
from embryomap.embryos import EMBRYO_ID, OK, EmbryoTables, counted
from embryomap.errors import InputError
from embryomap.mesh.cells import Cells, given_cells
from embryomap.settings import ProfileSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    Flags: TypeAlias = pd.Series[bool] | np.ndarray

ROW_KEY = [EMBRYO_ID, "image", "channel"]  # These tell one stain from every other.
ROW_COLUMNS = ["image", "gene", "scene", "channel", "condition", EMBRYO_ID]  # As in matrix.tsv.gz.
OPTIONAL_COLUMNS = ("scene", "channel", "condition")  # Written only if the study uses them.
# `Patterns.listing` always has these columns, with empty text for what the study does not say.
LISTED = [*ROW_COLUMNS, "symbol", "batch", "dye", "status", "reason", "suggested_stage"]

AUTO, MIDLINE, CORTEX = "auto", "midline", "cortex"  # Bands along which an AP profile is read.
SIDES = ("dorsal", "ventral")  # The cortex of one side alone is a band too.
PLACES = 200  # A profile has this many values, along either axis.
MOST_MAPS = 500  # With more stains and no conditions, a dataset keeps no maps, to stay small.


@dataclass(frozen=True, repr=False)
class Patterns(EmbryoTables):
    """The expression patterns of one dataset, which is one stage and view.

    Attributes
    ----------
    embryos
        A row for each embryo, indexed by `embryo_id`, with every column of your sheet or matrix.
        A column that holds only numbers is numeric.
    stains
        A row for each row of `values`: its `embryo_id`, `gene`, `symbol` and `channel`.
    rows
        The two tables joined. `unsure_of` names any axis whose direction is not settled.
    locations
        The names of the columns of `values`.
    values
        The (stains, locations) matrix, in which a higher value is more expression.
    cells
        The shape and the position of each location.
    traces
        Profiles and maps, if the dataset was measured from images.
    left_out
        The `rows` of the dataset's other stains, each with its `reason`: those that were rejected
        or excluded, and those that serve for AP profiles only.

    Examples
    --------
    >>> patterns = em.open_run("results").patterns()
    >>> patterns.embryos.groupby("condition").size()  # n, however many channels each has
    >>> young = patterns.where(lambda rows: rows["age"] < 45)
    """

    locations: list[str]
    values: Floats
    layout: Cells | None = None
    control: str | None = None
    stage: str = ""
    traces: "Traces | None" = None
    left_out: pd.DataFrame | None = None
    view: str = ""

    def __repr__(self) -> str:
        stains, genes = counted(len(self.stains), "stain"), counted(len(self.genes), "gene")
        embryos = counted(len(self.embryos), "embryo")
        locations = counted(len(self.locations), "location")
        return f"<Patterns: {stains} of {genes} in {embryos}, at {locations}>"

    @cached_property
    def cells(self) -> Cells:
        """The locations' shapes. Without a layout, they lie side by side."""
        return self.layout or given_cells(self.locations, None)

    @cached_property
    def listing(self) -> pd.DataFrame:
        """Every stain that the study set out to measure: `rows`, and then `left_out`."""
        listing = self.rows if "status" in self.rows else self.rows.assign(status=OK)
        if self.left_out is not None and len(self.left_out):
            listing = pd.concat([listing.astype(object), self.left_out.astype(object)])
            listing = listing.reset_index(drop=True).infer_objects()
        return listing.assign(**{name: "" for name in LISTED if name not in listing})

    def plot(self, *genes: str) -> "Figure":
        """Draw the mean patterns of these genes or, without any, the most distinct stains."""
        from embryomap.plotting.embryo import plot_patterns  # Matplotlib is slow to import.

        return plot_patterns(self, genes)

    def where(self, keep: "Flags | Callable[[pd.DataFrame], Flags]") -> "Patterns":
        """Return the stains that `keep` marks, with their embryos and their traces.

        `keep` is a function that gives a flag for each row of a table. It is also asked about the
        stains that are `left_out`, among them those that serve for AP profiles only. Plain flags
        for `rows` can say nothing of those, so none of them is kept.

        Examples
        --------
        >>> young = patterns.where(lambda rows: rows["age"] < 45)
        """
        left_out = self.left_out
        if callable(keep):
            flags = np.asarray(keep(self.listing), bool)
            keep, keep_left_out = flags[: len(self.stains)], flags[len(self.stains) :]
        else:
            keep = np.asarray(keep)
            keep_left_out = self.listing["status"].to_numpy()[len(self.stains) :] != OK
        if left_out is not None:
            left_out = left_out[keep_left_out].reset_index(drop=True)
        kept = self._keeping(keep, values=self.values[keep], left_out=left_out)
        if self.traces is None:
            return kept
        traced = self.traces.rows.reindex(columns=ROW_KEY, fill_value="")
        listed = pd.MultiIndex.from_frame(kept.listing[ROW_KEY])
        return replace(
            kept, traces=self.traces.where(pd.MultiIndex.from_frame(traced).isin(listed))
        )

    def assign(self, **columns: "Mapping[str, Any] | pd.Series") -> "Patterns":
        """Return a copy with further facts about the embryos, each given by `embryo_id`.

        Examples
        --------
        >>> patterns = patterns.assign(batch={"wt_1.czi": "May", "wt_2.czi": "June"})
        """

        def with_facts(tables: EmbryoTables) -> dict[str, Any]:
            ids = tables.embryos.index.to_series()
            embryos = tables.embryos.assign(**{name: ids.map(of) for name, of in columns.items()})
            stains = tables.stains.drop(columns=list(columns), errors="ignore")
            return {"embryos": embryos, "stains": stains}

        traces, left_out = self.traces, self.left_out
        if traces is not None:
            traces = replace(traces, **with_facts(traces))
        if left_out is not None:
            ids = left_out[EMBRYO_ID]
            left_out = left_out.assign(**{name: ids.map(of) for name, of in columns.items()})
        return replace(self, traces=traces, left_out=left_out, **with_facts(self))

    def of_control(self, control: str | None = None) -> "Patterns":
        """Return the control's stains, on which domains and networks are fitted.

        Conditions are never pooled, so patterns with several of them must name their control.
        """
        control = control or self.control
        if control:
            return self.where(lambda rows: rows["condition"] == control)
        conditions = sorted(set(self.rows.get("condition", ())))
        if len(conditions) > 1:
            raise InputError(
                f"These patterns have several conditions ({', '.join(conditions)}), which are "
                "never pooled. Name the control."
            )
        return self

    @cached_property
    def genes(self) -> list[str]:
        """The distinct genes, in alphabetical order."""
        return sorted(set(self.stains["gene"]))

    @cached_property
    def gene_of_row(self) -> Integers:
        """For each stain, the position of its gene in `genes`."""
        return pd.Index(self.genes).get_indexer(pd.Index(self.stains["gene"]))

    @cached_property
    def symbols(self) -> dict[str, str]:
        """The symbol of each gene."""
        return dict(zip(self.stains["gene"], self.stains["symbol"], strict=True))

    @cached_property
    def genes_and_symbols(self) -> pd.DataFrame:
        """A table of `gene` and `symbol`, in the order of `genes`."""
        symbols = [self.symbols[gene] for gene in self.genes]
        return pd.DataFrame({"gene": self.genes, "symbol": symbols}, dtype=object)

    def gene_means(self) -> Floats:
        """Return the (genes, locations) mean of each gene's stains, in the order of `genes`."""
        return pd.DataFrame(self.values).groupby(self.gene_of_row).mean().to_numpy()

    def means_by_condition(self) -> tuple[pd.DataFrame, Floats]:
        """Return a row for each gene and condition, and the (rows, locations) mean patterns.

        `n_images` counts the stains that each mean is taken over.
        """
        labels = [self.rows[name] for name in ("gene", "symbol", "condition")]
        groups = pd.DataFrame(self.values).groupby(labels)
        return groups.size().rename("n_images").reset_index(), groups.mean().to_numpy()

    def most_distinct(self, count: int) -> "Patterns":
        """Return up to `count` strong patterns of different genes, as unlike as they can be.

        Each step takes the pattern of which most is left after those already chosen have been
        projected out, as in a pivoted QR decomposition.
        """
        residual = self.values - self.values.mean(axis=1, keepdims=True)
        available = np.ones(len(residual), bool)
        chosen = np.zeros(len(residual), bool)
        while available.any() and chosen.sum() < count:
            lengths = np.linalg.norm(residual, axis=1)
            row = np.where(available, lengths, -1).argmax()
            chosen[row] = True
            available &= self.gene_of_row != self.gene_of_row[row]
            direction = residual[row] / max(lengths[row], 1e-30)
            residual = residual - np.outer(residual @ direction, direction)
        return self.where(chosen)


@dataclass(frozen=True)
class Banding:
    """Where profiles are read. Widths are in percent, as under `profiles` in the config."""

    band: str = ProfileSettings.band
    width: float = ProfileSettings.width
    cortex_width: float = ProfileSettings.cortex_width
    keeps_maps: bool = True


@dataclass(frozen=True)
class Profile:
    """The (stains, places) values at evenly spaced percents of an axis, or NaN where unknown."""

    percent: Floats
    values: Floats


@dataclass(frozen=True, repr=False)
class Traces(EmbryoTables):
    """The profiles and maps of a dataset's stains.

    Attributes
    ----------
    embryos, stains, rows
        As in Patterns, with each egg's `length_um` and `height_um`, which may be NaN. They also
        have the embryos whose anterior alone is known. The DV profile and map of those are NaN.
    profiles
        "AP" runs from tip to tip, and "DV" from dorsal to ventral. A matrix whose locations have
        no positions has neither.
    maps
        A (stains, down, along) array, whose columns run from tip to tip and each from edge to
        edge. Only images give maps, in a study with conditions or with up to MOST_MAPS stains.
    band
        Where "AP" was read.
    sides
        The AP profile of the dorsal and of the ventral cortex, unless the band is the midline.
    """

    profiles: Mapping[str, Profile]
    maps: Floats | None = None
    band: str = MIDLINE
    sides: Mapping[str, Profile] = field(default_factory=dict)

    def where(self, keep: "Flags") -> "Traces":
        """Return the stains that `keep` marks, with their embryos. It has a flag for each row."""
        keep = np.asarray(keep)

        def kept(profiles: Mapping[str, Profile]) -> dict[str, Profile]:
            return {name: Profile(one.percent, one.values[keep]) for name, one in profiles.items()}

        maps = None if self.maps is None else self.maps[keep]
        return self._keeping(keep, profiles=kept(self.profiles), maps=maps, sides=kept(self.sides))


def without_unused(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns for scene, channel and condition if they are empty throughout."""
    unused = [name for name in OPTIONAL_COLUMNS if name in rows and not any(rows[name])]
    return rows.drop(columns=unused)
