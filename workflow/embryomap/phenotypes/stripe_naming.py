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
from embryomap.phenotypes.gradients import SOURCE_WIDTH, Gradients, fit_gradients
from embryomap.phenotypes.stripe_matching import Readings, number_stripes, stripe_within
from embryomap.phenotypes.stripes import MIN_PLACES, Curves, find_stripes, has_pattern
from embryomap.phenotypes.tables import GRADIENT
from embryomap.study.selection import Windows

# A profile's contrast is taken for uneven tissue if it is below either of these shares: of the
# contrast of the gene's well stained embryos, or of the stain's own contrast along its other axis.
FAINT_FOR_GENE = 0.1
FAINT_FOR_STAIN = 0.2
WELL_STAINED = 0.75  # A quantile of the gene's contrasts.
DIM = 0.25  # A pattern with less than this share of the control's contrast is dim.

# What is recorded of each stripe. `row` is its stain, and `order` sorts the names.
FOUND_TYPES = {
    "row": int, "axis": object, "stripe": object, "order": int, "expected": bool, "start": float,
    "peak": float, "end": float, "height": float, "decay_length": float, "amplitude": float,
    "background": float, "source": float,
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
    usual = pd.Series(contrast).groupby(rows["gene"]).transform("quantile", WELL_STAINED)
    faint = np.maximum(FAINT_FOR_GENE * usual.to_numpy(), FAINT_FOR_STAIN * contrast)
    groups, batches = rows.groupby(["gene", "condition"]), rows["batch"].to_numpy()
    records = []
    for axis, along in curves.items():
        is_patterned = has_pattern(along, groups.ngroup().to_numpy()) & (along.contrast > faint)
        readings = find_stripes(along, is_patterned)
        fits = [fit_gradients(along, tip) for tip in (0, 100)]
        for gene, siblings in siblings_by_gene(rows).items():
            own_windows = windows[gene].get(axis, {}) if gene in windows else None
            gradients, graded = _gradients(fits, siblings, control, is_patterned, own_windows)
            embryos = {
                condition: [readings[row] for row in own if row in readings]
                for condition, own in siblings.items()
                if condition not in graded
            }
            dim = set()
            for condition, own in siblings.items():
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
        expected, groups = len(groups), groups + others
        names = [str(index + 1) for index in range(len(groups))]
    else:
        everyone = [embryo for own in embryos.values() for embryo in own]
        names, expected = list(windows), len(windows)
        groups = [
            [stripe for embryo in everyone if (stripe := stripe_within(embryo, low, high))]
            for low, high in windows.values()
        ]
    for order, (name, group) in enumerate(zip(names, groups, strict=True)):
        labels = {"stripe": name, "order": order, "expected": order < expected}
        for stripe in group:
            columns = ("row", "start", "peak", "end", "height")
            yield labels | {column: getattr(stripe, column) for column in columns}
