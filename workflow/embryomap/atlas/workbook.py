"""tables.xlsx: the main tables, with text in text cells, so that `=x` and `Sep2` stay as typed."""

from collections.abc import Iterable
from datetime import UTC, datetime

import pandas as pd
import xlsxwriter

from embryomap.io.results.folder import Run
from embryomap.io.results.images import GENE_NAMES, IMAGES
from embryomap.io.results.result import ResultTable

MOST_ROWS = 200_000
LONGEST_CELL = 32_767
"""Excel's own limit."""
UNDATED = datetime(2000, 1, 1, tzinfo=UTC)


def write_workbook(run: Run, tables: Iterable[ResultTable], path: str) -> None:
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        book.set_properties({"created": UNDATED})
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        for kind in (IMAGES, GENE_NAMES, *tables):
            if not kind.sheet or (table := _stacked(run, kind)) is None:
                continue
            sheet = book.add_worksheet(kind.sheet)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(table.columns), 16)
            for column, (name, cells) in enumerate(table.items()):
                sheet.write_string(0, column, str(name), bold)
                for row, value in enumerate(cells.tolist(), 1):
                    if isinstance(value, str):
                        cut = len(value) > LONGEST_CELL
                        sheet.write_string(
                            row, column, value[: LONGEST_CELL - 1] + "…" if cut else value, text
                        )
                    elif pd.notna(value):
                        sheet.write(row, column, value)


def _stacked(run: Run, kind: ResultTable) -> pd.DataFrame | None:
    """A table's files from all datasets, grids and k."""
    tables = []
    for name in run.files:
        if (place := kind.match(name)) is not None:
            table = kind.read(run.path(name))
            table = table[table[kind.sheet_rows]] if kind.sheet_rows else table
            tables.append(pd.DataFrame(place, index=table.index).join(table))
    if not tables:
        return None
    if (rows := sum(map(len, tables))) > MOST_ROWS:
        return pd.DataFrame(
            {"note": [f"{rows:,} rows are too many for a workbook. See the TSV files."]}
        )
    return pd.concat([table for table in tables if len(table)] or tables[:1])
