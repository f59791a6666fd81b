"""Find where the genes of each anatomy term are expressed, and which term explains each domain.

Organs share genes, so the genes of the brain, taken alone, also light up the nerve cord. All terms
are therefore weighed together, in one regression over the genes. A term's effect is then what its
genes show beyond what their other terms account for.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from embryomap.arrays import Booleans, Floats
from embryomap.mesh.cells import Cells

# The ridge penalties, in genes. The first lets terms that nearly always go together share their
# effect. The noise is read from a fit with the second, so that shrinkage does not count as noise.
PENALTY = 10
NOISE_PENALTY = 1
FALSE_NAME_RATE = 0.05  # The chance of any name in a map, if terms are unrelated to patterns.
TERRITORY_LEVEL = 0.4  # A territory is where a term's effect exceeds this share of its peak.
MIN_SHARE_INSIDE = 0.5  # This much of a domain must lie in the territory that it is named for.
MIN_SHARE_CONNECTED = 0.75  # This much of the territory must be in pieces that reach the domain.


@dataclass(frozen=True)
class TermRegression:
    """A ridge regression of any measure of the genes on all of their terms at once."""

    design: Floats  # The (genes, terms) incidence, centred.

    @classmethod
    def on(cls, incidence: Booleans) -> "TermRegression":
        return cls(incidence - incidence.mean(axis=0))

    def effects(self, measures: Floats) -> Floats:
        """Return the (terms, measures) coefficients for (genes, measures) values."""
        return self._solver(PENALTY) @ measures

    def z(self, measures: Floats) -> Floats:
        """Return the `effects` in units of their standard errors.

        The error is the larger of the usual one and the sandwich estimate (HC3). The latter keeps
        one or two outstanding genes from deciding for their whole term.
        """
        close_fit = self._solver(NOISE_PENALTY)
        residuals = measures - measures.mean(axis=0) - self.design @ (close_fit @ measures)
        leverage = np.sum(self.design * close_fit.T, axis=1, keepdims=True) + 1 / len(measures)
        pooled = np.sum(residuals**2, axis=0) / np.sum(1 - leverage)
        weights = self._solver(PENALTY) ** 2
        usual = weights.sum(axis=1, keepdims=True) * pooled
        errors = np.sqrt(np.maximum(usual, weights @ (residuals / (1 - leverage)) ** 2))
        return np.asarray(self.effects(measures) / np.where(errors > 0, errors, np.inf))

    def _solver(self, penalty: float) -> Floats:
        gram = self.design.T @ self.design
        return np.linalg.solve(gram + penalty * np.eye(len(gram)), self.design.T)


def z_needed(tests: int) -> float:
    """Return the z that a name needs, by Bonferroni's correction over all terms and domains."""
    return float(-ndtri(FALSE_NAME_RATE / tests))


def territory_of(effect: Floats) -> Booleans:
    """Return a term's territory, given its effect at each location."""
    return np.asarray(effect > TERRITORY_LEVEL * effect.max())


def lies_in(cells: Cells, domain: Booleans, effect: Floats) -> bool:
    """Check that a domain is mostly inside a term's territory, most of which is connected to it.

    Foregut genes are in the hindgut too, and patterns alone cannot tell which of the two is meant.
    The two ends of the midgut count as one place, since a weaker effect joins them.
    """
    territory = territory_of(effect)
    if territory[domain].mean() < MIN_SHARE_INSIDE:
        return False
    if not cells.placed:
        return True
    pieces = cells.pieces((effect > TERRITORY_LEVEL / 2 * effect.max()).astype(int))
    connected = sum(territory[piece].sum() for piece in pieces if domain[piece].any())
    return bool(connected >= MIN_SHARE_CONNECTED * territory.sum())
