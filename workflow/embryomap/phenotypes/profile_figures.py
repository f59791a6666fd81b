"""Profiles with their spread, and embryos as heat maps. Both may run to many pages."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from embryomap.arrays import Floats
from embryomap.patterns import CORTEX, MIDLINE, Traces
from embryomap.plotting.canvas import STAIN, condition_colours, notice, shorten

GENES_PER_PAGE, COLUMNS, FEWEST_EMBRYOS = 12, 3, 3
AXIS_LABELS = {"AP": "Egg length from anterior (%)", "DV": "Height from dorsal (%)"}
BANDS = {MIDLINE: "along the midline", CORTEX: "in the cortex of both sides"}
Genes = list[tuple[str, Traces]]


def profile_pages(traces: Traces, control: str | None, most: int, title: str) -> Iterator[Figure]:
    """The genes with the most embryos, if there are more than `most`."""
    if traces.rows.empty or not traces.profiles:
        yield notice(title, "There are no accepted images, or the locations have no positions.")
        return
    colours = condition_colours(traces.rows["condition"], control)
    genes, count = _genes(traces, most), len(traces.profiles)
    heading = f"{title}\nMean and standard deviation; {_scope(traces, genes)}"
    for shown, columns, rows in _paged(genes):
        figure = _page(max(4.4 * columns, 7), 1.5 + 1.8 * rows, heading)
        ratios = [2, 1.2][:count] * columns
        grid = figure.add_gridspec(rows, len(ratios), width_ratios=ratios, wspace=0.35, hspace=0.45)
        for index, (symbol, gene) in enumerate(shown):
            pair = [figure.add_subplot(grid[count * index + n]) for n in range(count)]
            tops = [
                _draw_spread(axes, gene, axis, colours)
                for axes, axis in zip(pair, gene.profiles, strict=True)
            ]
            top = 1.05 * max(*tops, 1e-12)
            low = min(0, *(axes.dataLim.y0 for axes in pair))
            for axes, axis in zip(pair, gene.profiles, strict=True):
                axes.set(xticks=[0, 50, 100], yticks=[0, float(f"{top / 1.5:.1g}")])
                axes.set(xlim=(0, 100), ylim=(low, top))
                axes.set_xlabel(AXIS_LABELS[axis] * (index >= len(shown) - columns))
            embryos = gene.rows["condition"].value_counts().reindex(list(colours), fill_value=0)
            name = f"{shorten(symbol, 28)} (n = {', '.join(map(str, embryos))})"
            pair[0].set_title(name, loc="left", y=1)
            pair[0].set_ylabel("" if index % columns else "Expression")
        if any(colours):
            lines = [Line2D([], [], color=c, label=f" {name}") for name, c in colours.items()]
            below_title = (0.5, 1 - 0.42 / figure.get_figheight())
            figure.legend(handles=lines, loc="upper center", bbox_to_anchor=below_title, ncols=6)
        yield figure


def heat_map_pages(traces: Traces, control: str | None, most: int, title: str) -> Iterator[Figure]:
    """A line for each embryo, for the genes that have several."""
    genes = _genes(traces, most, FEWEST_EMBRYOS) if "AP" in traces.profiles else []
    if not genes:
        yield notice(title, f"No gene has AP profiles of {FEWEST_EMBRYOS} embryos or more.")
        return
    colours = condition_colours(traces.rows["condition"], control)
    heading = (
        f"{title}\nA line for each embryo, from its least (white) to its most, sorted by its "
        f"stain's centre\n{_scope(traces, genes)}"
    )
    for shown, columns, rows in _paged(genes):
        figure = _page(max(4.4 * columns, 7), 1.5 + 2.2 * rows, heading, left=1.2)
        grid = figure.add_gridspec(rows, columns, wspace=0.4, hspace=0.35)
        for index, (symbol, gene) in enumerate(shown):
            axes = figure.add_subplot(grid[index], xticks=[0, 50, 100])
            _draw_embryos(axes, gene, colours)
            axes.set_title(shorten(symbol, 28), loc="left", y=1)
            axes.set_xlabel(AXIS_LABELS["AP"] * (index >= len(shown) - columns))
        yield figure


def sorted_lines(values: Floats) -> Floats:
    """Each row from 0 to 1, the one with the most anterior centre of mass first."""
    lifted = values - values.min(axis=1, keepdims=True)
    scaled = lifted / np.maximum(lifted.max(axis=1, keepdims=True), 1e-30)
    centres = scaled @ np.arange(values.shape[1]) / np.maximum(scaled.sum(axis=1), 1e-30)
    return np.asarray(scaled[np.argsort(centres, kind="stable")])


def _genes(traces: Traces, most: int, fewest: int = 1) -> Genes:
    embryos = traces.rows.groupby(["symbol", "gene"]).size()
    chosen = embryos[embryos >= fewest].sort_values(ascending=False, kind="stable")[:most]
    return [(s, traces.where(traces.rows["gene"] == gene)) for s, gene in sorted(chosen.index)]


def _scope(traces: Traces, genes: Genes) -> str:
    band, total = BANDS.get(traces.band, f"in the {traces.band} cortex"), traces.rows["gene"]
    return f"AP {band}" + f"; {len(genes)} of {total.nunique()} genes" * (
        len(genes) < total.nunique()
    )


def _paged(genes: Genes) -> Iterator[tuple[Genes, int, int]]:
    """Each page's genes, columns and rows."""
    for first in range(0, len(genes), GENES_PER_PAGE):
        shown = genes[first : first + GENES_PER_PAGE]
        yield shown, min(len(shown), COLUMNS), -(-len(shown) // COLUMNS)


def _groups(gene: Traces, axis: str, colours: Mapping[str, str]) -> Iterator[tuple[str, Floats]]:
    """The known profiles of each condition that has any, the control first."""
    values = gene.profiles[axis].values
    is_known = np.isfinite(values).all(axis=1)
    for condition in colours:
        if len(own := values[is_known & (gene.rows["condition"] == condition).to_numpy()]):
            yield condition, own


def _draw_spread(axes: Axes, gene: Traces, axis: str, colours: Mapping[str, str]) -> float:
    """Gives the highest value drawn."""
    percent, top = gene.profiles[axis].percent, 0.0
    for condition, values in _groups(gene, axis, colours):
        mean, colour = values.mean(axis=0), colours[condition]
        spread = values.std(axis=0, ddof=int(len(values) > 1))
        axes.plot(percent, mean, color=colour, linewidth=1.2)
        if len(values) > 1:
            low = np.maximum(mean - spread, min(values.min(), 0))
            axes.fill_between(percent, low, mean + spread, color=colour, alpha=0.2, linewidth=0)
        top = max(top, float((mean + spread).max()))
    return top


def _draw_embryos(axes: Axes, gene: Traces, colours: Mapping[str, str]) -> None:
    percent, first, labels = gene.profiles["AP"].percent, 0, {}
    half_step = np.ptp(percent) / max(len(percent) - 1, 1) / 2
    for condition, values in _groups(gene, "AP", colours):
        last = first + len(values)
        extent = (percent[0] - half_step, percent[-1] + half_step, last, first)
        lines = sorted_lines(values)
        axes.imshow(lines, STAIN, vmin=0, vmax=1, extent=extent, interpolation="none")
        axes.plot([-2, -2], [first, last], color=colours[condition], lw=4, solid_capstyle="butt")
        if first:
            axes.axhline(first, color="black", linewidth=0.6)
        labels[(first + last) / 2] = f"{shorten(condition, 14)}\nn = {len(values)}".strip()
        first = last
    axes.set_yticks(list(labels), list(labels.values()))
    axes.set(xlim=(-3, 100), ylim=(max(first, 1), 0), aspect="auto")


def _page(width: float, height: float, title: str, left: float = 0.8) -> Figure:
    """With fixed margins, since laying out this many axes would take most of the time."""
    figure = Figure((width, height))
    figure.suptitle(title, y=1 - 0.1 / height, size=10)
    figure.subplots_adjust(left / width, 0.5 / height, 1 - 0.3 / width, 1 - 1 / height)
    return figure
