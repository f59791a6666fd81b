"""Which genes carry which terms."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass

import numpy as np
from scipy import sparse

Names = tuple[str, ...]
"""What an annotation file calls one gene, the most reliable name first."""


@dataclass(frozen=True)
class Annotations:
    """One source's terms for every gene that it knows. `stage` is "" unless they hold for one.

    `dropped` counts each gene's annotations that led to no current term.
    """

    source: str
    stage: str
    genes: list[Names]
    terms: list[str]
    term_names: list[str]
    incidence: sparse.csr_array
    dropped: list[int]


@dataclass(frozen=True)
class TermSet:
    """A source's terms over a background: `incidence` is (genes, terms), of 0 and 1."""

    source: str
    terms: list[str]
    term_names: list[str]
    incidence: sparse.csr_array


def collect(
    source: str,
    terms_of: Mapping[Names, Iterable[str]],
    term_names: Mapping[str, str] | None = None,
    stage: str = "",
    dropped: Mapping[Names, Sized] | None = None,
) -> Annotations:
    dropped = dropped or {}
    genes = sorted({*terms_of, *dropped})
    terms = sorted({term for found in terms_of.values() for term in found})
    column = {term: index for index, term in enumerate(terms)}
    pairs = [
        (row, column[term]) for row, gene in enumerate(genes) for term in terms_of.get(gene, ())
    ]
    names = [(term_names or {}).get(term, term) for term in terms]
    incidence = indicator(pairs, len(genes), len(terms))
    counts = [len(dropped.get(gene, ())) for gene in genes]
    return Annotations(source, stage, genes, terms, names, incidence, counts)


def indicator(pairs: Sequence[tuple[int, int]], rows: int, columns: int) -> sparse.csr_array:
    """A matrix that is 1 at these places, however often one is named."""
    row, column = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(row), np.int32), (row, column)), (rows, columns)).sign()


def restrict(annotations: Annotations, background: Sequence[str], min_size: int = 1) -> TermSet:
    """Keep the terms that at least `min_size` genes of the background carry."""
    incidence = (_matches(annotations, background) @ annotations.incidence).sign()
    kept = np.flatnonzero(incidence.sum(axis=0) >= min_size)
    return TermSet(
        annotations.source,
        [annotations.terms[index] for index in kept],
        [annotations.term_names[index] for index in kept],
        incidence[:, kept],
    )


def count_dropped(annotations: Annotations, background: Sequence[str]) -> int:
    return int(_matches(annotations, background).sum(axis=0) @ annotations.dropped)


def _matches(annotations: Annotations, background: Sequence[str]) -> sparse.csr_array:
    """(background, annotated genes), 1 where they are the same gene.

    Genes match by id. Only a background gene that has no match by id is looked up by the
    file's other names, since a symbol may have passed to another gene since the file was made.
    """
    position = {gene: index for index, gene in enumerate(background)}
    by_id = {names[0] for names in annotations.genes}
    pairs = [
        (position[name], row)
        for row, names in enumerate(annotations.genes)
        for rank, name in enumerate(names)
        if name in position and (rank == 0 or name not in by_id)
    ]
    return indicator(pairs, len(background), len(annotations.genes))
