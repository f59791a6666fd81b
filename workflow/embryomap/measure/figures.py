"""Sample embryos, to show the mesh at work.

The picture of where profiles are read, on a few of a dataset's embryos.

The mesh on sample embryos, beside the patterns that it reads from them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.arrays import Floats, Integers, Points
from embryomap.imaging.bands import Egg, Strip
from embryomap.imaging.picture import Picture
from embryomap.imaging.standard_view import values_at
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.sampling import TRACING_TRIANGLES, egg_of, side_for
from embryomap.measure.sources import Key, Reader, Row, keys_of
from embryomap.measure.stains import Stain, expression_of
from embryomap.mesh.cells import Cells
from embryomap.mesh.warp import ElasticMesh
from embryomap.patterns import CORTEX, MIDLINE, Banding, Patterns, Traces
from embryomap.plotting.canvas import BLUE, ORANGE, notice, panels, shorten
from embryomap.plotting.embryo import ORIENTATION, draw_pattern, marked


@dataclass(frozen=True)
class MeshedEmbryo:
    """RGB pixels, the mesh's vertices in those pixels, and the triangles' values."""

    name: str
    pixels: Integers
    vertices: Points
    values: Floats


def mesh_figure(
    embryos: Sequence[MeshedEmbryo], triangles: Integers, cells: Cells, title: str
) -> Figure:
    if not embryos:
        return notice(title, "No image of this dataset was accepted.")
    title = f"{title}: each image with its mesh, and its pattern ({ORIENTATION})"
    figure, axes = panels(2 * len(embryos), 4, (2.7, 1.5), title)
    for embryo, photo, pattern in zip(embryos, axes[::2], axes[1::2], strict=True):
        photo.imshow(embryo.pixels)
        photo.triplot(*embryo.vertices.T, triangles, color=ORANGE, linewidth=0.3)
        photo.set_title(shorten(embryo.name, 40))
        photo.set_axis_off()
        draw_pattern(pattern, cells, embryo.values)
    return figure


EXAMPLES, SIDE = 8, 640


def rows_shown(chosen: Patterns, rows: Sequence[Row]) -> list[Row]:
    """Every row of the chosen images, since one dye is measured free of the other."""
    images = set(chosen.rows["image"])
    return [row for row in rows if row.image in images]


def meshed_examples(
    chosen: Patterns,
    stains: Sequence[Stain],
    mesh: ElasticMesh,
    stacks: StackSettings,
    read: Reader,
) -> list[MeshedEmbryo]:
    stain_of = {stain.row.key: stain for stain in stains}
    examples = []
    for row, values in zip(chosen.rows.to_dict("records"), chosen.values, strict=True):
        stain = stain_of[row["image"], row["scene"], row["channel"]]
        picture = stain.row.picture(stacks, SIDE, read)
        vertices = picture.from_file(stain.warp(mesh).vertices)
        examples.append(
            MeshedEmbryo(
                marked(row["symbol"], row["unsure_of"]), picture.for_display(), vertices, values
            )
        )
    return examples


BAND_EXAMPLES_EXAMPLES, COLUMNS, PLACES = 6, 3, 200
SPAN = np.array([0.56, 0.28])
"""Half of a panel, in egg lengths."""


def example_keys(traces: Traces) -> list[Key]:
    """Evenly spaced among the rows, and so among the conditions."""
    keys = keys_of(traces.rows.sort_values("condition", kind="stable"))
    return [
        keys[at]
        for at in np.linspace(0, len(keys) - 1, min(BAND_EXAMPLES_EXAMPLES, len(keys)), dtype=int)
    ]


def band_figure(
    stains: Sequence[Stain], banding: Banding, stacks: StackSettings, read: Reader, title: str
) -> Figure:
    """`banding` names the band that the dataset took."""
    if not stains:
        return notice(title, "No image of this dataset was accepted.")
    rows = -(-len(stains) // COLUMNS)
    figure = Figure((10, height := 0.6 + 1.9 * rows))
    legend = f"Orange: the AP band ({banding.band}). Blue: the DV band. Ticks: 0 and 100% of length"
    figure.suptitle(f"{title}\n{legend}", y=1 - 0.1 / height, size=10)
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.75 / height, 0.03, 0.15)
    for index, stain in enumerate(stains):
        axes = figure.add_subplot(rows, COLUMNS, index + 1)
        picture = stain.row.picture(stacks, side_for(stain, TRACING_TRIANGLES), read)
        _draw_example(axes, picture, stain, banding)
        axes.set_title(shorten(stain.row.embryo_id.rsplit("/")[-1], 44), y=1)
    return figure


def _draw_example(axes: Axes, picture: Picture, stain: Stain, banding: Banding) -> None:
    expression = expression_of(picture, stain)
    egg = egg_of(picture, stain, expression)
    box = np.array([np.mean(egg.tips), 0]) + np.outer([-1, 1], SPAN * egg.length)
    (left, top), (right, bottom) = box
    grid = np.meshgrid(np.linspace(left, right, 400), np.linspace(top, bottom, 200))
    places = egg.to_image(np.dstack(grid)) + expression.corner
    planes = [values_at(plane, places) for plane in np.moveaxis(picture.for_display(), 2, 0)]
    shown = np.dstack(planes).astype(np.uint8)
    axes.imshow(shown, extent=(left, right, bottom, top), interpolation="none")
    _draw_strip(axes, egg.columns(PLACES, banding.width / 100), BLUE)
    _draw_band(axes, egg, banding)
    axes.vlines(egg.tips, -0.15 * egg.height, 0.15 * egg.height, color=ORANGE, linewidth=0.8)
    axes.set_axis_off()


def _draw_band(axes: Axes, egg: Egg, banding: Banding) -> None:
    if banding.band == MIDLINE:
        _draw_strip(axes, egg.midline(PLACES, banding.width / 100), ORANGE)
        return
    for border in egg.layer(banding.cortex_width / 100):
        x, y = np.concatenate([border, border[:1]]).T
        is_read = (banding.band == CORTEX) | ((y < 0) == (banding.band == "dorsal"))
        axes.plot(x, np.where(is_read, y, np.nan), color=ORANGE, linewidth=0.7)


def _draw_strip(axes: Axes, strip: Strip, colour: str) -> None:
    axes.fill_between(*strip, facecolor="none", edgecolor=colour, linewidth=0.7)
