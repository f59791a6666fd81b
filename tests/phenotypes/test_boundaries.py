"""Stripes and their shifts, on synthetic profiles and on real ones."""

from dataclasses import replace

import numpy as np
import pytest
from benchmarks import boundaries as bench
from benchmarks.boundaries import PERCENT, as_given, bump, domain, measure, named_rows, noisy
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from embryomap.errors import InputError
from embryomap.patterns import Profile
from embryomap.phenotypes.boundary_charts import boundary_chart
from embryomap.phenotypes.boundary_figures import boundary_pages
from embryomap.phenotypes.shift_findings import shift_findings, with_domains
from embryomap.phenotypes.stripe_counts import fisher_p
from embryomap.phenotypes.stripe_findings import stripe_findings
from embryomap.plotting.chart import Dots

SEVEN = 30 + 8.0 * np.arange(7)


def study(wild, mutant):
    rows = named_rows("eve", ["wt"] * len(wild) + ["mutant"] * len(mutant))
    return noisy(0.02)(rows, np.array([*wild, *mutant]))


def striped(peaks, count=10):
    return [bump(np.array(peaks) + by, 1.5).sum(axis=0) for by in np.linspace(-0.5, 0.5, count)]


def first_shift(shifts, stripes):
    return shift_findings(with_domains(shifts, stripes, "wt"), "lateral")[0].sentence


def test_known_boundaries_come_back():
    errors = bench.known_shapes(noisy(), 60).set_index("measure")
    assert (errors["found"] == 1).all()
    assert errors["bias"].abs().max() < 0.3
    assert errors["sd"].drop("decay_length").max() < 0.4


def test_a_domain_at_a_tip_has_no_edge_there_and_is_no_gradient():
    traces = study(domain(np.array([-99.0, 70]), np.array([40.0, 199]), 2), [])
    dv = traces.with_rows(traces.rows.assign(gene=["a", "b"], height_um=200.0))
    found = measure(replace(dv, profiles={"DV": traces.profiles["AP"]})).boundaries
    expected = [[np.nan, 80, np.nan, np.nan], [140, np.nan, np.nan, np.nan]]
    np.testing.assert_allclose(
        found[["start_um", "end_um", "width", "decay_length"]], expected, atol=0.6
    )


@pytest.mark.parametrize("level", [0, 1])
def test_noise_and_uneven_tissue_have_no_stripes(level):
    rng = np.random.default_rng(0)
    tissue = 1 + 0.2 * gaussian_filter1d(rng.normal(size=(100, 200)), 10)
    values = level * tissue * np.minimum(0.5 + (50 - abs(PERCENT - 50)) / 10, 1)
    values += rng.normal(0, 0.02, values.shape)
    assert measure(as_given(named_rows("a", ["wt"] * 100), values)).boundaries.empty


def test_what_was_not_seen_is_not_measured():
    values = domain(np.full(3, 30.0), np.full(3, 60.0), 1)
    values[0], values[1, 50:70] = np.nan, np.nan
    found = measure(as_given(named_rows("a", ["wt"] * 3), values))
    np.testing.assert_allclose(
        found.boundaries[["start", "end"]], [[np.nan, 60], [30, 60]], atol=0.1
    )
    assert found.stripes["n_embryos"].tolist() == [2]


@pytest.mark.parametrize("profiles", [{}, {"AP": Profile(PERCENT[:3], np.ones((2, 3)))}])
def test_a_study_without_profiles_keeps_its_pairs(profiles):
    traces = replace(study(striped(SEVEN, 1), striped(SEVEN, 1)), profiles=profiles)
    found = measure(traces, listing=traces.rows.assign(condition=["mutant", "rejected"]))
    assert found.shifts["condition"].tolist() == ["mutant", "rejected"]
    assert "No embryo" in found.shifts["note"][1]
    assert len(list(boundary_pages(found))) == 1


@pytest.mark.parametrize(
    ("peaks", "changes", "shift"),
    [
        (np.delete(SEVEN, 0), {"1": "lost"}, 0),
        (np.delete(SEVEN, [2, 4]) - 2, {"3": "lost", "5": "lost"}, -2),
        ([15, *SEVEN], {"8": "extra"}, 0),
        ([*np.delete(SEVEN, 2), 90], {"3": "lost", "8": "extra"}, 0),
        (SEVEN - 6, {}, -6),
    ],
)
def test_stripes_keep_their_numbers(peaks, changes, shift):
    found = measure(study(striped(SEVEN), striped(peaks)))
    changed = found.stripes.query("change != ''")
    assert dict(zip(changed["stripe"], changed["change"], strict=True)) == changes
    moves = found.shifts.query("measure == 'peak'").set_index("stripe")["shift"]
    assert list(moves.index) == list("1234567")
    np.testing.assert_allclose(moves.drop(list(changes), errors="ignore"), shift, atol=0.2)


def test_a_loss_in_a_minority_is_counted_and_told():
    found = measure(study(striped(SEVEN, 20), striped(SEVEN, 15) + striped(SEVEN[2:], 5)))
    told = "mutant: eve lacks stripes 1 and 2 at 30 and 38% in 5 of 20 embryos (control: 0 of 20)."
    assert stripe_findings(found.stripes, "wt")[0].sentence == told


def test_a_domain_that_runs_to_a_tip_is_told_by_its_edge():
    ends = np.repeat([47.0, 44.0], 10) + np.tile(np.linspace(-1, 1, 10), 2)
    rows = named_rows("hb", ["wt"] * 10 + ["mutant"] * 10)
    found = measure(as_given(rows, domain(ends - 200, ends, 1.5)))
    assert "ends 3.0% of egg length further anterior" in first_shift(found.shifts, found.stripes)


def test_a_lone_domain_moves_far_and_is_told_and_drawn():
    found = measure(study(striped([52]), striped([40])))
    told = first_shift(found.shifts.query("measure == 'peak'"), found.stripes)
    assert told.startswith(
        "mutant: the eve domain at 50 to 54% peaks 12.0% of egg length further anterior than in wt "
        "(95% CI 11.7 to"
    )
    marks = boundary_chart(found, "eve", "AP").panels[0].marks
    assert [len(mark.embryos) for mark in marks if isinstance(mark, Dots)] == [10] * 8
    assert len(list(boundary_pages(found))) == 1


def test_a_gradient_shifts_its_decay_length():
    wild, mutant = ([np.exp(-PERCENT / length)] * 10 for length in (20, 15))
    shifts = measure(study(wild, mutant)).shifts.set_index("measure")
    assert shifts["shift"]["decay_length"] == pytest.approx(-5, abs=0.5)


def test_named_stripes_alone_are_measured():
    traces = study(striped(SEVEN), striped(SEVEN + 1))
    found = measure(traces, stripes={"eve": {"AP": {"second": [34, 42], "head": [0, 10]}}})
    assert set(found.boundaries["stripe"]) == {"second"}
    peaks = found.shifts.query("measure == 'peak'")
    np.testing.assert_allclose(peaks[["control", "shift"]], [[np.nan] * 2, [38, 1]], atol=0.1)


@pytest.mark.parametrize(
    ("stripes", "message"),
    [
        ({"Eve": {}}, 'no row has the gene "Eve"'),
        ({"eve": {"AP": {1: [40, 30]}}}, "rising"),
        ({"eve": {"AP": {1: [30, 40], 2: [35, 50]}}}, "overlap"),
    ],
)
def test_bad_windows_are_refused(stripes, message):
    with pytest.raises(InputError, match=message):
        measure(study(striped(SEVEN), []), stripes=stripes)


def test_a_batch_makes_no_shift_and_is_named_where_it_could():
    traces = study(striped([50], 9) + striped([54], 3), striped([50], 3) + striped([54], 9))
    batches = dict(zip(traces.rows["image"], "a" * 9 + "bbbaaa" + "b" * 9, strict=True))
    assert measure(traces).shifts["fdr"].min() < 0.05 < measure(traces, batches).shifts["fdr"].min()
    apart = dict(zip(traces.rows["image"], traces.rows["condition"], strict=True))
    assert measure(traces, apart).shifts["batch_confounded"].all()


def test_too_few_embryos_keep_their_row():
    shifts = measure(study(striped([50]), striped([52], 2))).shifts
    assert set(shifts["note"]) == {"Too few embryos to test: 2 against 10."}
    assert shifts["p"].isna().all()


def test_fishers_test_is_scipys():
    assert fisher_p(15, 20, 20, 20) == pytest.approx(stats.fisher_exact([[15, 5], [20, 0]]).pvalue)


def test_a_shift_of_two_points_is_found():
    ends = bench.simulated_shifts(noisy(), 40, (15, 15), (1, 1), 2)
    assert (ends["fdr"] <= 0.05).sum() >= 36


def test_real_profiles(shared):
    embryos, shifts = bench.kruppel(noisy(), shared)
    assert (embryos[["start", "end"]].abs() <= 0.5).mean().min() > 0.95
    assert (shifts.abs() < 0.5).all(axis=None)
    assert bench.seven_stripes(noisy(), shared).mean() >= 0.9
