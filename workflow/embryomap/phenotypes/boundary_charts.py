"""Chart each embryo's boundaries beside their shifts, and each gradient with its fit.

`boundary_chart` decides what is shown of one gene and axis, for the files and for the atlas alike.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from embryomap.embryos import EMBRYO_ID, counted, with_embryo_ids
from embryomap.patterns import Traces
from embryomap.phenotypes.groups import one_stain_per_embryo
from embryomap.phenotypes.profile_charts import MOST_CONDITIONS, axis_title
from embryomap.phenotypes.shift_findings import axis_name
from embryomap.phenotypes.stripes import TIP_WIDTH
from embryomap.phenotypes.tables import FDR, LENGTHS, Boundaries
from embryomap.plotting.chart import (
    Axis,
    Chart,
    Dots,
    Line,
    Mark,
    Panel,
    Rows,
    Texts,
    jitter,
    segments,
)
from embryomap.plotting.style import condition_colours, shorten

MIN_SHOWING = 3  # A stripe that fewer embryos of a condition show is not drawn, unless all do.
GRADIENT_DECADES = 2.3  # A gradient is drawn down to this many powers of ten below its source.

Colours = Mapping[str, str]


class Entry(NamedTuple):
    """One row of a chart: a measure of a stripe in one condition."""

    name: str
    stripe: str
    measure: str
    condition: str
    values: pd.Series  # Indexed by `embryo_id`.


def shown_stripes(stripes: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of stripes.tsv that figures show.

    Those are the expected stripes and the extra ones, where more than two embryos show them.
    """
    is_frequent = stripes["n_showing"] >= np.minimum(stripes["n_embryos"], MIN_SHOWING)
    return stripes[is_frequent & (stripes["expected"] | (stripes["change"] == "extra"))]


def boundary_chart(
    result: Boundaries,
    gene: str,
    axis: str,
    conditions: Sequence[str] | None = None,
    traces: Traces | None = None,
) -> Chart | None:
    """Return the chart of one gene and axis, or None if it has no stripe to show.

    By default it has the control and the conditions with the clearest shifts. A gradient's fits
    are drawn over the embryos' profiles if there are `traces`.
    """
    dots, stripes, shifts = (
        table[(table["gene"] == gene) & (table["axis"] == axis)]
        for table in (result.boundaries, result.stripes, result.shifts)
    )
    control = result.origin.control or ""
    if "versus" in shifts:
        shifts = shifts[shifts["versus"] == control]
    present = list(stripes["condition"].unique())
    ranked = pd.concat([stripes[stripes["change"] != ""], shifts]).sort_values("p", kind="stable")
    by_interest = list(dict.fromkeys([control, *ranked["condition"], *present]))
    chosen = conditions or [name for name in by_interest if name in present][:MOST_CONDITIONS]
    colours = condition_colours(result.stripes["condition"], result.origin.control)
    colours = {name: ink for name, ink in colours.items() if name in chosen and name in present}
    shown = shown_stripes(stripes[stripes["condition"].isin(list(colours))])
    if shown.empty:
        return None

    title = (
        f"{result.origin.title}: {shown['symbol'].iloc[0]} {axis_name(axis, result.origin.view)}"
    )
    if len(colours) < len(present) and not conditions:
        title += f", in {len(colours)} of {len(present)} conditions"
    elif any(colours):
        title += f", in {', '.join(colours)}"
    totals = dict(stripes[["condition", "n_embryos"]].to_numpy())
    # The space keeps matplotlib from hiding a name that begins with an underscore.
    labels = {name: f" {name} ({counted(totals[name], 'embryo')})" for name in colours}
    dots = with_embryo_ids(dots).merge(shown[["condition", "stripe"]])
    along = Axis(axis_title(axis, result.origin.view), 0, 100)
    if "amplitude" in dots and dots["amplitude"].notna().any():
        profiles = _profiles(traces, gene, axis)
        return _gradient_chart(title, along, dots, profiles, shifts, colours, labels)

    entries = list(_entries(shown, dots, colours))
    rows = Rows([entry.name for entry in entries], height=11 if len(colours) > 1 else 16)
    panels = [_dot_panel(entries, rows, along, colours, labels)]
    note = "Each dot is an embryo, and n counts those in its row."
    if shifts["shift"][shifts["condition"].isin(list(colours))].notna().any():
        panels.append(_shift_panel(entries, rows, shifts, colours))
        note += " Only a domain that is surely the control's has a shift, and beside it stand the "
        note += "embryos that it rests on."
    drawn = {entry.condition for entry in entries}
    if without := [labels[name].strip() for name in colours if name not in drawn]:
        note += f" No domain is common in {', '.join(without)}."
    return Chart(title, panels, note)


def _entries(shown: pd.DataFrame, dots: pd.DataFrame, colours: Colours) -> Iterator[Entry]:
    """Yield the rows of a chart. Each measure is named on the row of its first condition."""
    # Version 0.2 stored only a stripe's number.
    shown = shown.assign(name=shown.get("domain", "stripe " + shown["stripe"]))
    shown = shown.assign(middle=shown.groupby("stripe")["peak"].transform("median"))
    shown = shown.sort_values(["expected", "middle"], ascending=[False, True], kind="stable")
    means = dots.groupby(["stripe", "condition", EMBRYO_ID])[LENGTHS].mean()
    tables = {key: own.droplevel([0, 1]) for key, own in means.groupby(level=[0, 1])}
    # A domain that the control lacks is named by where it lies in each condition.
    for (stripe, name, is_expected), own in shown.groupby(
        ["stripe", "name", "expected"], sort=False
    ):
        name = str(name).removeprefix("the ")
        name = shorten(name if is_expected else f"other {name}", 34)
        named = set(own["condition"])
        for measure in LENGTHS if is_expected else ("start", "end"):
            label = f"{name}: {measure.replace('_', ' ')}"
            for condition in (one for one in colours if (stripe, one) in tables and one in named):
                these = tables[stripe, condition]
                values = these[measure].dropna()
                if len(values) >= min(len(these), MIN_SHOWING):
                    yield Entry(label, str(stripe), measure, condition, values)
                    label = ""


def _dot_panel(
    entries: Sequence[Entry], rows: Rows, axis: Axis, colours: Colours, labels: Mapping[str, str]
) -> Panel:
    """Return a dot for each embryo, with each row's mean, and its n in a margin."""
    marks: list[Mark] = [
        Dots(
            entry.values.to_numpy(),
            row + 0.6 * jitter(len(entry.values)),
            colour=colours[entry.condition],
            label=labels[entry.condition],
            embryos=list(entry.values.index),
            size=2,
        )
        for row, entry in enumerate(entries)
    ]
    y, means = np.arange(len(entries)), [entry.values.mean() for entry in entries]
    marks.append(Line(segments(means, means), segments(y - 0.45, y + 0.45), width=1, label="mean"))
    edge = axis.high + 0.16 * (axis.high - axis.low)
    counts = [f"n = {len(entry.values)}" for entry in entries]
    marks.append(Texts(np.full(len(y), edge), y, texts=counts, align="right"))
    return Panel(Axis(axis.title, axis.low, edge), rows, marks)


def _shift_panel(
    entries: Sequence[Entry], rows: Rows, shifts: pd.DataFrame, colours: Colours
) -> Panel:
    key = ["stripe", "measure", "condition"]
    table = pd.DataFrame(entries)[key].assign(row=range(len(entries))).merge(shifts, on=key)
    table = table.dropna(subset="shift")
    marks: list[Mark] = [Line([0, 0], [-1, len(entries)], width=0.6)]
    for condition, own in table.groupby("condition"):
        ink = colours[str(condition)]
        x, y = segments(own["low"], own["high"]), segments(own["row"], own["row"])
        marks.append(Line(x, y, colour=ink))
        for is_found, these in own.groupby(own["fdr"] <= FDR):
            marks.append(Dots(these["shift"], these["row"], colour=ink, is_hollow=not is_found))
    marks.append(Dots([], [], label=f"a shift at an FDR of {FDR:.0%}"))
    marks.append(Dots([], [], label="no such shift", is_hollow=True))
    reach = 1.1 * np.max(np.abs(table[["low", "high"]].to_numpy(float)), initial=1)
    # A shift may rest on fewer embryos than its row has dots, so it has its own counts.
    counts = [f"{n:.0f} v {m:.0f}" for n, m in table[["n_embryos", "n_control"]].to_numpy()]
    marks.append(Texts(np.full(len(table), 1.6 * reach), table["row"], texts=counts, align="right"))
    axis = Axis("Shift from the control (% of the axis, 95% CI)", -reach, 1.6 * reach)
    return Panel(axis, rows, marks, width=190)


def _profiles(traces: Traces | None, gene: str, axis: str) -> pd.DataFrame:
    """Return the profile of each of a gene's embryos, with the percents as columns."""
    if traces is None:
        return pd.DataFrame()
    own = one_stain_per_embryo(traces.where(traces.rows["gene"] == gene))
    return pd.DataFrame(own.profiles[axis].values, own.rows[EMBRYO_ID], own.profiles[axis].percent)


def _gradient_chart(
    title: str,
    along: Axis,
    dots: pd.DataFrame,
    profiles: pd.DataFrame,
    shifts: pd.DataFrame,
    colours: Colours,
    labels: Mapping[str, str],
) -> Chart:
    """Chart each condition's gradients on a log scale, and then their two parameters."""
    fitted = ["amplitude", "decay_length", "background", "source"]
    fits = dots.groupby(["condition", EMBRYO_ID])[fitted].mean().dropna()
    graded = [name for name in colours if name in fits.index]
    top, bottom = 1.3 * fits["amplitude"].max(), fits["amplitude"].min() / 10**GRADIENT_DECADES
    level = Axis("Expression above background", bottom, top, is_log=True)
    panels = []
    for condition in graded:
        own = fits.xs(condition)
        marks: list[Mark] = []
        for embryo in own.index.intersection(profiles.index):
            above = profiles.loc[embryo] - own["background"][embryo]
            x, y = profiles.columns.to_numpy(), above.where(above > 0).to_numpy()
            marks.append(Line(x, y, colour=colours[condition], embryo=embryo))
        ends = np.array([TIP_WIDTH, 100 - TIP_WIDTH])
        for amplitude, length, _, source in own.to_numpy():
            y = amplitude * np.exp(-np.abs(ends - source) / length)
            marks.append(Line(ends, y, width=0.6, is_dashed=True, label="an embryo's fit"))
        name = f"{shorten(condition, 24)} (n = {len(own)})"
        panels.append(Panel(along, level, marks, name, width=190))

    stripe = dots.dropna(subset="amplitude")["stripe"].iloc[0]
    titles = {"decay_length": "Decay length (% of the axis)", "amplitude": "Amplitude"}
    for measure, name in titles.items():
        entries = [Entry(one, stripe, measure, one, fits.xs(one)[measure]) for one in graded]
        rows = Rows([shorten(one, 20) for one in graded], height=26)
        axis = Axis(name, 0, 1.05 * fits[measure].max())
        panels.append(replace(_dot_panel(entries, rows, axis, colours, labels), width=190))
        if measure == "decay_length" and shifts["shift"].notna().any():
            changes = _shift_panel(entries, rows, shifts, colours)
            panels.append(replace(changes, title="Decay length against the control's"))
    note = "A pale line or a dot is an embryo. An exponential is a straight line on this scale."
    return Chart(title, panels, note)
