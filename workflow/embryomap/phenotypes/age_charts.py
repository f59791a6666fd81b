"""Chart each boundary against age, with the model's fit for each group."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from embryomap.embryos import EMBRYO_ID
from embryomap.phenotypes.ages import EMBRYO_KEY
from embryomap.phenotypes.experiment import AGE, Facts
from embryomap.phenotypes.shift_findings import Row, measure_name, unit, with_domains
from embryomap.phenotypes.tables import Boundaries, Comparison
from embryomap.plotting.chart import Axis, Chart, Dots, Line, Mark, Panel
from embryomap.plotting.style import condition_colours, shorten

MEASURES_DRAWN = ("start", "end", "peak", "decay_length")
MARGIN = 0.08  # Around the dots, as a share of their range.


def age_chart(
    boundaries: Boundaries, comparison: Comparison, gene: str, condition: str, versus: str
) -> Chart | None:
    """Return a panel for each boundary of one comparison that was adjusted for age, if any."""
    origin, shifts = comparison.origin, boundaries.shifts
    is_own = (shifts[["gene", "condition", "versus"]] == [gene, condition, versus]).all(axis=1)
    is_adjusted = shifts["adjusted_for"].str.split(", ").map(lambda names: AGE in names)
    rows = shifts[
        is_own & is_adjusted & shifts["p"].notna() & shifts["measure"].isin(MEASURES_DRAWN)
    ]
    if rows.empty:
        return None
    embryos = comparison.embryos[comparison.embryos["gene"] == gene].dropna(subset="age")
    dots = boundaries.boundaries[boundaries.boundaries["gene"] == gene]
    dots = dots.drop(columns=["batch", "age"], errors="ignore")
    dots = dots.merge(embryos[[*EMBRYO_KEY, "batch", "age"]], on=EMBRYO_KEY)
    colours = condition_colours([str(origin.control), *shifts["condition"]], origin.control)
    panels = [
        _panel(row, dots, colours, origin.view)
        for row in with_domains(rows, boundaries.stripes, origin.control).to_dict("records")
    ]
    title = f"{origin.title}: {rows['symbol'].iloc[0]} against age, in {condition} and {versus}"
    note = (
        "A dot is an embryo. The lines are the model's fits to age, averaged over batches, and the "
        f"shift is the gap between them. n counts the embryos of {condition}, then of {versus}."
    )
    return Chart(title, panels, note)


def _panel(row: Row, dots: pd.DataFrame, colours: Mapping[str, str], view: str) -> Panel:
    measure, names = row["measure"], [row["versus"], row["condition"]]
    own = dots[(dots["axis"] == row["axis"]) & (dots["stripe"] == row["stripe"])]
    own = own[own["condition"].isin(names)].dropna(subset=measure)
    own = own.groupby([*EMBRYO_KEY, "batch"], as_index=False)[["age", measure]].mean()
    blank = np.full(len(own), "")
    labels = own["condition"].to_numpy(str), own["batch"].to_numpy(str), blank, blank
    facts = Facts(*labels, {AGE: own[["age"]].to_numpy(float)})
    model = facts.model([facts.are(name) for name in names])
    own = own[model.used]

    marks: list[Mark] = []
    for name, group in own.groupby("condition"):
        ids, colour, label = list(group[EMBRYO_ID]), colours[str(name)], shorten(str(name), 30)
        marks.append(Dots(group["age"], group[measure], embryos=ids, colour=colour, label=label))
    if model.design is not None:
        values = own[[measure]].to_numpy(float)
        curve = model.design.covariate_effect(values)[:, 0]
        gap = model.design.contrast(values, (-1, 1)).difference * model.design.group
        own = own.assign(fit=np.mean(values[:, 0] - gap) + gap + curve).sort_values("age")
        for name, group in own.groupby("condition"):
            marks.append(Line(group["age"], group["fit"], colour=colours[str(name)]))
    title = (
        f"{row['domain'].removeprefix('the ')}: {measure_name(row['axis'], measure, view)}\n"
        f"shift {row['shift']:+z.1f} (95% CI {row['low']:+z.1f} to {row['high']:+z.1f}), "
        f"n = {row['n_embryos']:.0f}, {row['n_control']:.0f}"
    )
    y = _axis(unit(row["axis"], measure, view), own[measure])
    return Panel(_axis("Age", own["age"]), y, marks, title, width=210)


def _axis(title: str, values: pd.Series) -> Axis:
    margin = MARGIN * max(values.max() - values.min(), 1)
    return Axis(title, values.min() - margin, values.max() + margin)
