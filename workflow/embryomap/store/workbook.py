"""tables.xlsx: the main tables, with text in text cells, so that `=x` and `Sep2` stay as typed."""

import re
from datetime import UTC, datetime

import pandas as pd
import xlsxwriter

from embryomap.store.run import Run
from embryomap.store.tables import REVIEW_COLUMNS, read_table

SHEETS = {
    "images": r"images\.tsv",
    "gene names": r"gene_names\.tsv",
    "co-cluster summary": r"coclusters/summary\.tsv",
    "domains": r"coclusters/k(?P<k>\d+)/domains\.tsv",
    "co-cluster genes": r"coclusters/k(?P<k>\d+)/genes\.tsv",
    "co-cluster terms": r"coclusters/k(?P<k>\d+)/enrichment\.tsv",
    "co-cluster null": r"coclusters/k(?P<k>\d+)/enrichment_null\.tsv",
    "edges": r"network/edges\.tsv",
    "modules": r"network/modules\.tsv",
    "hubs": r"network/hubs\.tsv",
    "module terms": r"network/enrichment\.tsv",
    "module null": r"network/enrichment_null\.tsv",
    "conditions": r"conditions/summary\.tsv",
    "placement": r"placement\.tsv",
}
MOST_ROWS = 200_000
LONGEST_CELL = 32_767
"""Excel's own limit."""
UNDATED = datetime(2000, 1, 1, tzinfo=UTC)


def write_workbook(run: Run, path: str) -> None:
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        book.set_properties({"created": UNDATED})
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        for title, pattern in SHEETS.items():
            if (table := _stacked(run, pattern)) is None:
                continue
            sheet = book.add_worksheet(title)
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


def _stacked(run: Run, pattern: str) -> pd.DataFrame | None:
    """A table's files from all datasets, grids and k. Of the terms, only the significant ones."""
    tables = []
    for name in run.files:
        if found := re.fullmatch(rf"(?:(?P<dataset>[^/]+)/(?P<grid>[^/]+)/)?{pattern}", name):
            table = read_table(
                run.path(name), text=_users_columns(run) if name == "images.tsv" else ()
            )
            table = (
                table[table["significant"].astype(bool)]
                if name.endswith("enrichment.tsv")
                else table
            )
            place = {key: int(v) if key == "k" else v for key, v in found.groupdict().items() if v}
            tables.append(pd.DataFrame(place, index=table.index).join(table))
    if not tables:
        return None
    if (rows := sum(map(len, tables))) > MOST_ROWS:
        return pd.DataFrame(
            {"note": [f"{rows:,} rows are too many for a workbook. See the TSV files."]}
        )
    return pd.concat([table for table in tables if len(table)] or tables[:1])


def _users_columns(run: Run) -> list[str]:
    """A sheet's own columns may hold `007` or `1e5`, which are text until the user says not."""
    return [str(name) for name in run.images.columns if name not in REVIEW_COLUMNS]
