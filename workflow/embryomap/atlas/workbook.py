"""tables.xlsx: the main tables, with text in text cells, so that `=x` and `Sep2` stay as typed."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from embryomap.io.results.folder import Run
from embryomap.io.results.result import ResultTable

MAX_ROWS = 200_000  # A longer sheet is slow to write and to open.
MAX_CELL_LENGTH = 32_767  # This is Excel's own limit.
CREATION_DATE = datetime(2000, 1, 1, tzinfo=UTC)  # With a fixed date, equal runs give equal files.


def write_sheets(run: Run, tables: Iterable[ResultTable], path: str | Path) -> None:
    """Write a sheet for each of the tables that has a sheet's title, if the run wrote the table."""
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        book.set_properties({"created": CREATION_DATE})
        text = book.add_format({"num_format": "@"})
        bold = book.add_format({"bold": True})
        for kind in tables:
            if not kind.sheet or (table := _stacked(run, kind)) is None:
                continue
            sheet = book.add_worksheet(kind.sheet)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(table.columns), 16)
            for column, (name, cells) in enumerate(table.items()):
                sheet.write_string(0, column, str(name), bold)
                is_filled = (cells.notna() & (cells != "")).to_numpy()
                rows = (np.flatnonzero(is_filled) + 1).tolist()
                for row, value in zip(rows, cells[is_filled].tolist(), strict=True):
                    if isinstance(value, str):
                        sheet.write_string(row, column, _shortened(value), text)
                    elif isinstance(value, bool):
                        sheet.write_boolean(row, column, value)
                    else:
                        sheet.write_number(row, column, value)


def _stacked(run: Run, kind: ResultTable) -> pd.DataFrame | None:
    """Stack a table's files from all datasets, grids and k, with columns that tell them apart.

    A file without rows comes from an analysis that had nothing to work on, and gets no sheet.
    """
    tables = []
    for name in run.files:
        if (origin := kind.match(name)) is not None:
            table = kind.read(run.path(name))
            if table.empty:
                continue
            if kind.sheet_rows:
                table = table[table[kind.sheet_rows]]
            tables.append(pd.DataFrame(origin, index=table.index).join(table))
    if not tables:
        return None
    if (rows := sum(map(len, tables))) > MAX_ROWS:
        note = f"{rows:,} rows are too many for a workbook. See the TSV files."
        return pd.DataFrame({"note": [note]})
    # Where no row has the flag, a header says so. Stacking empty tables would change column types.
    filled = [table for table in tables if len(table)]
    return pd.concat(filled) if filled else tables[0]


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_CELL_LENGTH else text[: MAX_CELL_LENGTH - 1] + "…"
