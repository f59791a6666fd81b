"""Which genes carry which terms, whatever the source: the Gene Ontology, anatomy or gene sets."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass

import numpy as np
from scipy import sparse

# All that an annotation file calls one gene, with the most reliable name first.
Names = tuple[str, ...]


@dataclass(frozen=True)
class Annotations:
    """One source's terms, for every gene that the source knows."""

    source: str
    stage: str  # The BDGP stage range that the terms hold for, or "" if they hold for all.
    genes: list[Names]
    terms: list[str]
    term_names: list[str]
    incidence: sparse.csr_array  # (genes, terms), 1 where the gene carries the term.
    dropped: list[int]  # For each gene, how many of its annotations led to no current term.


@dataclass(frozen=True)
class TermSet:
    """One source's terms, for the genes of a study (the background) in their order."""

    source: str
    terms: list[str]
    term_names: list[str]
    incidence: sparse.csr_array  # (background genes, terms), 1 where the gene carries the term.


def collect(
    source: str,
    terms_of: Mapping[Names, Iterable[str]],
    term_names: Mapping[str, str] | None = None,
    stage: str = "",
    dropped: Mapping[Names, Sized] | None = None,
) -> Annotations:
    """Make Annotations from each gene's terms. A term without a name is called by its id."""
    dropped, term_names = dropped or {}, term_names or {}
    genes = sorted({*terms_of, *dropped})
    terms = sorted({term for found in terms_of.values() for term in found})
    column = {term: index for index, term in enumerate(terms)}
    pairs = [
        (row, column[term]) for row, gene in enumerate(genes) for term in terms_of.get(gene, ())
    ]
    names = [term_names.get(term, term) for term in terms]
    incidence = indicator(pairs, len(genes), len(terms))
    counts = [len(dropped.get(gene, ())) for gene in genes]
    return Annotations(source, stage, genes, terms, names, incidence, counts)


def indicator(pairs: Sequence[tuple[int, int]], rows: int, columns: int) -> sparse.csr_array:
    """Return a matrix that is 1 at these (row, column) pairs, even at a pair that repeats."""
    row, column = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(row), np.int32), (row, column)), (rows, columns)).sign()


def restrict(annotations: Annotations, background: Sequence[str], min_size: int = 1) -> TermSet:
    """Look up the background genes, and keep the terms that at least `min_size` of them carry."""
    incidence = (_match_genes(annotations, background) @ annotations.incidence).sign()
    kept = np.flatnonzero(incidence.sum(axis=0) >= min_size)
    return TermSet(
        annotations.source,
        [annotations.terms[index] for index in kept],
        [annotations.term_names[index] for index in kept],
        incidence[:, kept],
    )


def count_dropped(annotations: Annotations, background: Sequence[str]) -> int:
    """Count the background genes' annotations that led to no current term."""
    return int(_match_genes(annotations, background).sum(axis=0) @ annotations.dropped)


def _match_genes(annotations: Annotations, background: Sequence[str]) -> sparse.csr_array:
    """Return a (background genes, annotated genes) matrix that is 1 where both are one gene.

    Genes are matched by the file's most reliable name, usually the FBgn id. The file's other names
    serve only for a background gene that has no such match, because a symbol may have passed to
    another gene since the file was made.
    """
    position = {gene: index for index, gene in enumerate(background)}
    first_names = {names[0] for names in annotations.genes}
    pairs = [
        (position[name], row)
        for row, names in enumerate(annotations.genes)
        for rank, name in enumerate(names)
        if name in position and (rank == 0 or name not in first_names)
    ]
    return indicator(pairs, len(background), len(annotations.genes))
