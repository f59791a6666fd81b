"""The linear model, against SciPy, statsmodels and exact solutions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from benchmarks.experiments import false_levels
from scipy import stats

from embryomap.errors import InputError
from embryomap.phenotypes.ages import age_column, ages_of
from embryomap.phenotypes.difference import least_p, orders, permuted_p
from embryomap.phenotypes.experiment import Model, share_rescued
from embryomap.phenotypes.linear_model import Design, age_terms
from embryomap.phenotypes.traits import Trait


def design(group, batch=None, covariates=None):
    group = np.asarray(group, int)
    batch = np.zeros(len(group), int) if batch is None else np.asarray(batch)
    return Design(group, batch, np.empty((len(group), 0)) if covariates is None else covariates)


def model(of):
    return Model(np.ones(len(of.group), bool), np.bincount(of.group), of)


def test_two_groups_give_welchs_test_and_pairs_the_paired_one():
    a, b = np.random.default_rng(0).normal(0, [[1], [3]], (2, 12))
    welch = stats.ttest_ind(b[:5], a, equal_var=False)
    found = design([0] * 12 + [1] * 5).contrast(np.append(a, b[:5])[:, None], (-1, 1))
    assert found.p() == pytest.approx(welch.pvalue)
    assert found.difference + found.margin() == pytest.approx(welch.confidence_interval().high)
    pairs = design([0] * 12 + [1] * 12, [*range(12)] * 2)
    paired = pairs.contrast(np.append(a, b)[:, None], (-1, 1))
    assert paired.p() == pytest.approx(stats.ttest_rel(b, a).pvalue)


def test_estimates_and_an_interactions_error_are_statsmodels():
    rng = np.random.default_rng(0)
    group, batch, age = np.arange(40) % 4, rng.integers(3, size=40), rng.uniform(30, 60, 40)
    values = rng.normal(group + batch + age / 10, 1 + group)
    terms = np.column_stack([np.eye(4)[group], np.eye(3)[batch][:, 1:], age_terms(age)])
    theirs, weights = sm.OLS(values, terms).fit(), (1, -1, -1, 1)
    ours = design(group, batch, age_terms(age))
    assert ours.contrast(values[:, None], weights).difference == pytest.approx(
        theirs.params[:4] @ weights
    )
    assert ours.residuals(values) == pytest.approx(theirs.resid)
    assert ours.freedom == pytest.approx(theirs.df_resid)
    robust = sm.OLS(values, terms[:, :4]).fit(cov_type="HC2").t_test(np.array(weights))
    assert design(group).contrast(values[:, None], weights).error == pytest.approx(robust.sd.item())


@pytest.mark.parametrize("has_ages", [False, True])
def test_intervals_cover_under_unequal_spread_and_batches(has_ages):
    rng = np.random.default_rng(0)
    group, batch = np.repeat([0, 0, 1, 1], [15, 5, 2, 3]), np.repeat([0, 1, 0, 1], [15, 5, 2, 3])
    age = rng.uniform(38, 54, 25) + 8 * group
    mean = group + 4 * batch + has_ages * (age / 20) ** 2
    values = rng.normal(mean[:, None], 1 + 2 * group[:, None], (25, 4000))
    found = design(group, batch, age_terms(age) if has_ages else None).contrast(values, (-1, 1))
    assert 0.93 <= np.mean(np.abs(found.difference - 1) <= found.margin()) <= 0.97


def test_a_curved_effect_of_age_is_no_difference():
    age, group = np.append(np.linspace(30, 63, 30), np.linspace(42, 50, 15)), np.arange(45) >= 30
    values = ((age[:, None] - 46) / 10) ** 2
    straight, curved = (design(group, None, terms) for terms in (age[:, None], age_terms(age)))
    assert abs(straight.contrast(values, (-1, 1)).difference) > 0.8
    assert abs(curved.contrast(values, (-1, 1)).difference) < 0.1


def test_permuting_one_place_gives_scipys_exact_test():
    values = np.random.default_rng(0).normal(size=11) + (group := np.arange(11) % 3 == 0)
    exact = stats.permutation_test(
        (values[group], values[~group]),
        lambda a, b: abs(a.mean() - b.mean()),
        alternative="greater",
    )
    (p,) = permuted_p([Trait("", values[:, None], 1)], model(design(group)), 5000, 0)
    assert p == pytest.approx(exact.pvalue)


def test_permuting_with_a_covariate_is_freedman_and_lanes():
    rng = np.random.default_rng(0)
    group = np.arange(16) % 2
    age = rng.normal(group, 1)
    values, of = rng.normal(age + group / 2), design(group, None, age[:, None])
    reduced = sm.OLS(values, sm.add_constant(age)).fit()
    terms = sm.add_constant(np.column_stack([group, age]))
    t = [
        abs(sm.OLS(reduced.fittedvalues + reduced.resid[np.argsort(order)], terms).fit().tvalues[1])
        for order in orders(of, 200, 0)
    ]
    (p,) = permuted_p([Trait("", values[:, None], 1e-4)], model(of), 200, 0)
    assert p == pytest.approx(np.mean(np.array(t) >= t[0]))


@pytest.mark.parametrize("permutations", [50, 5000])
def test_permuting_stays_within_batches(permutations):
    of = design(np.abs(np.arange(20) - 5.5) < 5, np.arange(20) // 10)
    drawn = orders(of, permutations, 0)
    assert (drawn[0] == np.arange(20)).all()
    assert (of.batch[drawn] == of.batch).all()
    assert least_p(of, permutations) == 1 / len(drawn)


def test_with_three_batches_the_tube_is_the_replicate():
    assert false_levels(4000) <= 0.015


def test_the_interval_of_the_share_rescued_covers():
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], 10)
    of = model(design(group))
    shares = [share_rescued(of, rng.normal(np.array([0, 4, 1])[group])) for _ in range(300)]
    share, low, high = np.transpose(shares)
    assert np.median(share) == pytest.approx(0.75, abs=0.03)
    assert 0.93 <= np.mean((low <= 0.75) & (high >= 0.75)) <= 0.99


@pytest.mark.parametrize(
    ("header", "is_age"),
    [("age_min", True), ("Age (h)", True), ("stage", False), ("image", False), ("age_sd", False)],
)
def test_which_columns_are_ages(header, is_age):
    assert (age_column(pd.DataFrame({header: [5, 6]})) == header) == is_age


def test_ages_are_read_as_people_type_them():
    rows = pd.DataFrame({"embryo_id": list("aabc"), "condition": "wt"})
    typed = rows.assign(age=["44,5 min", "", "n/a", " 50"])
    np.testing.assert_array_equal(ages_of(typed), [44.5, 44.5, np.nan, 50])
    with pytest.raises(InputError, match='"b" has "40-50"'):
        ages_of(rows.assign(age=["44", "", "40-50", "50"]))
