"""Read a table of genes by samples, such as a developmental time course."""

import pandas as pd

from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.sheets.labels import dated_genes, tidy
from embryomap.io.sheets.tables import NUMBER, read_numbers, read_user_table

MIN_SAMPLES = 3  # With fewer, the correlation of two genes means nothing.
# A column with more numbers than this is a sample, and its other cells are reported as errors.
MIN_NUMERIC_FRACTION = 0.25
GENE_HEADERS = ("gene", "fbgn", "gene_id", "gene id", "id", "symbol")


def read_timecourse(path: str, ids: GeneIds) -> pd.DataFrame:
    """Return a row for each gene and a column for each sample.

    Rows of the same gene are averaged, and further columns of text are ignored.
    """
    table = read_user_table(path, (), GENE_HEADERS, _header_score)
    numeric = [
        str(name)
        for name, cells in table.cells.items()
        if cells.map(NUMBER.fullmatch).notna().mean() > MIN_NUMERIC_FRACTION
    ]
    gene_column = _gene_column(list(table.cells.columns), numeric)
    samples = [name for name in numeric if name and name not in GENE_HEADERS]
    if gene_column is None or len(samples) < MIN_SAMPLES:
        raise InputError(
            f"{path}: a time course needs genes, and {MIN_SAMPLES} or more columns of numbers."
        )
    names = table.cells[gene_column].map(tidy)
    dates = dated_genes(names)
    raise_problems([
        f'{table.at(line)}: the gene "{name}" is empty, or Excel has turned it into a date.'
        for line, name in names.items()
        if not name or name in dates
    ])  # fmt: skip
    genes = [ids.resolve([name]) or name for name in names]
    values = pd.DataFrame(read_numbers(table, samples), columns=samples)
    return values.groupby(pd.Index(genes, dtype=object)).mean()


def _gene_column(columns: list[str], numeric: list[str]) -> str | None:
    """Choose the column of genes: by its header if possible, and else the first one of text."""
    text = [name for name in columns if name not in numeric]
    named = [name for name in GENE_HEADERS if name in columns]
    named_text = [name for name in named if name in text]
    # Integers under "gene" are Entrez ids, but under "id" they may only count the rows.
    named_integers = [name for name in named if name in numeric and name != "id"]
    candidates = [*named_text, *named_integers, *text, *named]
    return candidates[0] if candidates else None


def _header_score(cells: list[str], below: list[str]) -> int:
    """Prefer a row that names the column of genes, and else take a wide row above numbers."""
    if sum(cell != "" for cell in cells) < MIN_SAMPLES:
        return 0
    if any(cell.casefold() in GENE_HEADERS for cell in cells):
        return 2
    return 1 if any(NUMBER.fullmatch(cell) for cell in below) else 0
