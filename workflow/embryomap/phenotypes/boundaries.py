"""Measure the stripes of every embryo, and count the embryos of each condition that show each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.embryos import EMBRYO_ID
from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.patterns import Patterns, Traces, without_unused
from embryomap.phenotypes.groups import described_traces, planned_comparisons
from embryomap.phenotypes.shifts import MEASURES, fisher_p, shift_table
from embryomap.phenotypes.stripe_matching import (
    EmbryoStripes,
    Group,
    number_stripes,
    stripe_within,
)
from embryomap.phenotypes.stripes import MIN_PLACES, Curves, Stripe, find_stripes, fit_decay
from embryomap.phenotypes.tables import STAIN_LABELS, Boundaries
from embryomap.study.selection import Windows, named_windows

# A profile's contrast is taken for uneven tissue if it is below either of these shares: of the
# median contrast of the gene's stains, or of the stain's own contrast along its other axis.
FAINT_FOR_GENE = 0.1
FAINT_FOR_STAIN = 0.2
MAX_GRADIENT_PEAK = 25.0  # A gradient peaks within this percent of a tip.

# A stripe is called lost or extra if Fisher's p is at most ALPHA, and the shares of embryos that
# show it differ by MIN_SHARE_CHANGE. Against hundreds of controls, two specks would give that p.
ALPHA = 0.05
MIN_SHARE_CHANGE = 0.2

STRIPE_KEY = ["gene", "axis", "stripe"]
STRIPE_COLUMNS = [
    "gene", "symbol", "condition", "axis", "stripe", "expected", "peak", "n_showing", "n_embryos",
    "n_control_showing", "n_control", "p", "change",
]  # fmt: skip
# What is recorded of each stripe that was found. `row` is its stain, and `order` sorts the names.
FOUND_TYPES = {
    "row": int, "axis": object, "stripe": object, "order": int, "expected": bool, "start": float,
    "peak": float, "end": float, "decay_length": float, "is_gradient": float,
}  # fmt: skip


def find_boundaries(
    patterns: Patterns, *, control: str | None = None, stripes: Windows | None = None
) -> Boundaries:
    """Measure every embryo's stripes, and how far each condition's have shifted.

    A stripe is any domain of expression along the AP or the DV axis. Shifts are estimated within
    the embryos' batches, if the study states them.

    Parameters
    ----------
    patterns
        From `read_matrix`, or from a run's `patterns()`.
    control
        The condition that the others are compared with. The default is the patterns' own control.
    stripes
        Windows that name the stripes to measure for a gene, as `boundaries.stripes` in the config
        does. Without any, a gene's stripes are found and numbered automatically.

    Returns
    -------
    Boundaries
        `boundaries` has each stripe's start, peak, end and width in each embryo, in percent of the
        axis. `stripes` counts the embryos that show it, and `shifts` compares it with the control.

    Examples
    --------
    >>> found = find_boundaries(patterns, stripes={"eve": {"AP": {"second": [38, 46]}}})
    >>> found.shifts.query("fdr <= 0.05")
    """
    traces, control = described_traces(patterns), control or patterns.control
    rows = traces.rows
    planned = {(gene, name) for gene, _, name in planned_comparisons(patterns, control or "")}
    conditions = sorted({*rows["condition"], *(condition for _, condition in planned)})
    # The study's own control may have no embryo left in this dataset. The shifts' notes say so.
    is_named = control in (*conditions, patterns.control) if control else len(conditions) <= 1
    if not is_named:
        raise InputError(f"Name the control, as one of the conditions: {', '.join(conditions)}.")
    # The stripes of a study with a single condition are numbered as those of a control are.
    baseline = control or next(iter(conditions), "")

    gene_of_name = dict(zip(rows["symbol"], rows["gene"], strict=True))
    gene_of_name |= {gene: gene for gene in [*rows["gene"], *(gene for gene, _ in planned)]}
    windows = named_windows(stripes or {}, gene_of_name.get)
    curves = {
        axis: Curves.of(profile.percent, profile.values)
        for axis, profile in traces.profiles.items()
        if len(profile.percent) >= MIN_PLACES and len(rows)
    }
    found = _named_stripes(traces, curves, baseline, windows)
    counts = _count_stripes(found, _count_embryos(rows, curves), baseline, windows)

    used_labels = {*without_unused(rows[STAIN_LABELS]), "condition"}
    labels = [name for name in STAIN_LABELS if name in used_labels]
    in_um = {f"{name}_um": found[name] * found["egg_size"] / 100 for name in MEASURES}
    tables = {
        "boundaries": found[[*labels, "axis", "stripe", *MEASURES]].assign(**in_um).round(3),
        "stripes": counts,
        "shifts": shift_table(found, counts, rows, baseline, planned),
    }
    return Boundaries(tables, replace(Origin.of(patterns), control=control))


def _named_stripes(
    traces: Traces, curves: Mapping[str, Curves], control: str, windows: Windows
) -> pd.DataFrame:
    """Return a row for each stripe of each stain, with its name, MEASURES and stain's labels.

    `egg_size` is the size of the egg along the stripe's axis, in µm.
    """
    rows = traces.rows
    genes, conditions = list(rows["gene"]), list(rows["condition"])
    contrast = np.max([np.zeros(len(rows)), *(one.contrast for one in curves.values())], axis=0)
    usual_contrast = pd.Series(contrast).groupby(rows["gene"]).transform("median").to_numpy()
    faint = np.maximum(FAINT_FOR_GENE * usual_contrast, FAINT_FOR_STAIN * contrast)
    records = []
    for axis, along in curves.items():
        by_gene: dict[str, dict[str, list[EmbryoStripes]]] = {}
        for row, stripes in find_stripes(along, faint).items():
            by_gene.setdefault(genes[row], {}).setdefault(conditions[row], []).append(stripes)
        decays = {tip: fit_decay(along, tip) for tip in (0, 100)}
        for gene, embryos in by_gene.items():
            own_windows = windows[gene].get(axis, {}) if gene in windows else None
            for order, (name, expected, group) in enumerate(_name(embryos, control, own_windows)):
                for stripe in group:
                    labels = (stripe.row, axis, name, order, expected)
                    positions = (stripe.start, stripe.peak, stripe.end)
                    records.append((*labels, *positions, *_decay(stripe, decays)))

    found = pd.DataFrame(records, columns=list(FOUND_TYPES)).astype(FOUND_TYPES)
    facts = rows[[*STAIN_LABELS, "batch", "length_um", "height_um"]]
    found = found.sort_values(["row", "axis", "order"], ignore_index=True).join(facts, on="row")
    found["width"] = found["end"] - found["start"]
    found["egg_size"] = np.where(found["axis"] == "AP", found["length_um"], found["height_um"])
    # A condition's embryos vote on whether a stripe is a gradient. If each decided for itself,
    # those that happen to fit best would be a biased sample.
    votes = found.groupby([*STRIPE_KEY, "condition"])["is_gradient"].transform("mean")
    found["decay_length"] = found["decay_length"].where(votes > 0.5)
    return found.astype({"egg_size": float})


def _name(
    embryos: Mapping[str, Sequence[EmbryoStripes]],
    control: str,
    windows: Mapping[str, Sequence[float]] | None,
) -> Iterator[tuple[str, bool, Group]]:
    """Yield each stripe's name, whether it is expected, and its instances in all the embryos.

    A stripe is expected if the user gave it a window, or else if it is common in the control.
    """
    if windows is None:
        expected, others = number_stripes(embryos, control)
        for index, group in enumerate(expected + others):
            yield str(index + 1), index < len(expected), group
        return
    everyone = [embryo for of_condition in embryos.values() for embryo in of_condition]
    for name, (low, high) in windows.items():
        stripes = [stripe_within(embryo, low, high) for embryo in everyone]
        yield name, True, [stripe for stripe in stripes if stripe]


def _decay(stripe: Stripe, decays: Mapping[int, tuple[Floats, Booleans]]) -> tuple[float, bool]:
    """Return a stripe's decay length from the tip that it lies at, and whether it is a gradient."""
    if MAX_GRADIENT_PEAK < stripe.peak < 100 - MAX_GRADIENT_PEAK:
        return np.nan, False
    lengths, is_gradient = decays[100 if stripe.peak > 50 else 0]
    return lengths[stripe.row], is_gradient[stripe.row]


def _count_embryos(rows: pd.DataFrame, curves: Mapping[str, Curves]) -> pd.DataFrame:
    """Count the embryos of each gene and condition that have a profile along each axis."""
    measured = [rows[along.is_measured].assign(axis=axis) for axis, along in curves.items()]
    table = pd.concat(measured) if measured else rows[:0].assign(axis="")
    counts = table.groupby(["gene", "symbol", "condition", "axis"])[EMBRYO_ID].nunique()
    return counts.rename("n_embryos").reset_index()


def _count_stripes(
    found: pd.DataFrame, totals: pd.DataFrame, control: str, windows: Windows
) -> pd.DataFrame:
    """Return stripes.tsv. A stripe has a row in each condition, even where no embryo shows it."""
    stripes = found[[*STRIPE_KEY, "order", "expected"]]
    named = [
        (gene, axis, name, order, True)
        for gene, axes in windows.items()
        for axis, names in axes.items()
        for order, name in enumerate(names)
    ]
    if named:
        stripes = pd.concat([stripes, pd.DataFrame(named, columns=stripes.columns)])
    showing = found.groupby([*STRIPE_KEY, "condition"], as_index=False).agg(
        n_showing=(EMBRYO_ID, "nunique"), peak=("peak", "median")
    )
    table = stripes.drop_duplicates(STRIPE_KEY).merge(totals, on=["gene", "axis"])
    table = table.merge(showing, "left", [*STRIPE_KEY, "condition"])
    of_control = table[table["condition"] == control][[*STRIPE_KEY, "n_showing", "n_embryos"]]
    renamed = {"n_showing": "n_control_showing", "n_embryos": "n_control"}
    table = table.merge(of_control.rename(columns=renamed), "left", STRIPE_KEY)
    for name in ("n_showing", "n_control_showing", "n_control"):
        table[name] = table[name].fillna(0).astype(int)
    table = _with_changes(table, control).round({"peak": 3})
    table = table.sort_values(["gene", "condition", "axis", "order"], ignore_index=True)
    return table[STRIPE_COLUMNS]


def _with_changes(table: pd.DataFrame, control: str) -> pd.DataFrame:
    """Add Fisher's `p` against the control, and the `change`: lost, extra or none."""
    is_compared = (table["condition"] != control) & (table["n_control"] > 0)
    counts = table[is_compared][["n_showing", "n_embryos", "n_control_showing", "n_control"]]
    p = pd.Series([fisher_p(*row) for row in counts.to_numpy().tolist()], counts.index, float)
    table = table.assign(p=p)
    control_share = table["n_control_showing"] / table["n_control"]
    gain = (table["n_showing"] / table["n_embryos"] - control_share).round(9)
    is_significant = (table["p"] <= ALPHA) & (gain.abs() >= MIN_SHARE_CHANGE)
    is_clear = is_significant | (gain.abs() == 1)  # All against none counts in the smallest study.
    is_lost = is_clear & (gain < 0) & table["expected"]
    is_extra = is_clear & (gain > 0) & (control_share < 0.5)
    return table.assign(change=np.select([is_lost, is_extra], ["lost", "extra"], ""))
