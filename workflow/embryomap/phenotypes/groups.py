"""Gather the embryos of each gene, and say which comparisons the study set out to make.

The unit of every comparison is the embryo. Where an embryo shows one gene in several channels,
they are averaged, so that it counts once.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.embryos import EMBRYO_ID
from embryomap.measure.profiles import traces_of
from embryomap.patterns import ROW_KEY, Patterns, Profile, Traces
from embryomap.phenotypes.traits import Measurements, seen

MIN_PROFILE_PLACES = 10  # An AP profile with fewer places is not compared.
STAIN_KEY = [*ROW_KEY, "gene"]
SIZE_COLUMNS = ["length_um", "height_um"]


@dataclass(frozen=True)
class GeneEmbryos:
    """The embryos in which one gene was measured. Every part has one row for each of them."""

    rows: pd.DataFrame  # All that the study says of the embryo, and of its stain for this gene.
    measurements: Measurements
    located: Floats  # The matrix's values. They are NaN for an embryo that has only a profile.

    @property
    def pictures(self) -> Floats:
        """What a figure shows of each embryo: its map, or else its values at the locations."""
        return self.located if self.measurements.maps is None else self.measurements.maps

    def where(self, keep: Booleans) -> "GeneEmbryos":
        if keep.all():
            return self
        rows = self.rows[keep].reset_index(drop=True)
        return GeneEmbryos(rows, self.measurements.where(keep), self.located[keep])

    def are(self, *conditions: str) -> Booleans:
        """Mark the embryos that belong to any of these conditions."""
        return self.rows["condition"].isin(conditions).to_numpy()


def embryos_by_gene(patterns: Patterns) -> Iterator[tuple[str, GeneEmbryos]]:
    """Yield each gene with its embryos, including those that serve for AP profiles only."""
    traces = described_traces(patterns)
    profile = traces.profiles.get("AP")
    if profile and len(profile.percent) < MIN_PROFILE_PLACES:
        profile = None
    numbered = patterns.rows[STAIN_KEY].assign(row=range(len(patterns.rows)))
    matrix_rows = traces.rows[STAIN_KEY].merge(numbered, "left", STAIN_KEY)["row"].to_numpy(float)
    is_usable = seen(profile.values) if profile else ~np.isnan(matrix_rows)
    numbers, is_first = _number_embryos(traces.rows[is_usable])
    for gene, own in traces.rows[is_usable].groupby("gene").indices.items():
        indices = np.flatnonzero(is_usable)[own]
        embryo_of_stain = np.unique(numbers[own], return_inverse=True)[1]
        in_matrix = ~np.isnan(matrix_rows[indices])
        located = np.full((len(own), len(patterns.locations)), np.nan)
        located[in_matrix] = patterns.values[matrix_rows[indices][in_matrix].astype(int)]
        located = _mean_by_embryo(located, embryo_of_stain)
        if traces.maps is None:
            measurements = Measurements(located=located, centres=patterns.cells.centres)
        else:
            measurements = Measurements(maps=_mean_by_embryo(traces.maps[indices], embryo_of_stain))
        if profile:
            profiles = _mean_by_embryo(profile.values[indices], embryo_of_stain)
            measurements = replace(measurements, percent=profile.percent, profiles=profiles)
        rows = traces.rows.iloc[indices[is_first[own]]].reset_index(drop=True)
        yield str(gene), GeneEmbryos(rows, measurements, located)


def described_traces(patterns: Patterns) -> Traces:
    """Return the traces of the patterns' stains, with every fact that the study states of them.

    Stored traces cover the whole dataset, of which these patterns may be a part. The columns
    `batch`, `dye` and `unsure_of` are always there, as text.
    """
    traces = traces_of(patterns)
    facts = patterns.listing.drop_duplicates(STAIN_KEY).drop(columns=SIZE_COLUMNS, errors="ignore")
    rows = traces.rows.reindex(columns=STAIN_KEY + SIZE_COLUMNS)
    is_listed = pd.MultiIndex.from_frame(rows[STAIN_KEY]).isin(
        pd.MultiIndex.from_frame(facts[STAIN_KEY])
    )
    rows = rows[is_listed].merge(facts, "left", STAIN_KEY)
    for name in ("batch", "dye", "unsure_of"):
        rows[name] = _as_text(rows[name]) if name in rows else ""
    # A sheet may state an embryo's batch on only one of its rows.
    stated = rows["batch"].mask(rows["batch"] == "")
    of_embryo = stated.groupby(rows[EMBRYO_ID]).transform("first")
    rows["batch"] = _as_text(stated.where(stated.notna(), of_embryo))
    return traces.where(is_listed).with_rows(rows)


def one_stain_per_embryo(traces: Traces) -> Traces:
    """Return the traces with one row for each gene and embryo, and without their maps."""
    embryo_of_stain, first_stains = _number_embryos(traces.rows)
    if first_stains.all():
        return replace(traces, maps=None)

    def averaged(profiles: Mapping[str, Profile]) -> dict[str, Profile]:
        return {
            name: Profile(one.percent, _mean_by_embryo(one.values, embryo_of_stain))
            for name, one in profiles.items()
        }

    profiles, sides = averaged(traces.profiles), averaged(traces.sides)
    return traces.with_rows(traces.rows[first_stains], profiles=profiles, sides=sides, maps=None)


def planned_comparisons(patterns: Patterns, control: str) -> list[tuple[str, str, str]]:
    """Return the gene, symbol and condition of every comparison that the study set out to make.

    A comparison is listed even if all its embryos were rejected, so that it cannot go missing.
    """
    rows = patterns.listing[["gene", "symbol", "condition"]]
    rows = rows[~rows["condition"].isin([control, ""]) & (rows["gene"] != "")]
    return sorted(rows.drop_duplicates(["gene", "condition"]).itertuples(index=False, name=None))


def gene_named(patterns: Patterns, name: str) -> str | None:
    """Return the gene of the study that has this id or symbol, if there is one."""
    listing = patterns.listing
    genes = listing["gene"][(listing["gene"] == name) | (listing["symbol"] == name)]
    return next(iter(genes), None)


def reasons_by_embryo(patterns: Patterns) -> dict[tuple[str, str], list[str]]:
    """Return, by gene and condition, why each embryo that the study lists might not be compared.

    That is the kind of reason for which its stain was rejected or, if it was not, its orientation.
    """
    key = ["gene", "condition"]
    # Rejected stains are listed last.
    embryos = patterns.listing.drop_duplicates([*key, EMBRYO_ID], keep="last")
    reasons: dict[tuple[str, str], list[str]] = {}
    for gene, condition, reason in zip(
        *(_as_text(embryos[name]) for name in [*key, "reason"]), strict=True
    ):
        kind = reason.partition(":")[0] or "orientation unsure"
        reasons.setdefault((gene, condition), []).append(kind)
    return reasons


def _number_embryos(stains: pd.DataFrame) -> tuple[Integers, Booleans]:
    """Number each pair of gene and embryo as it first appears, and mark its first stain."""
    key = ["gene", "condition", EMBRYO_ID]  # A matrix may reuse a name in another condition.
    numbers = stains.groupby(key, sort=False).ngroup().to_numpy()
    return numbers, ~stains.duplicated(key).to_numpy()


def _mean_by_embryo(values: Floats, embryo_of_stain: Integers) -> Floats:
    count = embryo_of_stain.max() + 1
    if count == len(values):
        return values.astype(float)
    return np.array([values[embryo_of_stain == n].mean(axis=0) for n in range(count)], float)


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype(str).where(column.notna(), "")
