"""The one-sided exact test of every cluster against every term, and its corrections.

A gene with more stains joins more clusters, and curators have given it more terms, so the two go
together even if patterns mean nothing. Genes are therefore compared within strata of like numbers
of stains. An overlap is then a sum of hypergeometric counts, one for each stratum, as in the exact
test of Cochran, Mantel and Haenszel. With one stratum, this is the papers' hypergeometric test.

Counts and p-values are (clusters, terms) arrays throughout.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.special import gammaln

from embryomap.annotations import TermSet
from embryomap.arrays import Booleans, Floats, Integers

ZHANG_P = 0.001  # Zhang et al. call a term enriched below this uncorrected p-value.
GINI_BONFERRONI = 0.05  # GINI does so below this p-value after Bonferroni's correction.
MIN_STRATUM_GENES = 20  # A gene that is alone in its stratum would have none to be compared with.

Rule = Callable[[Floats], Booleans]  # A rule says which p-values count as enriched.


@dataclass(frozen=True)
class Tails:
    """A lookup table of P(overlap >= count), for clusters and terms of fixed sizes.

    Shuffling names within strata changes the overlaps but no size, so one table serves them all.
    """

    values: Floats
    offsets: Integers
    """Where the entries of each cluster and term begin in `values`."""

    def p_values(self, counts: Integers) -> Floats:
        return self.values[self.offsets + counts]


@dataclass(frozen=True)
class Overlaps:
    """Tests clusters against one source's terms.

    `members` is (clusters, genes) of 0 and 1, and `strata` has each gene's stratum.
    """

    members: sparse.csr_array
    terms: TermSet
    strata: Integers
    expected: Floats
    tails: Tails

    @classmethod
    def between(cls, members: sparse.csr_array, terms: TermSet, strata: Integers) -> "Overlaps":
        is_in = (strata[:, None] == np.unique(strata)).astype(np.int64)
        drawn, carriers, totals = members @ is_in, terms.incidence.T @ is_in, is_in.sum(axis=0)
        expected = drawn / totals @ carriers.T
        return cls(members, terms, strata, expected, tabulate_tails(drawn, carriers, totals))

    @property
    def counts(self) -> Integers:
        """The number of each cluster's genes that carry each term."""
        return np.asarray(self.members.toarray() @ self.terms.incidence)

    @property
    def p_values(self) -> Floats:
        return self.tails.p_values(self.counts)

    def shuffled(self, rng: np.random.Generator) -> "Overlaps":
        """Return the same test with the genes' names in a random order within each stratum."""
        order = np.arange(len(self.strata))
        for stratum in np.unique(self.strata):
            order[self.strata == stratum] = rng.permutation(order[self.strata == stratum])
        return replace(self, members=self.members[:, order])


def stratify(stain_counts: Integers) -> Integers:
    """Number each gene's stratum. Rare counts of stains share one with their neighbours."""
    counts, genes = np.unique(stain_counts, return_counts=True)
    starts, waiting = [], 0
    for count, size, remaining in zip(counts, genes, genes[::-1].cumsum()[::-1], strict=True):
        if min(waiting, remaining) >= MIN_STRATUM_GENES:
            starts.append(count)
            waiting = 0
        waiting += size
    return np.searchsorted(starts, stain_counts, "right")


def tabulate_tails(drawn: Integers, carriers: Integers, totals: Integers) -> Tails:
    """Compute the tail of every overlap that can occur.

    `drawn` is the (clusters, strata) sizes of the clusters, `carriers` the (terms, strata) sizes of
    the terms, and `totals` the sizes of the strata.
    """
    tables, offsets, used = [np.empty(0)], np.zeros((len(drawn), len(carriers)), np.int64), 0
    for clusters, terms in product(_of_like_size(drawn), _of_like_size(carriers)):
        distinct, row_of_term = np.unique(carriers[terms], axis=0, return_inverse=True)
        chances: Floats = np.ones((len(clusters), len(distinct), 1))
        most = min(drawn[clusters].sum(axis=1).max(), distinct.sum(axis=1).max())
        for stratum, total in enumerate(totals):
            here = _hypergeometric(drawn[clusters, stratum], distinct[:, stratum], total)
            chances = _convolve(chances, here)[..., : most + 1]
        tails = chances[..., ::-1].cumsum(axis=2)[..., ::-1]
        tables.append((tails / tails[..., :1]).ravel())  # So rounding cannot take a p above 1.
        starts = np.arange(0, tails.size, tails.shape[2]).reshape(tails.shape[:2])
        offsets[np.ix_(clusters, terms)] = used + starts[:, row_of_term]
        used += tails.size
    return Tails(np.concatenate(tables), offsets)


def _of_like_size(sizes: Integers) -> list[Integers]:
    """Group the rows whose sums are within a factor of 2, since most need only a short table."""
    magnitudes = np.ceil(np.log2(sizes.sum(axis=1) + 1))
    return [np.flatnonzero(magnitudes == magnitude) for magnitude in np.unique(magnitudes)]


def _hypergeometric(drawn: Integers, carriers: Integers, total: int) -> Floats:
    """Return the (clusters, terms, overlaps) chances of each overlap within one stratum."""
    log_factorial = gammaln(np.arange(total + 1) + 1)

    def log_choose(n: Integers | int, k: Integers) -> Floats:
        is_possible = (k >= 0) & (k <= n)
        k = np.where(is_possible, k, 0)
        log_ways = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
        return np.where(is_possible, log_ways, -np.inf)

    overlap = np.arange(min(drawn.max(), carriers.max()) + 1)
    sizes, row_of_term = np.unique(carriers, return_inverse=True)
    drawn, carriers = drawn[:, None, None], sizes[:, None]
    ways = log_choose(carriers, overlap) + log_choose(total - carriers, drawn - overlap)
    return np.asarray(np.exp(ways - log_choose(total, drawn))[:, row_of_term])


def _convolve(first: Floats, second: Floats) -> Floats:
    """Return the chances of the sum of two counts, whose values run along the last axis.

    An FFT would be quicker, but would lose the small chances that matter here.
    """
    shorter, longer = sorted([first, second], key=lambda chances: chances.shape[2])
    reach = shorter.shape[2] - 1
    padded = np.pad(longer, [(0, 0), (0, 0), (reach, reach)])
    windows = sliding_window_view(padded, reach + 1, axis=2)
    return np.asarray(np.einsum("ctsw,ctw->cts", windows, shorter[..., ::-1].copy()))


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
        "gini": lambda p: p * p.shape[1] < GINI_BONFERRONI,
    }
