"""Read a table as people save it: TSV, CSV or xlsx, with titles, gaps and loose headers.

Refuse a table that is past the limits, before it is held in memory.

Open a user's text file, plain or gzipped.

The cells of an xlsx workbook, as text.

Numbers in a user's table, with a decimal point or a decimal comma.

A table without a header, as MySQL exports it or as a spreadsheet has saved it again.
"""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd

from embryomap import limits
from embryomap.arrays import Floats
from embryomap.errors import InputError, raise_problems


@contextmanager
def open_text(path: str | Path) -> Iterator[IO[str]]:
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
    if rows > limits.MOST_TABLE_ROWS:
        limit = f"{limits.MOST_TABLE_ROWS:,} rows"
    elif cells > limits.MOST_TABLE_CELLS:
        limit = f"{limits.MOST_TABLE_CELLS:,} cells"
    elif size > limits.MOST_TABLE_BYTES:
        limit = f"{limits.MOST_TABLE_BYTES / 1e9:g} GB, unpacked"
    else:
        return
    raise InputError(
        f"{path}: the table is past the limit of {limit}. Split it, or delete the rows and "
        "columns that are not needed, empty ones too."
    )


def check_text_size(path: str | Path, separators: str) -> None:
    """Pass over the file, and stop at the first line that takes it past a limit."""
    cells = size = 0
    with open_text(path) as stream:
        lines = iter(partial(stream.readline, limits.MOST_LINE_CHARACTERS + 1), "")
        for rows, line in enumerate(lines, 1):
            if len(line) > limits.MOST_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {rows}: the line is past the limit of "
                    f"{limits.MOST_LINE_CHARACTERS:,} characters. Is this file a table?"
                )
            cells += 1 + max(map(line.count, separators))
            size += len(line.encode())
            check_table_size(path, rows=rows, cells=cells, size=size)


MERGED_RANGE = re.compile(rb"mergeCell\s+ref=[\"']([A-Z]+\d+:[A-Z]+\d+)[\"']")
CHUNK_BYTES = 1 << 20

Grid = list[list[str]]


def read_worksheets(path: str) -> Iterator[tuple[str, Grid]]:
    """Each worksheet's title and rows. The rows that hold anything are equally long."""
    import openpyxl  # Slow to import, and most tables are text.

    try:
        merged = _survey(path)
        # Any other mode builds every cell up to the farthest one that is formatted or merged.
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                grid = _grid(path, sheet.values)
                for cell_range in merged.get(sheet._worksheet_path, ()):
                    _unmerge(grid, *openpyxl.utils.range_boundaries(cell_range))
                yield sheet.title, grid
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ParseError) as error:
        raise InputError(f"{path}: cannot be read as an xlsx workbook ({error}).") from None


def _survey(path: str) -> dict[str, set[str]]:
    """Check the size, and find each part's merged ranges, which read-only openpyxl skips."""
    merged: dict[str, set[str]] = {}
    cells = 0
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        check_table_size(path, size=sum(part.file_size for part in parts))
        for part in parts:
            ranges = merged[part.filename] = set()
            with archive.open(part) as stream:
                tail = b""
                while chunk := stream.read(CHUNK_BYTES):
                    cells += chunk.count(b"<c ") + chunk.count(b"<c>")
                    check_table_size(path, cells=cells)
                    ranges.update(found.decode() for found in MERGED_RANGE.findall(tail + chunk))
                    tail = chunk[-100:]
    return merged


def _grid(path: str, rows: Iterable[tuple[object, ...]]) -> Grid:
    grid: Grid = []
    width = filled = 0
    for values in rows:
        cells = ["" if value is None else str(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        grid.append(cells)
        width, filled = max(width, len(cells)), filled + bool(cells)
        check_table_size(path, rows=len(grid), cells=filled * width)
    for cells in filter(None, grid):
        cells += [""] * (width - len(cells))
    return grid


def _unmerge(grid: Grid, left: int, top: int, right: int, bottom: int) -> None:
    """A cell that is merged down a column holds for each of its rows. All count from 1."""
    first = grid[top - 1][left - 1 : left] if top <= len(grid) else []
    for cells in grid[top - 1 : bottom]:
        if covered := len(cells[left - 1 : right]):
            cells[left - 1 : right] = [*first, *[""] * covered][:covered]


SEPARATORS = "\t;,"
HEADER_SEARCH_ROWS = 100
ROW_NAMES = ""
"""The name of R's unnamed first column."""

Row = tuple[int, list[str]]
"""A line number, and that line's cells."""
HeaderScore = Callable[[list[str], list[str]], int]
"""How much a row looks like the header, given the row below it. 0 rules it out."""
Renaming = Callable[[pd.DataFrame, str], dict[str, str]]
"""New names for some columns, given the cells and where the header is."""


@dataclass(frozen=True)
class Table:
    """Trimmed text cells, indexed by line number. Known columns have lower-case names."""

    path: str
    cells: pd.DataFrame
    separator: str

    def at(self, line: object) -> str:
        return f"{self.path}, line {line}"


def read_user_table(
    path: str | Path,
    required: Sequence[str],
    optional: Collection[str] = (),
    score: HeaderScore | None = None,
    renaming: Renaming | None = None,
) -> Table:
    """Find the header by its `required` names. Row names stand in for the first of those."""
    known = {*required, *optional}
    score = score or (lambda cells, _: len(known.intersection(map(str.casefold, cells))))
    separator, rows = _read_from_header(str(path), score)
    if not rows:
        wanted = f"with the columns {', '.join(required)}" if required else "above rows of numbers"
        raise InputError(f"{path}: found no header line {wanted}.")
    (line, header), body = rows[0], rows[1:]
    body = [row for row in body if row[1] != header]  # Pasted-together tables repeat it.
    if _has_bare_row_names(header, body):
        header = [ROW_NAMES, *header]
    header = [name.casefold() if name.casefold() in known else name for name in header]
    cells = _frame(str(path), line, header, body)
    if renaming:
        cells = cells.rename(columns=renaming(cells, f"{path}, line {line}"))
    if required and required[0] not in cells and ROW_NAMES in cells:
        cells = cells.rename(columns={ROW_NAMES: required[0]})
    if missing := [name for name in required if name not in cells]:
        found = ", ".join(f'"{name}"' for name in header[:8])
        raise InputError(f'{path}, line {line}: no column "{missing[0]}" (found {found}).')
    if cells.empty:
        raise InputError(f"{path}: the table has no rows below its header.")
    return Table(
        str(path), cells.drop(columns=[ROW_NAMES] * bool(required), errors="ignore"), separator
    )


def read_rows(path: str | Path, score: Callable[[list[str]], bool]) -> list[Row]:
    """The rows of a table that has no header, from the first that `score` accepts."""
    return _read_from_header(str(path), lambda cells, _: score(cells))[1]


def _read_from_header(path: str, score: HeaderScore) -> tuple[str, list[Row]]:
    if path.lower().endswith((".xls", ".ods", ".numbers")):
        raise InputError(f"{path}: this format is not read. Save it as .xlsx or as CSV.")
    if path.lower().endswith((".xlsx", ".xlsm")):
        return "", _worksheet_from_header(path, score)
    check_text_size(path, SEPARATORS)
    with open_text(path) as stream:
        lines = stream.readlines()
    # Titles are split line by line, so that a stray quote in one cannot swallow the header.
    top = [(n, line) for n, line in enumerate(lines[: 10 * HEADER_SEARCH_ROWS], 1) if line.strip()]
    found = {
        separator: _find_header(
            _filled((n, _split_alone(line, separator)) for n, line in top), score
        )
        for separator in SEPARATORS
    }
    separator = max(SEPARATORS, key=lambda candidate: found[candidate][0])
    best, first = found[separator]
    return separator, list(_filled(_split(path, lines, first, separator))) if best else []


def _split_alone(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator))
    except csv.Error:  # With the wrong separator, a wide row is one cell, and too long for csv.
        return []


def _find_header(rows: Iterable[Row], score: HeaderScore) -> tuple[int, int]:
    """The best score among the top rows, and the first line that has it."""
    top = [*islice(rows, HEADER_SEARCH_ROWS), (0, [])]
    scores = [(score(cells, top[i + 1][1]), line) for i, (line, cells) in enumerate(top[:-1])]
    return max(scores, key=lambda pair: pair[0], default=(0, 0))


def _split(path: str, lines: list[str], first: int, separator: str) -> Iterator[Row]:
    reader = csv.reader(
        lines[first - 1 :], delimiter=separator, strict=True, skipinitialspace=separator != "\t"
    )
    line = first
    try:
        for cells in reader:
            if first + reader.line_num > line + 1 and any(
                separator in later for cell in cells for later in cell.split("\n")[1:]
            ):
                raise csv.Error("the quoted text runs on over the next rows")
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        if '"' not in lines[line - 1]:
            raise InputError(f"{path}, line {line}: a cell cannot be read ({error}).") from None
        raise InputError(
            f"{path}, line {line}: a cell starts with a double quote that does not end with the "
            f"cell ({error}). Remove the quote, or save the table from a spreadsheet."
        ) from None


def _worksheet_from_header(path: str, score: HeaderScore) -> list[Row]:
    tables = {}
    for title, grid in read_worksheets(path):
        rows = list(_filled(enumerate(grid, 1)))
        best, first = _find_header(rows, score)
        tables[title] = best, [row for row in rows if row[0] >= first]
    best = max(found for found, _ in tables.values())
    titles = [title for title, (found, _) in tables.items() if found >= min(best, 2)]
    if best and len(titles) > 1:
        raise InputError(f"{path}: the worksheets {titles} each hold such a table. Keep one.")
    return tables[titles[0]][1] if best else []


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for line, cells in rows:
        trimmed = [cell.strip().strip("\0\u200b\ufeff") for cell in cells]
        if any(trimmed):
            yield line, trimmed


def _has_bare_row_names(header: list[str], body: list[Row]) -> bool:
    """R's write.table gives the row names no header cell. A trailing separator is not that."""
    if not body or any(len(cells) != len(header) + 1 for _, cells in body):
        return False
    counted = all(re.fullmatch(r"\d+", cells[0]) for _, cells in body)
    return bool(header[-1]) and (counted or any(cells[-1] for _, cells in body))


def _frame(path: str, line: int, header: list[str], body: list[Row]) -> pd.DataFrame:
    width = len(header)
    check_table_size(path, cells=width * len(body))
    problems = [
        f'{path}, line {line}: the column "{name}" appears {count} times.'
        for name, count in Counter(filter(None, header)).items()
        if count > 1
    ]
    problems += [
        f"{path}, line {number}: {len(cells)} cells, but the header has {width}. "
        "Does a cell hold the separator, such as a decimal comma?"
        for number, cells in body
        if any(cells[width:])
    ]
    raise_problems(problems)
    padded = [cells[:width] + [""] * (width - len(cells)) for _, cells in body]
    frame = pd.DataFrame(padded, index=[n for n, _ in body], columns=range(width), dtype=object)
    # Of the unnamed columns, only a filled one to the left of all named ones holds row names.
    leading = next((i for i, name in enumerate(header) if name), width)
    row_names = [i for i in range(leading) if frame[i].any()][-1:]
    kept = row_names + [i for i, name in enumerate(header) if name]
    return frame[kept].set_axis([header[i] for i in kept], axis=1)


NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none"}


def read_numbers(table: Table, columns: Sequence[str], *, signed: bool = True) -> Floats:
    """The columns as finite numbers. Every cell that is not one is reported."""
    cells = table.cells[list(columns)].to_numpy()
    joined = "\n".join(cells.ravel())
    _refuse_ambiguous_marks(table, columns, joined)
    plain = joined.replace(",", ".").replace("−", "-")
    # Splitting copies every cell, which takes gigabytes in a large matrix.
    texts = cells.ravel() if plain == joined else plain.split("\n")
    try:
        if "_" in joined or joined.count("\n") >= cells.size:
            raise ValueError
        values = np.array(texts, dtype=float).reshape(cells.shape)
    except ValueError:
        values = np.vectorize(_number_or_nan, otypes=[float])(cells)
    wrong = ~np.isfinite(values) | ((values < 0) & (not signed))
    raise_problems([
        f'{table.at(table.cells.index[row])}, column "{columns[column]}": '
        f"{_fault(cells[row, column], values[row, column])}."
        for row, column in np.argwhere(wrong)
    ])  # fmt: skip
    return values


def _number_or_nan(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(text) else np.nan


def _fault(text: str, value: float) -> str:
    if text.casefold() in MISSING:
        return f'the value is missing ("{text}")'
    if np.isfinite(value):
        return f"{text} is negative, but expression must be 0 or more"
    return f'"{text}" is not a number'


def _refuse_ambiguous_marks(table: Table, columns: Sequence[str], joined: str) -> None:
    """A mark is decimal unless it could group thousands, or the other mark is in use too."""
    suspects = "," * ("," in joined) + "." * ("." in joined and table.separator == ";")
    if not suspects:
        return
    texts = joined.split("\n")
    for mark in suspects:
        marked = [i for i, text in enumerate(texts) if mark in text and NUMBER.fullmatch(text)]
        grouped = all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", texts[i]) for i in marked)
        mixed = mark == "," and any("." in text and NUMBER.fullmatch(text) for text in texts)
        if marked and (grouped or mixed):
            row, column = divmod(marked[0], len(columns))
            cause = "other cells use a decimal point" if mixed else "it may group thousands"
            raise InputError(
                f'{table.at(table.cells.index[row])}, column "{columns[column]}": the "{mark}" in '
                f'"{texts[marked[0]]}" is ambiguous, because {cause}. Save the table as TSV with '
                "decimal points and no thousands separators, or as xlsx with number cells."
            )


NULLS = ("\\N", "NULL")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
ESCAPE = re.compile(r"""\\(?:(?P<null>(?<![^,\t\n"]\\)N(?![^,\t\n"])|0)|["\\,\t\n])""")
"""All that MySQL writes after a backslash: N for a whole cell, 0 for a NUL, or a character."""


def read_export(path: str, is_row: Callable[[list[str]], bool]) -> list[Row]:
    """The rows from the first that `is_row` accepts. A NULL is an empty cell."""

    def accepts(cells: list[str]) -> bool:
        return is_row(_without_nulls(cells))

    rows = _escaped_rows(str(path), accepts) or read_rows(path, accepts)
    return [(line, _without_nulls(cells)) for line, cells in rows]


def _escaped_rows(path: str, is_row: Callable[[list[str]], bool]) -> list[Row]:
    """Nothing, unless the file has backslashes and each of them is one of MySQL's escapes."""
    if path.lower().endswith(WORKBOOKS):
        return []
    check_text_size(path, ",\t")
    with open_text(path) as stream:
        text = stream.read()
    if "\\" not in text or "\\" in ESCAPE.sub("", text):
        return []
    text = ESCAPE.sub(lambda escape: "" if escape["null"] else escape[0], text)
    for separator in ",\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, escapechar="\\", strict=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        if rows := list(dropwhile(lambda row: not is_row(row[1]), rows)):
            return [row for row in rows if any(row[1])]
    return []


def _without_nulls(cells: list[str]) -> list[str]:
    return ["" if cell in NULLS else cell for cell in cells]
