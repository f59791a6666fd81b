"""Describe the chart of one gene's profiles, for the files and the atlas alike."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from embryomap.embryos import EMBRYO_ID, counted
from embryomap.patterns import Traces
from embryomap.phenotypes.shift_findings import is_side_to_side
from embryomap.plotting.chart import Axis, Band, Chart, Line, Mark, Panel

MOST_CONDITIONS = 6  # In one figure, with the control. More could not be told apart.
PANEL_WIDTHS = {"AP": 280, "DV": 130}  # In points.
Colours = Mapping[str, str]  # Of each condition, the control first.


def axis_title(axis: str, view: str = "") -> str:
    """Return the title of an axis. Seen from above or below, DV runs from side to side."""
    if axis == "AP":
        return "Egg length from anterior (%)"
    return "Width of the egg (%)" if is_side_to_side(view) else "Height from dorsal (%)"


def profiles_by_condition(
    gene: Traces, axis: str, colours: Colours
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each condition's profiles by `embryo_id`, the control first. They may have gaps."""
    values = gene.profiles[axis].values
    is_seen = np.isfinite(values).any(axis=1)
    for condition in colours:
        is_own = is_seen & (gene.rows["condition"] == condition).to_numpy()
        if is_own.any():
            yield condition, pd.DataFrame(values[is_own], gene.rows[EMBRYO_ID][is_own])


def profile_chart(gene: Traces, colours: Colours, title: str, view: str = "") -> Chart:
    """Return the chart of one gene's profiles in some conditions, with a line for each embryo."""
    symbol, names = gene.rows["symbol"].iloc[0], ", ".join(colours)
    title = f"{title}: profiles of {symbol}" + (f" in {names}" if names else "")
    note = "A pale line is an embryo, a bold line their mean, and a band its standard deviation."
    return Chart(title, profile_panels(gene, colours, view, with_embryos=True), note)


def profile_panels(gene: Traces, colours: Colours, view: str, with_embryos: bool) -> list[Panel]:
    """Return a panel of a gene's profiles along each axis, all on one scale."""
    marks = {axis: _marks(gene, axis, colours, with_embryos) for axis in gene.profiles}
    heights = np.concatenate(
        [[0], *(np.ravel(getattr(mark, "top", mark.y)) for own in marks.values() for mark in own)]
    )
    level = Axis("Expression", np.nanmin(heights), max(1.05 * np.nanmax(heights), 1e-12))
    return [
        Panel(Axis(axis_title(axis, view), 0, 100), level, own, width=PANEL_WIDTHS[axis])
        for axis, own in marks.items()
    ]


def _marks(gene: Traces, axis: str, colours: Colours, with_embryos: bool) -> list[Mark]:
    """Return each condition's mean and standard deviation, over its embryos' own lines."""
    percent = gene.profiles[axis].percent
    lines: list[Mark] = []
    bands: list[Mark] = []
    means: list[Mark] = []
    for condition, table in profiles_by_condition(gene, axis, colours):
        colour, mean, spread = colours[condition], table.mean(), table.std()
        if with_embryos:
            for embryo, values in zip(table.index, table.to_numpy(), strict=True):
                lines.append(Line(percent, values, colour=colour, embryo=embryo))
        if len(table) > 1:
            lower = np.maximum(mean - spread, min(np.nanmin(table), 0))
            bands.append(Band(percent, lower, top=mean + spread, colour=colour))
        along = f" along {axis}" if len(table) < sum(gene.rows["condition"] == condition) else ""
        label = f" {condition} ({counted(len(table), 'embryo')}{along})"
        means.append(Line(percent, mean, colour=colour, label=label, width=1.8))
    return [*bands, *lines, *means]
