"""Draw patterns and domains on the embryo, with anterior left and dorsal up.

Positions on the axes are percents of egg length and height.
"""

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
from embryomap.plotting.canvas import notice, panels
from embryomap.plotting.style import LIGHT, STAIN, cycled, shorten

ORIENTATION = "anterior left, dorsal up"
EGG_ROWS = 96  # A map is drawn in so many rows of pixels.
GALLERY_SIZE = 20  # So many patterns are shown where no gene is asked for.


def plot_patterns(patterns: Patterns, genes: Sequence[str] = (), title: str = "Patterns") -> Figure:
    """Draw these genes' mean in each condition or, without genes, the most distinct stains."""
    if not genes:
        shown = patterns.of_control().most_distinct(GALLERY_SIZE)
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


def pattern_gallery(
    cells: Cells, names: Sequence[str], patterns: Floats, title: str, note: str = ORIENTATION
) -> Figure:
    """Draw a named panel for each pattern, which is either values at the cells or a map."""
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


def orientation_note(unsure_of: Collection[str]) -> str:
    """Return a caption on orientation, given the unsure axes of each stain in a figure."""
    counts = {
        side: sum(axis in axes for axes in unsure_of)
        for side, axis in (("anterior", "AP"), ("dorsal", "DV"))
    }
    unsure = " and ".join(f"{side} unsure in {n:,}" for side, n in counts.items() if n)
    return f"{ORIENTATION}; {unsure} of its stains" if unsure else ORIENTATION


def marked(name: str, unsure_of: str) -> str:
    """Return a label with any unsure axes added, such as "eve (DV unsure)"."""
    return f"{name} ({unsure_of.replace('_', ', ')} unsure)" if unsure_of else name


def draw_cells(axes: Axes, cells: Cells, *, labelled: bool = False, **style: Any) -> PolyCollection:
    """Draw the cells and the edge around them. `style` goes to matplotlib's PolyCollection."""
    patches = PolyCollection([100 * p for p in cells.polygons], linewidths=0.3, **style)
    patches.set_edgecolor("face")
    axes.add_collection(patches, autolim=False)
    outer_sides = [side for side, bounded in cells.sides.items() if len(bounded) == 1]
    _draw_sides(axes, outer_sides, 0.5)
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
    """Draw a value for each cell.

    The colours span the pattern's own range, unless `top` sets a shared scale from 0 to `top`.
    """
    return draw_cells(axes, cells, array=values, cmap=STAIN, clim=_colour_limits(values, top))


def draw_map(
    axes: Axes,
    values: Floats,
    aspect: float = TYPICAL_ASPECT,
    top: float | None = None,
    **style: Any,
) -> AxesImage:
    """Draw one of `Traces.maps` on a standard egg, which is an ellipse.

    The colour scale is as in `draw_pattern`, unless `style` has another `cmap` and `clim`.
    """
    known = values[np.isfinite(values)]
    style = {
        "cmap": STAIN,
        "clim": _colour_limits(known if known.size else np.zeros(1), top),
    } | style
    image = axes.imshow(egg_pixels(values), extent=(0, 100, 100, 0), interpolation="none", **style)
    turn = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    edge = 50 + 50 * np.column_stack([np.cos(turn), np.sin(turn)])
    egg = Polygon(edge, fill=False, edgecolor="#333333", linewidth=0.5)
    axes.add_artist(egg)
    image.set_clip_path(egg)
    axes.set(xlim=(-1, 101), ylim=(102, -2), aspect=1 / aspect)
    axes.set_axis_off()
    return image


def egg_pixels(values: Floats) -> Floats:
    """Return a map as the pixels of the box around a standard egg."""
    down, along = values.shape
    # Each column of the map runs from edge to edge, and is squeezed to the ellipse's height there.
    half_height = np.sqrt(1 - _centres(along) ** 2)
    rows = ((_centres(EGG_ROWS)[:, None] / half_height + 1) * down / 2 - 0.5).clip(0, down - 1)
    return np.transpose(
        [np.interp(at, range(down), column) for at, column in zip(rows.T, values.T, strict=True)]
    )


def draw_domains(
    axes: Axes, cells: Cells, labels: Integers, *, labelled: bool = False, font_size: float = 8
) -> None:
    """Draw numbered domains, given the label of each cell. Label 0 is left blank."""
    colours = domain_colours(cells, labels)
    draw_cells(axes, cells, labelled=labelled, facecolors=[colours[label] for label in labels])
    draw_borders(axes, cells, labels, font_size)


def draw_borders(axes: Axes, cells: Cells, labels: Integers, font_size: float) -> None:
    """Draw the borders between labels, and their numbers unless `font_size` is 0.

    A domain's largest piece gets its number. Other pieces get a smaller one, unless they are tiny.
    """
    borders = [side for side, pair in cells.sides.items() if labels[pair[0]] != labels[pair[-1]]]
    _draw_sides(axes, borders, 0.6)
    if font_size == 0:
        return
    numbered = set()
    for piece in cells.pieces(labels):
        label = labels[piece[0]]
        if label not in numbered or len(piece) >= len(labels) / 200:
            size = font_size * (0.75 if label in numbered else 1)
            x, y = 100 * cells.middle(piece)
            axes.text(x, y, str(label), ha="center", va="center", size=size)
            numbered.add(label)


def domain_colours(cells: Cells, labels: Integers) -> dict[int, str]:
    """Give each domain the colour that its neighbours use least. Label 0 is white."""
    touching = labels[cells.neighbours]
    colours = {0: "#FFFFFF"}
    for label in map(int, np.unique(labels[labels > 0])):
        neighbours = np.unique(touching[(touching == label).any(axis=1)])
        taken = [colours.get(neighbour) for neighbour in neighbours]
        choices = [cycled(LIGHT, label + offset) for offset in range(len(LIGHT))]
        colours[label] = min(choices, key=taken.count)
    return colours


def _centres(count: int) -> Floats:
    """Return the centres of `count` equal steps from -1 to 1."""
    return (2 * np.arange(count) + 1.0) / count - 1


def _colour_limits(values: Floats, top: float | None) -> tuple[float, float]:
    if top is not None:
        return 0, top
    return values.min(), max(values.max(), values.min() + 1e-12)


def _finest(patterns: Patterns) -> Floats:
    """Return each stain's map if the dataset keeps maps, and else its values at the cells."""
    traces = patterns.traces
    if traces is None or traces.maps is None:
        return patterns.values
    places = traces.rows[ROW_KEY].reset_index(names="place")
    matched = patterns.rows[ROW_KEY].merge(places, how="left", on=ROW_KEY)
    return traces.maps[matched["place"].to_numpy(int)]


def _draw_sides(axes: Axes, sides: Sequence[Any], width: float) -> None:
    lines = list(100 * np.reshape(sides, (-1, 2, 2)))
    axes.add_collection(LineCollection(lines, colors="#333333", linewidths=width), autolim=False)
