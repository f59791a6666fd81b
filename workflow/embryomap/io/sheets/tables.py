"""Read a table as people really save it: as TSV, CSV or xlsx, with titles, gaps and loose headers.

Every cell is first read as text, so that no gene name is taken for a number or a missing value.
`read_numbers` then converts the columns that should hold numbers.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.errors import InputError, raise_problems
from embryomap.io.sheets.files import (
    REFUSED_SUFFIXES,
    WORKBOOK_SUFFIXES,
    check_table_size,
    check_text_size,
    is_spreadsheet,
    open_text,
    read_worksheets,
    spreadsheet_fault,
)

SEPARATORS = "\t;,"  # Where several fit equally well, the earlier one is taken.
HEADER_SEARCH_ROWS = 100  # The header must be among this many rows that are not empty.
HEADER_SEARCH_LINES = 1000  # Those rows must be among this many lines.
CONVINCING_SCORE = 2  # A worksheet whose header scores this much could be the table.
ROW_NAMES = ""  # The header of R's column of row names.
INVISIBLE_CHARACTERS = "\0\u200b\ufeff"  # These come along when text is pasted.

NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # Such as 1,234.
MISSING_VALUES = {"", "na", "nan", "n/a", "#n/a", "null", "none"}

MYSQL_NULLS = ("\\N", "NULL")
# After a backslash, MySQL writes N for a whole cell that is NULL, 0 for a NUL character, or a
# character that it escapes. The first two are matched as the group "null".
MYSQL_ESCAPE = re.compile(r"""\\(?:(?P<null>(?<![^,\t\n"]\\)N(?![^,\t\n"])|0)|["\\,\t\n])""")

# A line number, and the cells of that line.
Row = tuple[int, list[str]]
# Given a row and the row below it, says how much the first looks like a header. 0 rules it out.
HeaderScore = Callable[[list[str], list[str]], int]
# Given the cells and the header's place (for messages), returns new names for some columns.
Renaming = Callable[[pd.DataFrame, str], dict[str, str]]


@dataclass(frozen=True)
class Table:
    """A user's table. `cells` holds trimmed text, and is indexed by line number."""

    path: str
    cells: pd.DataFrame
    separator: str  # Empty for a workbook.

    def at(self, line: object) -> str:
        """Name a line of the file, to start a message with."""
        return f"{self.path}, line {line}"


def read_user_table(
    path: str | Path,
    required: Sequence[str],
    optional: Collection[str] = (),
    score: HeaderScore | None = None,
    renaming: Renaming | None = None,
) -> Table:
    """Read a table that has a header.

    The header is the row that names most of the `required` and `optional` columns, unless `score`
    finds it in another way. Those columns are matched in any case, and get lower-case names. If
    the first required column is missing, R's row names stand in for it.
    """
    known = {*required, *optional}

    def count_known(cells: list[str], _below: list[str]) -> int:
        return len(known.intersection(cell.casefold() for cell in cells))

    separator, rows = _read_from_header(str(path), score or count_known)
    if not rows:
        wanted = f"with the columns {', '.join(required)}" if required else "above rows of numbers"
        raise InputError(f"{path}: found no header line {wanted}.")
    header_line, header = rows[0]
    # Tables that were pasted together repeat the header.
    body = [(line, cells) for line, cells in rows[1:] if cells != header]
    if _has_row_names_without_header(header, body):
        header = [ROW_NAMES, *header]
    header = [name.casefold() if name.casefold() in known else name for name in header]

    cells = _to_frame(str(path), header_line, header, body)
    if renaming:
        cells = cells.rename(columns=renaming(cells, f"{path}, line {header_line}"))
    if required:
        if required[0] not in cells:
            cells = cells.rename(columns={ROW_NAMES: required[0]})
        for name in required:
            if name not in cells:
                found = ", ".join(f'"{title}"' for title in header[:8])
                raise InputError(f'{path}, line {header_line}: no column "{name}" (found {found}).')
        cells = cells.drop(columns=ROW_NAMES, errors="ignore")
    if cells.empty:
        raise InputError(f"{path}: the table has no rows below its header.")
    return Table(str(path), cells, separator)


def read_rows(path: str | Path, is_row: Callable[[list[str]], bool]) -> list[Row]:
    """Read a table that has no header, from the first row whose cells `is_row` accepts."""
    _, rows = _read_from_header(str(path), lambda cells, _below: is_row(cells))
    return rows


def _read_from_header(path: str, score: HeaderScore) -> tuple[str, list[Row]]:
    """Return the separator, and the rows from the header on. Without a header there are none."""
    if path.lower().endswith(REFUSED_SUFFIXES):
        raise InputError(f"{path}: this format is not read. Save it as .xlsx or as CSV.")
    if path.lower().endswith(WORKBOOK_SUFFIXES):
        return "", _read_worksheet_from_header(path, score)
    check_text_size(path, SEPARATORS)
    with open_text(path) as stream:
        lines = stream.readlines()
    top = [(n, line) for n, line in enumerate(lines[:HEADER_SEARCH_LINES], 1) if line.strip()]
    headers = {}
    for separator in SEPARATORS:
        # Each line is split alone, so that a stray quote in a title cannot swallow the header.
        rows = ((n, _split_line(line, separator)) for n, line in top)
        headers[separator] = _find_header(_without_empty_rows(rows), score)
    separator = max(SEPARATORS, key=lambda candidate: headers[candidate][0])
    best_score, header_line = headers[separator]
    if not best_score:
        return separator, []
    return separator, list(_without_empty_rows(_split_lines(path, lines, header_line, separator)))


def _read_worksheet_from_header(path: str, score: HeaderScore) -> list[Row]:
    """Find the one worksheet that holds the table, and return its rows from the header on."""
    scores, tables = {}, {}
    for title, grid in read_worksheets(path):
        rows = list(_without_empty_rows(enumerate(grid, 1)))
        scores[title], header_line = _find_header(rows, score)
        tables[title] = [(line, cells) for line, cells in rows if line >= header_line]
    best_score = max(scores.values(), default=0)
    if not best_score:
        return []
    titles = [title for title in scores if scores[title] >= min(best_score, CONVINCING_SCORE)]
    if len(titles) > 1:
        raise InputError(f"{path}: the worksheets {titles} each hold such a table. Keep one.")
    return tables[titles[0]]


def _find_header(rows: Iterable[Row], score: HeaderScore) -> tuple[int, int]:
    """Return the best score among the top rows, and the first line that has it."""
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    best_score = best_line = 0
    for index, (line, cells) in enumerate(top):
        below = top[index + 1][1] if index + 1 < len(top) else []
        if (row_score := score(cells, below)) > best_score:
            best_score, best_line = row_score, line
    return best_score, best_line


def _split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator))
    except csv.Error:  # With the wrong separator, a wide row is one cell that is too long for csv.
        return []


def _split_lines(path: str, lines: list[str], first: int, separator: str) -> Iterator[Row]:
    """Split the lines from number `first` on. A quoted cell may hold line breaks."""
    reader = csv.reader(
        lines[first - 1 :], delimiter=separator, strict=True, skipinitialspace=separator != "\t"
    )
    line = first
    try:
        for cells in reader:
            next_line = first + reader.line_num
            # Two stray quotes would otherwise turn all the rows between them into one cell.
            if next_line > line + 1 and any(separator in cell.partition("\n")[2] for cell in cells):
                raise csv.Error("the quoted text runs on over the next rows")
            yield line, cells
            line = next_line
    except csv.Error as error:
        if '"' not in lines[line - 1]:
            raise InputError(f"{path}, line {line}: a cell cannot be read ({error}).") from None
        raise InputError(
            f"{path}, line {line}: a cell starts with a double quote that does not end with the "
            f"cell ({error}). Remove the quote, or save the table from a spreadsheet."
        ) from None


def _without_empty_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Trim every cell, and yield the rows that still hold something."""
    for line, cells in rows:
        trimmed = [cell.strip().strip(INVISIBLE_CHARACTERS) for cell in cells]
        if any(trimmed):
            yield line, trimmed


def _has_row_names_without_header(header: list[str], body: list[Row]) -> bool:
    """Tell whether each row starts with a name that has no header, as R's write.table gives.

    Rows that merely end in a separator are also one cell longer, but that last cell is empty.
    """
    if not body or not header[-1] or any(len(cells) != len(header) + 1 for _, cells in body):
        return False
    are_numbered = all(cells[0].isdecimal() for _, cells in body)
    return are_numbered or any(cells[-1] for _, cells in body)


def _to_frame(path: str, header_line: int, header: list[str], body: list[Row]) -> pd.DataFrame:
    """Put the rows under the header, and drop the columns that have no name."""
    width = len(header)
    check_table_size(path, cells=width * len(body))
    problems = [
        f'{path}, line {header_line}: the column "{name}" appears {count} times.'
        for name, count in Counter(header).items()
        if name and count > 1
    ]
    problems += [
        f"{path}, line {header_line}, column {number}: {fault}."
        for number, name in enumerate(header, 1)
        if (fault := spreadsheet_fault(name))
    ]
    problems += [
        f"{path}, line {line}: {len(cells)} cells, but the header has {width}. "
        "Does a cell hold the separator, such as a decimal comma?"
        for line, cells in body
        if any(cells[width:])
    ]
    raise_problems(problems)
    padded = [cells[:width] + [""] * (width - len(cells)) for _, cells in body]
    lines = [line for line, _ in body]
    frame = pd.DataFrame(padded, index=lines, columns=range(width), dtype=object)

    # One unnamed column is kept as row names: the last filled one before the first named column.
    named = [column for column, name in enumerate(header) if name]
    filled = [column for column in range(min(named, default=width)) if frame[column].any()]
    kept = filled[-1:] + named
    return frame[kept].set_axis([header[column] for column in kept], axis=1)


def failed_formulas(table: Table, cells: pd.DataFrame) -> list[str]:
    """Report each of these cells of the table that is an error, or a formula without a value."""
    problems = []
    for column, texts in cells.items():
        faults = {text: fault for text in texts.unique() if (fault := spreadsheet_fault(text))}
        problems += [
            f'{table.at(line)}, column "{column}": {faults[text]}.'
            for line, text in texts[texts.isin(faults)].items()
        ]
    return problems


def read_numbers(table: Table, columns: Sequence[str], *, signed: bool = True) -> Floats:
    """Return the columns as a (rows, columns) array of finite numbers.

    Decimal commas are understood. One InputError reports every cell that is not a number, or is
    negative although the columns are not `signed`.
    """
    cells = table.cells[list(columns)].to_numpy()
    # A matrix can have millions of cells, and one long string is far quicker to search.
    joined = "\n".join(cells.ravel())
    _refuse_ambiguous_marks(table, columns, joined)
    values = _parse_numbers(cells, joined)
    is_wrong = ~np.isfinite(values)
    if not signed:
        is_wrong |= values < 0
    raise_problems([
        f'{table.at(table.cells.index[row])}, column "{columns[column]}": '
        f"{_describe_fault(cells[row, column], values[row, column])}."
        for row, column in np.argwhere(is_wrong)
    ])  # fmt: skip
    return values


def _parse_numbers(cells: np.ndarray, joined: str) -> Floats:
    """Convert all cells at once if possible, and else one by one, with NaN for any other text."""
    # NumPy would accept 1_000, and a line break within a cell would shift all later cells.
    if "_" not in joined and joined.count("\n") < cells.size:
        plain = _with_plain_marks(joined)
        # Splitting copies every cell, which takes gigabytes in a large matrix.
        texts = cells.ravel() if plain == joined else plain.split("\n")
        with suppress(ValueError):
            return np.array(texts, dtype=float).reshape(cells.shape)
    return np.vectorize(_number_or_nan, otypes=[float])(cells)


def _number_or_nan(text: str) -> float:
    return float(_with_plain_marks(text)) if NUMBER.fullmatch(text) else np.nan


def _with_plain_marks(text: str) -> str:
    """Replace decimal commas and typographic minus signs."""
    return text.replace(",", ".").replace("−", "-")


def _describe_fault(text: str, value: float) -> str:
    if fault := spreadsheet_fault(text):
        return fault
    if text.casefold() in MISSING_VALUES:
        return f'the value is missing ("{text}")'
    if np.isfinite(value):
        return f"{text} is negative, but expression must be 0 or more"
    return f'"{text}" is not a number'


def _refuse_ambiguous_marks(table: Table, columns: Sequence[str], joined: str) -> None:
    """Raise InputError if a comma or point in the numbers might not be a decimal mark.

    A mark is in doubt if it could group thousands wherever it stands. A comma is also in doubt
    if other cells use a point.
    """
    # Semicolons come from countries where the point groups thousands.
    candidates = ",." if table.separator == ";" else ","
    marks = [mark for mark in candidates if mark in joined]
    if not marks:
        return
    texts = joined.split("\n")
    for mark in marks:
        marked = [i for i, text in enumerate(texts) if mark in text and NUMBER.fullmatch(text)]
        if not marked:
            continue
        if mark == "," and any("." in text and NUMBER.fullmatch(text) for text in texts):
            cause = "other cells use a decimal point"
        elif all(MAYBE_THOUSANDS.fullmatch(texts[i]) for i in marked):
            cause = "it may group thousands"
        else:
            continue
        row, column = divmod(marked[0], len(columns))
        raise InputError(
            f'{table.at(table.cells.index[row])}, column "{columns[column]}": the "{mark}" in '
            f'"{texts[marked[0]]}" is ambiguous, because {cause}. Save the table as TSV with '
            "decimal points and no thousands separators, or as xlsx with number cells."
        )


def read_export(path: str, is_row: Callable[[list[str]], bool]) -> list[Row]:
    """Read a table that MySQL exported, as it was written or as a spreadsheet saved it again.

    It has no header, so the rows start at the first that `is_row` accepts. NULL becomes "".
    """

    def accepts(cells: list[str]) -> bool:
        return is_row(_without_nulls(cells))

    rows = _read_escaped_rows(str(path), accepts)
    if not rows:
        rows = read_rows(path, accepts)
    return [(line, _without_nulls(cells)) for line, cells in rows]


def _read_escaped_rows(path: str, is_row: Callable[[list[str]], bool]) -> list[Row]:
    """Read a file that uses MySQL's backslash escapes. Return no rows for any other file."""
    if is_spreadsheet(path):
        return []
    check_text_size(path, ",\t")
    with open_text(path) as stream:
        text = stream.read()
    if "\\" not in text or "\\" in MYSQL_ESCAPE.sub("", text):
        return []  # It has no backslash, or has some that are not escapes.
    text = MYSQL_ESCAPE.sub(lambda escape: "" if escape["null"] else escape[0], text)
    for separator in ",\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, escapechar="\\", strict=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        if rows := list(dropwhile(lambda row: not is_row(row[1]), rows)):
            return [(line, cells) for line, cells in rows if any(cells)]
    return []


def _without_nulls(cells: list[str]) -> list[str]:
    return ["" if cell in MYSQL_NULLS else cell for cell in cells]
