"""Draw each condition beside the control, and its abnormal embryos beside typical controls.

Everything is placed in inches from the top left of the page, so that an embryo has the same size
whatever stands beside it.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.embryos import EMBRYO_ID, counted, with_embryo_ids
from embryomap.mesh.cells import Cells
from embryomap.phenotypes.experiment import AGE
from embryomap.phenotypes.findings import change_text, extent_text, level_text, penetrance_text
from embryomap.phenotypes.groups import GeneEmbryos, embryos_by_gene
from embryomap.phenotypes.overview import is_screen
from embryomap.phenotypes.screen_figures import screen_pages
from embryomap.phenotypes.shift_findings import Row, batch_warning, is_side_to_side
from embryomap.phenotypes.tables import Comparison
from embryomap.phenotypes.traits import seen
from embryomap.phenotypes.verdicts import levelled
from embryomap.plotting.canvas import STAIN, condition_colours, notice, shorten
from embryomap.plotting.chart import Axis, Chart, Dots, Line, Mark, Panel, Rows, jitter
from embryomap.plotting.chart_drawing import draw_panel
from embryomap.plotting.embryo import (
    ORIENTATION,
    draw_borders,
    draw_cells,
    draw_map,
    marked,
    orientation_note,
)

COMPARISONS_PER_PAGE = 6
EMBRYOS_PER_ROW = 5
TYPICAL_CONTROLS = 5
MAX_ABNORMAL_SHOWN = 20
SCALE_QUANTILE = 0.995  # A colour scale ends here, so that one bright speck does not set it.
MIN_DIFFERENCE_SCALE = 0.5  # In heights of the pattern, so that mere noise stays pale.
KEY = (
    "In the difference, red is more and blue less, and any outline marks significant locations.\n"
    "Extent is the area of expression, and level is its brightness there."
)

# In inches.
PAGE_WIDTH = 10.0
HEADING_HEIGHT = 0.8
ANSWERS_HEIGHT = 0.15
COMPARISON_HEIGHT = 1.9
SCORES_HEIGHT = 1.7
EMBRYO_ROW_HEIGHT = 1.3
MEAN_SIZE = (2.6, 1.1)
EMBRYO_SIZE = (1.85, 0.8)


def condition_pages(comparison: Comparison) -> Iterator[Figure]:
    """Yield pages of mean patterns and their differences, beginning with the smallest p.

    A screen begins with its ranked figure, and goes on with its hits alone.
    """
    title = f"{comparison.origin.title}: mean patterns and their differences"
    summary = _told(comparison)
    if _is_screen(comparison):
        yield from screen_pages(comparison)
    elif summary.empty:
        yield notice(title, "This dataset has no condition but the control.")
    rows = summary.sort_values(["p", "gene", "condition"]).to_dict("records")
    genes = scored_embryos(comparison)
    for first in range(0, len(rows), COMPARISONS_PER_PAGE):
        shown = rows[first : first + COMPARISONS_PER_PAGE]
        figure = Figure((PAGE_WIDTH, HEADING_HEIGHT + COMPARISON_HEIGHT * len(shown)))
        unsure_of: list[str] = []
        for index, row in enumerate(shown):
            top = HEADING_HEIGHT + COMPARISON_HEIGHT * index
            _write_answers(figure, top, row, comparison.origin.view)
            if row["gene"] in genes:
                drawn = compared_embryos(genes[row["gene"]], row)
                unsure_of.extend(drawn.rows["unsure_of"])
                if len(drawn.rows):
                    _draw_comparison(figure, top + ANSWERS_HEIGHT, comparison, row, drawn)
        _set_title(figure, f"{title}; {_orientation(comparison, unsure_of)}\n{KEY}")
        yield figure


def abnormal_pages(comparison: Comparison) -> Iterator[Figure]:
    """Yield a page for each gene and condition with abnormal embryos, the most penetrant first."""
    title = f"{comparison.origin.title}: abnormal embryos"
    if "embryos" not in comparison.sources:
        yield notice(title, "Version 0.1 did not score single embryos. Run its workflow again.")
        return
    summary = _told(comparison)
    rows = summary[summary["n_abnormal"] > 0].sort_values(
        ["penetrance", "gene", "condition"], ascending=[False, True, True]
    )
    if rows.empty:
        text = (
            "No embryo of a hit is abnormal."
            if _is_screen(comparison)
            else "No embryo is abnormal."
        )
        is_scored = comparison.summary["n_scored"].notna().any()
        yield notice(title, text if is_scored else "No embryo could be scored.")
        return
    genes = scored_embryos(comparison)
    for row in rows.to_dict("records"):
        embryos = genes[row["gene"]]
        yield _abnormal_page(comparison, row, embryos, embryos.rows["score"].to_numpy(float))


def scored_embryos(comparison: Comparison) -> dict[str, GeneEmbryos]:
    """Return each gene's embryos that embryos.tsv lists, with their `score` and `age` from it."""
    genes = dict(embryos_by_gene(comparison.sources["patterns"]))
    if "embryos" not in comparison.sources:
        return genes
    key = ["gene", "condition", EMBRYO_ID]
    listed = with_embryo_ids(comparison.embryos)  # Version 0.2 wrote no `embryo_id` and no `age`.
    scored = {}
    for gene, table in listed.reindex(columns=[*key, "score", "age"]).groupby("gene"):
        embryos = genes[str(gene)]
        own = embryos.rows.drop(columns=["score", "age"], errors="ignore")
        rows = own.merge(table, "left", key, indicator=True)
        scored[str(gene)] = replace(embryos, rows=rows).where((rows["_merge"] == "both").to_numpy())
    return scored


def compared_embryos(embryos: GeneEmbryos, row: Row) -> GeneEmbryos:
    """Return those of the embryos that a comparison rests on which have a picture to draw."""
    return embryos.where(are_compared(embryos, row) & seen(embryos.pictures))


def are_compared(embryos: GeneEmbryos, row: Row) -> Booleans:
    """Mark those of a gene's `scored_embryos` that a row of the summary rests on."""
    rows, is_other, is_versus = (
        embryos.rows,
        embryos.are(row["condition"]),
        embryos.are(row["versus"]),
    )
    keep = is_other | is_versus
    if AGE in row.get("adjusted_for", "").split(", "):
        keep &= rows["age"].notna().to_numpy()
    shared = set(rows["batch"][keep & is_other]) & set(rows["batch"][keep & is_versus])
    if shared and row["tested"] and not row["batch_confounded"]:
        keep &= rows["batch"].isin(shared).to_numpy()
    return keep


def _is_screen(comparison: Comparison) -> bool:
    return "overview" in comparison.sources and is_screen(comparison.summary)


def _told(comparison: Comparison) -> pd.DataFrame:
    """Return the rows of the summary to draw: all, or those of a screen's hits and `contrasts`."""
    summary, control = comparison.summary, _control(comparison)
    if "versus" not in summary:  # Earlier versions compared with the control alone.
        return summary.assign(versus=control)
    if not _is_screen(comparison):
        return summary
    hits = comparison.overview["condition"][comparison.overview["hit"]]
    return summary[summary["condition"].isin(hits) | (summary["versus"] != control)]


def pattern_change(pictures: Floats, is_other: Booleans, change: str) -> tuple[Floats, float]:
    """Return the condition's mean minus the control's, and the limit of its colour scale.

    Both are in heights of the pattern. `change` is the summary's column of that name.
    """
    values = levelled(np.nan_to_num(pictures).reshape(len(pictures), -1), is_other, change)
    difference = values[is_other].mean(axis=0) - values[~is_other].mean(axis=0)
    limit = max(float(np.quantile(np.abs(difference), SCALE_QUANTILE)), MIN_DIFFERENCE_SCALE)
    return difference.reshape(pictures.shape[1:]), limit


def typical_and_abnormal(
    embryos: GeneEmbryos, scores: Floats, control: str, condition: str
) -> tuple[Integers, Integers]:
    """Return the indices of controls with a middling score, and of the abnormal, worst first."""
    order = np.argsort(-scores, kind="stable")
    normal = order[(embryos.are(control) & (scores <= 1))[order]]
    abnormal = order[(embryos.are(condition) & (scores > 1))[order]]
    first = max((len(normal) - TYPICAL_CONTROLS) // 2, 0)
    return normal[first : first + TYPICAL_CONTROLS], abnormal


def _write_answers(figure: Figure, top: float, row: Row, view: str) -> None:
    texts = [extent_text(row), level_text(row), penetrance_text(row)]
    _write(figure, 0.2, top + 0.12, shorten(row["symbol"], 14), style="italic", weight="bold")
    _write(figure, 1.3, top + 0.12, shorten(_verdict_text(row, view), 160), size=8)
    if any(texts):
        _write(figure, 1.3, top + 0.27, "; ".join(text for text in texts if text), size=8)


def _verdict_text(row: Row, view: str) -> str:
    if not row["tested"]:
        return f"Not tested. {row['note']}".rstrip(".")
    # Version 0.1 named no change, and its one test took in the level as well as the pattern.
    if "change" not in row:
        found = f"Pattern or level differs (p = {row['p']:.2g})"
        return found if row["differs"] else "No difference of pattern or level found"
    text = "No difference of pattern found"
    if row["differs"]:
        text = f"Pattern differs {change_text(row['change'], view)} (p = {row['p']:.2g})"
    text += f"; {row['n_embryos']} against {row['n_control']} embryos{batch_warning(row)}"
    return f"{text}; adjusted for {row['adjusted_for']}" if row.get("adjusted_for") else text


def _draw_comparison(
    figure: Figure, top: float, comparison: Comparison, row: Row, pair: GeneEmbryos
) -> None:
    """Draw both groups' means on one scale, and then their difference."""
    cells, pictures, is_other = _cells(comparison), pair.pictures, pair.are(row["condition"])
    groups = {row["versus"]: pictures[~is_other], row["condition"]: pictures[is_other]}
    means = {name: group.mean(axis=0) for name, group in groups.items() if len(group)}
    highest = max(1e-12, *(np.nanmax(mean) for mean in means.values()))
    for left, (name, group) in zip((0.2, 2.9), groups.items(), strict=True):
        axes = _add_axes(figure, left, top + 0.42, *MEAN_SIZE)
        axes.set_title(f"{shorten(name, 26)} ({counted(len(group), 'embryo')})", pad=2)
        axes.title.set_color(_colours(comparison)[name])
        if name in means:
            drawn = _draw_picture(axes, cells, means[name], cmap=STAIN, clim=(0, highest))
    _add_colour_bar(figure, 5.6, top + 0.52, drawn, "Stain")
    if len(means) < 2:
        return

    difference, limit = pattern_change(pictures, is_other, row.get("change", ""))
    axes = _add_axes(figure, 6.5, top + 0.42, *MEAN_SIZE)
    axes.set_title("Difference, with brightness matched", pad=2, size=8)
    drawn = _draw_picture(axes, cells, difference, cmap="RdBu_r", clim=(-limit, limit))
    _add_colour_bar(figure, 9.2, top + 0.52, drawn, "Share of the\npattern's height")
    if difference.ndim == 1:  # It is drawn at the locations, so the significant ones are outlined.
        table = comparison.differences
        key = [name for name in ("gene", "condition", "versus") if name in table]
        own = table[(table[key] == [row[name] for name in key]).all(axis=1)]
        draw_borders(axes, cells, own["significant"].to_numpy(int), font_size=0)


def _abnormal_page(
    comparison: Comparison, row: Row, embryos: GeneEmbryos, scores: Floats
) -> Figure:
    """Draw every embryo's score, then a row of typical controls, then the abnormal embryos."""
    control, condition = _control(comparison), row["condition"]
    typical, abnormal = typical_and_abnormal(embryos, scores, control, condition)
    abnormal = abnormal[:MAX_ABNORMAL_SHOWN]
    shown = [*typical, *abnormal]
    lines = [typical, *np.split(abnormal, range(EMBRYOS_PER_ROW, len(abnormal), EMBRYOS_PER_ROW))]
    tops = HEADING_HEIGHT + SCORES_HEIGHT + EMBRYO_ROW_HEIGHT * np.arange(len(lines) + 1)
    figure = Figure((PAGE_WIDTH, tops[-1]))

    note = _orientation(comparison, list(embryos.rows["unsure_of"][shown]))
    if row["n_abnormal"] > MAX_ABNORMAL_SHOWN:
        note += f"; the {MAX_ABNORMAL_SHOWN} highest scores"
    subject = f"{comparison.origin.title}, {shorten(row['symbol'], 24)} in {shorten(condition, 24)}"
    _set_title(figure, f"{subject}: {penetrance_text(row)}\n{note}; each embryo has its score")
    colours = _colours(comparison)
    axes = _add_axes(figure, 1.6, HEADING_HEIGHT, 7.4, 0.9)
    axes.set_axis_on()
    draw_panel(axes, score_chart(comparison, row, embryos).panels[0])
    for top, name, kind in ((tops[0], control, "typical"), (tops[1], condition, "abnormal")):
        _write(figure, 0.2, top, f"{shorten(name, 30)}: {kind}", weight="bold", color=colours[name])

    pictures, measured = embryos.pictures, embryos.measurements
    has_picture = seen(pictures)
    values = pictures[shown][~np.isnan(pictures[shown])]
    highest = max(float(np.quantile(values, SCALE_QUANTILE)), 1e-12) if values.size else 1
    for top, line in zip(tops[:-1], lines, strict=True):
        for column, index in enumerate(line):
            axes = _add_axes(figure, 0.2 + 1.94 * column, top + 0.25, *EMBRYO_SIZE)
            embryo = embryos.rows.loc[index]
            label = marked(shorten(PurePosixPath(embryo[EMBRYO_ID]).name, 22), embryo["unsure_of"])
            axes.set_title(f"{label}: {scores[index]:.1f}", size=7, pad=2)
            if has_picture[index]:
                style = {"cmap": STAIN, "clim": (0, highest)}
                _draw_picture(axes, _cells(comparison), pictures[index], **style)
            elif measured.profiles is not None and measured.percent is not None:
                axes.plot(measured.percent, measured.profiles[index], "k", linewidth=0.8)
    scale = ScalarMappable(Normalize(0, highest), STAIN)
    _add_colour_bar(figure, 9.35, HEADING_HEIGHT, scale, "Stain")
    return figure


def score_chart(comparison: Comparison, row: Row, embryos: GeneEmbryos) -> Chart:
    """Return a dot for the score of each embryo of the control and of a row's condition."""
    colours, scored = _colours(comparison), embryos.rows.dropna(subset="score")
    names = []
    marks: list[Mark] = []
    for line, name in enumerate([_control(comparison), row["condition"]]):
        own = scored[scored["condition"] == name].sort_values("score")
        names.append(f"{shorten(name, 16)} ({len(own)})")
        y, ids = line + 0.6 * jitter(len(own)), list(own[EMBRYO_ID])
        marks.append(Dots(own["score"], y, colour=colours[name], embryos=ids))
    highest = max(np.asarray(mark.x, float).max(initial=1.2) for mark in marks)
    marks.append(Line([1, 1], [-1, 2], is_dashed=True, width=0.6))
    axis = Axis("Score: largest deviation from the controls, over the limit", 0, 1.05 * highest)
    title = f"{comparison.origin.title}: how abnormal {row['symbol']} is in {row['condition']}"
    note = "A dot is an embryo, and beyond the dashed line it is abnormal. In brackets: embryos."
    return Chart(title, [Panel(axis, Rows(names, height=28), marks, width=330)], note)


def _draw_picture(axes: Axes, cells: Cells, picture: Floats, **style: Any) -> ScalarMappable:
    """Draw a map, or values at the locations."""
    if picture.ndim == 1:
        return draw_cells(axes, cells, array=picture, **style)
    return draw_map(axes, picture, cells.aspect, **style)


def _orientation(comparison: Comparison, unsure_of: list[str]) -> str:
    if not _cells(comparison).placed:
        return "in the matrix's order"
    note = orientation_note(unsure_of)
    if is_side_to_side(comparison.origin.view):
        return note.replace(ORIENTATION, "anterior left, the midline along the middle")
    return note


def _cells(comparison: Comparison) -> Cells:
    assert comparison.origin.cells is not None
    return comparison.origin.cells


def _control(comparison: Comparison) -> str:
    return str(comparison.origin.control)


def _colours(comparison: Comparison) -> dict[str, str]:
    control = _control(comparison)
    return condition_colours([control, *comparison.summary["condition"]], control)


def _set_title(figure: Figure, title: str) -> None:
    figure.suptitle(title, y=1 - 0.1 / figure.get_figheight(), size=10)


def _add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    page_height = figure.get_figheight()
    corner = (left / PAGE_WIDTH, 1 - (top + height) / page_height)
    axes = figure.add_axes((*corner, width / PAGE_WIDTH, height / page_height))
    axes.set_axis_off()
    return axes


def _add_colour_bar(
    figure: Figure, left: float, top: float, drawn: ScalarMappable, label: str
) -> None:
    axes = _add_axes(figure, left, top, 0.08, 0.9)
    axes.set_axis_on()
    figure.colorbar(drawn, axes).set_label(label, size=7)
    axes.tick_params(labelsize=7)


def _write(figure: Figure, left: float, top: float, text: str, **style: Any) -> None:
    figure.text(left / PAGE_WIDTH, 1 - top / figure.get_figheight(), text, **style)
