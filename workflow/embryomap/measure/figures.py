"""Figures that show where expression was measured, on a few of a dataset's embryos.

One has the mesh beside the pattern that it read. The other has the bands of the profiles.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.arrays import Floats, Integers, Points
from embryomap.imaging.bands import Egg, Strip
from embryomap.imaging.embryo import Finding
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import OUTLINING_SIDE
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.profiles import traces_of
from embryomap.measure.sampling import TRACING_TRIANGLES, egg_of, side_for
from embryomap.measure.sources import Reader, Row, for_each_embryo, keys_of
from embryomap.measure.stains import Stain, expression_of, usable_stains
from embryomap.mesh.cells import Cells
from embryomap.mesh.sampling import values_at
from embryomap.mesh.warp import ElasticMesh
from embryomap.patterns import CORTEX, MIDLINE, PLACES, Banding, Patterns
from embryomap.plotting.canvas import notice, panels
from embryomap.plotting.embryo import ORIENTATION, draw_pattern, marked
from embryomap.plotting.style import BLUE, ORANGE, shorten

MESH_EXAMPLES = 8
BAND_EXAMPLES = 6
BAND_COLUMNS = 3
HALF_PANEL = np.array([0.56, 0.28])  # Half the width and height of a band's panel, in egg lengths.
NO_EMBRYO = "No embryo of this dataset was accepted."


@dataclass(frozen=True)
class MeshedEmbryo:
    """RGB pixels, the mesh's vertices in those pixels, and the triangles' values."""

    name: str
    pixels: Integers
    vertices: Points
    values: Floats


def draw_measuring(
    patterns: Patterns,
    rows: Sequence[Row],
    findings: Mapping[str, Finding],
    review: pd.DataFrame,
    mesh: ElasticMesh,
    *,
    measure: str,
    banding: Banding,
    stacks: StackSettings,
    read: Reader,
    title: str,
) -> tuple[Figure, Figure]:
    """Return a dataset's figures of the mesh and of the bands."""

    def stains_of(examples: pd.DataFrame) -> list[Stain]:
        # All the rows of an embryo are needed, since each dye is measured free of the others.
        wanted = set(examples["embryo_id"])
        own = [row for row in for_each_embryo(rows, findings) if row.embryo_id in wanted]
        by_key = {stain.row.key: stain for stain in usable_stains(own, findings, measure, review)}
        return [by_key[key] for key in keys_of(examples)]

    chosen = patterns.most_distinct(MESH_EXAMPLES)
    names = map(marked, chosen.rows["symbol"], chosen.rows["unsure_of"])
    embryos = []
    for name, stain, values in zip(names, stains_of(chosen.rows), chosen.values, strict=True):
        picture = stain.picture(stacks, OUTLINING_SIDE, read)
        vertices = picture.from_file(stain.warp(mesh).vertices)
        embryos.append(MeshedEmbryo(name, picture.for_display(), vertices, values))

    # Examples that are evenly spaced among the stains show each condition, as far as they can.
    traces = traces_of(patterns)
    traced = traces.rows.sort_values("condition", kind="stable")
    spaced = np.linspace(0, len(traced) - 1, min(BAND_EXAMPLES, len(traced)), dtype=int)
    banded = stains_of(traced.iloc[spaced].sort_index())
    return (
        mesh_figure(embryos, mesh.template.triangles, patterns.cells, title),
        band_figure(banded, replace(banding, band=traces.band), stacks, read, f"{title}: bands"),
    )


def mesh_figure(
    embryos: Sequence[MeshedEmbryo], triangles: Integers, cells: Cells, title: str
) -> Figure:
    """Draw each embryo under its mesh, and beside it the pattern that was read."""
    if not embryos:
        return notice(title, NO_EMBRYO)
    title = f"{title}: each embryo with its mesh, and its pattern ({ORIENTATION})"
    figure, axes = panels(2 * len(embryos), 4, (2.7, 1.5), title)
    # The panels have no ticks or labels, so fixed margins do, and take a third less time.
    figure.set_layout_engine(None)
    inch = 1 / figure.get_figheight()
    figure.subplots_adjust(0.01, 0.05 * inch, 0.99, 1 - 0.75 * inch, wspace=0.04, hspace=0.2)
    for embryo, photo, pattern in zip(embryos, axes[::2], axes[1::2], strict=True):
        photo.imshow(embryo.pixels)
        photo.triplot(*embryo.vertices.T, triangles, color=ORANGE, linewidth=0.3)
        photo.set_title(shorten(embryo.name, 40))
        photo.set_axis_off()
        draw_pattern(pattern, cells, embryo.values)
    return figure


def band_figure(
    stains: Sequence[Stain], banding: Banding, stacks: StackSettings, read: Reader, title: str
) -> Figure:
    """Draw where the profiles were read. `banding.band` is the band that the dataset took."""
    if not stains:
        return notice(title, NO_EMBRYO)
    rows = math.ceil(len(stains) / BAND_COLUMNS)
    height = 0.6 + 1.9 * rows
    figure = Figure((10, height))
    legend = f"Orange: the AP band ({banding.band}). Blue: the DV band. Ticks: 0 and 100% of length"
    figure.suptitle(f"{title}\n{legend}", y=1 - 0.1 / height, size=10)
    figure.subplots_adjust(
        left=0.01, bottom=0.01, right=0.99, top=1 - 0.75 / height, wspace=0.03, hspace=0.15
    )
    for index, stain in enumerate(stains):
        axes = figure.add_subplot(rows, BAND_COLUMNS, index + 1)
        picture = stain.picture(stacks, side_for(stain, TRACING_TRIANGLES), read)
        _draw_banded_embryo(axes, picture, stain, banding)
        axes.set_title(shorten(stain.row.embryo_id.rsplit("/")[-1], 44), y=1)
    return figure


def _draw_banded_embryo(axes: Axes, picture: Picture, stain: Stain, banding: Banding) -> None:
    """Draw the picture in the egg's own coordinates, anterior left, with its bands and tips."""
    expression = expression_of(picture, stain)
    egg = egg_of(picture, stain, expression)
    centre = np.array([np.mean(egg.tips), 0])
    left, top = centre - HALF_PANEL * egg.length
    right, bottom = centre + HALF_PANEL * egg.length
    grid = np.meshgrid(np.linspace(left, right, 400), np.linspace(top, bottom, 200))
    places = egg.to_image(np.dstack(grid)) + expression.corner
    planes = values_at(np.moveaxis(picture.for_display(), 2, 0).astype(np.float32), places)
    shown = np.moveaxis(planes, 0, 2).astype(np.uint8)
    axes.imshow(shown, extent=(left, right, bottom, top), interpolation="none")
    _draw_strip(axes, egg.columns(PLACES, banding.width / 100), BLUE)
    _draw_ap_band(axes, egg, banding)
    axes.vlines(egg.tips, -0.15 * egg.height, 0.15 * egg.height, color=ORANGE, linewidth=0.8)
    axes.set_axis_off()


def _draw_ap_band(axes: Axes, egg: Egg, banding: Banding) -> None:
    if banding.band == MIDLINE:
        _draw_strip(axes, egg.midline(PLACES, banding.width / 100), ORANGE)
        return
    for border in egg.layer(banding.cortex_width / 100):
        x, y = np.concatenate([border, border[:1]]).T
        if banding.band != CORTEX:
            is_read = y < 0 if banding.band == "dorsal" else y >= 0
            y = np.where(is_read, y, np.nan)
        axes.plot(x, y, color=ORANGE, linewidth=0.7)


def _draw_strip(axes: Axes, strip: Strip, colour: str) -> None:
    axes.fill_between(*strip, facecolor="none", edgecolor=colour, linewidth=0.7)
