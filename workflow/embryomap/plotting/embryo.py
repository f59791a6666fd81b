"""Draw values and domains on the embryo, anterior left and dorsal up."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Polygon

from embryomap.arrays import Floats, Integers
from embryomap.errors import InputError
from embryomap.mesh.cells import Cells
from embryomap.mesh.template import TYPICAL_ASPECT
from embryomap.patterns import ROW_KEY, Patterns
from embryomap.plotting.canvas import LIGHT, STAIN, cycled, notice, panels, shorten

ORIENTATION = "anterior left, dorsal up"
EGG_ROWS = 96
"""Rows of pixels in which a map is drawn."""


def orientation_note(unsure_of: Collection[str]) -> str:
    """For a picture of several embryos, given the axes that are unsure in each."""
    counts = {
        side: sum(axis in axes for axes in unsure_of)
        for side, axis in (("anterior", "AP"), ("dorsal", "DV"))
    }
    unsure = " and ".join(f"{side} unsure in {n:,}" for side, n in counts.items() if n)
    return f"{ORIENTATION}; {unsure} of its images" if unsure else ORIENTATION


def marked(name: str, unsure_of: str) -> str:
    return f"{name} ({unsure_of.replace('_', ', ')} unsure)" if unsure_of else name


def draw_cells(axes: Axes, cells: Cells, *, labelled: bool = False, **style: Any) -> PolyCollection:
    patches = PolyCollection([100 * p for p in cells.polygons], linewidths=0.3, **style)
    patches.set_edgecolor("face")
    axes.add_collection(patches, autolim=False)
    _draw_sides(axes, [side for side, bounded in cells.sides.items() if len(bounded) == 1], 0.5)
    axes.set(xlim=(-1, 101), ylim=(102, -2), aspect=1 / cells.aspect)
    if labelled and cells.placed:
        axes.set(xlabel="Egg length from anterior (%)", ylabel="Height from dorsal (%)")
    elif labelled:
        axes.set(
            xlabel="Locations in the matrix's order (no positions were given)", xticks=[], yticks=[]
        )
    else:
        axes.set_axis_off()
    return patches


def draw_pattern(
    axes: Axes, cells: Cells, values: Floats, top: float | None = None
) -> PolyCollection:
    """From the pattern's own lowest to highest value, unless `top` sets a shared scale from 0."""
    return draw_cells(axes, cells, array=values, cmap=STAIN, clim=_limits(values, top))


def draw_map(
    axes: Axes,
    values: Floats,
    aspect: float = TYPICAL_ASPECT,
    top: float | None = None,
    **style: Any,
) -> AxesImage:
    """A (down, along) map of Traces, on the standard egg: an ellipse, in percent both ways.

    The scale is as in `draw_pattern`, unless `style` has another `cmap` and `clim`.
    """
    down, along = values.shape
    half_height = np.sqrt(1 - _centres(along) ** 2)
    rows = ((_centres(EGG_ROWS)[:, None] / half_height + 1) * down / 2 - 0.5).clip(0, down - 1)
    pixels = np.transpose(
        [np.interp(at, range(down), column) for at, column in zip(rows.T, values.T, strict=True)]
    )
    known = values[np.isfinite(values)]
    style = {"cmap": STAIN, "clim": _limits(known if known.size else np.zeros(1), top)} | style
    image = axes.imshow(pixels, extent=(0, 100, 100, 0), interpolation="none", **style)
    turn = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    edge = 50 + 50 * np.column_stack([np.cos(turn), np.sin(turn)])
    egg = Polygon(edge, fill=False, edgecolor="#333333", linewidth=0.5)
    axes.add_artist(egg)
    image.set_clip_path(egg)
    axes.set(xlim=(-1, 101), ylim=(102, -2), aspect=1 / aspect)
    axes.set_axis_off()
    return image


def _centres(count: int) -> Floats:
    """Of equal steps from -1 to 1."""
    return (2 * np.arange(count) + 1.0) / count - 1


def _limits(values: Floats, top: float | None) -> tuple[float, float]:
    return (values.min(), max(values.max(), values.min() + 1e-12)) if top is None else (0, top)


def draw_domains(
    axes: Axes, cells: Cells, labels: Integers, *, labelled: bool = False, font_size: float = 8
) -> None:
    """Neighbouring domains differ in colour, and each carries its number. Label 0 is blank."""
    colours = domain_colours(cells, labels)
    draw_cells(axes, cells, labelled=labelled, facecolors=[colours[label] for label in labels])
    draw_borders(axes, cells, labels, font_size)


def draw_borders(axes: Axes, cells: Cells, labels: Integers, font_size: float) -> None:
    borders = [side for side, pair in cells.sides.items() if labels[pair[0]] != labels[pair[-1]]]
    _draw_sides(axes, borders, 0.6)
    numbered = set()
    for piece in cells.pieces(labels) if font_size else ():
        label = labels[piece[0]]
        if label not in numbered or len(piece) >= len(labels) / 200:
            size = font_size * (0.75 if label in numbered else 1)
            x, y = 100 * cells.middle(piece)
            axes.text(x, y, str(label), ha="center", va="center", size=size)
            numbered.add(label)


def pattern_gallery(
    cells: Cells, names: Sequence[str], patterns: Floats, title: str, note: str = ORIENTATION
) -> Figure:
    """`patterns` has values at the cells, or maps."""
    if not len(names):
        return notice(title, "No image of this dataset was accepted.")
    figure, axes = panels(len(names), 4, (2.3, 1.2), f"{title} ({note}; darker is more)")
    for panel, name, values in zip(axes, names, patterns, strict=True):
        if values.ndim == 1:
            draw_pattern(panel, cells, values)
        else:
            draw_map(panel, values, cells.aspect)
        panel.set_title(shorten(name, 34))
    return figure


def plot_patterns(patterns: Patterns, genes: Sequence[str] = (), title: str = "Patterns") -> Figure:
    if not genes:
        shown = patterns.of_control().most_distinct(20)
        names = list(map(marked, shown.rows["symbol"], shown.rows["unsure_of"]))
        return pattern_gallery(
            shown.cells, names, _finest(shown), f"{title}: the most distinct patterns"
        )
    rows = patterns.rows
    if missing := sorted(set(genes) - {*rows["gene"], *rows["symbol"]}):
        raise InputError(f'These patterns have no gene "{missing[0]}". Case matters.')
    shown = patterns.where(rows["gene"].isin(genes) | rows["symbol"].isin(genes))
    finest = _finest(shown)
    labels, means = replace(shown, values=finest.reshape(len(finest), -1)).means_by_condition()
    means = means.reshape(-1, *finest.shape[1:])
    names = [", ".join(filter(None, pair)) for pair in labels[["symbol", "condition"]].to_numpy()]
    return pattern_gallery(
        shown.cells, names, means, title, orientation_note(shown.rows["unsure_of"])
    )


def _finest(patterns: Patterns) -> Floats:
    """Each row's map from the pixels where the dataset keeps them, and else its values."""
    if (traces := patterns.traces) is None or traces.maps is None:
        return patterns.values
    places = traces.rows[ROW_KEY].reset_index(names="place")
    return traces.maps[patterns.rows[ROW_KEY].merge(places, "left", ROW_KEY)["place"].to_numpy(int)]


def _draw_sides(axes: Axes, sides: Sequence[Any], width: float) -> None:
    lines = list(100 * np.reshape(sides, (-1, 2, 2)))
    axes.add_collection(LineCollection(lines, colors="#333333", linewidths=width), autolim=False)


def domain_colours(cells: Cells, labels: Integers) -> dict[int, str]:
    touching = labels[cells.neighbours]
    colours = {0: "#FFFFFF"}
    for label in map(int, np.unique(labels[labels > 0])):
        taken = [
            colours.get(other) for other in np.unique(touching[(touching == label).any(axis=1)])
        ]
        colours[label] = min((cycled(LIGHT, label + i) for i in range(len(LIGHT))), key=taken.count)
    return colours
