"""Gene sets in GMT format: a name, a description, and then the genes, separated by tabs.

A list of transcription factors as people save one: bare names, or a table with more columns.
"""

import csv
import re
from collections import defaultdict

from embryomap.annotations import Annotations, Names, collect
from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import FBGN, GeneIds, flybase_spelling
from embryomap.io.sheets.labels import NO, YES, dated_genes, tidy
from embryomap.io.sheets.tables import SEPARATORS, Row, check_text_size, open_text, read_rows


def read_gene_sets(path: str, ids: GeneIds) -> list[Annotations]:
    sets_of: dict[Names, set[str]] = defaultdict(set)
    titles: dict[str, str] = {}
    first_line: dict[str, int] = {}
    check_text_size(path, "\t")
    with open_text(path) as stream:
        for line, text in enumerate(stream, 1):
            name, *rest = cells = [_unquoted(tidy(cell)) for cell in text.split("\t")]
            if not any(cells) or name.startswith("#"):
                continue
            if not rest or name.startswith("!"):
                raise InputError(
                    f"{path}, line {line}: annotations.gene_sets must be a GMT file, with a name, "
                    "a description and the genes, separated by tabs. Are two files swapped?"
                )
            if any(cell.startswith('"') and cell.count('"') % 2 for cell in rest[1:] or rest):
                raise InputError(
                    f"{path}, line {line}: a cell starts with a double quote that does not end "
                    "with the cell. Remove the quote, or the line break in the cell."
                )
            if name in titles:
                raise InputError(f'{path}, line {line}: the set "{name}" is listed twice.')
            description, *genes = rest
            is_title = description.lower() not in ("", "na") and "://" not in description
            titles[name] = description if is_title else name
            for gene in filter(None, genes):
                first_line.setdefault(gene, line)
                sets_of[ids.resolve([gene]) or gene, gene].add(name)
    dates = dated_genes(first_line)
    raise_problems([
        f'{path}, line {line}: the gene "{gene}" looks like a date.'
        for gene, line in first_line.items()
        if gene in dates
    ])  # fmt: skip
    return [collect("gene_sets", sets_of, titles)]


def _unquoted(cell: str) -> str:
    """Spreadsheets quote whole cells. GMT has no quoting, so any other quote is text."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"').strip() if quoted else cell


FACTOR_LIST = "transcription_factors"
FACTOR = "GO:0003700"
"""DNA-binding transcription factor activity. The list's genes are given this term."""
GENE_COLUMN = re.compile(
    r"(current|primary|submitted)?(flybase|fb)?"
    r"(gene|fbgn|fbid|cg|annotation|tf|transcriptionfactor)?(symbol|id|name|number|key)?s?"
)
TITLE_ROWS = 10
MOST_ROWS = 5000
"""The fly has under 1,000 transcription factors, and a table of all its genes is far longer."""


def read_transcription_factors(path: str, ids: GeneIds) -> list[Annotations]:
    rows = _rows(path)
    if len(rows) > MOST_ROWS:
        raise InputError(
            f"{path}: annotations.transcription_factors must list transcription factors alone, "
            f"but this has {len(rows):,} rows. Are two annotation files swapped?"
        )
    listed = _names(path, rows)
    dates = dated_genes(name for _, names in listed for name in names)
    raise_problems([
        f'{path}, line {line}: the gene "{names[0]}" looks like a date.'
        for line, names in listed
        if names[0] in dates
    ])  # fmt: skip
    if not listed or (ids.symbols and not any(ids.resolve(names) for _, names in listed)):
        raise InputError(
            f"{path}: annotations.transcription_factors names no gene of the fly. List symbols, "
            "CG numbers or FBgn ids, one on each line or in a column headed gene."
        )
    genes = {(ids.resolve(names) or names[0], *names): [FACTOR] for _, names in listed}
    return [collect(FACTOR_LIST, genes)]


def _rows(path: str) -> list[Row]:
    if path.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods", ".numbers")):
        return read_rows(path, lambda _: True)
    check_text_size(path, SEPARATORS)
    with open_text(path) as stream:
        lines = [(number, line) for number, line in enumerate(stream, 1) if line.strip()]
    separator = max(SEPARATORS, key=lambda mark: sum(mark in line for _, line in lines))
    try:
        return [
            (number, [tidy(cell) for cell in next(csv.reader([line], delimiter=separator))])
            for number, line in lines
        ]
    except csv.Error as error:
        raise InputError(f"{path}: this is no list of genes ({error}).") from None


def _names(path: str, rows: list[Row]) -> list[tuple[int, Names]]:
    """Each gene's names, with any FBgn first. Without a header, every cell may be a gene."""
    widths = [sum(map(bool, cells)) for _, cells in rows]
    headers = [
        index
        for index, (_, cells) in enumerate(rows[:TITLE_ROWS])
        if max(widths[:index], default=0) <= widths[index] > 1 and any(map(_is_gene_column, cells))
    ]
    body = [row for row in rows[headers[0] + 1 if headers else 0 :] if row[1][0][:1] != "#"]
    if not headers:
        words = [(line, cell) for line, cells in body for cell in cells if not cell.isdecimal()]
        return [(line, (flybase_spelling(cell),)) for line, cell in words if cell]
    header = rows[headers[0]][1]
    _refuse_flags(path, header, body)
    listed = []
    for line, cells in body:
        own = (cell for title, cell in zip(header, cells, strict=False) if _is_gene_column(title))
        names = [flybase_spelling(name) for name in own if name and not name.isdecimal()]
        if names:
            listed.append((line, tuple(sorted(names, key=lambda name: not FBGN.fullmatch(name)))))
    return listed


def _is_gene_column(title: str) -> bool:
    letters = re.sub(r"[\W_]", "", title.casefold())
    return len(letters) > 1 and GENE_COLUMN.fullmatch(letters) is not None


def _refuse_flags(path: str, header: list[str], body: list[Row]) -> None:
    """A table that says of each gene whether it is one would be read as if all were."""
    for column, title in enumerate(header):
        words = {cell.casefold() for _, cells in body for cell in cells[column : column + 1]}
        if re.search(r"tf|factor", title.casefold()) and words & NO and words <= {*YES, *NO, ""}:
            raise InputError(
                f'{path}: the column "{title}" says that some of these genes are no transcription '
                "factors. Keep only the rows of those that are."
            )
