"""Pack charts for chart.js, which draws on the page what `plotting/chart.py` describes."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, fields

import numpy as np
from numpy.typing import ArrayLike

from embryomap.atlas.section import Json
from embryomap.plotting.chart import Chart, Dots, Mark, Panel, Rows, Texts

COORDINATES = ("x", "y", "top")
LONG_LIST = 50  # Such lists are profiles, which fill most of the page, and need fewer digits.


class ChartStore:
    """The charts of one dataset, within a budget of bytes.

    A mark gives each of its lists as an index into `lists`. The control's profiles and embryos,
    which recur in the chart of every condition, are thus stored once.
    """

    def __init__(self, budget: float) -> None:
        self.bytes_left = budget
        self._indices: dict[str, int] = {}

    @property
    def is_full(self) -> bool:
        return self.bytes_left <= 0

    @property
    def lists(self) -> list[str]:
        """Each list as JSON, which the page parses only when it draws that chart."""
        return list(self._indices)

    def pack(self, chart: Chart, *name: str) -> Json:
        """Pack a chart. The parts of its `name` go into the name of its saved file."""
        packed = {
            "name": name,
            "title": chart.title,
            "note": chart.note,
            "columns": chart.columns,
            "panels": [self._pack_panel(panel) for panel in chart.panels],
        }
        self.bytes_left -= len(json.dumps(packed))
        return packed

    def numbers(self, values: ArrayLike) -> int:
        """Store numbers, and return their index."""
        array = np.atleast_1d(np.asarray(values, float))
        digits = 4 if len(array) >= LONG_LIST else 6
        texts = [f"{x:.{digits}g}" if math.isfinite(x) else "null" for x in array.tolist()]
        return self._index(f"[{','.join(texts)}]")

    def texts(self, values: Iterable[str]) -> int:
        """Store texts, and return their index."""
        return self._index(json.dumps(list(values)))

    def _pack_panel(self, panel: Panel) -> Json:
        x, y = asdict(panel.x), asdict(panel.y)
        if isinstance(panel.y, Rows):
            y["names"] = list(panel.y.names)
        marks = [self._pack_mark(mark) for mark in panel.marks]
        return {"title": panel.title, "width": panel.width, "x": x, "y": y, "marks": marks}

    def _pack_mark(self, mark: Mark) -> Json:
        packed: Json = {"kind": type(mark).__name__}
        values = {field.name: getattr(mark, field.name) for field in fields(mark)}
        present = [name for name in COORDINATES if name in values]
        arrays = np.broadcast_arrays(*(np.atleast_1d(values.pop(name)) for name in present))
        packed |= {name: self.numbers(array) for name, array in zip(present, arrays, strict=True)}
        if isinstance(mark, Texts):
            packed["texts"] = list(values.pop("texts"))
        if isinstance(mark, Dots):
            packed["embryos"] = self.texts(values.pop("embryos"))
        return packed | {name: value for name, value in values.items() if value}

    def _index(self, text: str) -> int:
        if text not in self._indices:
            self.bytes_left -= len(text)
        return self._indices.setdefault(text, len(self._indices))
