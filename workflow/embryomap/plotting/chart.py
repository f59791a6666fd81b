"""A chart as a description: its words, axes and marks, with no drawing.

An analysis decides here what a figure shows. `chart_drawing.py` draws that for files and notebooks,
and the atlas's chart.js draws it on the page, so the two cannot disagree.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from embryomap.arrays import Floats

INK = "#222222"
GOLDEN_RATIO = 0.618034


@dataclass(frozen=True)
class Axis:
    """An axis from `low` to `high`. Marks beyond it are cut off."""

    title: str
    low: float
    high: float
    is_log: bool = False


@dataclass(frozen=True)
class Rows:
    """A vertical axis of named rows, at y = 0, 1, 2 and so on from the top."""

    names: Sequence[str]
    height: float = 14  # Of one row, in points.


@dataclass(frozen=True)
class Mark:
    """Values to draw. The chart's key has an entry for each different `label`."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    colour: str = INK
    label: str = ""


@dataclass(frozen=True, kw_only=True)
class Dots(Mark):
    """In the atlas, each dot with an `embryo_id` in `embryos` names and opens that embryo."""

    embryos: Sequence[str] = ()
    is_hollow: bool = False
    size: float = 3.5  # The diameter, in points.


@dataclass(frozen=True, kw_only=True)
class Line(Mark):
    """A curve, which NaN interrupts. That of one `embryo` is thin and pale, and opens it."""

    embryo: str = ""
    is_dashed: bool = False
    width: float = 1.5  # In points.


@dataclass(frozen=True, kw_only=True)
class Band(Mark):
    """A pale area from `y` up to `top`."""

    top: ArrayLike


@dataclass(frozen=True, kw_only=True)
class Texts(Mark):
    """Small texts, each of which starts, is centred or ends at its position."""

    texts: Sequence[str]
    align: str = "center"  # Or "left" or "right".


@dataclass(frozen=True)
class Panel:
    """Marks on two axes. Rows are not named again if the panel to the left has the same ones."""

    x: Axis
    y: Axis | Rows
    marks: Sequence[Mark]
    title: str = ""
    width: float = 260  # Of the area within the axes, in points.


@dataclass(frozen=True)
class Chart:
    """Panels, `columns` to a row. The `title` names the gene, the stage and the groups."""

    title: str
    panels: Sequence[Panel]
    note: str = ""  # It stands under the key, and says how to read the chart.
    columns: int = 3

    @property
    def key(self) -> list[Mark]:
        """The first mark with each label."""
        first: dict[str, Mark] = {}
        for panel in self.panels:
            for mark in panel.marks:
                first.setdefault(mark.label, mark)
        return [mark for label, mark in first.items() if label]


def segments(start: ArrayLike, end: ArrayLike) -> Floats:
    """Return one coordinate of a `Line` that is made of separate strokes, such as intervals."""
    start, end = np.broadcast_arrays(np.atleast_1d(start), end)
    return np.column_stack([start, end, np.full(len(start), np.nan)]).ravel().astype(float)


def jitter(count: int) -> Floats:
    """Return offsets from -0.5 to 0.5. Steps of the golden ratio spread any count evenly."""
    return (np.arange(count) * GOLDEN_RATIO + 0.5) % 1 - 0.5
