"""Ages, rescues, a second factor, extents and screens, on synthetic profiles and on real ones."""

import numpy as np
import pandas as pd
import pytest
from benchmarks import experiments as bench
from benchmarks import levels
from benchmarks.experiments import domains
from benchmarks.painting import real_outlines
from benchmarks.simulated_embryos import ALONG, Group, as_patterns, simulate
from scipy.special import expit

import embryomap as em
from embryomap.errors import InputError
from embryomap.phenotypes.age_charts import age_chart
from embryomap.phenotypes.comparison_figures import condition_pages
from embryomap.phenotypes.findings import answers
from embryomap.phenotypes.shift_findings import shift_findings, with_domains
from embryomap.phenotypes.stripe_findings import stripe_findings
from embryomap.plotting.chart import Line

TWO = pd.DataFrame({"condition": ["wt"] * 12 + ["mutant"] * 12})
IS_MUTANT = np.arange(24) >= 12


def analysed(patterns, **design):
    """Return the boundaries, the comparison, and the findings as one text."""
    found = em.find_boundaries(patterns, **design)
    comparison = em.compare_conditions(patterns, permutations=500, boundaries=found, **design)
    return found, comparison, "\n".join(answers(found, comparison, 0.01))


def ends(table):
    return table[table["measure"] == "end"]


def ageing(gap, moved=0):
    age = np.tile(np.linspace(38, 54, 12), 2) + gap * IS_MUTANT
    return domains(TWO.assign(age_min=age), 60 - age / 2, 80 - age / 2 + moved * IS_MUTANT)


def test_age_is_no_phenotype_unless_it_is_not_stated():
    patterns = ageing(8)
    found, comparison, text = analysed(patterns)
    assert found.shifts["fdr"].min() > 0.05
    assert not comparison.summary["differs"].any()
    assert "adjusted for age" in text
    found, _, text = analysed(patterns.with_rows(patterns.rows.drop(columns="age_min")))
    assert ends(found.shifts)["shift"].item() == pytest.approx(-4, abs=0.6)
    assert text.count("Ages were taken to be alike") == 1


def test_the_fits_against_age_lie_a_shift_apart():
    found, comparison, _ = analysed(ageing(0, moved=3))
    panel = age_chart(found, comparison, "Kr", "mutant", "wt").panels[2]
    mutant, control = (np.array(mark.y) for mark in panel.marks if isinstance(mark, Line))
    assert mutant - control == pytest.approx(ends(found.shifts)["shift"].item(), abs=0.01)


def test_nothing_is_claimed_where_ages_do_not_overlap():
    found, comparison, text = analysed(ageing(17))
    assert found.shifts["shift"].isna().all()
    assert comparison.summary[["p", "level_ratio", "n_abnormal"]].isna().all(axis=None)
    assert "do not overlap in age" in text


def test_embryos_of_unknown_age_are_left_out_and_counted():
    patterns = ageing(8)
    rows = patterns.rows.assign(age_min=patterns.rows["age_min"].mask(np.arange(24) > 20))
    row = ends(em.find_boundaries(patterns.with_rows(rows)).shifts).iloc[0]
    assert (row["n_embryos"], row["note"]) == (9, "Embryos left out, as their age is unknown: 3.")


def test_a_rescue_is_set_against_both():
    rows = pd.DataFrame({"condition": np.repeat(["wt", "mutant", "rescue"], 12)})
    patterns = domains(rows, np.full(36, 40), np.repeat([60, 64, 61], 12))
    found, comparison, text = analysed(patterns, contrasts=[["rescue", "mutant"]])
    rescue = ends(found.shifts).query("condition == 'rescue'").set_index("versus")
    assert dict(rescue["shift"]) == pytest.approx({"wt": 1, "mutant": -3}, abs=0.5)
    assert rescue["rescued_low"]["mutant"] < 0.75 < rescue["rescued_high"]["mutant"]
    assert "% rescued (95% CI" in text
    assert list(comparison.summary["versus"]) == ["wt", "wt", "mutant"]
    with pytest.raises(InputError, match='no condition "mut"'):
        em.find_boundaries(patterns, contrasts=[["rescue", "mut"]])


def test_a_second_factor_gives_the_interaction():
    is_warm = np.arange(24) % 2 == 1
    rows = TWO.assign(temperature=25 + 4 * is_warm, batch=np.where(is_warm, "warm", "cool"))
    patterns = domains(rows, np.full(24, 40), 60 + is_warm + IS_MUTANT * (2 + 3 * is_warm))
    found, comparison, text = analysed(
        patterns, second_factor={"column": "temperature", "control": 25}
    )
    row = ends(found.interactions).iloc[0]
    assert row["low"] < 3 < row["high"]
    assert ends(found.shifts)["shift"].item() == pytest.approx(2, abs=0.7)
    assert list(comparison.summary["n_embryos"]) == [6]
    assert "between 29 and 25" in text


def test_a_boundary_that_is_fixed_in_um_has_not_moved_in_um():
    length = np.where(IS_MUTANT, 450, 500) + np.tile(np.linspace(-5, 5, 12), 2)
    found, _, text = analysed(domains(TWO.assign(length_um=length), 2e4 / length, 3e4 / length))
    row = ends(found.shifts).iloc[0]
    assert row["shift"] == pytest.approx(6.7, abs=0.6)
    assert abs(row["shift_um"]) < 3
    assert "the eggs are 50 µm shorter" in text


def test_seen_from_above_a_boundary_moves_from_the_midline():
    found = em.find_boundaries(domains(TWO, np.full(24, 40), 60 + 3 * IS_MUTANT))
    across = ends(with_domains(found.shifts, found.stripes, "wt")).assign(axis="DV")
    assert "% of egg width further from the midline" in shift_findings(across, "dorsal")[0].sentence


@pytest.mark.parametrize(
    ("wild", "mutant", "word"),
    [
        (
            lambda x, y: expit(x - 30) * expit(60 - x),
            lambda x, y: expit(x - 40) * expit(50 - x),
            "narrower",
        ),
        (lambda x, y: expit(x - 30) * expit(60 - x), lambda x, y: np.ones_like(x), "expanded"),
        (lambda x, y: expit((y - 68) / 2), lambda x, y: expit((y - 76) / 2), "narrower"),
    ],
)
def test_a_domain_of_another_size_keeps_its_level(wild, mutant, word):
    style = {"gain_spread": 0.03, "noise": 0.03, "batch": "May"}
    changed = Group(12, lambda _: lambda x, y: mutant(x, y) + 0 * x * y, **style)
    patterns = simulate([Group(12, **style)], [changed], [lambda x, y: wild(x, y) + 0 * x * y], 1)
    row = em.compare_conditions(patterns, permutations=500).summary.iloc[0]
    assert 0.9 <= row["level_ratio"] <= 1.1
    assert word in row["change"]


@pytest.mark.parametrize("case", levels.CASES)
def test_a_painted_domain_of_another_size_keeps_its_level(shared, case):
    row = levels.resized(real_outlines(shared, 5), case, fluorescent=True, count=5)
    assert 0.9 <= row["level_ratio"] <= 1.1
    assert ("expanded" if case == "filling the embryo" else "narrower") in row["change"]


def test_a_gradient_has_no_position_and_is_told_by_its_two_parameters():
    rng = np.random.default_rng(0)
    lengths = rng.normal(20, 1, (24, 1)) + 5 * IS_MUTANT[:, None]
    furrow = 1 - 0.4 * np.exp(-0.5 * ((ALONG - 35 + 5 * IS_MUTANT[:, None]) / 1.5) ** 2)
    values = np.exp(-ALONG / lengths) * furrow * np.where(IS_MUTANT, 0.5, 1)[:, None]
    values += rng.normal(0.05, 0.005, values.shape)
    _, comparison, text = analysed(as_patterns(TWO.assign(gene="bcd", batch="May"), values))
    assert "position" not in comparison.summary["change"].item()
    amplitude, length = text.splitlines()[:2]
    assert "the bcd gradient has \N{MULTIPLICATION SIGN}0.50 the amplitude" in amplitude
    assert "the bcd gradient has a decay length of 2" in length
    assert "no clear difference" not in text
    assert "as bright" not in text


def test_seen_from_above_a_lost_domain_lies_from_side_to_side():
    found = em.find_boundaries(domains(TWO, 20 + 50 * IS_MUTANT, 24 + 71 * IS_MUTANT))
    (finding,) = stripe_findings(found.stripes.assign(axis="DV"), "wt", "ventral")
    assert finding.sentence.startswith("mutant: Kr, from side to side, lacks the domain at 19 to")


def test_a_screen_tells_and_draws_its_hits_alone():
    _, comparison, text = analysed(bench.screen(8, 2))
    assert set(comparison.overview.query("hit")["condition"]) == {"line000", "line001"}
    assert text.startswith("2 of 8 conditions differ from wt")
    assert "line005" not in text
    ranked, _ = condition_pages(comparison)
    assert ranked.axes[0].get_yticklabels()[0].get_text().startswith("* line00")


def test_real_wild_types_eight_minutes_apart(shared):
    real = bench.real_profiles(shared)
    for clock in ((), ("run", "prd")):
        assert bench.shifted(bench.across_a_gap(real, 0, 0, clock), clock).empty
        assert bench.finds_stripe(real, 0, clock)
