"""Give every stain its gradient or its stripes, under names that hold for all of a gene's embryos.

The control's embryos decide whether a gene is a gradient. If each embryo decided for itself, those
that happen to fit best would be a biased sample.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Integers
from embryomap.patterns import MIDLINE, Traces
from embryomap.phenotypes.gradients import SOURCE_WIDTH, TIPS, Gradients, fit_gradients
from embryomap.phenotypes.stripe_matching import (
    Group,
    Readings,
    number_stripes,
    stripe_within,
    typical_stripe,
)
from embryomap.phenotypes.stripes import MIN_PLACES, Curves, find_stripes, has_pattern
from embryomap.phenotypes.tables import GRADIENT
from embryomap.study.selection import Windows

# A profile's contrast is taken for uneven tissue if it is below either of these shares: of the
# contrast of the gene's well stained embryos, or of the stain's own contrast along its other axis.
FAINT_FOR_GENE = 0.1
FAINT_FOR_STAIN = 0.2
WELL_STAINED = 0.75  # A quantile of the gene's contrasts.
DIM = 0.25  # A pattern with less than this share of the control's contrast is dim.
# Domains are called stripes, and known by their numbers, in a row of so many narrow ones.
MIN_STRIPES_IN_A_ROW = 4
MAX_STRIPE_WIDTH = 10.0
MAX_GAP_RATIO = 2.0  # A domain that lies further out than so many usual gaps is not of the row.

# What is recorded of each stripe. `row` is its stain, and `order` sorts the names.
FOUND_TYPES = {
    "row": int, "axis": object, "stripe": object, "order": int, "expected": bool, "start": float,
    "peak": float, "end": float, "height": float, "decay_length": float, "amplitude": float,
    "background": float, "source": float, "is_in_row": float,
}  # fmt: skip

Record = dict[str, Any]
Siblings = Mapping[str, Integers]  # The rows of one gene in each condition.


def curves_of(traces: Traces, windows: Windows) -> dict[str, Curves]:
    """Return the profiles along each axis that can have stripes.

    Across an optical section, every gene peaks twice, in the two cortices. Those are no stripes,
    and are measured only in a study that names windows for them.
    """
    curves = {
        axis: Curves.of(profile.percent, profile.values)
        for axis, profile in traces.profiles.items()
        if len(profile.percent) >= MIN_PLACES and len(traces.stains)
    }
    is_asked_for = any("DV" in axes for axes in windows.values())
    if "DV" in curves and traces.band != MIDLINE and not is_asked_for:
        thirds = np.array_split(curves["DV"].smoothed.mean(axis=0), 3)
        if thirds[1].mean() < min(thirds[0].max(), thirds[2].max()) / 2:
            del curves["DV"]
    return curves


def named_stripes(
    rows: pd.DataFrame, curves: Mapping[str, Curves], control: str, windows: Windows
) -> pd.DataFrame:
    """Return a row for each stripe or gradient of each stain, with the columns of FOUND_TYPES."""
    contrast = np.max([np.zeros(len(rows)), *(one.contrast for one in curves.values())], axis=0)
    usual = pd.Series(contrast).groupby(rows["gene"]).transform("quantile", WELL_STAINED).to_numpy()
    faint = np.maximum(FAINT_FOR_GENE * usual, FAINT_FOR_STAIN * contrast)
    groups = rows.groupby(["gene", "condition"]).ngroup().to_numpy()
    batches, genes = rows["batch"].to_numpy(), siblings_by_gene(rows)
    records = []
    for axis, along in curves.items():
        is_patterned = has_pattern(along, groups, usual) & (along.contrast > faint)
        readings = find_stripes(along, is_patterned)
        fits = [fit_gradients(along, tip) for tip in TIPS]
        for gene, siblings in genes.items():
            own_windows = windows[gene].get(axis, {}) if gene in windows else None
            gradients, graded = _gradients(fits, siblings, control, is_patterned, own_windows)
            embryos = {
                condition: [readings[row] for row in own if row in readings]
                for condition, own in siblings.items()
                if condition not in graded
            }
            dim = set()
            for condition, own in siblings.items() if len(siblings) > 1 else ():
                controls = nearest_controls(own, siblings.get(control, own), batches)
                if np.median(along.contrast[own]) < DIM * np.median(along.contrast[controls]):
                    dim.add(condition)
            found = [*gradients, *_stripes(embryos, control, dim, own_windows)]
            records += [record | {"axis": axis} for record in found]
    table = pd.DataFrame(records, columns=list(FOUND_TYPES)).astype(FOUND_TYPES)
    table["width"] = table["end"] - table["start"]
    return table.sort_values(["row", "axis", "order"], ignore_index=True)


def siblings_by_gene(rows: pd.DataFrame) -> dict[str, Siblings]:
    """Return the numbers of each gene's rows in each condition."""
    genes: dict[str, dict[str, list[int]]] = {}
    for row, (gene, condition) in enumerate(zip(rows["gene"], rows["condition"], strict=True)):
        genes.setdefault(gene, {}).setdefault(condition, []).append(row)
    return {gene: {name: np.array(own) for name, own in of.items()} for gene, of in genes.items()}


def nearest_controls(own: Integers, controls: Integers, batches: np.ndarray) -> Integers:
    """Return the controls whose brightness compares best: those of the same batches, if any."""
    shared = controls[np.isin(batches[controls], batches[own])]
    return shared if len(shared) else controls


def _gradients(
    fits: Sequence[Gradients],
    siblings: Siblings,
    control: str,
    is_patterned: Booleans,
    windows: Mapping[str, Sequence[float]] | None,
) -> tuple[list[Record], set[str]]:
    """Return the gradients of one gene, and the conditions that have one in place of stripes.

    A gene with windows has a gradient only under the name of a window at the gradient's source.
    """
    patterned = {condition: own[is_patterned[own]] for condition, own in siblings.items()}
    judges = patterned.get(control, np.concatenate(list(patterned.values())))
    fit = next((fit for fit in fits if fit.are_best(judges)), None)
    if fit is None:
        return [], set()
    names = [GRADIENT]
    if windows is not None:
        distances = {name: np.abs(np.subtract(ends, fit.tip)) for name, ends in windows.items()}
        names = [name for name, distance in distances.items() if distance.min() <= SOURCE_WIDTH]
        if not names:
            return [], set()
    graded = {condition for condition, own in patterned.items() if fit.fit(own)}
    labels = {"stripe": names[0], "order": -1, "expected": True, "source": fit.tip}
    records = [
        labels
        | {name: getattr(fit, name)[row] for name in ("decay_length", "amplitude", "background")}
        | {"row": row}
        for condition in sorted(graded)
        for row in patterned[condition]
        if np.isfinite(fit.decay_length[row])
    ]
    return records, graded


def _stripes(
    embryos: Mapping[str, Sequence[Readings]],
    control: str,
    dim: set[str],
    windows: Mapping[str, Sequence[float]] | None,
) -> Iterator[Record]:
    """Yield one gene's stripes. One is expected if it has a window, or is common in the control."""
    if windows is None:
        groups, others = number_stripes(embryos, control, dim)
        row = _row_of_stripes(groups)
        expected, groups = len(groups), row + [one for one in groups if one not in row] + others
        names = [str(index + 1) for index in range(len(groups))]
    else:
        everyone = [embryo for own in embryos.values() for embryo in own]
        names, expected, row = list(windows), len(windows), []
        groups = [
            [stripe for embryo in everyone if (stripe := stripe_within(embryo, low, high))]
            for low, high in windows.values()
        ]
    for order, (name, group) in enumerate(zip(names, groups, strict=True)):
        labels = {"stripe": name, "order": order, "expected": order < expected}
        labels["is_in_row"] = order < len(row)
        for stripe in group:
            columns = ("row", "start", "peak", "end", "height")
            yield labels | {column: getattr(stripe, column) for column in columns}


def _row_of_stripes(groups: Sequence[Group]) -> list[Group]:
    """Return the narrow domains that follow one another closely, if there are enough for a row.

    They are numbered first, so that prd's stripe 1 is not its patch on the head.
    """
    spans = np.array([typical_stripe(group).span for group in groups]).reshape(-1, 2)
    narrow = np.flatnonzero(np.diff(spans)[:, 0] <= MAX_STRIPE_WIDTH)
    if len(narrow) < MIN_STRIPES_IN_A_ROW:
        return []
    gaps = np.diff(spans[narrow].mean(axis=1))
    # A wide gap within the row is a stripe that the control lacks, so only the ends are cut off.
    close = np.flatnonzero(gaps <= MAX_GAP_RATIO * np.median(gaps))
    row = narrow[close[0] : close[-1] + 2]
    return [groups[index] for index in row] if len(row) >= MIN_STRIPES_IN_A_ROW else []
