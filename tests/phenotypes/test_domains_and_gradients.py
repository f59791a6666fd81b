"""Which domains an embryo has, which are the control's, gradients, and precision."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from benchmarks.boundaries import PERCENT, as_given, bump, domain, measure, named_rows, noisy
from scipy import stats
from scipy.ndimage import gaussian_filter1d

import embryomap as em
from embryomap.patterns import CORTEX, Patterns, Profile
from embryomap.phenotypes.boundary_charts import boundary_chart
from embryomap.phenotypes.boundary_figures import boundary_pages
from embryomap.phenotypes.stripe_findings import stripe_findings
from embryomap.phenotypes.stripe_matching import _sums_over_pairings
from embryomap.plotting.chart import Line

JITTER = np.linspace(-1, 1, 10)
SEVEN = 30 + 8.0 * np.arange(7)


def study(wild, mutant, read=None):
    rows = named_rows("g", ["wt"] * len(wild) + ["mutant"] * len(mutant))
    return (read or noisy(0.02))(rows, np.array([*wild, *mutant]))


def domains(*edges):
    return sum(domain(start + JITTER, end + JITTER, 1) for start, end in edges)


def with_facts(traces, **facts):
    rows = traces.rows.assign(**facts)
    values = np.zeros((len(rows), 1))
    return Patterns.from_rows(rows, ["all"], values, control="wt", traces=traces.with_rows(rows))


def test_the_sum_over_pairings_is_that_of_listing_them():
    first, last = np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2])
    odds, total = np.random.default_rng(0).random((4, 3)), 0
    for count in range(4):
        for own in map(list, combinations(range(4), count)):
            if (first[own][1:] > last[own][:-1]).all():
                total += sum(odds[own, list(k)].prod() for k in combinations(range(3), count))
    assert _sums_over_pairings(first, last, odds)[-1, -1] == pytest.approx(total)


def test_a_small_domain_in_a_large_ones_place_is_described_and_gets_no_shift():
    found = measure(study(domains((10, 47), (75, 88)), domains((5, 20), (75, 88))))
    assert [finding.sentence for finding in stripe_findings(found.stripes, "wt")] == [
        "mutant: g lacks the domain at 10 to 47%; it has a domain at 5 to 20% in 10 of 10 embryos "
        "(control: 0 of 10)."
    ]
    assert set(found.shifts.dropna(subset="shift")["stripe"]) == {"2"}


@pytest.mark.parametrize("end", [37, 57])
def test_a_domain_whose_edge_moves_by_ten_points_is_the_same_one(end):
    found = measure(study(domains((10, 47), (75, 88)), domains((10, end), (75, 88))))
    shift = found.shifts.query("stripe == '1' and measure == 'end'")["shift"].item()
    assert shift == pytest.approx(end - 47, abs=0.3)


def test_a_pale_pattern_is_still_the_controls():
    wild, pale = ([bump(SEVEN + by + at, 1.5).sum(axis=0) for at in JITTER] for by in (0, 2))
    found = measure(study(wild, 0.15 * np.array(pale), as_given))
    assert found.shifts.query("measure == 'peak'")["shift"].tolist() == pytest.approx([2] * 7, 0.01)


@pytest.mark.parametrize(("depths", "count"), [(np.linspace(0, 0.3, 10), 1), ([0.3] * 10, 2)])
def test_a_shallow_dip_parts_a_domain_only_if_the_embryos_agree_on_it(depths, count):
    values = domains((20, 44)) * (1 - np.array(depths)[:, None] * bump(32 + JITTER, 2))
    stripes = measure(study(values, values[::-1], as_given)).stripes
    assert list(stripes["n_showing"]) == [10] * 2 * count


def test_unstained_embryos_have_no_stripes_even_with_smooth_noise():
    noise = gaussian_filter1d(np.random.default_rng(0).normal(size=(40, 200)), 1.5)
    stained = [bump(SEVEN + at, 1.5).sum(axis=0) for at in JITTER]
    found = measure(study([*stained, *(0.5 + noise[:3] / 3)], 0.5 + noise[3:] / 3, as_given))
    assert set(found.boundaries["image"]) == {f"embryo{n}" for n in range(10)}


def test_stripes_that_come_with_age_are_not_lost_in_a_younger_group():
    young, old = domains((30, 40)), domains((30, 40), (60, 70))
    traces = study([*young[:5], *old, *old], [*young, *old[:3]])
    ages = [*np.linspace(30, 40, 5), *np.linspace(45, 60, 20), *np.linspace(30, 40, 10), 44, 44, 44]
    assert "lost" in set(measure(traces).stripes["change"])
    assert set(em.find_boundaries(with_facts(traces, age=ages)).stripes["change"]) == {""}


def test_a_figure_leaves_out_what_two_embryos_show():
    mutant = domains((30, 40))
    mutant[:2] += domains((60, 70), (85, 92))[:2]
    chart = boundary_chart(measure(study(domains((30, 40), (60, 70)), mutant)), "g", "AP")
    assert chart.panels[0].marks[-1].texts == ["n = 10"] * 12
    assert "g along the AP axis, in wt, mutant" in chart.title


@pytest.mark.parametrize("source", [0, 100])
def test_a_gradient_with_a_furrow_has_two_parameters_and_no_stripes(source):
    lengths, amplitudes = np.tile(20 + JITTER, 2), np.repeat([4e-3, 2e-3], 10)
    values = amplitudes[:, None] * np.exp(-np.abs(PERCENT - source) / lengths[:, None]) + 1e-4
    exact = measure(study(values[:10], values[10:], as_given))
    columns = ["decay_length", "decay_length_um", "amplitude"]
    expected = np.column_stack([lengths, 5 * lengths, amplitudes])
    np.testing.assert_allclose(exact.boundaries[columns], expected, rtol=2e-3)

    values *= 1 - 0.7 * bump(np.full(20, abs(35.0 - source)), 1.5)
    found = measure(study(values[:10], values[10:], as_given))
    assert list(found.boundaries["stripe"]) == ["gradient"] * 20
    panel = boundary_chart(found, "g", "AP", traces=found.sources["traces"]).panels[0]
    assert panel.y.is_log
    assert [mark.is_dashed for mark in panel.marks if isinstance(mark, Line)].count(True) == 10
    assert len(list(boundary_pages(found))) == 1


@pytest.mark.parametrize(("end", "softness"), [(12, 1.5), (18, 3), (45, 6)])
def test_a_soft_domain_at_a_tip_is_no_gradient(end, softness):
    found = measure(study(domain(JITTER - 200, JITTER + end, softness), []))
    assert set(found.boundaries["stripe"]) == {"1"}


def test_a_dark_rim_is_no_domain():
    found = measure(study(domains((30, 40)) + (PERCENT < 1.5), []))
    assert list(found.stripes["domain"]) == ["the domain at 30 to 40%"]


def test_the_cortices_of_a_section_are_no_stripes():
    traces = study(domains((8, 16), (84, 92)), [])
    across = replace(traces, profiles={"DV": Profile(PERCENT, traces.profiles["AP"].values)})
    assert len(measure(across).boundaries) == 20
    assert measure(replace(across, band=CORTEX)).boundaries.empty


def test_precision_is_what_age_and_batch_leave_and_the_slope_is_scipys():
    rng = np.random.default_rng(0)
    ages, batches, lengths = rng.uniform(30, 60, 80), np.arange(80) % 2, rng.normal(500, 20, 80)
    starts = 30 + 0.2 * (ages - 45) + 2 * batches + rng.normal(0, 0.5, 80)
    traces = study(domain(starts, 100 * 300 / lengths, 1), [], as_given)
    facts = {"age": ages, "batch": batches.astype(str), "length_um": lengths}
    start, _, end = em.find_boundaries(with_facts(traces, **facts)).precision.itertuples()
    assert start.low < 0.5 < start.high < 0.7
    assert (start.sd_unadjusted > 1.5, start.adjusted_for) == (True, "age, batch")
    assert start.slope_low < 0 < start.slope_high
    assert end.slope == pytest.approx(end.slope_if_fixed, rel=0.03)

    found = em.find_boundaries(with_facts(traces, length_um=lengths))
    line = stats.linregress(lengths / 100, found.boundaries["start"])
    margin = stats.t.ppf(0.975, 78) * line.stderr
    assert found.precision.loc[0, ["slope", "slope_high"]].tolist() == pytest.approx(
        [line.slope, line.slope + margin], abs=3e-3
    )
