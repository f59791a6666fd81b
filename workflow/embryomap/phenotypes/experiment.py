"""Say what the study compares, and choose the embryos and terms of each comparison's model.

An `Experiment` is the study's design. It gives the `Facts` of any embryos, and those give the
`Model` of one comparison. Shifts, patterns, levels and penetrance all take this one route.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.patterns import Patterns
from embryomap.phenotypes.ages import (
    EMBRYO_KEY,
    age_column,
    ages_of,
    clock_readings,
    numbers_in,
)
from embryomap.phenotypes.groups import GeneEmbryos, described_traces, gene_named
from embryomap.phenotypes.linear_model import Contrast, Design, age_terms
from embryomap.study.design import as_level, check_names

MIN_EMBRYOS = 3  # In each group of a comparison.
AMPLE_CONTROLS = 30  # So many always stay, however far they are in age.
MIN_TUBES = 3  # With this many in each group, the tube is the replicate for brightness.
DIFFERENCE = (-1, 1)  # The weights of what is compared with, and of the condition.
AGE, CLOCK = "age", "age by the clock genes"  # As the column `adjusted_for` names them.

CONFOUNDED = "Too few embryos of the groups share a batch, so a difference may be the batch's."
NO_OVERLAP = "The groups do not overlap in {}, so its effect cannot be told from the condition's."
IS_CLOCK = "This gene stands in for age, so it is not compared."
NO_BATCHES = (
    "Brightness is not tested until a batch column says which embryos were stained together."
)


@dataclass(frozen=True)
class Model:
    """The model of one comparison. Without a `design` there is none, and the notes say why."""

    used: Booleans  # Marks the embryos that it rests on, among all those of the Facts.
    counts: Sequence[int]  # Of those embryos, in each group.
    design: Design | None = None
    notes: tuple[str, ...] = ()
    adjusted_for: tuple[str, ...] = ()
    is_confounded: bool = False
    lacks_overlap: bool = False  # Whether the groups' ages, or other covariates, lie apart.
    tube: Integers | None = None  # Of each used embryo, if tubes are the replicates.

    def design_among(self, keep: Booleans) -> Design | None:
        """Return the design of two groups for those used embryos that `keep` marks, if any."""
        keep = keep[self.used]
        if self.design is None or keep.all():
            return self.design
        if np.bincount(self.design.group[keep], minlength=2).min() < 2:
            return None
        design = self.design.where(keep)
        return design if design.can_estimate(DIFFERENCE) else None

    def contrast(self, values: Floats, weights: Sequence[float] = DIFFERENCE) -> Contrast:
        """Estimate a contrast of values that have a row for every embryo of the Facts."""
        assert self.design is not None
        values = values[self.used].reshape(self.used.sum(), -1)
        if self.tube is None:
            return self.design.contrast(values, weights)
        return self.design.contrast_of_tubes(values, weights, self.tube)


@dataclass(frozen=True)
class Facts:
    """What the model may know of some embryos. Every array has a row for each of them."""

    condition: np.ndarray
    batch: np.ndarray  # Text, which is empty where none is stated.
    dye: np.ndarray
    level: np.ndarray  # Of the second factor.
    covariates: Mapping[str, Floats]  # Each is (embryos, columns), with NaN where it is unknown.
    control_level: str = ""
    is_clock: bool = False  # Whether these are the stains of a clock gene.

    def where(self, keep: Booleans) -> "Facts":
        labels = {
            name: getattr(self, name)[keep] for name in ("condition", "batch", "dye", "level")
        }
        covariates = {name: values[keep] for name, values in self.covariates.items()}
        return replace(self, covariates=covariates, **labels)

    @property
    def ages(self) -> Floats:
        """The stated ages, which are NaN where there is none."""
        return self.covariates.get(AGE, np.full((len(self.condition), 1), np.nan))[:, 0]

    def unadjusted(self) -> "Facts":
        return replace(self, covariates={})

    def are(self, condition: str, level: str | None = None) -> Booleans:
        """Mark a condition's embryos at one level of the second factor: by default, its control."""
        level = self.control_level if level is None else level
        return np.asarray((self.condition == condition) & (self.level == level))

    def terms(self, names: Sequence[str], known: Booleans) -> Floats:
        """Return every embryo's terms for these covariates, scaled to suit the `known` embryos."""
        columns: list[Floats] = [np.empty((len(known), 0))]
        for name in names:
            values = self.covariates[name]
            values = np.where(np.isnan(values), values[known].mean(axis=0), values)
            columns.append(age_terms(values[:, 0], values[known, 0]) if name == AGE else values)
        terms = np.hstack(columns)
        terms = terms[:, np.ptp(terms[known], axis=0) > 0]
        return np.asarray((terms - terms[known].mean(axis=0)) / terms[known].std(axis=0))

    def model(
        self,
        groups: Sequence[Booleans],
        weights: Sequence[float] = DIFFERENCE,
        *,
        by_dye: bool = False,
        is_enough: Callable[[Design], bool] = lambda _: True,
    ) -> Model:
        """Return the model for a contrast between groups, each of which marks its embryos.

        It is fitted within the batches that the groups share. If those do not allow the contrast,
        or are not enough for the caller's test, batches are ignored and the model is confounded.
        """
        group = np.select(groups, range(len(groups)), -1)

        def counts(keep: Booleans) -> list[int]:
            return list(np.bincount(group[keep], minlength=len(groups)))

        used = group >= 0
        if self.is_clock:
            return Model(used, counts(used), notes=(IS_CLOCK,))
        names, notes = [], []
        for name, values in self.covariates.items():
            stated = used & np.isfinite(values).all(axis=1)
            if min(counts(stated)) >= MIN_EMBRYOS:
                if lacking := (used & ~stated).sum():
                    notes.append(f"Embryos left out, as their {name} is unknown: {lacking}.")
                used = stated
                names.append(name)
            elif min(counts(used)) >= MIN_EMBRYOS:
                notes.append(f"Too few embryos have a known {name}, so it was taken to be alike.")

        pooled = pd.factorize(self.dye)[0] if by_dye else np.zeros(len(group), np.int64)
        batches = pd.factorize(self.batch)[0] * (pooled.max(initial=0) + 1) + pooled
        for is_pooled, batch in ((False, batches), (True, pooled)):
            keep = used & _is_shared(batch, group, used)
            if min(counts(keep)) < MIN_EMBRYOS:
                continue
            for name in names:
                if not _overlap(self.covariates[name][keep, 0], group[keep]):
                    note = NO_OVERLAP.format(name)
                    return Model(keep, counts(keep), notes=(note,), lacks_overlap=True)
            design = Design(group[keep], batch[keep], self.terms(names, keep)[keep])
            if design.can_estimate(weights) and (is_pooled or is_enough(design)):
                is_confounded = is_pooled and len(set(self.batch[keep])) > 1
                if is_confounded:
                    notes.append(CONFOUNDED)
                elif left_out := (used & ~keep).sum():
                    notes.append(
                        f"Embryos left out, as their batch lacks the other side: {left_out}."
                    )
                return Model(keep, counts(keep), design, tuple(notes), tuple(names), is_confounded)
        sizes = " against ".join(map(str, reversed(counts(used))))
        return Model(used, counts(used), notes=(f"Too few embryos to test: {sizes}.",))

    def brightness_model(
        self, groups: Sequence[Booleans], weights: Sequence[float] = DIFFERENCE
    ) -> Model:
        """Return the model for a brightness, which depends on the staining as much as on the gene.

        Dyes are never pooled, and the model is confounded unless stated batches hold the groups.
        """
        stated = [group & (self.batch != "") for group in groups]
        model = self.model(stated, weights, by_dye=True)
        if model.design is None or model.is_confounded:
            model = self.model(groups, weights, by_dye=True)
            if model.design is not None and not model.is_confounded:
                model = replace(model, is_confounded=True, notes=(*model.notes, NO_BATCHES))
        if model.design is None:
            return model
        design = model.design
        labels = np.column_stack(
            [design.group, design.batch, pd.factorize(self.batch[model.used])[0]]
        )
        tubes, tube = np.unique(labels, axis=0, return_inverse=True)
        has_replicates = np.bincount(tubes[:, 0]).min() >= MIN_TUBES
        return replace(model, tube=tube) if has_replicates else model


@dataclass(frozen=True)
class Experiment:
    """Which conditions are compared, and what the comparisons are adjusted for."""

    control: str
    contrasts: Sequence[tuple[str, str]] = ()
    covariates: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # By EMBRYO_KEY.
    clock_genes: Sequence[str] = ()
    factor: str = ""  # The column of the second factor.
    control_level: str = ""

    @classmethod
    def of(
        cls,
        patterns: Patterns,
        control: str,
        covariates: Sequence[str] = (),
        clock_genes: Sequence[str] = (),
        contrasts: Sequence[Sequence[str]] = (),
        second_factor: Mapping[str, Any] | None = None,
    ) -> "Experiment":
        """Check the settings under `conditions` against the patterns, and read the covariates."""
        listing = patterns.listing
        factor = str(second_factor["column"]) if second_factor else ""
        check_names(listing, covariates, clock_genes, contrasts, second_factor)
        # Every condition is compared with the control anyway.
        pairs = dict.fromkeys((str(condition), str(versus)) for condition, versus in contrasts)
        further = [pair for pair in pairs if control not in pair]

        if not set(listing["condition"]) - {control, ""}:
            return cls(control)  # With nothing to compare, nothing needs adjusting.
        age = age_column(listing.drop(columns=[factor], errors="ignore"))
        columns = {AGE: age} if age else {}
        columns |= {name: name for name in covariates if name != age}
        index = pd.MultiIndex.from_frame(listing[EMBRYO_KEY])
        tables = {
            name: numbers_in(listing, column)
            .set_axis(index)
            .groupby(level=[0, 1])
            .mean()
            .to_frame()
            for name, column in columns.items()
        }
        clocks = [] if age else [str(gene_named(patterns, name)) for name in clock_genes]
        if clocks:
            tables[CLOCK] = clock_readings(described_traces(patterns), clocks)
        level = as_level(second_factor["control"]) if second_factor else ""
        return cls(control, further, tables, clocks, factor, level)

    @property
    def knows_age(self) -> bool:
        return AGE in self.covariates or CLOCK in self.covariates

    def compared(self, embryos: GeneEmbryos) -> GeneEmbryos:
        """Return those of a gene's embryos whose patterns are compared."""
        if not self.factor and AGE not in self.covariates:
            return embryos
        facts = self.facts(embryos.rows)
        return embryos.where((facts.level == self.control_level) & self.near_in_age(facts))

    def near_in_age(self, facts: Facts) -> Booleans:
        """Mark all embryos but those controls of a long time series that are far from the others.

        A pattern of another age is another pattern.
        """
        ages, is_control = facts.ages, facts.are(self.control)
        others = ages[(facts.level == self.control_level) & ~is_control]
        has_ages = 2 * np.isfinite(others).sum() > len(others)
        if not has_ages or np.isfinite(ages[is_control]).sum() <= AMPLE_CONTROLS:
            return np.ones(len(ages), bool)
        low, high = np.nanmin(others), np.nanmax(others)
        beyond = np.maximum(low - ages, ages - high)
        reach = max((high - low) / 2, np.sort(beyond[is_control])[AMPLE_CONTROLS - 1])
        return ~(is_control & (beyond > reach))

    def ages(self, rows: pd.DataFrame) -> Floats:
        """Return each row's stated age or else, with clock genes, what their clock reads first."""
        if CLOCK not in self.covariates:
            return ages_of(rows).to_numpy()
        return _of_embryos(self.covariates[CLOCK], rows)[:, 0]

    def versus(self, condition: str) -> list[str]:
        """Return what a condition is compared with: the control, and then its `contrasts`."""
        further = [versus for own, versus in self.contrasts if own == condition]
        return [] if condition == self.control else [self.control, *further]

    def facts(self, rows: pd.DataFrame) -> Facts:
        """Return the facts of these rows of `described_traces`, which are of one gene."""
        level = rows[self.factor].map(as_level) if self.factor else [""] * len(rows)
        # An unstained embryo shows no dye, and would be blank in any. It joins the commonest.
        dyes = rows["dye"].tolist()
        commonest = mode(sorted(filter(None, dyes)) or [""])
        return Facts(
            rows["condition"].to_numpy(str),
            rows["batch"].to_numpy(str),
            np.array([dye or commonest for dye in dyes], str),
            np.array(level, str),
            {name: _of_embryos(table, rows) for name, table in self.covariates.items()},
            self.control_level,
            is_clock=bool(rows["gene"].isin(self.clock_genes).any()),
        )


def share_rescued(model: Model, values: Floats) -> tuple[float, float, float]:
    """Return the share of a mutant's difference from the control that a rescue undoes.

    The model's groups are the control, the mutant and the rescue. The share comes with Fieller's
    interval, and all three are NaN unless the mutant clearly differs from the control.
    """
    if model.design is None:
        return np.nan, np.nan, np.nan
    undone, whole, left = (
        model.contrast(values, weights) for weights in ((0, -1, 1), (1, -1, 0), (-1, 0, 1))
    )
    # The interval has each share s for which (undone - s whole) is not significant.
    covariance = (undone.error**2 + whole.error**2 - left.error**2) / 2
    t_squared = max((one.margin() / one.error).item() for one in (undone, whole, left)) ** 2
    a = (whole.difference**2 - t_squared * whole.error**2).item()
    b = (undone.difference * whole.difference - t_squared * covariance).item()
    c = (undone.difference**2 - t_squared * undone.error**2).item()
    if a <= 0:
        return np.nan, np.nan, np.nan
    root = np.sqrt(max(b**2 - a * c, 0))
    return (undone.difference / whole.difference).item(), (b - root) / a, (b + root) / a


def _of_embryos(table: pd.DataFrame, rows: pd.DataFrame) -> Floats:
    return table.reindex(pd.MultiIndex.from_frame(rows[EMBRYO_KEY])).to_numpy(float)


def _is_shared(batch: Integers, group: Integers, used: Booleans) -> Booleans:
    """Mark the embryos whose batch holds used embryos of more than one group."""
    base = group.max(initial=0) + 1
    batches = np.unique(batch[used] * base + group[used]) // base
    return np.isin(batch, batches[1:][np.diff(batches) == 0])


def _overlap(values: Floats, group: Integers) -> bool:
    parts = [values[group == one] for one in np.unique(group)]
    return bool(max(part.min() for part in parts) <= min(part.max() for part in parts))
