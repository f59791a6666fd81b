"""A page of many small pictures of embryos, placed in inches from its top left corner.

All of them share one Axes. With an Axes for each picture and each colour bar, matplotlib would take
ten times as long over a study of many genes.
"""

from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Ellipse
from matplotlib.path import Path

from embryomap.arrays import Booleans, Floats
from embryomap.mesh.cells import Cells
from embryomap.plotting.embryo import egg_pixels

WIDTH = 10.0
EDGE = "#333333"
SHADES = 33  # The cells of one shade are one path. An odd number gives the middle its own.


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def place(self, shares: Any) -> Floats:
        """Return the positions on the page of (..., 2) shares of the width and the height."""
        return np.asarray(np.multiply(shares, self[2:]) + self[:2])

    def fitted(self, aspect: float) -> "Box":
        """Return the largest box of this aspect that lies in the middle of this one."""
        width = min(self.width, self.height * aspect)
        left, top = self.place([0.5, 0.5]) - (width / 2, width / aspect / 2)
        return Box(left, top, width, width / aspect)


class Scale(NamedTuple):
    low: float
    high: float
    colours: str

    def share(self, values: Floats) -> Floats:
        return np.clip((values - self.low) / (self.high - self.low), 0, 1)


class Page:
    """A figure on which patterns at these `cells`, maps and curves are drawn."""

    def __init__(self, height: float, cells: Cells) -> None:
        self.cells = cells
        self.figure = Figure((WIDTH, height))
        self.figure.suppressComposite = True
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
        self.axes.set_axis_off()

    def text(self, left: float, top: float, text: str, size: float = 8, **style: Any) -> None:
        self.axes.text(left, top, text, size=size, **style)

    def title(self, text: str, key: str) -> None:
        self.text(WIDTH / 2, 0.1, text, 10, ha="center", va="top")
        self.text(WIDTH / 2, 0.32, key, ha="center", va="top")

    def caption(self, box: Box, text: str, size: float = 8, **style: Any) -> None:
        self.text(box.left + box.width / 2, box.top - 0.04, text, size, ha="center", **style)

    def picture(self, box: Box, values: Floats, scale: Scale) -> None:
        """Draw a (down, along) map on a standard egg, or a value for each cell."""
        box = box.fitted(self.cells.aspect)
        if values.ndim == 2:
            centre = tuple(box.place([0.5, 0.5]))
            egg = Ellipse(centre, box.width, box.height, fill=False, color=EDGE, linewidth=0.5)
            self.axes.add_artist(egg)
            self._image(box, egg_pixels(values), scale).set_clip_path(egg)
            return
        polygons = self.cells.polygons
        sizes = [len(polygon) for polygon in polygons]
        corners = box.place(np.concatenate(polygons))
        codes = np.full(len(corners), Path.LINETO)
        codes[np.cumsum(sizes) - sizes] = Path.MOVETO
        shade = np.repeat(np.rint(scale.share(values) * (SHADES - 1)), sizes)
        used = np.unique(shade[np.isfinite(shade)])
        paths = [Path(corners[shade == one], codes[shade == one]) for one in used]
        colours = mpl.colormaps[scale.colours](used / (SHADES - 1))
        filled = PathCollection(paths, facecolors=colours, edgecolors=colours, linewidths=0.3)
        self.axes.add_collection(filled, autolim=False)
        self._sides(box, [side for side, own in self.cells.sides.items() if len(own) == 1])

    def outline(self, box: Box, is_within: Booleans) -> None:
        """Outline some of the cells of a picture."""
        marks, sides = is_within.tolist(), self.cells.sides.items()
        borders = [side for side, own in sides if marks[own[0]] != marks[own[-1]]]
        self._sides(box.fitted(self.cells.aspect), borders)

    def colour_bar(self, box: Box, scale: Scale, label: str) -> None:
        self._image(box, np.linspace(scale.high, scale.low, 64)[:, None], scale)
        self._limits(box, scale)
        middle = box.top + box.height / 2
        self.text(box.left - 0.03, middle, label, 7, rotation=90, ha="right", va="center")

    def curve(self, box: Box, percent: Floats, values: Floats, scale: Scale, **style: Any) -> None:
        """Draw a profile, or each row of several. NaN interrupts a curve."""
        x, y = np.broadcast_arrays(percent / 100, 1 - scale.share(np.atleast_2d(values)))
        curves = LineCollection(list(box.place(np.stack([x, y], axis=-1))), **style)
        self.axes.add_collection(curves, autolim=False)

    def frame(self, box: Box, scale: Scale | None = None) -> None:
        """Draw the axes of a box of curves, with its `scale` on the right."""
        ticks = [[(x, 1), (x, 1.04), (np.nan, np.nan)] for x in np.linspace(0, 1, 5)]
        corners = np.vstack([*ticks, [(0, 1), (1, 1), (1, 0)]])
        self._line(box.place(corners), color=EDGE, linewidth=0.5)
        if scale:
            self._limits(box, scale)
            for share, text in ((0, "0"), (0.5, "50% of egg length"), (1, "100")):
                left, top = box.place([share, 1])
                self.text(left, top + 0.14, text, 7, ha="center")

    def _limits(self, box: Box, scale: Scale) -> None:
        left = box.left + box.width + 0.03
        for top, value, side in ((0, scale.high, "top"), (box.height, scale.low, "bottom")):
            self.text(left, box.top + top, f"{float(f'{value:.2g}'):g}", 7, va=side)

    def _image(self, box: Box, pixels: Floats, scale: Scale) -> AxesImage:
        extent = box.left, box.left + box.width, box.top + box.height, box.top
        image = AxesImage(self.axes, extent=extent, interpolation="none")
        image.set_data(mpl.colormaps[scale.colours](scale.share(pixels), bytes=True))
        return self.axes.add_image(image)

    def _line(self, points: Floats, **style: Any) -> None:
        self.axes.add_collection(LineCollection([points], **style), autolim=False)

    def _sides(self, box: Box, sides: list[Any]) -> None:
        ends = box.place(np.reshape(sides, (-1, 2, 2)))
        strokes = np.concatenate([ends, np.full((len(ends), 1, 2), np.nan)], axis=1)
        self._line(strokes.reshape(-1, 2), color=EDGE, linewidth=0.5)
