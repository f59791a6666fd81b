"""Embryos are counted by `embryo_id`, and their facts come from the two tables.

The embryos are synthetic. Each has one stripe, which the mutant moves by 4 points.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import embryomap as em
from embryomap.errors import InputError
from embryomap.io.results.tables import read_table
from embryomap.patterns import Patterns, Profile, Traces
from embryomap.phenotypes.groups import embryos_by_gene
from embryomap.phenotypes.profile_figures import profile_pages
from embryomap.phenotypes.profiles import write_embryo_profiles, write_gene_profiles

PERCENT = np.arange(0.25, 100, 0.5)
IDS = [f"{number:03}" for number in range(16)]  # They look like numbers, and must stay text.


def study(channels=("1",), **facts):
    """Eight controls and eight mutants, all in one file, with the gene in each of the channels."""
    rng = np.random.default_rng(0)
    embryos = pd.DataFrame({"embryo_id": IDS, "condition": ["wt"] * 8 + ["mutant"] * 8, **facts})
    peaks = np.repeat([50, 46], 8) + rng.normal(0, 0.4, 16)
    values = np.exp(-(((PERCENT - peaks[:, None]) / 5) ** 2)) + 0.02 * rng.random((16, 200))
    rows = pd.concat([embryos.assign(channel=channel) for channel in channels], ignore_index=True)
    rows = rows.assign(image="slide.png", scene="", gene="Kr", symbol="Kr")
    values = np.tile(values, (len(channels), 1))
    sized = rows.assign(length_um=500.0, height_um=200.0)
    traces = Traces.from_rows(sized, {"AP": Profile(PERCENT, values)})
    locations = [f"p{number}" for number in range(20)]
    return Patterns.from_rows(rows, locations, values[:, 5::10], control="wt", traces=traces)


def test_embryos_that_share_a_file_are_told_apart(tmp_path):
    patterns = study()
    boundaries, comparison = em.find_boundaries(patterns), em.compare_conditions(patterns)
    assert list(boundaries.boundaries["embryo_id"]) == list(comparison.embryos["embryo_id"]) == IDS
    for table in (boundaries.stripes, boundaries.shifts, comparison.summary):
        assert set(table["n_embryos"]) == set(table["n_control"]) == {8}
    write_embryo_profiles(patterns.traces, tmp_path / "profiles.tsv.gz")
    assert list(read_table(tmp_path / "profiles.tsv.gz")["embryo_id"].unique()) == IDS


def test_a_second_channel_of_a_gene_changes_no_count_and_no_statistic(tmp_path):
    once, twice = study(), study(channels=("1", "2"))
    pd.testing.assert_frame_equal(*(em.find_boundaries(p).shifts for p in (once, twice)))
    pd.testing.assert_frame_equal(*(em.compare_conditions(p).summary for p in (once, twice)))
    write_gene_profiles(twice.traces, tmp_path / "genes.tsv.gz")
    assert set(read_table(tmp_path / "genes.tsv.gz")["n_embryos"]) == {8}
    page = next(profile_pages(twice.traces, "wt", 1, ""))
    assert page.axes[0].get_title("left") == "Kr (n = 8, 8)"


def test_a_part_of_the_patterns_is_analysed_without_the_rest():
    patterns = study(age=[30, 50] * 8)
    young = patterns.where(patterns.rows["age"] < 45)
    assert list(em.find_boundaries(young).boundaries["embryo_id"]) == IDS[::2]
    assert list(em.compare_conditions(young).embryos["embryo_id"]) == IDS[::2]


def test_any_column_of_the_users_reaches_the_embryos_of_a_gene():
    ((_, embryos),) = embryos_by_gene(study(age=range(30, 46)))
    assert list(embryos.rows["age"]) == list(range(30, 46))


@pytest.mark.parametrize("names", [("May", "June"), (1, 2)])
def test_batches_come_from_the_table_of_embryos(names):
    patterns = study().assign(batch=dict(zip(IDS, np.repeat(names, 8), strict=True)))
    assert em.find_boundaries(patterns).shifts["batch_confounded"].all()
    assert em.compare_conditions(patterns).summary["batch_confounded"].all()


def test_a_batch_that_one_row_of_an_embryo_states_holds_for_its_other_stains():
    patterns = study(channels=("1", "2"))
    rows = patterns.rows.assign(batch=[""] * 16 + ["May"] * 16)
    assert set(em.compare_conditions(patterns.with_rows(rows)).embryos["batch"]) == {"May"}


def test_a_control_without_embryos_is_noted_and_an_unknown_one_is_refused():
    patterns = study()
    mutants = patterns.where(patterns.rows["condition"] == "mutant")
    for table in (em.find_boundaries(mutants).shifts, em.compare_conditions(mutants).summary):
        assert list(table["note"]) == ["The control has no embryo of this gene."]
    with pytest.raises(InputError, match="Name the control"):
        em.find_boundaries(patterns, control="wild")


def test_a_part_of_the_patterns_has_only_its_own_embryos_that_serve_for_profiles():
    whole = study(age=[30, 50] * 8, status="ok")
    in_matrix = whole.where(whole.rows.index < 12)
    patterns = replace(in_matrix, traces=whole.traces, left_out=whole.rows[12:])
    young = patterns.where(lambda rows: rows["age"] < 45)
    assert list(young.traces.embryos.index) == IDS[::2]
    assert list(em.find_boundaries(young).boundaries["embryo_id"]) == IDS[::2]
    by_flags = patterns.where(patterns.rows["age"] < 45)
    assert list(em.find_boundaries(by_flags).boundaries["embryo_id"]) == IDS[:12:2]
