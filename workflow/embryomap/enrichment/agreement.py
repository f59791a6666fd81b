"""Edge agreement: do linked genes share more anatomy terms than other pairs do?"""

import re

import numpy as np
from scipy import sparse

from embryomap.arrays import Floats, Integers
from embryomap.enrichment.terms import TermSet

UNINFORMATIVE = re.compile("no staining|ubiquitous|maternal")


def informative(terms: TermSet) -> sparse.csr_array:
    """The incidence of the terms that name a place."""
    return terms.incidence[:, [i for i, t in enumerate(terms.terms) if not UNINFORMATIVE.search(t)]]


def jaccard_of_pairs(incidence: sparse.csr_array, first: Integers, second: Integers) -> Floats:
    """A pair with no terms scores 0."""
    sizes = incidence.sum(axis=1)
    shared = incidence[first].multiply(incidence[second]).sum(axis=1)
    return np.asarray(shared / np.maximum(sizes[first] + sizes[second] - shared, 1))


def mean_jaccard(incidence: sparse.csr_array) -> float:
    """Over all pairs of different genes."""
    count, sizes, total = incidence.shape[0], incidence.sum(axis=1), 0.0
    for start in range(0, count, 500):
        shared = (incidence[start : start + 500] @ incidence.T).tocoo()
        total += np.sum(shared.data / (sizes[start + shared.row] + sizes[shared.col] - shared.data))
    return float((total - np.count_nonzero(sizes)) / max(count * (count - 1), 1))
