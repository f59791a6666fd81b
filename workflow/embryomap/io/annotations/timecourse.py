"""A gene-by-sample table, such as a developmental time course."""

import pandas as pd

from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.sheets.labels import dated_genes, tidy
from embryomap.io.sheets.tables import NUMBER, read_numbers, read_user_table

FEWEST_SAMPLES = 3
GENE_HEADERS = ("gene", "fbgn", "gene_id", "gene id", "id", "symbol")


def read_timecourse(path: str, ids: GeneIds) -> pd.DataFrame:
    """A row for each gene. Rows of the same gene are averaged, and columns of text are ignored."""
    table = read_user_table(path, (), GENE_HEADERS, _heads_numbers)
    numeric = [
        name
        for name, cells in table.cells.items()
        if cells.map(NUMBER.fullmatch).notna().mean() > 0.25
    ]
    text = [name for name in table.cells if name not in numeric]
    named = sorted((name for name in GENE_HEADERS if name in table.cells), key=numeric.__contains__)
    # Integers under "gene" are Entrez ids, but under "id" they may only count the rows.
    key = next(iter([name for name in named if name in text or name != "id"] + text + named), None)
    samples = [str(name) for name in numeric if name and name not in GENE_HEADERS]
    if key is None or len(samples) < FEWEST_SAMPLES:
        raise InputError(
            f"{path}: a time course needs genes, and {FEWEST_SAMPLES} or more columns of numbers."
        )
    names = table.cells[key].map(tidy)
    dates = dated_genes(names)
    raise_problems([
        f'{table.at(line)}: the gene "{name}" is empty, or Excel has turned it into a date.'
        for line, name in names.items()
        if not name or name in dates
    ])  # fmt: skip
    genes = [ids.resolve([name]) or name for name in names]
    return (
        pd.DataFrame(read_numbers(table, samples), columns=samples)
        .groupby(pd.Index(genes, dtype=object))
        .mean()
    )


def _heads_numbers(cells: list[str], below: list[str]) -> int:
    """The header names the genes' column, or else is the first wide row above numbers."""
    if sum(map(bool, cells)) < FEWEST_SAMPLES:
        return 0
    names_genes = any(cell.casefold() in GENE_HEADERS for cell in cells)
    return 2 if names_genes else int(any(map(NUMBER.fullmatch, below)))
