"""Each condition beside the control, and its abnormal embryos. Both may run to many pages."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.mesh.cells import Cells
from embryomap.phenotypes.findings import level_text, penetrance_text
from embryomap.phenotypes.groups import Embryos, embryos_by_gene
from embryomap.phenotypes.tables import Comparison
from embryomap.phenotypes.traits import seen
from embryomap.phenotypes.verdicts import levelled
from embryomap.plotting.canvas import STAIN, condition_colours, notice, shorten
from embryomap.plotting.embryo import draw_borders, draw_cells, draw_map, marked, orientation_note

COMPARISONS_PER_PAGE = 6
WIDTH, EGG, HEADING = 10.0, (2.6, 1.1), 0.7
"""Inches: of the page, of each embryo of a comparison, and above the first row."""
ACROSS, TYPICAL, MOST_ABNORMAL = 5, 5, 20
"""Embryos in a row, controls shown, and abnormal embryos shown."""
LEAST_RANGE = 0.5
"""Of a difference's colours, in heights of the pattern, so that noise stays pale."""
Row = Mapping[Any, Any]


def condition_pages(comparison: Comparison) -> Iterator[Figure]:
    """The smallest p first."""
    title = f"{comparison.origin.title}: against the control"
    rows = comparison.summary.sort_values(["p", "gene", "condition"]).to_dict("records")
    if not rows:
        yield notice(title, "This dataset has no condition but the control.")
    genes = dict(embryos_by_gene(comparison.sources["patterns"]))
    for first in range(0, len(rows), COMPARISONS_PER_PAGE):
        shown = rows[first : first + COMPARISONS_PER_PAGE]
        pairs = [_pair(comparison, genes.get(row["gene"]), row) for row in shown]
        unsure = [u for p in pairs if p for u in p.rows["unsure_of"][seen(pictures_of(p))]]
        note = f"{_orientation(comparison, unsure)}; in the difference, red is more and blue less"
        figure = _page(HEADING + 1.75 * len(shown), f"{title}\n{note}")
        for index, (row, pair) in enumerate(zip(shown, pairs, strict=True)):
            _draw_comparison(figure, HEADING + 1.75 * index, comparison, row, pair)
        yield figure


def abnormal_pages(comparison: Comparison) -> Iterator[Figure]:
    """A page for each gene and condition that has abnormal embryos."""
    summary, title = comparison.summary, f"{comparison.origin.title}: abnormal embryos"
    rows = summary[summary["n_abnormal"] > 0].sort_values(
        ["penetrance", "gene", "condition"], ascending=[False, True, True]
    )
    if rows.empty:
        is_scored = summary["n_scored"].notna().any()
        yield notice(title, "No embryo is abnormal." if is_scored else "No embryo could be scored.")
    genes = dict(embryos_by_gene(comparison.sources["patterns"]))
    for row in rows.to_dict("records"):
        scores = comparison.embryos[comparison.embryos["gene"] == row["gene"]]
        yield _abnormal_page(comparison, row, genes[row["gene"]], scores["score"].to_numpy(float))


def pattern_change(pictures: Floats, is_other: Booleans, kind: str) -> tuple[Floats, float]:
    """The difference of the means in heights of the pattern, and the reach of its colours."""
    values = levelled(np.nan_to_num(pictures).reshape(len(pictures), -1), is_other, kind)
    change = values[is_other].mean(axis=0) - values[~is_other].mean(axis=0)
    reach = max(float(np.quantile(np.abs(change), 0.995)), LEAST_RANGE)
    return change.reshape(pictures.shape[1:]), reach


def typical_and_abnormal(
    embryos: Embryos, scores: Floats, control: str, condition: str
) -> tuple[Integers, Integers]:
    """The controls of middling score, and the condition's abnormal embryos, the worst first."""
    order = np.argsort(-scores, kind="stable")
    normal = order[(embryos.are(control) & (scores <= 1))[order]]
    typical = normal[max((len(normal) - TYPICAL) // 2, 0) :][:TYPICAL]
    return typical, order[(embryos.are(condition) & (scores > 1))[order]]


def _draw_comparison(
    figure: Figure, top: float, comparison: Comparison, row: Row, pair: Embryos | None
) -> None:
    cells, control = _cells(comparison), str(comparison.origin.control)
    answers = "; ".join(filter(None, [_verdict(row), level_text(row), penetrance_text(row)]))
    _write(figure, 0.2, top + 0.12, shorten(row["symbol"], 14), style="italic", weight="bold")
    _write(figure, 1.3, top + 0.12, shorten(answers, 135), size=8)
    if pair is None or not (is_drawn := seen(pictures_of(pair))).any():
        return
    pictures, is_other = pictures_of(pair)[is_drawn], pair.are(row["condition"])[is_drawn]
    groups = {control: pictures[~is_other], row["condition"]: pictures[is_other]}
    means = {name: group.mean(axis=0) for name, group in groups.items() if len(group)}
    scale = {"cmap": STAIN, "clim": (0, max(1e-12, *map(np.nanmax, means.values())))}
    for left, (name, group) in zip((0.2, 2.9), groups.items(), strict=True):
        axes = _axes(figure, left, top + 0.42, *EGG)
        axes.set_title(f"{shorten(name, 26)} (n = {len(group)})", pad=2)
        axes.title.set_color(_colours(comparison)[name])
        if name in means:
            drawn = _draw(axes, cells, means[name], **scale)
    _bar(figure, 5.6, top + 0.52, drawn, "Stain")
    if len(means) < 2:
        return
    change, reach = pattern_change(pictures, is_other, row["change"])
    axes = _axes(figure, 6.5, top + 0.42, *EGG)
    axes.set_title("Difference, with gain and background matched", pad=2, size=8)
    drawn = _draw(axes, cells, change, cmap="RdBu_r", clim=(-reach, reach))
    _bar(figure, 9.2, top + 0.52, drawn, "Pattern heights")
    if change.ndim == 1:
        at = comparison.differences
        at = at[(at["gene"] == row["gene"]) & (at["condition"] == row["condition"])]
        draw_borders(axes, cells, at["significant"].to_numpy(int), font_size=0)


def _abnormal_page(comparison: Comparison, row: Row, embryos: Embryos, scores: Floats) -> Figure:
    control = str(comparison.origin.control)
    typical, abnormal = typical_and_abnormal(embryos, scores, control, row["condition"])
    abnormal = abnormal[:MOST_ABNORMAL]
    lines = [(control, "typical", typical)] + [
        (row["condition"], "" if n else "abnormal", abnormal[n : n + ACROSS])
        for n in range(0, len(abnormal), ACROSS)
    ]
    note = _orientation(comparison, list(embryos.rows["unsure_of"][[*typical, *abnormal]]))
    note += f"; the {MOST_ABNORMAL} highest scores" * int(row["n_abnormal"] > MOST_ABNORMAL)
    name = f"{shorten(row['symbol'], 24)} in {shorten(row['condition'], 24)}"
    title = f"{comparison.origin.title}, {name}: {penetrance_text(row)}\n{note}; one scale of stain"
    figure = _page(HEADING + 1.7 + 1.3 * len(lines), title)
    _draw_scores(_axes(figure, 1.6, HEADING, 7.6, 0.9), comparison, row, embryos, scores)
    pictures = pictures_of(embryos)
    known = pictures[[*typical, *abnormal]]
    top = max(np.quantile(known[known == known], 0.995), 1e-12) if seen(known).any() else 1
    for line, (condition, kind, chosen) in enumerate(lines):
        down = HEADING + 1.7 + 1.3 * line
        if kind:
            label = f"{shorten(condition, 30)}: {kind}"
            _write(figure, 0.2, down, label, weight="bold", color=_colours(comparison)[condition])
        for column, index in enumerate(chosen):
            axes, one = (
                _axes(figure, 0.2 + 1.94 * column, down + 0.25, 1.85, 0.8),
                embryos.rows.loc[index],
            )
            label = marked(shorten(PurePosixPath(one["embryo"]).name, 22), one["unsure_of"])
            axes.set_title(f"{label}: {scores[index]:.1f}", size=7, pad=2)
            if seen(pictures[[index]])[0]:
                _draw(axes, _cells(comparison), pictures[index], cmap=STAIN, clim=(0, top))
            elif embryos.stains.along is not None and embryos.stains.percent is not None:
                axes.plot(embryos.stains.percent, embryos.stains.along[index], "k", linewidth=0.8)
    return figure


def _draw_scores(
    axes: Axes, comparison: Comparison, row: Row, embryos: Embryos, scores: Floats
) -> None:
    names = [row["condition"], str(comparison.origin.control)]
    for height, name in enumerate(names):
        own = np.sort(scores[embryos.are(name)])
        spread = 0.12 * (np.arange(len(own)) % 5 - 2)
        axes.scatter(own, height + spread, 12, _colours(comparison)[name], linewidths=0)
    axes.axvline(1, color="black", linewidth=0.6, linestyle="--")
    axes.set_axis_on()
    axes.set_yticks([0, 1], [shorten(name, 18) for name in names])
    axes.set(xlim=(0, None), ylim=(-0.5, 1.5), xlabel="Score of each embryo (over 1 is abnormal)")


def _verdict(row: Row) -> str:
    if not row["tested"]:
        return f"Not tested. {row['note']}".rstrip(".")
    found = (
        f"Pattern differs (p = {row['p']:.2g})"
        if row["differs"]
        else "No difference of pattern found"
    )
    return found + ", batch confounded" * bool(row["batch_confounded"])


def _pair(comparison: Comparison, embryos: Embryos | None, row: Row) -> Embryos | None:
    return embryos and embryos.of(embryos.are(row["condition"], str(comparison.origin.control)))


def pictures_of(embryos: Embryos) -> Floats:
    return embryos.located if embryos.stains.maps is None else embryos.stains.maps


def _draw(axes: Axes, cells: Cells, values: Floats, **style: Any) -> ScalarMappable:
    if values.ndim == 1:
        return draw_cells(axes, cells, array=values, **style)
    return draw_map(axes, values, cells.aspect, **style)


def _orientation(comparison: Comparison, unsure_of: list[str]) -> str:
    return orientation_note(unsure_of) if _cells(comparison).placed else "in the matrix's order"


def _cells(comparison: Comparison) -> Cells:
    assert comparison.origin.cells is not None
    return comparison.origin.cells


def _colours(comparison: Comparison) -> dict[str, str]:
    control = str(comparison.origin.control)
    return condition_colours([control, *comparison.summary["condition"]], control)


def _page(height: float, title: str) -> Figure:
    figure = Figure((WIDTH, height))
    figure.suptitle(title, y=1 - 0.1 / height, size=10)
    return figure


def _axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """In inches from the top left, so that embryos have one size whatever stands beside them."""
    page = figure.get_figheight()
    axes = figure.add_axes((left / WIDTH, 1 - (top + height) / page, width / WIDTH, height / page))
    axes.set_axis_off()
    return axes


def _bar(figure: Figure, left: float, top: float, drawn: ScalarMappable, label: str) -> None:
    axes = _axes(figure, left, top, 0.08, 0.9)
    axes.set_axis_on()
    figure.colorbar(drawn, axes).set_label(label, size=7)
    axes.tick_params(labelsize=7)


def _write(figure: Figure, left: float, top: float, text: str, **style: Any) -> None:
    figure.text(left / WIDTH, 1 - top / figure.get_figheight(), text, **style)
