"""Draw the network by module, the sweep of lambdas, the degrees, and where the edges lie."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import NullFormatter

from embryomap.errors import InputError
from embryomap.mesh.cells import Cells
from embryomap.network.tables import FIGURES, Network, along_the_egg
from embryomap.plotting.canvas import new_figure, notice
from embryomap.plotting.embryo import ORIENTATION, draw_cells
from embryomap.plotting.style import (
    BLUE,
    EDGE_COLOURS,
    GREY,
    NO_MODULE_COLOUR,
    ORANGE,
    STAIN,
    module_colour,
    shorten,
)

MAX_GENES_NAMED = 40  # In a larger network, only the best connected gene of each module is named.
HALO = [withStroke(linewidth=2, foreground="white")]  # It keeps text readable on top of edges.


def plot(network: Network, which: str = "network") -> Figure:
    """Draw one of the FIGURES."""
    if which not in FIGURES:
        raise InputError(f'There is no figure "{which}". Choose one of {", ".join(FIGURES)}.')
    title, summary = network.origin.title, network.summary.iloc[0]
    if summary["reason"]:
        return notice(f"{title}: no network", summary["reason"])
    at_lambda = f"at lambda {summary['lambda']:g}"
    if which == "network":
        return _network_figure(network.genes, network.edges, f"{title}: modules {at_lambda}")
    if which == "sweep":
        return _sweep_figure(network.sweep, f"{title}: edges against lambda")
    if which == "degrees":
        figure = new_figure(6, 3.6, f"{title}: degrees {at_lambda}")
        exponent, r_squared = summary["degree_exponent"], summary["degree_fit_r2"]
        draw_degrees(figure.add_subplot(), network.degrees, exponent, r_squared)
        return figure
    linked = f"{summary['connected_genes']:,} of {summary['dataset_genes']:,} genes linked"
    title = f"{title}: where the edges lie, with {linked}"
    return _place_figure(network.places, network.origin.cells, title)


def _place_figure(places: pd.DataFrame, cells: Cells | None, title: str) -> Figure:
    """Draw where the edges lie and where the genes are expressed. In an even network they match."""
    if places.empty:
        return notice(title, "The network has no positive edge.")
    if cells is None or not cells.placed:
        return notice(title, "The locations have no positions.")
    figure = new_figure(9, 3.8, f"{title} ({ORIENTATION})")
    axes = figure.subplot_mosaic([["edges", "along"], ["genes", "along"]])
    relative = len(places) * places[["share_of_edges", "share_of_genes"]]
    # On a linear scale, one crowded spot would hide the rest.
    scale = PowerNorm(0.5, 0, relative.max().max())
    tenths = 100 * along_the_egg(places, 10)
    for name, label, colour, offset in (
        ("edges", "Positive edges", BLUE, 3),
        ("genes", "All genes' patterns", GREY, 7),
    ):
        column = f"share_of_{name}"
        drawn = draw_cells(axes[name], cells, array=relative[column], cmap=STAIN, norm=scale)
        axes[name].set_title(label)
        axes["along"].bar(10 * tenths.index + offset, tenths[column], 4, color=colour, label=label)
    figure.colorbar(drawn, ax=[axes["edges"], axes["genes"]], label="Times an even spread")
    axes["along"].set(xlabel="Egg length from anterior (%)", ylabel="Share (%)", xlim=(0, 100))
    axes["along"].legend()
    return figure


def _sweep_figure(sweep: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(8, 3.2, title)
    counts, ratio = figure.subplots(1, 2, sharex=True)
    counts.plot(sweep["lambda"], sweep["edges"], "o-", color=BLUE, markersize=3, label="edges")
    counts.plot(
        sweep["lambda"], sweep["genes"], "s-", color=ORANGE, markersize=3, label="connected genes"
    )
    counts.set_yscale("symlog", linthresh=1, linscale=0.3)
    counts.yaxis.set_major_formatter("{x:,.0f}")
    counts.set(ylabel="Count", ylim=(0, 2 * sweep[["edges", "genes"]].max().max()))
    ratio.plot(sweep["lambda"], sweep["edges_per_gene"], "o-", color=BLUE, markersize=3)
    ratio.set(ylabel="Edges per connected gene", ylim=(0, 1.1 * sweep["edges_per_gene"].max()))
    for axes in (counts, ratio):
        axes.set_xlabel("Lambda")
        for penalty in sweep["lambda"][sweep["selected"]]:
            axes.axvline(penalty, color=GREY, linestyle="--", label=f"selected: {penalty:g}")
    counts.legend()
    return figure


def draw_degrees(axes: Axes, degrees: pd.DataFrame, exponent: float, r_squared: float) -> None:
    """Draw degrees.tsv on log scales, with the fitted power law if there is one."""
    levels, share = degrees["degree"], degrees["share_at_least"]
    axes.loglog(levels, share, "o", color=BLUE, markersize=4)
    if pd.notna(exponent):
        scale = np.exp(np.mean(np.log(share) + exponent * np.log(levels)))
        label = f"power law: exponent {exponent:.2f}, R² {r_squared:.2f}"
        axes.plot(levels, scale * levels**-exponent, color=ORANGE, label=label)
        axes.legend()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    axes.set_xticks([tick for tick in (1, 2, 5, 10, 20, 50, 100, 200) if tick <= levels.max()])
    axes.set(xlabel="Degree k", ylabel="Share of connected genes with degree ≥ k")


def _network_figure(genes: pd.DataFrame, edges: pd.DataFrame, title: str) -> Figure:
    """Draw the connected genes, sized by degree and coloured by module."""
    genes = genes[genes["degree"] > 0]
    figure = new_figure(10, 7.5, title)
    axes = figure.add_subplot(aspect="equal")
    axes.set_axis_off()
    draw_edges(axes, genes, edges)
    colours = [module_colour(module) for module in genes["module"]]
    relative_degree = genes["degree"] / genes["degree"].mean()
    areas = min(40, 5000 / len(genes)) * (0.6 + np.sqrt(relative_degree) / 2)
    axes.scatter(
        genes["x"], genes["y"], areas, colours, edgecolors="white", linewidths=0.3, zorder=2
    )
    annotate = partial(axes.annotate, textcoords="offset points", path_effects=HALO)
    by_module = genes[genes["module"] > 0].groupby("module")
    for module, members in by_module:
        top = members["x"].mean(), members["y"].max()
        annotate(str(module), top, (0, 5), ha="center", weight="bold", size=11)
    named = genes if len(genes) <= MAX_GENES_NAMED else genes.loc[by_module["degree"].idxmax()]
    for symbol, x, y in named[["symbol", "x", "y"]].to_numpy():
        annotate(shorten(symbol, 24), (x, y), (3, 2), size=7)
    keys = [
        Line2D([], [], color=EDGE_COLOURS["positive"], label="positive partial correlation"),
        Line2D([], [], color=EDGE_COLOURS["negative"], linestyle="--", label="negative"),
        Line2D([], [], color=NO_MODULE_COLOUR, marker="o", linestyle="", label="gene in no module"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return figure


def draw_edges(axes: Axes, genes: pd.DataFrame, edges: pd.DataFrame) -> None:
    """Draw the edges between the genes' `x` and `y`. Negative edges are orange and dashed."""
    position = genes.set_index("gene")[["x", "y"]]
    ends = np.stack([position.loc[edges[end]] for end in ("gene_a", "gene_b")], axis=1)
    negative = (edges["partial_correlation"] < 0).to_numpy()
    for chosen, sign, dashes in ((~negative, "positive", "-"), (negative, "negative", "--")):
        lines = LineCollection(
            list(ends[chosen]),
            colors=EDGE_COLOURS[sign],
            linestyles=dashes,
            linewidths=0.5,
            alpha=0.6,
            zorder=1,
        )
        axes.add_collection(lines)
