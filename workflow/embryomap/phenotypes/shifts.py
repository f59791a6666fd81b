"""Estimate how far each domain's boundaries lie from the control's, with the experiment's model.

Positions and shifts are in percent of the axis. A gradient's amplitude is a brightness, so it is
compared as a ratio, and its shift is in percent of the amplitude that it is compared with.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.enrichment.statistics import benjamini_hochberg
from embryomap.phenotypes.ages import EMBRYO_KEY
from embryomap.phenotypes.experiment import DIFFERENCE, Experiment, Facts, Model, share_rescued
from embryomap.phenotypes.linear_model import Contrast
from embryomap.phenotypes.tables import GRADIENT, LENGTHS, SMALLEST_P

AMPLITUDE = "amplitude"
MEASURES = [*LENGTHS, AMPLITUDE]
LABELS = ["gene", "symbol", "condition", "versus", "axis", "stripe", "measure"]
COLUMNS = [
    *LABELS, "n_embryos", "n_control", "control", "shift", "low", "high", "p", "fdr",
    "shift_um", "low_um", "high_um", "rescued", "rescued_low", "rescued_high",
    "adjusted_for", "batch_confounded", "note",
]  # fmt: skip
INTERACTION_COLUMNS = [
    *LABELS, "factor", "level", "control_level", "n_embryos", "shift_at_control_level",
    "shift_at_level", "interaction", "low", "high", "p", "fdr", "adjusted_for", "batch_confounded",
    "note",
]  # fmt: skip
# The groups of an interaction are both conditions at the control level, and then at the other.
INTERACTION = (1, -1, -1, 1)

MIN_ERROR = 0.01  # In percent. Copies of one embryo have no spread, and rounding is not a shift.
GONE = "Most embryos of one group lack this domain."

Record = dict[str, Any]


@dataclass(frozen=True)
class Measure:
    """One measure of one domain, in all the embryos of its gene. It is NaN in those without it."""

    name: str
    facts: Facts
    values: Floats  # For an amplitude, 100 times its logarithm.
    in_um: Floats

    def of(self, *conditions: str) -> "Measure":
        keep = np.isin(self.facts.condition, conditions)
        return Measure(self.name, self.facts.where(keep), self.values[keep], self.in_um[keep])

    def model(self, groups: list[Booleans], weights: tuple[int, ...] = DIFFERENCE) -> Model:
        groups = [group & np.isfinite(self.values) for group in groups]
        if self.name == AMPLITUDE:
            return self.facts.brightness_model(groups, weights)
        return self.facts.model(groups, weights)

    def estimate(self, model: Model, weights: tuple[int, ...] = DIFFERENCE) -> Record:
        """Return a contrast's `shift`, its interval from `low` to `high`, and its `p`."""
        found = model.contrast(self.values, weights)
        found = replace(found, error=np.maximum(found.error, MIN_ERROR))
        interval, p = _interval(found), found.p().item()
        if self.name == AMPLITUDE:
            interval = 100 * np.expm1(interval / 100)
            p = np.nan if model.is_confounded else p
        return dict(zip(("shift", "low", "high"), interval, strict=True)) | {"p": p}


def shift_tables(
    found: pd.DataFrame,
    counts: pd.DataFrame,
    stains: pd.DataFrame,
    experiment: Experiment,
    planned: Collection[tuple[str, str]],
) -> dict[str, pd.DataFrame]:
    """Return the `shifts` and `interactions`, with a row for each comparison, domain and measure.

    `found` has the domains of all `stains`, and `counts` is stripes.tsv. Each `planned` pair of
    gene and condition gets at least one shift, whose note says why nothing could be compared.
    """
    present = set(zip(stains["gene"], stains["condition"], strict=True))
    comparisons = [
        (gene, condition, versus)
        for gene, condition in sorted(present | set(planned))
        for versus in experiment.versus(condition)
    ]
    lost = counts[(counts["change"] == "lost") & (counts["n_showing"] < counts["n_embryos"] / 2)]
    gone = set(lost[["gene", "axis", "stripe", "condition"]].itertuples(index=False, name=None))
    shifts, interactions = [], []
    for domain, measure in measures(found, counts, stains, experiment) if comparisons else ():
        for condition in np.unique(measure.facts.condition).tolist():
            for versus in experiment.versus(condition):
                labels = dict(zip(("gene", "axis", "stripe"), domain, strict=True))
                labels |= {"condition": condition, "versus": versus, "measure": measure.name}
                own = measure.of(condition, versus, experiment.control)
                has_values = np.isfinite(own.values).any()
                # A measure that no embryo has gets no row, but every stripe keeps that of its peak.
                is_kept = has_values or (own.name == "peak" and domain[2] != GRADIENT)
                if (domain[0], versus) not in present or not is_kept:
                    continue
                is_gone = (*domain, condition) in gone or (*domain, versus) in gone
                shifts.append(labels | _shift(own, condition, versus, experiment.control, is_gone))
                if experiment.factor and has_values:
                    labels |= {"factor": experiment.factor}
                    interactions += [labels | row for row in _interactions(own, condition, versus)]

    compared = {(row["gene"], row["condition"], row["versus"]) for row in shifts}
    for gene, condition, versus in comparisons:
        if (gene, condition, versus) in compared:
            continue
        if (gene, condition) not in present:
            note = "No embryo of this condition was measured."
        elif (gene, versus) not in present:
            side = "The control" if versus == experiment.control else versus
            note = f"{side} has no embryo of this gene."
        else:
            note = "No stripe of the control could be compared."
        shifts.append({"gene": gene, "condition": condition, "versus": versus, "note": note})
    symbols = dict(zip(stains["gene"], stains["symbol"], strict=True))
    return {
        "shifts": _table(shifts, COLUMNS, symbols),
        "interactions": _table(interactions, INTERACTION_COLUMNS, symbols),
    }


def measures(
    found: pd.DataFrame, counts: pd.DataFrame, stains: pd.DataFrame, experiment: Experiment
) -> Iterator[tuple[tuple[str, str, str], Measure]]:
    """Yield the gene, axis and name of each expected domain, with each of its measures.

    An embryo's channels count as one.
    """
    key = ["gene", "axis", "stripe"]
    means = found.groupby([*key, *EMBRYO_KEY])[[*MEASURES, "egg_size"]].mean()
    embryos = stains.drop_duplicates(["gene", *EMBRYO_KEY]).reset_index(drop=True)
    numbered = embryos[["gene", *EMBRYO_KEY]].reset_index(names="embryo")
    means = means.reset_index().merge(numbered, on=["gene", *EMBRYO_KEY])
    table, embryo = means[[*MEASURES, "egg_size"]].to_numpy(float), means["embryo"].to_numpy()
    of_domain, of_gene = means.groupby(key).indices, embryos.groupby("gene").indices
    domains = counts.loc[counts["expected"], key].drop_duplicates().itertuples(False, None)
    for gene, own_domains in groupby(domains, itemgetter(0)):
        facts = experiment.facts(embryos.iloc[of_gene[gene]])
        is_near = experiment.near_in_age(facts)
        facts, own = facts.where(is_near), of_gene[gene][is_near]
        for domain in own_domains:
            rows = of_domain.get(domain, [])
            *columns, sizes = pd.DataFrame(table[rows], embryo[rows]).reindex(own).to_numpy().T
            for name, values in zip(MEASURES, columns, strict=True):
                if name == AMPLITUDE:
                    logs = 100 * np.log(np.where(values > 0, values, np.nan))
                    yield domain, Measure(name, facts, logs, np.full(len(values), np.nan))
                else:
                    yield domain, Measure(name, facts, values, values * sizes / 100)


def _shift(measure: Measure, condition: str, versus: str, control: str, is_gone: bool) -> Record:
    """Return one row's estimates. Its `control` is the mean of `versus`, at the condition's age."""
    groups = [measure.facts.are(name) for name in (versus, condition)]
    model = measure.model(groups)
    if is_gone:
        model = Model(model.used, model.counts, notes=(GONE,))
    record = {"n_control": model.counts[0], "n_embryos": model.counts[1]} | _about(model)
    values = measure.values
    if model.counts[0]:
        mean = values[model.used & groups[0]].mean()
        if model.design is not None:
            mean = values[model.used & groups[1]].mean() - model.contrast(values).difference.item()
        record["control"] = math.exp(mean / 100) if measure.name == AMPLITUDE else mean
    if model.design is None:
        return record
    record |= measure.estimate(model)

    # Eggs may differ in length, so the shift in µm is estimated from the positions in µm.
    has_size = np.isfinite(measure.in_um)
    if design := model.design_among(has_size):
        in_um = design.contrast(measure.in_um[model.used & has_size, None], DIFFERENCE)
        record |= zip(("shift_um", "low_um", "high_um"), _interval(in_um), strict=True)
    if control not in (condition, versus):
        of_three = measure.model([measure.facts.are(control), *groups], (1, -1, 0))
        if measure.name != AMPLITUDE or not of_three.is_confounded:
            shares = share_rescued(of_three, values)
            record |= zip(("rescued", "rescued_low", "rescued_high"), shares, strict=True)
    return record


def _interactions(measure: Measure, condition: str, versus: str) -> Iterator[Record]:
    """Yield how much the shift at each level of the second factor exceeds that at its control."""
    facts = measure.facts
    for level in sorted(set(facts.level.tolist()) - {facts.control_level, ""}):
        groups = [
            facts.are(name, at)
            for at in (facts.control_level, level)
            for name in (versus, condition)
        ]
        model = measure.model(groups, INTERACTION)
        record = {"level": level, "control_level": facts.control_level} | _about(model)
        record["n_embryos"] = sum(model.counts)
        if model.design is not None:
            record |= measure.estimate(model, INTERACTION)
            record["interaction"] = record.pop("shift")
            for name, weights in (("control_level", (-1, 1, 0, 0)), ("level", (0, 0, -1, 1))):
                if model.design.can_estimate(weights):
                    record[f"shift_at_{name}"] = measure.estimate(model, weights)["shift"]
        yield record


def _about(model: Model) -> Record:
    return {
        "adjusted_for": ", ".join(model.adjusted_for),
        "batch_confounded": model.is_confounded,
        "note": " ".join(model.notes),
    }


def _interval(found: Contrast) -> Floats:
    return np.asarray(found.difference + found.margin() * np.array([0, -1, 1]))


def _table(records: list[Record], columns: list[str], symbols: dict[str, str]) -> pd.DataFrame:
    """Return the rows in order, with the false discovery rate over all their tests."""
    table = pd.DataFrame(records, columns=columns)
    table = table.sort_values(["gene", "condition", "versus"], kind="stable")
    table["symbol"] = [symbols.get(gene, gene) for gene in table["gene"]]
    table["batch_confounded"] = table["batch_confounded"].eq(True)
    tested = table["p"].notna()
    table["p"] = table["p"].astype(float).clip(lower=SMALLEST_P)
    table.loc[tested, "fdr"] = benjamini_hochberg(table["p"][tested].to_numpy(float))
    # An amplitude may be in any unit, so `control` keeps its significant digits, as a p does.
    in_full = table.columns.intersection(["p", "fdr", "control"])
    table = table.astype(dict.fromkeys(in_full, np.float32))
    return table.round(dict.fromkeys(table.columns.difference(in_full), 3))
