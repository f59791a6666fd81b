"""The rules by which a term counts as enriched, and what they give by chance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.enrichment.hypergeometric import (
    Tails,
    benjamini_hochberg,
    bonferroni,
    overlaps,
    tabulate_tails,
)
from embryomap.enrichment.terms import TermSet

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
