"""Draw each condition beside the control, and its abnormal embryos beside typical controls."""

import textwrap
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.arrays import Booleans, Floats
from embryomap.embryos import EMBRYO_ID, counted
from embryomap.mesh.cells import Cells
from embryomap.phenotypes.comparison_charts import (
    MAX_ABNORMAL_SHOWN,
    SCALE_QUANTILE,
    colours_of,
    compared_embryos,
    control_of,
    pattern_change,
    score_chart,
    scored_embryos,
    typical_and_abnormal,
)
from embryomap.phenotypes.findings import (
    change_text,
    extent_text,
    level_text,
    p_text,
    penetrance_text,
)
from embryomap.phenotypes.groups import GeneEmbryos
from embryomap.phenotypes.overview import is_screen
from embryomap.phenotypes.page import WIDTH, Box, Page, Scale
from embryomap.phenotypes.screen_figures import screen_pages
from embryomap.phenotypes.shift_findings import PAIR, Row, group_sizes, is_side_to_side
from embryomap.phenotypes.tables import Comparison
from embryomap.phenotypes.traits import seen
from embryomap.plotting.canvas import notice
from embryomap.plotting.chart import INK
from embryomap.plotting.chart_drawing import draw_panel
from embryomap.plotting.embryo import ORIENTATION, marked, orientation_note
from embryomap.plotting.style import CONTROL, GREY, STAIN, shorten

COMPARISONS_PER_PAGE = 6
ALL_DRAWN_UP_TO = 48  # Of more comparisons, only so many are drawn, unless more of them differ.
EMBRYOS_PER_ROW = 5
MAP_KEY = (
    "In the difference, red is more and blue less, and any outline marks significant locations."
)
CURVE_KEY = (
    "A pale line is an embryo, and a bold one their mean. A difference is bold where significant."
)
MEASURES_KEY = (
    "A difference is in heights of the pattern, with brightness matched. Extent is the area of "
    "expression, and level is its brightness there."
)
LINE_LETTERS = 150

# In inches.
HEADING_HEIGHT = 0.8
COMPARISON_HEIGHT = 2.0
SCORES_HEIGHT = 1.7
EMBRYO_ROW_HEIGHT = 1.3
MEAN_SIZE = (2.45, 1.05)
EMBRYO_SIZE = (1.7, 0.8)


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
    if len(rows) > ALL_DRAWN_UP_TO:
        found = [row for row in rows if row["differs"] or row.get("level_differs")]
        rest = [row for row in rows if not (row["differs"] or row.get("level_differs"))]
        rows = found + rest[: max(ALL_DRAWN_UP_TO - len(found), 0)]
        if len(rows) < len(summary):
            title += f" ({len(rows)} of {len(summary)}, with all that differ)"
    genes, cells, table = scored_embryos(comparison), _cells(comparison), comparison.differences
    key = [name for name in PAIR if name in table]
    significant = {pair: own.to_numpy(bool) for pair, own in table.groupby(key)["significant"]}
    for first in range(0, len(rows), COMPARISONS_PER_PAGE):
        shown = rows[first : first + COMPARISONS_PER_PAGE]
        page = Page(HEADING_HEIGHT + COMPARISON_HEIGHT * len(shown), cells)
        unsure_of: list[str] = []
        for index, row in enumerate(shown):
            top = HEADING_HEIGHT + COMPARISON_HEIGHT * index
            _write_answers(page, top, row, comparison.origin.view)
            if row["gene"] in genes:
                drawn = compared_embryos(genes[row["gene"]], row)
                unsure_of.extend(drawn.rows["unsure_of"])
                if len(drawn.rows):
                    places = significant[tuple(row[name] for name in key)]
                    _draw_comparison(page, top + 0.65, row, drawn, places, colours_of(comparison))
        how = CURVE_KEY if _are_profiles(cells) else MAP_KEY
        page.title(f"{title}; {_orientation(comparison, unsure_of)}", f"{how}\n{MEASURES_KEY}")
        yield page.figure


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
        yield _abnormal_page(comparison, row, genes[row["gene"]])


def _is_screen(comparison: Comparison) -> bool:
    return "overview" in comparison.sources and is_screen(comparison.summary)


def _told(comparison: Comparison) -> pd.DataFrame:
    """Return the rows of the summary to draw: all, or those of a screen's hits and `contrasts`."""
    summary, control = comparison.summary, control_of(comparison)
    if "versus" not in summary:  # Earlier versions compared with the control alone.
        return summary.assign(versus=control)
    if not _is_screen(comparison):
        return summary
    hits = comparison.overview["condition"][comparison.overview["hit"]]
    return summary[summary["condition"].isin(hits) | (summary["versus"] != control)]


def _write_answers(page: Page, top: float, row: Row, view: str) -> None:
    measures = filter(None, [extent_text(row), level_text(row), penetrance_text(row)])
    lines = textwrap.wrap(_verdict_text(row, view), LINE_LETTERS, max_lines=2)
    page.text(0.2, top, shorten(row["symbol"], 14), 9, style="italic", weight="bold", va="top")
    page.text(1.3, top, "\n".join([*lines, "; ".join(measures)]), va="top")


def _verdict_text(row: Row, view: str) -> str:
    if not row["tested"]:
        return f"Not tested. {row['note']}".rstrip(".")
    # Version 0.1 named no change, and its one test took in the level as well as the pattern.
    if "change" not in row:
        found = f"Pattern or level differs ({p_text(row['p'])})"
        return found if row["differs"] else "No difference of pattern or level found"
    text = "No difference of pattern found"
    if row["differs"] and row["change"].startswith("pattern"):  # It is lost, gained or replaced.
        text = f"{row['change'].capitalize()} ({p_text(row['p'])})"
    elif row["differs"]:
        text = f"Pattern differs {change_text(row['change'], view)} ({p_text(row['p'])})"
    text += f"; {group_sizes(row)}"
    return f"{text}; adjusted for {row['adjusted_for']}" if row.get("adjusted_for") else text


def _draw_comparison(
    page: Page,
    top: float,
    row: Row,
    pair: GeneEmbryos,
    significant: Booleans,
    colours: dict[str, str],
) -> None:
    """Draw both groups' means on one scale, and then their difference."""
    pictures, is_other = pair.pictures, pair.are(row["condition"])
    as_curves, percent = _are_profiles(page.cells), 100 * page.cells.centres[:, 0]
    groups = {row["versus"]: pictures[~is_other], row["condition"]: pictures[is_other]}
    means = {name: group.mean(axis=0) for name, group in groups.items() if len(group)}
    scale = _stain_scale(pictures if as_curves else np.array(list(means.values())), 1)
    for left, (name, group) in zip((0.2, 3.05), groups.items(), strict=True):
        box = Box(left, top, *MEAN_SIZE)
        label = f"{shorten(name, 26)} ({counted(len(group), 'embryo')})"
        page.caption(box, label, 9, color=colours[name])
        if name in means and as_curves:
            page.frame(box, scale)
            page.curve(box, percent, group, scale, color=colours[name], linewidth=0.3, alpha=0.3)
            page.curve(box, percent, means[name], scale, color=colours[name], linewidth=1.5)
        elif name in means:
            page.picture(box, means[name], scale)
    if not as_curves:
        page.colour_bar(Box(5.75, top + 0.08, 0.08, 0.9), scale, "Stain")
    if len(means) < 2:
        return

    difference, limit = pattern_change(pictures, is_other, row.get("change", ""))
    box, scale = Box(6.5, top, *MEAN_SIZE), Scale(-limit, limit, "RdBu_r")
    page.caption(box, "Difference")
    if as_curves:
        page.frame(box, scale)
        page.curve(box, percent, np.zeros(len(percent)), scale, color=GREY, linewidth=0.4)
        page.curve(box, percent, difference, scale, color=INK, linewidth=0.5)
        page.curve(box, percent, np.where(significant, difference, np.nan), scale, color=INK)
        return
    page.picture(box, difference, scale)
    page.colour_bar(Box(9.3, top + 0.08, 0.08, 0.9), scale, "Pattern heights")
    if difference.ndim == 1 and significant.any():
        page.outline(box, significant)


def _abnormal_page(comparison: Comparison, row: Row, embryos: GeneEmbryos) -> Figure:
    """Draw every embryo's score, then a row of typical controls, then the abnormal embryos."""
    control, condition, colours = control_of(comparison), row["condition"], colours_of(comparison)
    scores = embryos.rows["score"].to_numpy(float)
    typical, abnormal = typical_and_abnormal(embryos, scores, control, condition)
    abnormal = abnormal[:MAX_ABNORMAL_SHOWN]
    shown = [*typical, *abnormal]
    lines = [typical, *np.split(abnormal, range(EMBRYOS_PER_ROW, len(abnormal), EMBRYOS_PER_ROW))]
    tops = HEADING_HEIGHT + SCORES_HEIGHT + EMBRYO_ROW_HEIGHT * np.arange(len(lines) + 1)
    page = Page(tops[-1], _cells(comparison))

    note = _orientation(comparison, list(embryos.rows["unsure_of"][shown]))
    if row["n_abnormal"] > MAX_ABNORMAL_SHOWN:
        note += f"; the {MAX_ABNORMAL_SHOWN} highest scores"
    subject = f"{comparison.origin.title}, {shorten(row['symbol'], 24)} in {shorten(condition, 24)}"
    page.title(f"{subject}: {penetrance_text(row)}", f"{note}; each embryo has its score")
    bottom, height = 1 - (HEADING_HEIGHT + 0.9) / tops[-1], 0.9 / tops[-1]
    axes = page.figure.add_axes((1.6 / WIDTH, bottom, 7.2 / WIDTH, height))
    draw_panel(axes, score_chart(comparison, row, embryos).panels[0])
    for top, name, kind in ((tops[0], control, "typical"), (tops[1], condition, "abnormal")):
        page.text(0.2, top, f"{shorten(name, 30)}: {kind}", 9, weight="bold", color=colours[name])

    # An embryo without a picture is drawn as its profile.
    pictures, percent, profiles = (
        embryos.pictures,
        embryos.measurements.percent,
        embryos.measurements.profiles,
    )
    has_picture = seen(pictures) & (profiles is None or not _are_profiles(page.cells))
    scale = _stain_scale(pictures[shown], SCALE_QUANTILE)
    if has_picture[shown].any():
        page.colour_bar(Box(9.3, HEADING_HEIGHT, 0.08, 0.9), scale, "Stain")
    names, unsure_of = embryos.rows[EMBRYO_ID].to_numpy(), embryos.rows["unsure_of"].to_numpy()
    for top, line in zip(tops[:-1], lines, strict=True):
        for column, index in enumerate(line):
            box = Box(0.2 + 1.88 * column, top + 0.25, *EMBRYO_SIZE)
            label = marked(shorten(PurePosixPath(names[index]).name, 28), unsure_of[index])
            page.caption(box, f"{label}: {scores[index]:.1f}", 7)
            if has_picture[index]:
                page.picture(box, pictures[index], scale)
            elif profiles is not None and percent is not None:
                levels = _stain_scale(profiles[shown], 1)
                page.frame(box, levels if column == len(line) - 1 else None)
                colour = CONTROL if index in typical else colours[condition]
                page.curve(box, percent, profiles[index], levels, color=colour, linewidth=0.8)
    return page.figure


def _stain_scale(values: Floats, quantile: float) -> Scale:
    known = values[np.isfinite(values)]
    return Scale(0, max(float(np.quantile(known, quantile)), 1e-12) if known.size else 1, STAIN)


def _are_profiles(cells: Cells) -> bool:
    """Say whether the locations lie in one line along the egg, so that curves show them best."""
    return bool(cells.placed and np.ptp(cells.centres[:, 1]) == 0)


def _orientation(comparison: Comparison, unsure_of: list[str]) -> str:
    if not _cells(comparison).placed:
        return "in the matrix's order"
    if _are_profiles(_cells(comparison)):
        return "anterior left"
    note = orientation_note(unsure_of)
    if is_side_to_side(comparison.origin.view):
        return note.replace(ORIENTATION, "anterior left, the midline along the middle")
    return note


def _cells(comparison: Comparison) -> Cells:
    assert comparison.origin.cells is not None
    return comparison.origin.cells
