"""Petkova et al.'s maternal mutants read as their raw profiles show them."""

import pytest
from benchmarks.boundaries import false_changes

import embryomap as em
from embryomap.phenotypes.age_charts import age_chart
from embryomap.phenotypes.findings import answers


@pytest.fixture(scope="module")
def petkova(shared):
    patterns = em.read_matrix(
        shared / "petkova2019/profiles.tsv.gz", positions="percent", control="wt"
    )
    found = em.find_boundaries(patterns)
    comparison = em.compare_conditions(patterns, permutations=500, boundaries=found)
    return found, comparison, answers(found, comparison, 0.01)


def about(sentences, condition, gene):
    return [s for s in sentences if s.startswith(f"{condition}:") and f" {gene} " in s]


def test_each_genotype_leads_with_its_largest_change(petkova):
    leading = dict(sentence.split(": ", 1) for sentence in petkova[2][:5])
    assert leading["bcdE1"].startswith(
        "hb lacks the domain at 18 to 48%; it has a domain at 12 to 25%"
    )
    assert leading["bcd_tsl"].startswith("hb has lost the pattern")
    assert leading["bcd_nos_tsl"].startswith("Kr is expanded throughout")
    assert leading["bcd_osk"].startswith("kni has lost the pattern")
    assert leading["bcd_only_germline_clones"].startswith("gt has a domain at 66 to 100%")


def test_every_gene_differs_in_every_genotype_and_is_told(petkova):
    _, comparison, sentences = petkova
    assert comparison.summary["differs"].all()
    assert (comparison.summary["p"] > 0).all()
    for row in comparison.summary.itertuples():
        assert about(sentences, row.condition, row.gene)


def test_a_lost_domain_has_not_moved(petkova):
    found, comparison, sentences = petkova
    shifted = found.shifts.dropna(subset="shift").query("gene == 'hb'")
    pairs = set(zip(shifted["condition"], shifted["stripe"], strict=True))
    assert pairs.isdisjoint({("bcdE1", "1"), ("bcd_osk", "1"), ("bcd_tsl", "1"), ("bcd_tsl", "2")})
    assert ("bcd_osk", "2") in pairs
    assert ("bcd_only_germline_clones", "2") not in pairs  # Only a trace of it is left.
    assert len(about(sentences, "bcd_tsl", "hb")) == 1
    assert "has a domain at 11 to 24% in 15 of 15" in about(sentences, "bcd_osk", "hb")[0]
    changes = comparison.summary.set_index(["condition", "gene"])["change"]
    assert changes["bcd_tsl", "hb"] == "pattern lost"
    assert "lost" not in changes["bcd_osk", "hb"]


def test_kr_that_is_on_throughout_is_as_bright_as_the_domain_and_higher_in_its_mean(petkova):
    _, comparison, sentences = petkova
    row = comparison.summary.set_index(["condition", "gene"]).loc["bcd_nos_tsl", "Kr"]
    assert 0.9 <= row["level_ratio"] <= 1.1
    assert "its mean is \N{MULTIPLICATION SIGN}2.8 wt's" in about(sentences, "bcd_nos_tsl", "Kr")[0]


def test_embryos_without_any_pattern_are_all_abnormal_and_have_no_stripes(petkova):
    found, comparison, _ = petkova
    assert (comparison.summary.query("condition == 'bcd_nos_tsl'")["penetrance"] == 1).all()
    assert found.boundaries.query("condition == 'bcd_nos_tsl' and gene == 'eve'").empty


def test_a_shift_of_six_standard_deviations_is_abnormal_in_every_embryo(petkova):
    row = petkova[1].summary.query("gene == 'Kr' and condition == 'bcd_only_germline_clones'")
    assert (row["n_abnormal"].item(), row["n_control_abnormal"].item()) == (19, 0)


def test_the_figure_against_age_draws_the_embryos_that_a_shift_rests_on(petkova):
    panel = age_chart(*petkova[:2], "eve", "bcd_only_germline_clones", "wt").panels[0]
    mutants, controls = (len(mark.x) for mark in panel.marks[:2])
    assert panel.title.endswith(f"n = {mutants}, {controls}")


def test_the_wild_types_domains_are_matched_and_named(petkova):
    expected = petkova[0].stripes.query("condition == 'wt' and expected")
    counts = {"prd": 8, "eve": 7, "run": 7, "kni": 3, "gt": 2, "hb": 2, "Kr": 1}
    assert expected["gene"].value_counts().to_dict() == counts
    gap = expected[expected["gene"].isin(["Kr", "gt", "hb", "kni"])]
    assert (gap["n_showing"] >= 0.95 * gap["n_embryos"]).all()
    prd = list(expected.query("gene == 'prd'")["domain"])
    assert (prd[0], prd[-1]) == ("stripe 1 at 33%", "the domain at 9 to 14%")


def test_stripes_that_are_still_forming_are_not_lost_between_two_draws_of_wild_types(shared):
    assert not false_changes(shared, studies=2).any()


def test_the_trunks_boundaries_are_precise_to_about_one_percent(petkova):
    wild = petkova[0].precision.query("condition == 'wt' and mean > 45")
    trunk = wild[wild["gene"].isin(["Kr", "kni", "hb"])]
    assert len(trunk) == 10
    assert trunk["sd"].between(0.7, 1.2).all()


def test_a_time_series_serves_only_at_the_mutants_ages(petkova):
    ages = petkova[1].embryos.query("gene == 'eve' and condition == 'wt'")["age"]
    assert 40 <= ages.min() < 45 < 55 < ages.max() <= 60
