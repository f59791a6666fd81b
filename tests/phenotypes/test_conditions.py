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
from embryomap.phenotypes.experiment import Experiment
from embryomap.phenotypes.findings import answers
from embryomap.phenotypes.groups import embryos_by_gene
from embryomap.phenotypes.levels import Brightness, compare_levels


def study(controls, mutants, genes=1):
    return simulate(controls, mutants, [SHAPES["domain"]], genes)


def first(patterns, **options):
    return em.compare_conditions(patterns, **options).summary.iloc[0]


def test_the_interval_of_a_share_is_scipys():
    assert share_interval(5, 20) == pytest.approx(tuple(stats.binomtest(5, 20).proportion_ci()))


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


@pytest.mark.parametrize(("youngest", "oldest"), [(40, 60), (30, 63)])
@pytest.mark.parametrize("left", [0, 1])
def test_real_embryos_that_lack_two_stripes_are_named(shared, left, youngest, oldest):
    eve = benchmark.aged(real_profiles(shared)["eve"], youngest, oldest)
    found = benchmark.real_penetrance(eve, 40, left, with_ages=youngest == 30)
    assert ((found["missed"] == 0) & (found["false"] <= 1)).mean() >= 0.9
    assert not found["differs"].any()


@pytest.mark.parametrize(
    ("batches", "is_finding"), [("aa", True), ("ab", False), (("", ""), False)]
)
def test_a_level_is_a_finding_only_within_batches(batches, is_finding):
    controls = Group(10, gain_spread=0.05, batch=batches[0])
    mutants = replace(controls, gain=0.5, background=0.4, batch=batches[1])
    found = em.compare_conditions(study([controls], [mutants], genes=5)).summary
    assert found["level_ratio"].mean() == pytest.approx(0.5, abs=0.03)
    assert set(found["level_differs"]) == {is_finding}
    assert not found["differs"].any()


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


def test_embryos_that_serve_for_profiles_alone_say_nothing_of_a_ventral_domain():
    patterns = simulate([Group(8)], [Group(10)], [SHAPES["ventral"]], 1)
    patterns.traces.maps[15:] = np.nan
    patterns.traces.profiles["AP"].values[15:] += 1  # Seen from below, the midline is stained.
    rows = patterns.rows.assign(unsure_of=[""] * 15 + ["DV"] * 3)
    patterns = replace(
        patterns.where(rows.index < 15), traces=patterns.traces.with_rows(rows), left_out=rows[15:]
    )
    row = first(patterns)
    assert (row["n_embryos"], row["n_left_out"], row["differs"]) == (7, 3, False)
    assert row["level_ratio"] == pytest.approx(1, abs=0.3)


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
    patterns = em.read_matrix(tmp_path / "m.csv", control="wt")
    found = em.compare_conditions(patterns)
    kept, lost = found.summary.to_dict("records")
    assert kept["batch_confounded"]
    assert (lost["tested"], lost["n_embryos"], lost["n_left_out"]) == (False, 0, 6)
    assert "torn (6)" in " ".join(answers(em.find_boundaries(patterns), found, 0.01))
    assert len(found.differences) == 8
    assert len(list(condition_pages(found))) == 1


def test_the_intervals_of_a_halved_level_cover_it_and_are_narrow():
    mutants = Group(10, gain=0.5, background=0.4, batch="a")
    patterns = study([Group(10, batch="a")], [mutants], genes=200)
    rows = []
    for _, embryos in embryos_by_gene(patterns):  # The tests of patterns would take far longer.
        facts = Experiment("wt").facts(embryos.rows)
        level, _ = Brightness.of(embryos.measurements).level_and_extent(facts)
        rows.append(compare_levels(facts, ["wt", "mutant"], level, None, 0.01)[0])
    found = pd.DataFrame(rows)
    assert 0.93 <= ((found["level_low"] < 0.5) & (found["level_high"] > 0.5)).mean() <= 0.97
    assert (found["level_high"] < 0.7).mean() >= 0.9
