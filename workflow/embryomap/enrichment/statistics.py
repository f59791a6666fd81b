"""The one-sided hypergeometric test of every cluster against every term, and its corrections.

Counts and p-values are (clusters, terms) arrays throughout.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from embryomap.annotations import TermSet
from embryomap.arrays import Booleans, Floats, Integers

ZHANG_P = 0.001  # Zhang et al. call a term enriched below this uncorrected p-value.
GINI_BONFERRONI = 0.05  # GINI does so below this p-value after Bonferroni's correction.

Rule = Callable[[Floats], Booleans]  # A rule says which p-values count as enriched.


@dataclass(frozen=True)
class Tails:
    """A lookup table of P(overlap >= count), for clusters and terms of fixed sizes.

    Shuffling the genes' names changes the overlaps but no size, so one table serves every shuffle.
    """

    values: Floats
    offsets: Integers
    """Where the entries of each cluster and term begin in `values`."""

    def p_values(self, counts: Integers) -> Floats:
        return self.values[self.offsets + counts]


@dataclass(frozen=True)
class Overlaps:
    """Tests clusters against one source's terms. `members` is (clusters, genes) of 0 and 1."""

    members: sparse.csr_array
    terms: TermSet
    tails: Tails

    @classmethod
    def between(cls, members: sparse.csr_array, terms: TermSet) -> "Overlaps":
        tails = tabulate_tails(members.sum(axis=1), terms.incidence.sum(axis=0), members.shape[1])
        return cls(members, terms, tails)

    @property
    def counts(self) -> Integers:
        """The number of each cluster's genes that carry each term."""
        return np.asarray((self.members @ self.terms.incidence).toarray())

    @property
    def p_values(self) -> Floats:
        return self.tails.p_values(self.counts)

    def shuffled(self, rng: np.random.Generator) -> "Overlaps":
        """Return the same test with the genes' names in a random order."""
        members = self.members[:, rng.permutation(self.members.shape[1])]
        return Overlaps(members, self.terms, self.tails)


def tabulate_tails(cluster_sizes: Integers, term_sizes: Integers, background: int) -> Tails:
    """Compute the hypergeometric tail for every overlap that can occur among `background` genes."""
    log_factorial = gammaln(np.arange(background + 1) + 1)

    def log_choose(n: Integers | int, k: Integers | int) -> Floats:
        is_possible = (k >= 0) & (k <= n)
        k = np.where(is_possible, k, 0)
        log_ways = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
        return np.where(is_possible, log_ways, -np.inf)

    # Terms of one size share their row of each cluster's table.
    distinct_sizes, row_of_term = np.unique(term_sizes, return_inverse=True)
    carriers = distinct_sizes[:, None]
    tables, offsets, used = [np.empty(0)], [], 0
    for drawn in map(int, cluster_sizes):
        overlap = np.arange(drawn + 1)
        ways = log_choose(carriers, overlap) + log_choose(background - carriers, drawn - overlap)
        chances = np.exp(ways - log_choose(background, drawn))
        tails = chances[:, ::-1].cumsum(axis=1)[:, ::-1]
        tables.append((tails / tails[:, :1]).ravel())  # So rounding cannot take a p above 1.
        offsets.append(used + row_of_term * (drawn + 1))
        used += tails.size
    shape = len(cluster_sizes), len(term_sizes)
    return Tails(np.concatenate(tables), np.array(offsets, np.int64).reshape(shape))


def benjamini_hochberg(p: Floats, up_to: float = 1.0) -> Floats:
    """Return the false discovery rates of all entries together, in the shape of `p`.

    Rates above `up_to` are given as 1, which saves sorting most of the p-values.
    """
    flat = p.ravel()
    candidates = np.flatnonzero(flat <= up_to)
    order = candidates[np.argsort(flat[candidates], kind="stable")]
    scaled = flat[order] * flat.size / np.arange(1, len(order) + 1)
    adjusted = np.ones(flat.size)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.where(adjusted <= up_to, adjusted, 1).reshape(p.shape)


def bonferroni(p: Floats) -> Floats:
    """Correct each cluster's p-values for the number of terms, as GO::TermFinder does."""
    return np.minimum(p * p.shape[1], 1)


def enrichment_rules(fdr: float) -> dict[str, Rule]:
    """Return our rule and the rule of each paper, by their names in enrichment_null.tsv."""
    return {
        "fdr": lambda p: benjamini_hochberg(p, up_to=fdr) <= fdr,
        "zhang": lambda p: p < ZHANG_P,
        "gini": lambda p: bonferroni(p) < GINI_BONFERRONI,
    }


def count_hits(rule: Rule, p: Floats) -> tuple[int, int]:
    """Count the clusters that have an enriched term, and the enriched pairs of cluster and term."""
    is_enriched = rule(p)
    return int(is_enriched.any(axis=1).sum()), int(is_enriched.sum())
