"""Open a user's table file, as text or as a workbook, within the limits on its size."""

import datetime
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CellError, SheetTypeEnum, load_workbook

from embryomap import limits
from embryomap.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
REFUSED_SUFFIXES = (".xls", ".ods", ".numbers")
MAX_EXACT_INTEGER = 2**53  # A larger number in a cell has lost its last digits.

# A worksheet's cells as text. An empty row is an empty list, and all other rows are equally long.
Grid = list[list[str]]


def is_spreadsheet(path: str | Path) -> bool:
    """Tell whether the name is that of a spreadsheet's own file, whether or not we read it."""
    return str(path).lower().endswith(WORKBOOK_SUFFIXES + REFUSED_SUFFIXES)


@contextmanager
def open_text(path: str | Path) -> Iterator[IO[str]]:
    """Open a UTF-8 file, which is gzipped if its name ends in .gz. Faults raise InputError."""
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeDecodeError:
        raise InputError(
            f'{path}: the text is not UTF-8. Save it again as UTF-8 (in Excel, "CSV UTF-8" or '
            ".xlsx). A gzipped file's name must end in .gz."
        ) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a complete gzip file ({error}).") from None


def check_table_size(path: str | Path, *, rows: int = 0, cells: int = 0, size: int = 0) -> None:
    """Raise InputError if a table has too many rows, cells or bytes (`size`)."""
    if rows > limits.MOST_TABLE_ROWS:
        limit = f"{limits.MOST_TABLE_ROWS:,} rows"
    elif cells > limits.MOST_TABLE_CELLS:
        limit = f"{limits.MOST_TABLE_CELLS:,} cells"
    elif size > limits.MOST_TABLE_BYTES:
        limit = f"{limits.MOST_TABLE_BYTES / 1e9:g} GB, unpacked"
    else:
        return
    raise _past_limit(path, limit)


def _past_limit(path: str | Path, limit: str) -> InputError:
    return InputError(
        f"{path}: the table is past the limit of {limit}. Split it, or delete the rows and "
        "columns that are not needed, empty ones too."
    )


def check_text_size(path: str | Path, separators: str) -> None:
    """Check a text file against the limits, holding only one line in memory at a time."""
    cells = size = 0
    with open_text(path) as stream:
        read_line = partial(stream.readline, limits.MOST_LINE_CHARACTERS + 1)
        for number, line in enumerate(iter(read_line, ""), 1):
            if len(line) > limits.MOST_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: the line is past the limit of "
                    f"{limits.MOST_LINE_CHARACTERS:,} characters. Is this file a table?"
                )
            cells += 1 + max(line.count(separator) for separator in separators)
            size += len(line.encode())
            check_table_size(path, rows=number, cells=cells, size=size)


def read_worksheets(path: str) -> Iterator[tuple[str, Grid]]:
    """Yield the title and the cells of each worksheet of an xlsx workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            # Pictures are never unpacked, so they do not count.
            parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        check_table_size(path, size=sum(part.file_size for part in parts))
        with load_workbook(path) as book:
            for entry in book.sheets_metadata:
                if entry.typ == SheetTypeEnum.WorkSheet:
                    sheet = book.get_sheet_by_name(entry.name, load_merged_cells=True)
                    yield entry.name, _read_grid(path, sheet)
    except (OSError, zipfile.BadZipFile, CalamineError) as error:
        if str(error).startswith("Cell limit exceeded"):  # calamine's limit is above ours.
            raise _past_limit(path, f"{limits.MOST_TABLE_CELLS:,} cells") from None
        raise InputError(f"{path}: cannot be read as an xlsx workbook ({error}).") from None


def _read_grid(path: str, sheet: CalamineSheet) -> Grid:
    if sheet.end is None:
        return []
    height, width = sheet.end[0] + 1, sheet.end[1] + 1
    check_table_size(path, rows=height, cells=height * width)
    grid = []
    for values in sheet.to_python(skip_empty_area=False, preserve_errors=True):
        cells = [_cell_text(value) for value in values]
        grid.append(cells if any(cells) else [])
    for first, last in sheet.merged_cell_ranges:
        _unmerge(grid, first, last)
    return grid


def _cell_text(value: object) -> str:
    """Return a cell as text. An error such as #N/A keeps its name, and so is not an empty cell."""
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float) and value.is_integer() and abs(value) < MAX_EXACT_INTEGER:
        return str(int(value))  # A workbook stores the channel 2 as the float 2.0.
    if type(value) is datetime.date:  # Dates are written in one way, with or without a time.
        return f"{value} 00:00:00"
    return str(value)


def _unmerge(grid: Grid, first: tuple[int, int], last: tuple[int, int]) -> None:
    """Repeat a merged cell's text in each row that it spans, in its first column only.

    `first` and `last` are the (row, column) of its corners, counted from 0.
    """
    (top, left), (bottom, right) = first, last
    text = grid[top][left] if top < len(grid) and left < len(grid[top]) else ""
    for cells in grid[top : bottom + 1]:
        for column in range(left, min(right + 1, len(cells))):
            cells[column] = text if column == left else ""
