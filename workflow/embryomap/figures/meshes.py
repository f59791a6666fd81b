"""The mesh on sample embryos, beside the patterns that it reads from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from embryomap.arrays import Floats, Integers, Points
from embryomap.figures.canvas import ORANGE, notice, panels, shorten
from embryomap.figures.embryo import ORIENTATION, draw_pattern
from embryomap.mesh.cells import Cells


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
