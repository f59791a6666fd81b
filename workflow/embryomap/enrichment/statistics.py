"""The one-sided hypergeometric test of every cluster against every term.

The rules by which a term counts as enriched, and what they give by chance.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from embryomap.annotations import TermSet
from embryomap.arrays import Booleans, Floats, Integers


@dataclass(frozen=True)
class Tails:
    """P(overlap >= count) for fixed cluster and term sizes, ready to be looked up.

    Renaming genes changes overlaps but no size, so one table serves every permutation.
    """

    values: Floats
    offsets: Integers

    def p_values(self, counts: Integers) -> Floats:
        """(clusters, terms) p-values for (clusters, terms) overlaps."""
        return self.values[self.offsets + counts]


def tabulate_tails(cluster_sizes: Integers, term_sizes: Integers, background: int) -> Tails:
    log_factorial = gammaln(np.arange(background + 1) + 1)

    def log_choose(n: Integers | int, k: Integers | int) -> Floats:
        possible = (k >= 0) & (k <= n)
        k = np.where(possible, k, 0)
        return np.where(
            possible, log_factorial[n] - log_factorial[k] - log_factorial[n - k], -np.inf
        )

    sizes, size_of_term = np.unique(term_sizes, return_inverse=True)
    marked = sizes[:, None]
    tables, offsets, used = [np.empty(0)], [], 0
    for drawn in map(int, cluster_sizes):
        overlap = np.arange(drawn + 1)
        ways = log_choose(marked, overlap) + log_choose(background - marked, drawn - overlap)
        tail = np.exp(ways - log_choose(background, drawn))[:, ::-1].cumsum(axis=1)[:, ::-1]
        tables.append((tail / tail[:, :1]).ravel())
        offsets.append(used + size_of_term * (drawn + 1))
        used += tail.size
    shape = len(cluster_sizes), len(term_sizes)
    return Tails(np.concatenate(tables), np.array(offsets, np.int64).reshape(shape))


def overlaps(members: sparse.csr_array, incidence: sparse.csr_array) -> Integers:
    """(clusters, terms) counts, from (clusters, genes) and (genes, terms) indicators."""
    return np.asarray((members @ incidence).toarray())


def benjamini_hochberg(p: Floats, up_to: float = 1.0) -> Floats:
    """Adjusted p-values over all entries. Those above `up_to` are given as 1, which is quicker."""
    flat = p.ravel()
    candidates = np.flatnonzero(flat <= up_to)
    order = candidates[np.argsort(flat[candidates], kind="stable")]
    scaled = flat[order] * flat.size / np.arange(1, len(order) + 1)
    adjusted = np.ones(flat.size)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.where(adjusted <= up_to, adjusted, 1).reshape(p.shape)


def bonferroni(p: Floats) -> Floats:
    """Each cluster is one query, corrected for its number of terms, as in GO::TermFinder."""
    return np.minimum(p * p.shape[1], 1)


ZHANG_P = 0.001
GINI_BONFERRONI = 0.05

Rule = Callable[[Floats], Booleans]
"""From (clusters, terms) p-values to which of them count."""


def enrichment_rules(fdr: float) -> dict[str, Rule]:
    """Ours, and each paper's."""
    return {
        "fdr": lambda p: benjamini_hochberg(p, up_to=fdr) <= fdr,
        "zhang": lambda p: p < ZHANG_P,
        "gini": lambda p: bonferroni(p) < GINI_BONFERRONI,
    }


@dataclass(frozen=True)
class Overlaps:
    """Clusters against one source's terms. `members` is a (clusters, genes) indicator."""

    members: sparse.csr_array
    terms: TermSet
    tails: Tails

    @classmethod
    def between(cls, members: sparse.csr_array, terms: TermSet) -> "Overlaps":
        sizes = members.sum(axis=1), terms.incidence.sum(axis=0)
        return cls(members, terms, tabulate_tails(*sizes, background=members.shape[1]))

    @property
    def counts(self) -> Integers:
        return overlaps(self.members, self.terms.incidence)

    @property
    def p_values(self) -> Floats:
        return self.tails.p_values(self.counts)

    def shuffled_p_values(self, rng: np.random.Generator) -> Floats:
        """The p-values after dealing the genes' names out anew."""
        members = self.members[:, rng.permutation(self.members.shape[1])]
        return self.tails.p_values(overlaps(members, self.terms.incidence))


def headline(rule: Rule, p: Floats) -> tuple[int, int]:
    """The clusters that have an enriched term, and the enriched pairs of cluster and term."""
    enriched = rule(p)
    return int(enriched.any(axis=1).sum()), int(enriched.sum())
