"""The one linear model behind every comparison: value = group + batch + covariates + error.

It is fitted by least squares. Each group has an error variance of its own, and the degrees of
freedom are Satterthwaite's, so for two groups alone it is Welch's test, and for batches of one pair
each it is the paired t test. Values are (embryos, places) arrays without NaN. All places share one
design and are fitted at once, which a library that fits one response at a time cannot do.

    design = Design(group, batch, age_terms(ages))
    shift = design.contrast(positions, [-1, 1])  # Group 1 minus group 0.
    sd = np.sqrt((design.residuals(positions) ** 2).sum(axis=0) / design.freedom)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from embryomap.arrays import Booleans, Floats, Integers

CONFIDENCE = 0.95
EMBRYOS_PER_AGE_TERM = 12  # The more embryos there are, the more the curve of age may bend.
MAX_AGE_TERMS = 4
MIN_GROUP_FREEDOM = 0.9  # With less, a group's own spread is unknown.
RANK_TOLERANCE = 1e-9
TINY_VARIANCE = 1e-24  # Keeps a division finite where there is no noise at all.


def age_terms(ages: Floats, known: Floats | None = None) -> Floats:
    """Return the (embryos, terms) basis of a natural cubic spline of age, without its constant.

    The knots lie at quantiles of the `known` ages, which by default are the ages themselves. With
    few embryos the spline is a straight line, and beyond the known ages it always is.
    """
    known = ages if known is None else known
    count = np.clip(len(known) // EMBRYOS_PER_AGE_TERM, 1, MAX_AGE_TERMS)
    knots = np.unique(np.quantile(known, np.linspace(0, 1, count + 1), method="nearest"))
    if len(knots) < 2:
        return np.empty((len(ages), 0))
    if len(knots) == 2:
        return np.asarray((ages - knots[0]) / (knots[1] - knots[0]))[:, None]
    from scipy.interpolate import CubicSpline  # Slow to import.

    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    inside = np.clip(ages, knots[0], knots[-1])
    return np.asarray(spline(inside) + (ages - inside)[:, None] * spline(inside, 1))


def indicators(labels: Integers) -> Floats:
    """Return an (embryos, distinct labels) array, which is 1 where an embryo has the label."""
    return np.asarray(labels[:, None] == np.unique(labels), float)


@dataclass(frozen=True)
class Contrast:
    """At each place: a difference, its standard error, and the error's degrees of freedom."""

    difference: Floats
    error: Floats
    freedom: Floats

    def p(self, beyond: Floats | float = 0.0) -> Floats:
        """Test against a true difference of at most `beyond` (McCarthy and Smyth 2009)."""
        size = np.abs(self.difference)
        near_tail = stdtr(self.freedom, (beyond - size) / self.error)
        far_tail = stdtr(self.freedom, (-beyond - size) / self.error)
        return np.asarray(near_tail + far_tail)

    def chance_of(self, size: Floats | float) -> Floats:
        """Return the chance of seeing a difference of this size where there is none."""
        return np.asarray(2 * stdtr(self.freedom, -size / self.error))

    def margin(self) -> Floats:
        """Return half the width of the confidence interval."""
        return np.asarray(stdtrit(self.freedom, (1 + CONFIDENCE) / 2) * self.error)


@dataclass(frozen=True)
class Design:
    """What the model knows of each embryo. Terms that repeat one another do no harm."""

    group: Integers  # Numbered from 0, without gaps.
    batch: Integers
    covariates: Floats  # (embryos, terms), of which there may be none.

    @cached_property
    def matrix(self) -> Floats:
        """The (embryos, terms) design matrix: groups first, then batches, then covariates."""
        return np.hstack([indicators(self.group), indicators(self.batch), self.covariates])

    @cached_property
    def _solver(self) -> Floats:
        return np.linalg.pinv(self.matrix, RANK_TOLERANCE)

    @cached_property
    def _group_freedom(self) -> Floats:
        leverage = np.einsum("ij,ji->i", self.matrix, self._solver)
        return np.asarray(np.bincount(self.group, 1 - leverage), float)

    @property
    def freedom(self) -> float:
        """The degrees of freedom of the residuals."""
        return float(self._group_freedom.sum())

    def where(self, keep: Booleans) -> "Design":
        return Design(self.group[keep], self.batch[keep], self.covariates[keep])

    def residuals(self, values: Floats) -> Floats:
        """Return what group, batch and covariates leave unexplained."""
        return np.asarray(values - self.matrix @ (self._solver @ values))

    def covariate_effect(self, values: Floats) -> Floats:
        """Return the part of each value that the covariates explain, which averages zero."""
        slopes = self._solver[len(self._solver) - self.covariates.shape[1] :] @ values
        return np.asarray((self.covariates - self.covariates.mean(axis=0)) @ slopes)

    def can_estimate(self, weights: Sequence[float]) -> bool:
        """Say whether this contrast can be told from the other terms, and be given an error."""
        wanted = np.append(weights, np.zeros(len(self._solver) - len(weights)))
        is_identified = np.allclose(wanted @ self._solver @ self.matrix, wanted, atol=1e-6)
        return bool(is_identified and self._group_freedom.min() >= MIN_GROUP_FREEDOM)

    def contrast(self, values: Floats, weights: Sequence[float]) -> Contrast:
        """Estimate a weighted sum of the groups' means. The weights add up to zero."""
        shares = np.asarray(weights) @ self._solver[: len(weights)]  # Of each embryo, in the sum.
        freedom = self._group_freedom[:, None]
        spreads = indicators(self.group).T @ self.residuals(values) ** 2 / freedom
        parts = spreads * np.bincount(self.group, shares**2)[:, None] + TINY_VARIANCE
        variance = parts.sum(axis=0)
        uncertainty = (parts**2 / freedom).sum(axis=0)
        return Contrast(shares @ values, np.sqrt(variance), variance**2 / uncertainty)

    def contrast_of_tubes(
        self, values: Floats, weights: Sequence[float], tube: Integers
    ) -> Contrast:
        """Estimate the contrast with the tube as the replicate, and not the embryo.

        A tube holds embryos of one group and batch, which share the luck of their staining. A few
        tubes may agree by chance, so the error is at least that which the embryos give.
        """
        members = indicators(tube)
        means = members.T @ (values - self.covariate_effect(values)) / members.sum(axis=0)[:, None]
        first = members.argmax(axis=0)
        tubes = Design(self.group[first], self.batch[first], np.empty((len(first), 0)))
        found = tubes.contrast(means, weights)
        error = np.maximum(found.error, self.contrast(values, weights).error)
        return Contrast(found.difference, error, found.freedom)
