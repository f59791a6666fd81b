"""The table of how far each boundary lies from the control's.

The difference of two groups' means, within batches, and of two groups' counts.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from embryomap.enrichment.statistics import benjamini_hochberg

LEVEL = 0.95
LEAST_ERROR = 0.01
"""In points. Copies of one embryo have no spread, and rounding must not count as a shift."""

Batches = Mapping[str, Sequence[float]]


class Shift(NamedTuple):
    control: float
    shift: float
    low: float
    high: float
    p: float


def estimate_shift(control: Batches, other: Batches) -> Shift:
    """Welch's t, with each group's spread taken within batches. Both have the same batches.

    A batch's difference has the weight n m / (n + m), as in a linear model with a batch term.
    """
    sizes = {batch: 1 / (1 / len(control[batch]) + 1 / len(other[batch])) for batch in control}
    weights = {batch: size / sum(sizes.values()) for batch, size in sizes.items()}
    differences = {batch: fmean(other[batch]) - fmean(control[batch]) for batch in control}
    shift = sum(weights[batch] * differences[batch] for batch in control)
    if all(sum(map(len, group.values())) - len(group) >= len(group) for group in (control, other)):
        parts = [_variance_of_mean(group, weights) for group in (control, other)]
        variance = sum(part for part, _ in parts)
        freedom = variance**2 / sum(part**2 / count for part, count in parts)
    else:
        # With under two embryos a batch, the spread is that of the batches' differences.
        freedom = len(control) - 1
        variance = sum(weights[b] * (differences[b] - shift) ** 2 for b in control) / freedom
    error = max(math.sqrt(variance), LEAST_ERROR)
    reach = error * float(stdtrit(freedom, (1 + LEVEL) / 2))
    mean = sum(weights[batch] * fmean(control[batch]) for batch in control)
    p = 2 * float(stdtr(freedom, -abs(shift) / error))
    return Shift(mean, shift, shift - reach, shift + reach, p)


def fisher_p(some: int, of: int, others: int, of_others: int) -> float:
    """Fisher's exact test, as twice the smaller tail."""
    total = some + others
    ways = [math.comb(of, k) * math.comb(of_others, total - k) for k in range(min(of, total) + 1)]
    return min(2 * min(sum(ways[: some + 1]), sum(ways[some:])) / sum(ways), 1.0)


def _variance_of_mean(group: Batches, weights: Mapping[str, float]) -> tuple[float, int]:
    """With its degrees of freedom."""
    freedom = sum(map(len, group.values())) - len(group)
    means = {batch: fmean(values) for batch, values in group.items()}
    squares = sum((value - means[batch]) ** 2 for batch in group for value in group[batch])
    share = sum(weights[batch] ** 2 / len(group[batch]) for batch in group)
    return max(squares / freedom * share, 1e-20), freedom


MEASURES = ["start", "peak", "end", "width", "decay_length"]
COLUMNS = [
    *("gene", "symbol", "condition", "axis", "stripe", "measure", "n_embryos", "n_control"),
    *("control", "shift", "low", "high", "p", "fdr", "shift_um", "batch_confounded", "note"),
]
KEY = ["gene", "condition", "axis", "stripe"]
LEAST_EMBRYOS = 3
CONFOUNDED = "No batch holds both this condition and the control, so a shift may be the batch's."
GONE = "Most embryos of this condition lack the stripe."
REARRANGED = "Stripes were lost or gained, so check that this one is the control's."


def shift_table(
    found: pd.DataFrame,
    counts: pd.DataFrame,
    rows: pd.DataFrame,
    control: str,
    planned: Collection[tuple[str, str]],
) -> pd.DataFrame:
    """A row for each measure of each expected stripe. Every gene and condition has at least one."""
    present = set(zip(rows["gene"], rows["condition"], strict=True))
    pairs = {pair for pair in present | set(planned) if pair[1] != control}
    records = _compare_all(found, counts, control) if pairs else []
    for gene, condition in pairs - {(record["gene"], record["condition"]) for record in records}:
        if (gene, condition) not in present:
            note = "No embryo of this condition was measured."
        elif (gene, control) not in present:
            note = "The control has no embryo of this gene."
        else:
            note = "No stripe of the control could be compared."
        records.append({"gene": gene, "condition": condition, "note": note})
    table = pd.DataFrame(records, columns=COLUMNS).sort_values(["gene", "condition"], kind="stable")
    symbols = dict(zip(rows["gene"], rows["symbol"], strict=True))
    table["symbol"] = [symbols.get(gene, gene) for gene in table["gene"]]
    table["batch_confounded"] = table["batch_confounded"].eq(True)
    tested = table["p"].notna()
    table.loc[tested, "fdr"] = benjamini_hochberg(table["p"][tested].to_numpy(float))
    table = table.astype(dict.fromkeys(("p", "fdr"), np.float32))
    return table.round(dict.fromkeys(("control", "shift", "low", "high", "shift_um"), 3))


def _compare_all(found: pd.DataFrame, counts: pd.DataFrame, control: str) -> list[dict[str, Any]]:
    # An embryo counts once, in however many channels it shows the gene.
    embryos = found.groupby([*KEY, "batch", "embryo"])[MEASURES].mean()
    values: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(dict)
    for measure in MEASURES:
        column = embryos[measure].dropna()
        for (*key, batch, _), value in zip(column.index, column, strict=True):
            values[*key, measure].setdefault(batch, []).append(value)
    extents = found[found["condition"] == control].groupby(["gene", "axis"])["extent"].mean()
    extent_of = extents.to_dict()
    changed = {tuple(key) for key in counts[counts["change"] != ""][KEY[:3]].to_numpy()}
    compared = counts[counts["expected"] & (counts["condition"] != control)]
    is_gone = (compared["change"] == "lost") & (2 * compared["n_showing"] < compared["n_embryos"])
    records = []
    for gene, condition, axis, stripe, gone in compared[KEY].assign(gone=is_gone).to_numpy():
        for measure in MEASURES:
            base, other = (values[gene, c, axis, stripe, measure] for c in (control, condition))
            if not base and not other and measure != "peak":
                continue
            record = _compare(base, other, (gene, condition, axis) in changed, gone)
            record |= {"gene": gene, "condition": condition, "axis": axis, "stripe": stripe}
            in_um = record.get("shift", np.nan) * extent_of.get((gene, axis), np.nan) / 100
            records.append(record | {"measure": measure, "shift_um": in_um})
    return records


def _compare(base: Batches, other: Batches, is_rearranged: bool, is_gone: bool) -> dict[str, Any]:
    shared, everyone = sorted(base.keys() & other.keys()), _size(base) + _size(other)
    is_confounded = bool(base and other and not shared)
    if shared:
        base, other = ({batch: group[batch] for batch in shared} for group in (base, other))
    else:
        base, other = ({"": [v for some in g.values() for v in some]} for g in (base, other))
    n_control, n_embryos = _size(base), _size(other)
    record: dict[str, Any] = {"n_embryos": n_embryos, "n_control": n_control}
    notes = [CONFOUNDED] * is_confounded
    if left_out := everyone - n_control - n_embryos:
        notes.append(f"Embryos left out, as their batch lacks the other side: {left_out}.")
    if min(n_control, n_embryos) >= LEAST_EMBRYOS and not is_gone:
        record |= estimate_shift(base, other)._asdict()
        notes += [REARRANGED] * is_rearranged
    else:
        too_few = f"Too few embryos show this to test: {n_embryos} against {n_control}."
        notes.insert(0, GONE if is_gone else too_few)
        if n_control:
            record["control"] = fmean(value for some in base.values() for value in some)
    return record | {"batch_confounded": is_confounded, "note": " ".join(notes)}


def _size(group: Batches) -> int:
    return sum(map(len, group.values()))
