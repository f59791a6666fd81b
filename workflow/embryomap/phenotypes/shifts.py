"""Estimate how far each stripe lies from the control's, within batches.

Positions and shifts are in percent of the axis. A difference of such percents is called points.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from embryomap.embryos import EMBRYO_ID
from embryomap.enrichment.statistics import benjamini_hochberg

MEASURES = ["start", "peak", "end", "width", "decay_length"]
COLUMNS = [
    "gene", "symbol", "condition", "axis", "stripe", "measure", "n_embryos", "n_control", "control",
    "shift", "low", "high", "p", "fdr", "shift_um", "batch_confounded", "note",
]  # fmt: skip
STRIPE_KEY = ["gene", "condition", "axis", "stripe"]

CONFIDENCE = 0.95
MIN_EMBRYOS = 3  # On each side, for a shift to be tested.
MIN_ERROR = 0.01  # In points. Copies of one embryo have no spread, and rounding is not a shift.

# The notes of shifts.tsv.
CONFOUNDED = "No batch holds both this condition and the control, so a shift may be the batch's."
GONE = "Most embryos of this condition lack the stripe."
REARRANGED = "Stripes were lost or gained, so check that this one is the control's."

ByBatch = Mapping[str, Sequence[float]]  # One value for each embryo of a condition, by batch.


class Shift(NamedTuple):
    """The control's mean, and the shift from it with its confidence interval and p."""

    control: float
    shift: float
    low: float
    high: float
    p: float


def shift_table(
    found: pd.DataFrame,
    counts: pd.DataFrame,
    stains: pd.DataFrame,
    control: str,
    planned: Collection[tuple[str, str]],
) -> pd.DataFrame:
    """Return shifts.tsv, which has a row for each condition, expected stripe and measure.

    `found` has the stripes of all `stains`, and `counts` is stripes.tsv. Each `planned` pair of
    gene and condition gets at least one row, whose note says why nothing could be compared.
    """
    present = set(zip(stains["gene"], stains["condition"], strict=True))
    pairs = {
        (gene, condition) for gene, condition in present | set(planned) if condition != control
    }
    records = _compare_stripes(found, counts, control) if pairs else []
    for gene, condition in pairs - {(record["gene"], record["condition"]) for record in records}:
        if (gene, condition) not in present:
            note = "No embryo of this condition was measured."
        elif (gene, control) not in present:
            note = "The control has no embryo of this gene."
        else:
            note = "No stripe of the control could be compared."
        records.append({"gene": gene, "condition": condition, "note": note})
    table = pd.DataFrame(records, columns=COLUMNS).sort_values(["gene", "condition"], kind="stable")
    symbols = dict(zip(stains["gene"], stains["symbol"], strict=True))
    table["symbol"] = [symbols.get(gene, gene) for gene in table["gene"]]
    table["batch_confounded"] = table["batch_confounded"].eq(True)
    tested = table["p"].notna()
    table.loc[tested, "fdr"] = benjamini_hochberg(table["p"][tested].to_numpy(float))
    table = table.astype({"p": np.float32, "fdr": np.float32})
    return table.round(dict.fromkeys(("control", "shift", "low", "high", "shift_um"), 3))


def _compare_stripes(
    found: pd.DataFrame, counts: pd.DataFrame, control: str
) -> list[dict[str, Any]]:
    values = _values_by_batch(found)
    controls = found[found["condition"] == control]
    egg_sizes = controls.groupby(["gene", "axis"])["egg_size"].mean().to_dict()
    changed = counts[counts["change"] != ""]
    rearranged = set(zip(changed["gene"], changed["condition"], changed["axis"], strict=True))
    records = []
    for row in counts[counts["expected"] & (counts["condition"] != control)].to_dict("records"):
        gene, condition, axis, stripe = (row[name] for name in STRIPE_KEY)
        is_gone = row["change"] == "lost" and row["n_showing"] < row["n_embryos"] / 2
        for measure in MEASURES:
            of_control = values[gene, control, axis, stripe, measure]
            of_condition = values[gene, condition, axis, stripe, measure]
            # A measure that no embryo has gets no row, but every stripe keeps that of its peak.
            if not of_control and not of_condition and measure != "peak":
                continue
            is_rearranged = (gene, condition, axis) in rearranged
            record = _compare_measure(of_control, of_condition, is_rearranged, is_gone)
            record |= {name: row[name] for name in STRIPE_KEY} | {"measure": measure}
            egg_size = egg_sizes.get((gene, axis), np.nan)
            record["shift_um"] = record.get("shift", np.nan) * egg_size / 100
            records.append(record)
    return records


def _values_by_batch(found: pd.DataFrame) -> dict[tuple[str, ...], dict[str, list[float]]]:
    """Return the values for each STRIPE_KEY and measure. An embryo's channels count as one."""
    by_embryo = found.groupby([*STRIPE_KEY, EMBRYO_ID])
    embryos = by_embryo[MEASURES].mean().set_index(by_embryo["batch"].first(), append=True)
    values: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(dict)
    for measure in MEASURES:
        column = embryos[measure].dropna()
        for (*stripe, _, batch), value in zip(column.index, column, strict=True):
            values[*stripe, measure].setdefault(batch, []).append(value)
    return values


def _compare_measure(
    control: ByBatch, other: ByBatch, is_rearranged: bool, is_gone: bool
) -> dict[str, Any]:
    """Compare within the batches that hold both sides or, if there is none, across batches."""
    shared = sorted(control.keys() & other.keys())
    is_confounded = bool(control and other and not shared)
    total = len(_pooled(control)) + len(_pooled(other))
    if shared:
        control = {batch: control[batch] for batch in shared}
        other = {batch: other[batch] for batch in shared}
    else:
        control, other = {"": _pooled(control)}, {"": _pooled(other)}
    n_control, n_embryos = len(_pooled(control)), len(_pooled(other))
    record: dict[str, Any] = {"n_embryos": n_embryos, "n_control": n_control}
    notes = []
    if is_gone:
        notes.append(GONE)
    elif min(n_control, n_embryos) < MIN_EMBRYOS:
        notes.append(f"Too few embryos show this to test: {n_embryos} against {n_control}.")
    else:
        record |= estimate_shift(control, other)._asdict()
    is_tested = "shift" in record
    if n_control and not is_tested:
        record["control"] = fmean(_pooled(control))
    if is_confounded:
        notes.append(CONFOUNDED)
    if left_out := total - n_control - n_embryos:
        notes.append(f"Embryos left out, as their batch lacks the other side: {left_out}.")
    if is_tested and is_rearranged:
        notes.append(REARRANGED)
    return record | {"batch_confounded": is_confounded, "note": " ".join(notes)}


def estimate_shift(control: ByBatch, other: ByBatch) -> Shift:
    """Estimate other minus control by Welch's t, within batches. Both have the same batches.

    A batch of n and m embryos has the weight n m / (n + m), as in a linear model with a batch term.
    """
    sizes = {batch: 1 / (1 / len(control[batch]) + 1 / len(other[batch])) for batch in control}
    weights = {batch: size / sum(sizes.values()) for batch, size in sizes.items()}
    differences = {batch: fmean(other[batch]) - fmean(control[batch]) for batch in control}
    shift = sum(weights[batch] * differences[batch] for batch in control)
    if all(len(_pooled(side)) >= 2 * len(side) for side in (control, other)):
        parts = [_variance_of_mean(side, weights) for side in (control, other)]
        variance = sum(part for part, _ in parts)
        freedom = variance**2 / sum(part**2 / its_freedom for part, its_freedom in parts)
    else:
        # With under two embryos in a batch, the spread is that of the batches' differences.
        freedom = len(control) - 1
        squares = sum(weights[batch] * (differences[batch] - shift) ** 2 for batch in control)
        variance = squares / freedom
    error = max(math.sqrt(variance), MIN_ERROR)
    margin = error * float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
    control_mean = sum(weights[batch] * fmean(control[batch]) for batch in control)
    p = 2 * float(stdtr(freedom, -abs(shift) / error))
    return Shift(control_mean, shift, shift - margin, shift + margin, p)


def fisher_p(count: int, total: int, other_count: int, other_total: int) -> float:
    """Return the p of Fisher's exact test between two shares, as twice the smaller tail."""
    both = count + other_count
    ways = [
        math.comb(total, k) * math.comb(other_total, both - k) for k in range(min(total, both) + 1)
    ]
    return min(2 * min(sum(ways[: count + 1]), sum(ways[count:])) / sum(ways), 1.0)


def _variance_of_mean(side: ByBatch, weights: Mapping[str, float]) -> tuple[float, int]:
    """Return the variance of one side's weighted mean over batches, and its degrees of freedom."""
    freedom = len(_pooled(side)) - len(side)
    means = {batch: fmean(values) for batch, values in side.items()}
    squares = sum((value - means[batch]) ** 2 for batch in side for value in side[batch])
    factor = sum(weights[batch] ** 2 / len(side[batch]) for batch in side)
    return max(squares / freedom * factor, 1e-20), freedom


def _pooled(side: ByBatch) -> list[float]:
    return [value for values in side.values() for value in values]
