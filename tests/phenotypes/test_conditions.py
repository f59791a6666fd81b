"""Pattern, level and penetrance against the control, on simulated embryos and on real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from benchmarks import conditions as benchmark
from benchmarks.simulated_embryos import SHAPES, Group, real_profiles, simulate
from scipy import stats

import embryomap as em
from embryomap.phenotypes.abnormality import share_interval
from embryomap.phenotypes.comparison_figures import abnormal_pages, condition_pages
from embryomap.phenotypes.difference import contrast, least_p, relabelled_p, relabellings
from embryomap.phenotypes.findings import comparison_findings
from embryomap.phenotypes.traits import Trait


def study(controls, mutants, genes=1):
    return simulate(controls, mutants, [SHAPES["domain"]], genes)


def first(patterns, **options):
    return em.compare_conditions(patterns, **options).summary.iloc[0]


def test_one_place_gives_scipys_tests():
    values = np.random.default_rng(0).normal(size=11) + (is_other := np.arange(11) < 4)
    groups, batch = (values[is_other], values[~is_other]), np.zeros(11, int)
    exact = stats.permutation_test(
        groups, lambda a, b: abs(a.mean() - b.mean()), alternative="greater"
    )
    labels = relabellings(is_other, batch, 5000, None)
    assert relabelled_p([Trait("", values[:, None], 1)], labels, batch)[0] == pytest.approx(
        exact.pvalue
    )
    welch, ours = (
        stats.ttest_ind(*groups, equal_var=False),
        contrast(values[:, None], is_other, batch),
    )
    assert ours.p() == pytest.approx(welch.pvalue)
    assert ours.difference + ours.margin() == pytest.approx(welch.confidence_interval().high)
    assert share_interval(5, 20) == pytest.approx(tuple(stats.binomtest(5, 20).proportion_ci()))


@pytest.mark.parametrize("permutations", [50, 5000])
def test_relabelling_stays_within_batches(permutations):
    batch, is_other = np.arange(20) // 10, np.abs(np.arange(20) - 5.5) < 5
    labels = relabellings(is_other, batch, permutations, np.random.default_rng(0))
    assert (labels[0] == is_other).all()
    assert set(labels[:, :10].sum(axis=1)) == {9}
    assert least_p(is_other, batch, permutations) == 1 / len(labels)


@pytest.mark.parametrize("name", benchmark.UNCHANGED)
def test_what_is_no_change_of_pattern_does_not_differ(name):
    case = benchmark.UNCHANGED[name]
    assert benchmark.differing(case.patterns(len(case.shapes))) == 0


@pytest.mark.parametrize("name", benchmark.CHANGED)
def test_a_change_of_pattern_differs(name):
    case = benchmark.CHANGED[name]
    assert benchmark.differing(case.patterns(len(case.shapes))) == 1


def test_embryos_that_lie_far_outside_a_few_controls_are_abnormal():
    close = Group(8, jitter=0.4, local_jitter=0.1, noise=0.02)
    found = em.compare_conditions(study([close], [replace(close, shift=4)], genes=5)).summary
    assert (found["n_abnormal"].median(), found["n_control_abnormal"].max()) == (8, 0)


def test_noise_makes_no_embryo_abnormal():
    found = em.compare_conditions(benchmark.UNCHANGED["5 noisier mutants"].patterns(10)).summary
    assert found["n_abnormal"].sum() <= 1


@pytest.mark.parametrize("left", [0, 1])
def test_real_embryos_that_lack_two_stripes_are_named(shared, left):
    eve = real_profiles(shared)["eve"]
    found = benchmark.real_penetrance(eve[(eve.index >= 40) & (eve.index <= 60)], 40, left)
    assert ((found["missed"] == 0) & (found["false"] <= 1)).mean() >= 0.85
    assert not found["differs"].any()


@pytest.mark.parametrize(
    ("batches", "is_finding"), [("aa", True), ("ab", False), (("", ""), False)]
)
def test_a_level_is_a_finding_only_within_batches(batches, is_finding):
    row = first(
        study(
            [Group(10, batch=batches[0])], [Group(10, gain=0.5, background=0.4, batch=batches[1])]
        )
    )
    assert row["level_low"] < 0.5 < row["level_high"] < 0.7
    assert (row["level_differs"], row["differs"]) == (is_finding, False)


def test_levels_are_not_compared_between_dyes():
    patterns = study([Group(6)], [Group(6, gain=0.5)])
    row = first(patterns.with_rows(patterns.rows.assign(dye=patterns.rows["condition"])))
    assert row["tested"]
    assert np.isnan(row["level_ratio"])


def test_a_reference_channel_takes_out_the_slides_gain():
    patterns = study([Group(6, gain_spread=0)], [Group(6, gain=0.5, gain_spread=0)], genes=2)
    rows = patterns.rows.drop(columns="embryo_id").assign(
        image=[str(n) for n in range(12)] * 2, channel=patterns.rows["gene"]
    )
    patterns = patterns.with_rows(rows, traces=patterns.traces.with_rows(rows))
    assert first(patterns, reference_gene="g001")["level_ratio"] == pytest.approx(1, abs=0.1)
    unmet = first(patterns, reference_gene="DAPI")
    assert (unmet["level_ratio"], unmet["level_relative"]) == (pytest.approx(0.5, abs=0.1), False)
    assert 'lacks the reference gene "DAPI"' in unmet["note"]


def test_embryos_that_are_sure_of_anterior_alone_count():
    patterns = study([Group(8)], [Group(8, shift=6)])
    patterns.traces.maps[8:] = np.nan
    rows = patterns.rows.assign(unsure_of=[""] * 8 + ["DV"] * 8)
    patterns = replace(
        patterns.where(rows.index < 8), traces=patterns.traces.with_rows(rows), left_out=rows[8:]
    )
    found = em.compare_conditions(patterns)
    row = found.summary.iloc[0]
    assert (row["n_embryos"], row["change"]) == (8, "AP position")
    assert len([*condition_pages(found), *abnormal_pages(found)]) == 2


def test_a_matrix_carries_its_batches_and_an_excluded_gene_keeps_its_row(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((24, 4))).add_prefix("p")
    table = table.assign(
        image=[f"i{n}" for n in range(24)],
        gene=np.repeat(["a", "b"], 12),
        condition=(["wt"] * 6 + ["m"] * 6) * 2,
        batch=(["May"] * 6 + ["June"] * 6) * 2,
        exclude=[""] * 18 + ["torn"] * 6,
    )
    table.to_csv(tmp_path / "m.csv", index=False)
    found = em.compare_conditions(em.read_matrix(tmp_path / "m.csv", control="wt"))
    kept, lost = found.summary.to_dict("records")
    assert kept["batch_confounded"]
    assert (lost["tested"], lost["n_embryos"], lost["n_left_out"]) == (False, 0, 6)
    assert "torn (6)" in list(comparison_findings(found.summary, 0.01))[-1]
    assert len(found.differences) == 8
    assert len(list(condition_pages(found))) == 1
