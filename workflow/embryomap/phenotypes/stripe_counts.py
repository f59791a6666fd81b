"""stripes.tsv: where each stripe lies, how many embryos show it, and if it is lost or extra."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.embryos import EMBRYO_ID
from embryomap.enrichment.statistics import benjamini_hochberg
from embryomap.phenotypes.experiment import Experiment, Facts
from embryomap.phenotypes.stripe_naming import FAINT_FOR_GENE, nearest_controls, siblings_by_gene
from embryomap.phenotypes.stripes import Curves
from embryomap.study.selection import Windows

# A stripe is called lost or extra if Fisher's p, adjusted over the gene's stripes, is at most
# ALPHA, and the shares of embryos that show it differ by MIN_SHARE_CHANGE. Against hundreds of
# controls, two specks would give that p.
ALPHA = 0.05
MIN_SHARE_CHANGE = 0.2
AGE_MARGIN = 0.05  # Ages are alike if they differ by this share of the range of a gene's ages.

COLUMNS = [
    "gene", "symbol", "condition", "axis", "stripe", "domain", "expected", "start", "peak", "end",
    "height", "n_showing", "n_embryos", "n_control_showing", "n_control", "p", "change", "n_even",
    "even_level",
]  # fmt: skip
POSITIONS = ["start", "peak", "end"]


def count_stripes(
    found: pd.DataFrame,
    rows: pd.DataFrame,
    curves: Mapping[str, Curves],
    experiment: Experiment,
    windows: Windows,
) -> pd.DataFrame:
    """Return stripes.tsv. A stripe has a row in each condition, even where no embryo shows it."""
    stripes: dict[tuple[str, str], dict[str, bool]] = {
        (gene, axis): dict.fromkeys(names, True)
        for gene, axes in windows.items()
        for axis, names in axes.items()
    }
    showing: dict[tuple[str, str, str], list[int]] = {}
    in_order = found.sort_values("order", kind="stable")
    for gene, axis, name, expected, row in in_order[
        ["gene", "axis", "stripe", "expected", "row"]
    ].to_numpy():
        stripes.setdefault((gene, axis), {})[name] = expected
        showing.setdefault((gene, axis, name), []).append(row)

    control, siblings = experiment.control, siblings_by_gene(rows)
    counter = _Counter(rows, experiment.ages(rows))
    records = []
    for (gene, axis), names in stripes.items():
        if axis in curves and gene in siblings:
            shown = {name: showing.get((gene, axis, name), []) for name in names}
            for record in counter.count(shown, siblings[gene], control, curves[axis]):
                labels = {"gene": gene, "axis": axis, "expected": names[record["stripe"]]}
                records.append(record | labels)
    if not records:
        return pd.DataFrame(columns=COLUMNS).astype({"expected": bool})

    key = ["gene", "condition", "axis", "stripe"]
    # An edge is typically seen if most embryos show it, so a missing one counts as the tip.
    typical = (
        found.fillna({"start": 0, "end": 100})
        .groupby(key)[[*POSITIONS, "height", "is_in_row"]]
        .median()
    )
    typical["is_gradient"] = typical["peak"].isna()
    typical.loc[typical["is_gradient"], ["start", "end"]] = np.nan
    table = pd.DataFrame(records).join(typical, on=key)
    table["symbol"] = table["gene"].map(dict(zip(rows["gene"], rows["symbol"], strict=True)))
    table["height"] /= table["control_contrast"]
    places = _places(table, control)
    table["domain"] = [_domain_name(place, windows) for place in places.to_dict("records")]
    table["change"] = _changes(table)
    # All against none needs no more proof.
    for (gene, condition, axis), own in table[table["change"] != ""].groupby(key[:3]):
        pair = np.concatenate([siblings[gene][name] for name in (control, condition)])
        spans = places.loc[own.index, ["start", "end"]].to_numpy(float)
        if own["gain"].abs().max() < 1 and not _profiles_differ(
            curves[axis], spans, pair, experiment.facts(rows.iloc[pair]), control
        ):
            table.loc[own.index, "change"] = ""
    table = table.sort_values(["gene", "condition", "axis"], kind="stable", ignore_index=True)
    return table[COLUMNS].round(dict.fromkeys([*POSITIONS, "height", "even_level"], 3))


class _Counter:
    """Counts embryos, given the numbers of their rows."""

    def __init__(self, rows: pd.DataFrame, ages: Floats) -> None:
        self.ids, self.batches = rows[EMBRYO_ID].to_numpy(), rows["batch"].to_numpy()
        self.ages = ages

    def count(
        self,
        shown: Mapping[str, list[int]],
        siblings: Mapping[str, Integers],
        control: str,
        curves: Curves,
    ) -> Iterator[dict[str, Any]]:
        """Yield a record for each condition and stripe, given the rows that show each stripe."""
        measured = {name: own[curves.is_measured[own]] for name, own in siblings.items()}
        controls = measured.get(control, np.zeros(0, int))
        with_any = [row for own in shown.values() for row in own]
        for condition, own in measured.items():
            if not len(own):
                continue
            nearest = nearest_controls(own, controls, self.batches) if len(controls) else own
            contrast = max(float(np.median(curves.contrast[nearest])), 1e-300)
            even = own[~np.isin(self.ids[own], self.ids[with_any])]
            level = np.median(curves.smoothed[even]) if len(even) else np.nan
            common = {
                "condition": condition,
                "control_contrast": contrast,
                "n_even": self.embryos(even),
                "even_level": (level - np.median(curves.background[nearest])) / contrast,
            }
            peers = controls[_within_ages(self.ages[controls], self.ages[own])]
            tested = own[_within_ages(self.ages[own], self.ages[controls])]
            for name, showing in shown.items():
                record = common | {"stripe": name, "p": np.nan, "gain": np.nan, "least_p": 1}
                record["n_showing"], record["n_embryos"] = self.share(own, showing)
                record["n_control_showing"], record["n_control"] = self.share(peers, showing)
                if condition != control and len(peers) and len(tested):
                    count, total = self.share(tested, showing)
                    control_count, control_total = self.share(peers, showing)
                    record["p"] = fisher_p(count, total, control_count, control_total)
                    record["least_p"] = _least_p(count + control_count, total, control_total)
                    record["gain"] = round(count / total - control_count / control_total, 9)
                yield record

    def embryos(self, rows: Integers) -> int:
        return len(set(self.ids[rows]))

    def share(self, rows: Integers, showing: list[int]) -> tuple[int, int]:
        return len(set(self.ids[rows]) & set(self.ids[showing])), self.embryos(rows)


def _within_ages(ages: Floats, others: Floats) -> Booleans:
    """Mark the ages within the range of the others, since stripes come and go with age."""
    known = others[np.isfinite(others)]
    if not len(known):
        return np.ones(len(ages), bool)
    margin = AGE_MARGIN * np.ptp([*known, *ages[np.isfinite(ages)]])
    return ~((ages < known.min() - margin) | (ages > known.max() + margin))


def _changes(table: pd.DataFrame) -> np.ndarray:
    """Return each row's `change`: lost, extra or none."""
    gain = table["gain"]
    # Only stripes that could have reached ALPHA count as tests (Tarone 1990).
    tests = table[table["least_p"] <= ALPHA].groupby(["gene", "condition", "axis"])["p"]
    adjusted = tests.transform(lambda p: benjamini_hochberg(p.to_numpy())).reindex(table.index)
    is_significant = (adjusted <= ALPHA) & (gain.abs() >= MIN_SHARE_CHANGE)
    is_clear = is_significant | (gain.abs() == 1)  # All against none counts in the smallest study.
    is_lost = is_clear & (gain < 0) & table["expected"]
    is_extra = is_clear & (gain > 0) & (table["n_control_showing"] < table["n_control"] / 2)
    is_extra &= table["height"] >= FAINT_FOR_GENE
    return np.select([is_lost, is_extra], ["lost", "extra"], "")


def _least_p(showing: int, total: int, control_total: int) -> float:
    """Return the p if the embryos that show a stripe were split as unevenly as they can be."""
    extremes = (min(showing, total), max(showing - control_total, 0))
    return min(fisher_p(count, total, showing - count, control_total) for count in extremes)


def _profiles_differ(
    curves: Curves, spans: Floats, rows: Integers, facts: Facts, control: str
) -> bool:
    """Say whether the groups' profiles, at equal age, differ in height within any of these spans.

    Stripes that are still forming are matched in some embryos and not in others, and an error in a
    condition's consensus affects all of its embryos. The profiles themselves have no such fault.
    """
    is_measured, is_control = curves.is_measured[rows], facts.condition == control
    model = facts.model([is_measured & is_control, is_measured & ~is_control])
    within = (curves.percent >= spans[:, :1]) & (curves.percent <= spans[:, 1:])
    if model.design is None or not within.any(axis=1).all():
        return True
    means = curves.smoothed[rows] @ within.T / within.sum(axis=1)
    heights = (means - curves.background[rows, None]) / (curves.contrast[rows, None] + 1e-300)
    return bool(model.contrast(heights).p().min() <= ALPHA / len(spans))


def _places(table: pd.DataFrame, control: str) -> pd.DataFrame:
    """Return where each row's stripe lies: in the control if it is expected, and else here."""
    places = ["start", "peak", "end", "is_gradient", "is_in_row"]
    key = ["gene", "axis", "stripe"]
    # Where a condition does not show a stripe, it lies as in the condition that shows it most.
    shown = table[table["n_showing"] > 0].sort_values("n_showing", ascending=False, kind="stable")
    usual = pd.concat([shown[shown["expected"] & (shown["condition"] == control)], shown])
    lies = table[key].merge(usual[key + places].drop_duplicates(key), "left", key)
    is_own = ~table["expected"] & (table["n_showing"] > 0)
    lies.loc[is_own, places] = table.loc[is_own, places]
    return lies


def _domain_name(place: Mapping[Any, Any], windows: Windows) -> str:
    where = f" at {place['start']:.0f} to {place['end']:.0f}%" if place["start"] >= 0 else ""
    if place["is_gradient"] is True:
        return "the gradient"
    if place["gene"] in windows:
        return f'the domain "{place["stripe"]}"{where}'
    if place["is_in_row"] == 1:
        return f"stripe {place['stripe']} at {place['peak']:.0f}%"
    return f"the domain{where}"


def fisher_p(count: int, total: int, other_count: int, other_total: int) -> float:
    """Return the p of Fisher's exact test between two shares, as twice the smaller tail."""
    return min(2 * min(fisher_tails(count, total, other_count, other_total)), 1.0)


def fisher_tails(count: int, total: int, other_count: int, other_total: int) -> tuple[float, float]:
    """Return the chances of a count that is at most as large, and at least as large."""
    both = count + other_count
    ways = [
        math.comb(total, k) * math.comb(other_total, both - k) for k in range(min(total, both) + 1)
    ]
    return sum(ways[: count + 1]) / sum(ways), sum(ways[count:]) / sum(ways)
