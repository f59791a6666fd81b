"""Write and read result tables, and the arrays that pass from one job to the next.

A table is tab-separated UTF-8 with a header, and is gzipped if its name ends in .gz. The same
table always gives the same bytes, so that Snakemake can tell when a result has not changed.
"""

import gzip
import io
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from embryomap.arrays import Floats

# In every table, these columns are text, even where they are empty or hold only digits.
LABELS = frozenset({
    "dataset", "stage", "view", "image", "scene", "channel", "gene", "symbol", "condition",
    "embryo_id", "location", "reason", "note",
})  # fmt: skip
GZIP_LEVEL = 3  # Higher levels take much longer, and save little on tables of numbers.
LABEL_PLACEHOLDER = "\0"  # Marks where a row's labels go in the lines of a long table.


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table, without its index."""
    data = table_bytes(table)
    if str(path).endswith(".gz"):
        data = gzip.compress(data, compresslevel=GZIP_LEVEL, mtime=0)
    Path(path).write_bytes(data)


def table_bytes(table: pd.DataFrame) -> bytes:
    """Return a table as TSV. Text is kept as it is, and a missing number is an empty cell."""
    formats, columns = [], []
    for _, column in table.items():
        cell_format, cells = _format_column(column)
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
    """Read a result table, or `only` some of its columns.

    The columns in LABELS and in `text` are read as text. If `numbers` is given instead, all other
    columns are. Only an empty cell is missing, since `nan` and `NA` can be the names of genes.
    """
    header = pd.read_csv(path, sep="\t", nrows=0).columns
    if isinstance(path, io.BytesIO):
        path.seek(0)
    text = (LABELS | set(text)) & set(header) if numbers is None else set(header) - set(numbers)
    table = pd.read_csv(
        path,
        sep="\t",
        usecols=None if only is None else lambda name: name in only,
        dtype=dict.fromkeys(text, object),
        keep_default_na=False,
        # A lambda identifies a network, so it must be read back to the last bit.
        float_precision="round_trip" if "lambda" in header else None,
        na_values={name: [""] for name in header if name not in text},
    )
    # A column that turns out to hold text has "" in its empty cells, as declared ones do.
    for name in table.columns[table.dtypes == "object"]:
        if name not in text and infer_dtype(table[name]) == "string":
            table[name] = table[name].fillna("")
    return table


def _format_column(column: pd.Series) -> tuple[str, list[object]]:
    """Return a %-format for the column, and the values to give it.

    Most columns need no work for each cell, and are handed over as they are for speed.
    """
    number_format = "%.6g" if column.dtype == np.float32 else "%.10g"
    if column.dtype.kind in "iuf" and not column.hasnans:
        return number_format, column.tolist()
    if infer_dtype(column, skipna=False) == "string" and not column.hasnans:
        cells = column.tolist()
        if all(text_cell(text) == text for text in set(cells)):
            return "%s", cells
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan).tolist()
        return "%s", ["" if math.isnan(value) else number_format % value for value in values]
    return "%s", [_format_cell(value, number_format) for value in column.tolist()]


def _format_cell(value: object, number_format: str) -> str:
    if isinstance(value, str):
        return text_cell(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return "" if pd.isna(value) else number_format % value


def text_cell(text: str) -> str:
    """Quote a cell only if a reader of tab-separated text would otherwise get it wrong."""
    if text.startswith('"') or "\t" in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


@dataclass(frozen=True)
class Block:
    """Profiles along one axis of the embryo, as a part of a long table."""

    axis: str
    percent: Floats  # (places,), the positions along the axis.
    columns: Sequence[Floats]  # Each is (rows, places).


def write_long_table(
    labels: pd.DataFrame, names: Sequence[str], blocks: Sequence[Block], path: str | Path
) -> None:
    """Write a gzipped table with a line for each row of `labels` and each place of each block.

    `names` are the headers of the axis, the percent and the blocks' columns. A row is left out of
    a block whose first column has no number for it. The table can have millions of lines, so it
    is written row by row and never built in memory.
    """
    templates = [_line_templates(block) for block in blocks]
    values = [np.stack(block.columns, axis=2) for block in blocks]
    has_numbers = [np.asarray(np.isfinite(block.columns[0]).any(axis=1)) for block in blocks]
    with (
        Path(path).open("wb") as file,
        gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) as stream,
    ):
        stream.write(("\t".join([*labels.columns, *names]) + "\n").encode())
        for row, cells in enumerate(labels.to_numpy().tolist()):
            lines = b"".join(
                templates[n] % tuple(values[n][row].ravel().tolist())
                for n in range(len(blocks))
                if has_numbers[n][row]
            )
            # The labels go in last, so that a gene called nan is not erased with the NaNs.
            label = "\t".join(map(text_cell, cells)).encode()
            stream.write(lines.replace(b"\tnan", b"\t").replace(LABEL_PLACEHOLDER.encode(), label))


def _line_templates(block: Block) -> bytes:
    """Return the lines of one row in a block, with a %-format in place of each number."""
    numbers = "\t%.6g" * len(block.columns)
    lines = (f"{LABEL_PLACEHOLDER}\t{block.axis}\t{at:.10g}{numbers}\n" for at in block.percent)
    return "".join(lines).encode()


def write_arrays(path: str | Path, **arrays: Any) -> None:
    """Store named arrays in an .npz file. Nothing is pickled, so reading it runs no code."""
    np.savez(path, allow_pickle=False, **{name: np.asarray(a) for name, a in arrays.items()})


def read_arrays(path: str | Path) -> dict[str, Any]:
    """Load all arrays of an .npz file, by name."""
    with np.load(path) as arrays:
        return dict(arrays)
