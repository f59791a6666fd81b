"""Tables and patterns in the compact forms that the report's script reads."""

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats

Json = dict[str, Any]


def pack_table(table: pd.DataFrame | None, columns: Sequence[str] | None = None) -> Json | None:
    """Column names and rows. Numbers keep four significant digits, and a missing one is null."""
    if table is None:
        return None
    table = table[[name for name in columns or table.columns if name in table]]
    rows = [[_plain(value) for value in row] for row in table.itertuples(index=False)]
    return {"columns": list(table.columns), "rows": rows}


def pack_patterns(values: Floats) -> Json:
    """A byte for each value, as a share of its row's largest."""
    tops = values.max(axis=1, initial=0)
    levels = np.round(255 * values / np.where(tops > 0, tops, 1)[:, None]).astype(np.uint8)
    return {"levels": base64.b64encode(levels.tobytes()).decode(), "tops": list(map(_plain, tops))}


def as_script_text(content: Json) -> str:
    """JSON in which no user's text can close the script element."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _plain(value: Any) -> Any:
    if isinstance(value, str | bool):
        return value
    if pd.isna(value):
        return None
    return int(value) if float(value).is_integer() else float(f"{value:.4g}")
