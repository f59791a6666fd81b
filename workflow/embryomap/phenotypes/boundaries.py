"""The tables of each embryo's stripes, and of their shifts against the control.

How many embryos of each condition show each stripe.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.io.sheets.labels import embryo_name
from embryomap.measure.profiles import traces_of
from embryomap.patterns import Patterns, Traces, without_unused
from embryomap.phenotypes.groups import comparisons, listing_of
from embryomap.phenotypes.matching import Embryo, Group, Stripe, number_stripes, within
from embryomap.phenotypes.shifts import MEASURES, fisher_p, shift_table
from embryomap.phenotypes.stripes import LEAST_PLACES, Curves, find_stripes, fit_decay
from embryomap.phenotypes.tables import Boundaries
from embryomap.study.selection import Windows, named_windows

STRIPE = ["gene", "axis", "stripe"]
COLUMNS = [
    *("gene", "symbol", "condition", "axis", "stripe", "expected", "peak"),
    *("n_showing", "n_embryos", "n_control_showing", "n_control", "p", "change"),
]
ALPHA = 0.05
LEAST_CHANGE = 0.2
"""In the share of embryos: against hundreds of controls, two specks would be significant."""


def stripe_table(
    found: pd.DataFrame, measured: pd.DataFrame, control: str, windows: Windows
) -> pd.DataFrame:
    """A row for each stripe of a gene in each of its conditions, also where none shows it."""
    named = [
        (gene, axis, name, order, True)
        for gene, axes in windows.items()
        for axis, names in axes.items()
        for order, name in enumerate(names)
    ]
    stripes = found[[*STRIPE, "order", "expected"]]
    if named:
        stripes = pd.concat([stripes, pd.DataFrame(named, columns=stripes.columns)])
    totals = measured.groupby(["gene", "symbol", "condition", "axis"])["embryo"].nunique()
    showing = found.groupby([*STRIPE, "condition"], as_index=False).agg(
        n_showing=("embryo", "nunique"), peak=("peak", "median")
    )
    table = (
        stripes.drop_duplicates(STRIPE)
        .merge(totals.rename("n_embryos").reset_index(), on=["gene", "axis"])
        .merge(showing, "left", [*STRIPE, "condition"])
        .fillna({"n_showing": 0})
    )
    base = table[table["condition"] == control][[*STRIPE, "n_showing", "n_embryos"]]
    base = base.rename(columns={"n_showing": "n_control_showing", "n_embryos": "n_control"})
    table = table.merge(base, "left", STRIPE).fillna({"n_control_showing": 0, "n_control": 0})
    table = table.astype(dict.fromkeys(("n_showing", "n_control_showing", "n_control"), int))
    table = _with_changes(table, control).round({"peak": 3})
    return table.sort_values(["gene", "condition", "axis", "order"], ignore_index=True)[COLUMNS]


def _with_changes(table: pd.DataFrame, control: str) -> pd.DataFrame:
    is_pair = (table["condition"] != control) & (table["n_control"] > 0)
    counts = table[is_pair][["n_showing", "n_embryos", "n_control_showing", "n_control"]]
    p = pd.Series([fisher_p(*row) for row in counts.to_numpy().tolist()], counts.index, float)
    table = table.assign(p=p)
    usual = table["n_control_showing"] / table["n_control"]
    gain = (table["n_showing"] / table["n_embryos"] - usual).round(9)
    is_clear = ((table["p"] <= ALPHA) & (gain.abs() >= LEAST_CHANGE)) | (gain.abs() == 1)
    kinds = [is_clear & (gain < 0) & table["expected"], is_clear & (gain > 0) & (usual < 0.5)]
    return table.assign(change=np.select(kinds, ["lost", "extra"], ""))


NAMES = ["image", "gene", "symbol", "scene", "channel", "condition"]
EXTENT = {"AP": "length_um", "DV": "height_um"}
FAINT_FOR_GENE, FAINT_FOR_EMBRYO = 0.1, 0.2
"""Contrast is the tissue's below these shares of the gene's median, and of the other axis's."""
NEAR_TIP = 25.0
"""In percent: a gradient peaks no further than this from its tip."""


def find_boundaries(
    patterns: Patterns,
    batch_of: Mapping[str, str] | None = None,
    *,
    control: str | None = None,
    stripes: Windows | None = None,
) -> Boundaries:
    """Start, peak, end and width of every stripe, in percent, and each condition's shifts.

    `batch_of` gives each image's batch, in place of those that the patterns carry. `stripes` names
    those to measure, as in the config.
    """
    traces, control = traces_of(patterns), control or patterns.control
    rows, listing = traces.rows, listing_of(patterns)
    planned = {(gene, condition) for gene, _, condition in comparisons(listing, control or "")}
    listed = map(embryo_name, listing["image"], listing["scene"])
    batch_of = batch_of or dict(zip(listed, listing["batch"], strict=True))
    conditions = sorted({*rows["condition"], *(condition for _, condition in planned)})
    if (control and control not in conditions) or (not control and len(conditions) > 1):
        raise InputError(f"Name the control, as one of the conditions: {', '.join(conditions)}.")
    genes = {gene: gene for gene, _ in planned} | {gene: gene for gene in rows["gene"]}
    windows = named_windows(
        stripes or {}, (dict(zip(rows["symbol"], rows["gene"], strict=True)) | genes).get
    )
    embryos = list(map(embryo_name, rows["image"], rows["scene"]))
    rows = rows.assign(embryo=embryos, batch=[batch_of.get(name, "") for name in embryos])
    reference = control or "".join(conditions)
    found, measured = _measure(traces.with_rows(rows), reference, windows)
    counts = stripe_table(found, measured, reference, windows)
    in_um = {f"{name}_um": found[name] * found["extent"] / 100 for name in MEASURES}
    table = found[[*NAMES, "axis", "stripe", *MEASURES]].assign(**in_um).round(3)
    unused = set(NAMES) - set(without_unused(rows)) - {"condition"}
    tables = {
        "boundaries": table.drop(columns=list(unused)),
        "stripes": counts,
        "shifts": shift_table(found, counts, rows, reference, planned),
    }
    return Boundaries(tables, replace(Origin.of(patterns), control=control))


def _measure(traces: Traces, control: str, windows: Windows) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The named stripes, and the rows that have a profile along each axis."""
    rows = traces.rows
    curves = {
        axis: Curves.of(profile.percent, profile.values)
        for axis, profile in traces.profiles.items()
        if len(profile.percent) >= LEAST_PLACES and len(rows)
    }
    contrast = np.max([np.zeros(len(rows)), *(c.contrast for c in curves.values())], axis=0)
    typical = pd.Series(contrast).groupby(rows["gene"].to_numpy()).transform("median").to_numpy()
    faint = np.maximum(FAINT_FOR_GENE * typical, FAINT_FOR_EMBRYO * contrast)
    records = []
    for axis, along in curves.items():
        stripes = find_stripes(along, faint)
        columns = (getattr(stripes, name).tolist() for name in Stripe._fields)
        decays = [fit_decay(along, tip) for tip in (0, 100)]
        for gene, embryos in _by_gene(map(Stripe, *columns), rows).items():
            named = windows[gene].get(axis, {}) if gene in windows else None
            records += [
                (s.row, axis, name, order, is_expected, s.start, s.peak, s.end, *_decay(s, decays))
                for order, (name, is_expected, group) in enumerate(_name(embryos, control, named))
                for s in group
            ]
    measured = [rows[along.is_measured].assign(axis=axis) for axis, along in curves.items()]
    return _with_rows(records, rows), pd.concat(measured or [rows[:0].assign(axis="")])


def _by_gene(stripes: Iterable[Stripe], rows: pd.DataFrame) -> dict[str, dict[str, list[Embryo]]]:
    of_row = defaultdict(list)
    for stripe in stripes:
        of_row[stripe.row].append(stripe)
    genes: dict[str, dict[str, list[Embryo]]] = defaultdict(dict)
    for row, (gene, condition) in enumerate(zip(rows["gene"], rows["condition"], strict=True)):
        if row in of_row:
            genes[gene].setdefault(condition, []).append(of_row[row])
    return genes


def _name(
    embryos: Mapping[str, Sequence[Embryo]],
    control: str,
    windows: Mapping[str, Sequence[float]] | None,
) -> Iterator[tuple[str, bool, Group]]:
    """Each stripe's name, whether it is the control's or the user's, and its embryos."""
    if windows is None:
        groups, count = number_stripes(embryos, control)
        yield from ((str(n), n <= count, group) for n, group in enumerate(groups, 1))
        return
    for name, (low, high) in windows.items():
        found = (within(embryo, low, high) for some in embryos.values() for embryo in some)
        yield name, True, [stripe for stripe in found if stripe]


def _decay(stripe: Stripe, decays: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[float, bool]:
    if NEAR_TIP < stripe.peak < 100 - NEAR_TIP:
        return np.nan, False
    length, is_gradient = decays[stripe.peak > 50]
    return length[stripe.row], is_gradient[stripe.row]


def _with_rows(records: Sequence[tuple[object, ...]], rows: pd.DataFrame) -> pd.DataFrame:
    types = {"row": int, "axis": object, "stripe": object, "order": int, "expected": bool}
    types |= dict.fromkeys(("start", "peak", "end", "decay_length", "is_gradient"), float)
    found = pd.DataFrame(records, columns=list(types)).astype(types)
    found = found.sort_values(["row", "axis", "order"]).join(rows.reset_index(drop=True), on="row")
    # By vote, or the embryos that happen to fit best would be a biased sample.
    votes = found.groupby(["gene", "condition", "axis", "stripe"])["is_gradient"].transform("mean")
    return found.reset_index(drop=True).assign(
        width=lambda table: table["end"] - table["start"],
        decay_length=found["decay_length"].where(votes > 0.5).to_numpy(),
        extent=np.where(found["axis"] == "AP", found[EXTENT["AP"]], found[EXTENT["DV"]]).astype(
            float
        ),
    )
