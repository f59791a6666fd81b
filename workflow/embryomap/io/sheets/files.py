"""Open a user's table file, as text or as a workbook, within the limits on its size."""

import gzip
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from embryomap import limits
from embryomap.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
REFUSED_SUFFIXES = (".xls", ".ods", ".numbers")
MAX_EXACT_INTEGER = 2**53  # A larger number in a cell has lost its last digits.
# openpyxl has no exception of its own for a damaged workbook.
WORKBOOK_ERRORS = (
    OSError, zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, LookupError, ValueError,
    TypeError, RuntimeError,
)  # fmt: skip
UNSAVED_FORMULA = "#NO SAVED VALUE!"
# Such as #N/A, #REF!, #NAME? and #DIV/0!, in Excel's languages, and LibreOffice's Err:502.
ERROR_VALUE = re.compile(r"#(N/[ABD]|NV|[¡¿]?[A-ZÀ-Ý][A-ZÀ-Ý0-9/_ ]+[!?])|Err:\d{3}")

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
    """Yield the title and the cells of each worksheet of an xlsx workbook.

    A formula gives the value that was saved with it, or else UNSAVED_FORMULA.
    """
    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of each feature that it leaves out.
            # Pictures are never unpacked, so they do not count.
            parts = [part for part in archive.infolist() if "/media/" not in part.filename]
            check_table_size(path, size=sum(part.file_size for part in parts))
            grids = _read_grids(path, archive)
    except WORKBOOK_ERRORS as error:
        raise InputError(f"{path}: cannot be read as an xlsx workbook ({error}).") from None
    yield from grids.items()


def _read_grids(path: str, archive: zipfile.ZipFile) -> dict[str, Grid]:
    """Read the cells. openpyxl gives formulas, their values and merges in a pass each."""
    from openpyxl import load_workbook  # Slow to import.

    grids, formulas = {}, {}
    with closing(load_workbook(path, read_only=True)) as book:
        for sheet in book.worksheets:
            grids[sheet.title], formulas[sheet.title] = _read_grid(path, sheet)

    if any(formulas.values()):
        # A script that cannot calculate saves 0 for each formula, and asks Excel to do the work.
        has_placeholders = _mentions(archive, "xl/workbook", b'fullCalcOnLoad="1"')
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                for row, column, cell in _cells(sheet):
                    if (row, column) in formulas[sheet.title]:
                        grids[sheet.title][row][column] = _saved_text(cell, has_placeholders)

    # Merges show only in a workbook that is loaded whole, which takes far more memory.
    if _mentions(archive, "xl/worksheets/", b"mergeCell"):
        for sheet in load_workbook(path).worksheets:
            for merged in sheet.merged_cells.ranges:
                first = merged.min_row - 1, merged.min_col - 1
                _unmerge(grids[sheet.title], first, (merged.max_row - 1, merged.max_col - 1))
    return grids


def _mentions(archive: zipfile.ZipFile, prefix: str, text: bytes) -> bool:
    return any(text in archive.read(name) for name in archive.namelist() if name.startswith(prefix))


def _cells(sheet: Any) -> Iterator[tuple[int, int, Any]]:
    """Yield the row and column, counted from 0, of each cell up to the last one in its row."""
    sheet.reset_dimensions()  # Some programs state a size that leaves out part of the table.
    for row, cells in enumerate(sheet.iter_rows()):
        for column, cell in enumerate(cells):
            yield row, column, cell


def _read_grid(path: str, sheet: Any) -> tuple[Grid, set[tuple[int, int]]]:
    """Return a worksheet's cells, and the row and column of each that holds a formula."""
    grid: Grid = []
    formulas, width = set(), 0
    for row, column, cell in _cells(sheet):
        if cell.value is None:
            continue
        if row >= len(grid) or column >= width:
            width = max(width, column + 1)
            check_table_size(path, rows=row + 1, cells=(row + 1) * width)
            grid += [[] for _ in range(len(grid), row + 1)]
        grid[row] += [""] * (column - len(grid[row])) + [_cell_text(cell.value)]
        if cell.data_type == "f":
            formulas.add((row, column))
    return [cells + [""] * (width - len(cells)) if cells else [] for cells in grid], formulas


def _saved_text(cell: Any, has_placeholders: bool) -> str:
    if cell.value is None:
        return "" if cell.data_type == "str" else UNSAVED_FORMULA  # A formula may give "".
    if has_placeholders and cell.data_type == "n" and cell.value == 0:
        return UNSAVED_FORMULA
    return _cell_text(cell.value)


def _cell_text(value: object) -> str:
    """Return a cell as text. An error such as #N/A keeps its name, and so is not an empty cell."""
    if isinstance(value, float) and value.is_integer() and abs(value) < MAX_EXACT_INTEGER:
        return str(int(value))  # A workbook may store the channel 2 as the float 2.0.
    return str(value)


def spreadsheet_fault(text: str) -> str:
    """Say what is wrong with a cell that holds a formula's failure. Return "" for any other."""
    if text == UNSAVED_FORMULA:
        return (
            "the cell is a formula with no saved value. Open the workbook in Excel or LibreOffice, "
            "recalculate it and save it, or write values in place of formulas"
        )
    if ERROR_VALUE.fullmatch(text):
        return f'"{text}" is a spreadsheet\'s error. Mend the formula, or type the value'
    return ""


def _unmerge(grid: Grid, first: tuple[int, int], last: tuple[int, int]) -> None:
    """Repeat a merged cell's text in each row that it spans, in its first column only.

    `first` and `last` are the (row, column) of its corners, counted from 0.
    """
    (top, left), (bottom, right) = first, last
    text = grid[top][left] if top < len(grid) and left < len(grid[top]) else ""
    for cells in grid[top : bottom + 1]:
        for column in range(left, min(right + 1, len(cells))):
            cells[column] = text if column == left else ""
