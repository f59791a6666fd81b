"""Result tables: tab-separated UTF-8 with a header, gzipped where the name ends in .gz.

Tables that repeat a row's labels for every place of its profiles, without building them.

Arrays that pass from one job to the next.
"""

import gzip
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from embryomap.arrays import Booleans, Floats

LABELS = frozenset({
    "dataset", "stage", "view", "image", "scene", "channel", "gene", "symbol", "condition",
    "location", "reason", "note",
})  # fmt: skip
"""In any table these name a row or remark on it, so they are text even if empty or all digits."""


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    data = table_bytes(table)
    is_gzip = str(path).endswith(".gz")
    Path(path).write_bytes(gzip.compress(data, compresslevel=3, mtime=0) if is_gzip else data)


def table_bytes(table: pd.DataFrame) -> bytes:
    """Text verbatim, and a missing number as an empty cell. The same bytes every time."""
    formats, columns = [], []
    for _, column in table.items():
        cell_format, cells = _formatted(column)
        formats.append(cell_format)
        columns.append(cells)
    row_format = "\t".join(formats) + "\n"
    header = "\t".join(text_cell(str(name)) for name in table.columns) + "\n"
    return "".join([header, *(row_format % row for row in zip(*columns, strict=True))]).encode()


def read_table(
    path: str | Path | io.BytesIO,
    text: Collection[str] = (),
    only: Collection[str] | None = None,
    numbers: Collection[str] | None = None,
) -> pd.DataFrame:
    """`nan` and `NA` stay genes. Name further columns of `text`, or else all that are `numbers`."""
    header = pd.read_csv(path, sep="\t", nrows=0).columns
    if isinstance(path, io.BytesIO):
        path.seek(0)
    text = (LABELS | set(text) if numbers is None else set(header) - set(numbers)) & set(header)
    table = pd.read_csv(
        path,
        sep="\t",
        usecols=None if only is None else lambda name: name in only,
        dtype=dict.fromkeys(text, object),
        keep_default_na=False,
        float_precision="round_trip" if "lambda" in header else None,
        na_values={name: [""] for name in header if name not in text},
    )
    others = table.select_dtypes(object).columns.difference(list(text))
    return table.fillna({name: "" for name in others if infer_dtype(table[name]) == "string"})


def _formatted(column: pd.Series) -> tuple[str, list[object]]:
    number_format = "%.6g" if column.dtype == np.float32 else "%.10g"
    if column.dtype.kind in "iuf" and not column.hasnans:
        return number_format, column.tolist()
    if infer_dtype(column, skipna=False) == "string" and not column.hasnans:
        cells = column.tolist()
        if all(text_cell(text) == text for text in set(cells)):
            return "%s", cells
    if column.dtype.kind == "f":
        return "%s", [number_format % value if value == value else "" for value in column.tolist()]
    return "%s", [_cell(value, number_format) for value in column.tolist()]


def _cell(value: object, number_format: str) -> str:
    if isinstance(value, str):
        return text_cell(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return "" if pd.isna(value) else number_format % value


def text_cell(text: str) -> str:
    """Quote only what a reader of tab-separated text would otherwise get wrong."""
    if text.startswith('"') or "\t" in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


@dataclass(frozen=True)
class Block:
    """`columns` are (rows, places). A row whose first column is all NaN is left out."""

    axis: str
    percent: Floats
    columns: Sequence[Floats]


def write_long_table(
    labels: pd.DataFrame, names: Sequence[str], blocks: Sequence[Block], path: str | Path
) -> None:
    """As `write_table` would, gzipped. `names` are for the axis, the percent and the columns."""
    parts = [
        (_template(block), np.stack(block.columns, axis=2), _known_rows(block)) for block in blocks
    ]
    with Path(path).open("wb") as file, gzip.GzipFile("", "wb", 3, file, mtime=0) as stream:
        stream.write(("\t".join([*labels.columns, *names]) + "\n").encode())
        for row, cells in enumerate(labels.to_numpy().tolist()):
            lines = b"".join(
                template % tuple(values[row].ravel().tolist())
                for template, values, is_known in parts
                if is_known[row]
            )
            label = "\t".join(map(text_cell, cells)).encode()
            stream.write(lines.replace(b"\tnan", b"\t").replace(b"\0", label))


def _known_rows(block: Block) -> Booleans:
    return np.asarray(np.isfinite(block.columns[0]).any(axis=1))


def _template(block: Block) -> bytes:
    numbers = "\t%.6g" * len(block.columns)
    return "".join(f"\0\t{block.axis}\t{at:.10g}{numbers}\n" for at in block.percent).encode()


def write_arrays(path: str | Path, **arrays: Any) -> None:
    np.savez(path, allow_pickle=False, **{name: np.asarray(a) for name, a in arrays.items()})


def read_arrays(path: str | Path) -> dict[str, Any]:
    with np.load(path) as arrays:
        return dict(arrays)
