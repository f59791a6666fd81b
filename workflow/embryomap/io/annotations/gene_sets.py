"""Read the user's own lists of genes: gene sets in GMT format, and transcription factors."""

import csv
import re
from collections import defaultdict

from embryomap.annotations import Annotations, Names, collect
from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import FBGN, GeneIds, flybase_spelling
from embryomap.io.sheets.files import check_text_size, is_spreadsheet, open_text
from embryomap.io.sheets.labels import NO, YES, dated_genes, tidy
from embryomap.io.sheets.tables import SEPARATORS, Row, read_rows

FACTOR_LIST = "transcription_factors"  # The name of the list as a source of annotations.
FACTOR = "GO:0003700"  # "DNA-binding transcription factor activity", which its genes are given.
# The fly has under 1,000 transcription factors, and a table of all its genes is far longer.
MAX_FACTOR_ROWS = 5000
HEADER_SEARCH_ROWS = 10
# The headers of columns that name genes, in lower-case letters only.
GENE_HEADER = re.compile(
    r"(current|primary|submitted)?(flybase|fb)?"
    r"(gene|fbgn|fbid|cg|annotation|tf|transcriptionfactor)?(symbol|id|name|number|key)?s?"
)


def read_gene_sets(path: str, ids: GeneIds) -> list[Annotations]:
    """Read a GMT file, each line of which holds a set's name, a description and its genes."""
    sets_of: dict[Names, set[str]] = defaultdict(set)
    titles: dict[str, str] = {}
    first_line: dict[str, int] = {}
    check_text_size(path, "\t")
    with open_text(path) as stream:
        for line, text in enumerate(stream, 1):
            cells = [_unquoted(tidy(cell)) for cell in text.split("\t")]
            name, *rest = cells
            if not any(cells) or name.startswith("#"):
                continue
            if not rest or name.startswith("!"):
                raise InputError(
                    f"{path}, line {line}: annotations.gene_sets must be a GMT file, with a name, "
                    "a description and the genes, separated by tabs. Are two files swapped?"
                )
            description, *genes = rest
            # A line break in a quoted description leaves a line that has no genes.
            if any(_has_open_quote(cell) for cell in genes or [description]):
                raise InputError(
                    f"{path}, line {line}: a cell starts with a double quote that does not end "
                    "with the cell. Remove the quote, or the line break in the cell."
                )
            if name in titles:
                raise InputError(f'{path}, line {line}: the set "{name}" is listed twice.')
            # Many GMT files put NA or a web address where the description belongs.
            is_title = description.lower() not in ("", "na") and "://" not in description
            titles[name] = description if is_title else name
            for gene in filter(None, genes):
                first_line.setdefault(gene, line)
                sets_of[ids.with_id_first([gene])].add(name)
    dates = dated_genes(first_line)
    raise_problems([
        f'{path}, line {line}: the gene "{gene}" looks like a date.'
        for gene, line in first_line.items()
        if gene in dates
    ])  # fmt: skip
    return [collect("gene_sets", sets_of, titles)]


def _has_open_quote(cell: str) -> bool:
    return cell.startswith('"') and cell.count('"') % 2 == 1


def _unquoted(cell: str) -> str:
    """Remove the quotes that a spreadsheet puts around a whole cell. Any other quote is text."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"').strip() if quoted else cell


def read_transcription_factors(path: str, ids: GeneIds) -> list[Annotations]:
    """Read a list of transcription factors: bare names, or a table with a column of genes."""
    rows = _read_list(path)
    if len(rows) > MAX_FACTOR_ROWS:
        raise InputError(
            f"{path}: annotations.transcription_factors must list transcription factors alone, "
            f"but this has {len(rows):,} rows. Are two annotation files swapped?"
        )
    listed = _listed_genes(path, rows)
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
    genes = {ids.with_id_first(names): [FACTOR] for _, names in listed}
    return [collect(FACTOR_LIST, genes)]


def _read_list(path: str) -> list[Row]:
    """Read all rows. The list may have no header, so the commonest separator is taken."""
    if is_spreadsheet(path):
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


def _listed_genes(path: str, rows: list[Row]) -> list[tuple[int, Names]]:
    """Return each gene's line and names, with any FBgn id first."""
    header_index = _find_header(rows)
    first_row = 0 if header_index is None else header_index + 1
    body = [(line, cells) for line, cells in rows[first_row:] if not cells[0].startswith("#")]
    if header_index is None:  # Any cell may then be a gene.
        return [(line, (name,)) for line, cells in body for name in _gene_names(cells)]
    _, header = rows[header_index]
    _refuse_yes_or_no_column(path, header, body)
    gene_columns = [column for column, title in enumerate(header) if _is_gene_header(title)]
    listed = []
    for line, cells in body:
        if names := _gene_names([cells[column] for column in gene_columns if column < len(cells)]):
            listed.append((line, tuple(sorted(names, key=lambda name: not FBGN.fullmatch(name)))))
    return listed


def _find_header(rows: list[Row]) -> int | None:
    """Find the first row of several cells that names a column of genes, below no wider row."""
    widest = 2
    for index, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        width = sum(cell != "" for cell in cells)
        if width >= widest and any(_is_gene_header(cell) for cell in cells):
            return index
        widest = max(widest, width)
    return None


def _gene_names(cells: list[str]) -> list[str]:
    """Spell the names as FlyBase does, and skip bare numbers, which only count the rows."""
    return [flybase_spelling(cell) for cell in cells if cell and not cell.isdecimal()]


def _is_gene_header(title: str) -> bool:
    letters = re.sub(r"[\W_]", "", title.casefold())
    return len(letters) > 1 and GENE_HEADER.fullmatch(letters) is not None


def _refuse_yes_or_no_column(path: str, header: list[str], body: list[Row]) -> None:
    """Refuse a table that marks some genes as not being factors, since all rows would count."""
    for column, title in enumerate(header):
        words = {cells[column].casefold() for _, cells in body if column < len(cells)}
        if re.search(r"tf|factor", title.casefold()) and words & NO and words <= {*YES, *NO, ""}:
            raise InputError(
                f'{path}: the column "{title}" says that some of these genes are no transcription '
                "factors. Keep only the rows of those that are."
            )
