"""Markers and names, on synthetic patterns with known territories and on real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

import embryomap as em
from embryomap.annotations import collect
from embryomap.cocluster.naming import describe_domains, marker_scores
from embryomap.cocluster.positions import EXTENT, position_table
from embryomap.cocluster.tables import Domains
from embryomap.cocluster.territories import PENALTY, TermRegression, z_needed
from embryomap.mesh.cells import given_cells
from embryomap.patterns import Patterns

X, Y = (np.mgrid[:20, :10].reshape(2, -1) + 0.5) / [[20], [10]]
CELLS = given_cells([f"p{n}" for n in range(len(X))], np.column_stack([X, Y]))
LABELS = np.select([X < 0.15, X > 0.85, Y > 0.8, Y < 0.2], [1, 2, 3, 4], 5)
POSITIONS = ["anterior pole", "posterior pole", "ventral trunk", "dorsal trunk", "lateral trunk"]
REGIONS = {
    "front": LABELS == 1,
    "ends": LABELS <= 2,
    "belly": LABELS == 3,
    "spot": (LABELS == 4) & (X < 0.3),
    "flank": LABELS == 5,
    "CG": LABELS == 4,
}


def named(terms=(), source="anatomy", labels=LABELS, cells=CELLS, tissue=0):
    genes = [f"{region}{n}" for region in REGIONS for n in range(8)]
    values = np.repeat(list(REGIONS.values()), 8, axis=0) + tissue
    values = values + 0.1 * np.random.default_rng(0).random(values.shape)
    rows = pd.DataFrame({"gene": genes, "symbol": genes, "n_images": 1})
    carried = {(gene,): [dict(terms).get(gene[:-1], "maternal")] for gene in genes}
    return described(Patterns.from_rows(rows, cells.names, values, cells), labels, carried, source)


def described(means, labels, carried, source="anatomy"):
    domains = pd.DataFrame({"location": means.locations, "cluster": labels})
    found = Domains({"domains": domains, "genes": means.rows})
    return describe_domains(found, means, [collect(source, carried)])


def test_scores_are_those_of_scipy():
    patterns = np.random.default_rng(0).random((30, len(X)))
    patterns[-2:] = 0.1
    scores = marker_scores(patterns, np.array([LABELS == 3]))
    assert scores[0, 0] == pytest.approx(stats.pointbiserialr(LABELS == 3, patterns[0]).statistic)
    assert scores[-1, 0] == 0


def test_effects_are_a_ridge_regressions_and_unrelated_terms_seldom_name_a_domain():
    rng = np.random.default_rng(0)
    carries, scores = rng.random((300, 20)) < 0.05, rng.exponential(size=(300, 2000))
    regression = TermRegression.on(carries)
    assert regression.effects(scores) == pytest.approx(Ridge(PENALTY).fit(carries, scores).coef_.T)
    maps_of_ten = regression.z(scores).reshape(20, 200, 10)
    assert np.mean(maps_of_ten.max(axis=(0, 2)) > z_needed(20 * 10)) <= 0.05


def test_an_organ_does_not_name_the_place_of_one_that_shares_its_genes():
    """Most brain genes are in the nerve cord too, and there are more of them than of the cord's."""
    brain, cord = LABELS == 1, LABELS == 3
    kinds = [("brain cord", brain + 2 * cord, 60), ("brain", brain, 20), ("cord", 2 * cord, 15)]
    kinds.append(("maternal", LABELS == 4, 60))
    terms = [names.split() for names, _, count in kinds for _ in range(count)]
    values = np.array([pattern for _, pattern, count in kinds for _ in range(count)], float)
    values += np.random.default_rng(0).random(values.shape)
    genes = [f"g{n:03}" for n in range(len(terms))]
    rows = pd.DataFrame({"gene": genes, "symbol": genes, "n_images": 1})
    means = Patterns.from_rows(rows, CELLS.names, values, CELLS)
    found = described(means, LABELS, {(gene,): own for gene, own in zip(genes, terms, strict=True)})
    assert list(found.names["term"]) == ["brain", "", "cord", "", ""]
    evidence = found.names.iloc[2]
    assert (evidence["term_genes"], evidence["term_inside"]) == (75, 1)
    assert evidence["term_z"] > evidence["z_needed"] > evidence["next_z"]
    assert list(found.territories["cord"] > 0.4) == list(cord)


def test_a_gene_without_stain_has_no_domain_and_marks_none():
    genes = [*(f"{region}{n}" for region in REGIONS for n in range(2)), "blank"]
    values = np.vstack([np.repeat(list(REGIONS.values()), 2, axis=0), 0.02 * REGIONS["belly"]])
    values += 0.005 * np.random.default_rng(0).random(values.shape)
    rows = pd.DataFrame({"image": genes, "gene": genes, "symbol": genes})
    rows = rows.assign(scene="", channel="", condition="")
    for measure, is_stain in [("stain", False), ("brightness", True)]:
        patterns = Patterns.from_rows(rows.assign(measure=measure), CELLS.names, values, CELLS)
        found = em.fit_domains(patterns, 4, restarts=2, splits=0)
        for table in (found.genes, found.gene_weights, found.tile_genes, found.markers):
            assert ("blank" in set(table["gene"])) == is_stain


def test_markers_are_the_genes_of_just_that_domain_whatever_the_tissue():
    found = named(tissue=5 * (LABELS == 5))
    first = found.markers.query("rank <= 8").groupby("cluster")["symbol"].agg(set)
    assert first[1] == {f"front{n}" for n in range(8)}
    assert set(found.markers.query("cluster == 5 and score > 0.3")["symbol"].str[:-1]) == {"flank"}
    assert found.markers["transcription_factor"].isna().all()
    assert [bool(genes) for genes in found.names["unnamed_genes"]] == [0, 0, 0, 1, 0]


def test_a_term_names_only_a_domain_that_is_its_territory():
    terms = {"belly": "mesoderm", "spot": "eye", "ends": "gut", "flank": "subset"}
    assert list(named(terms).names["name"]) == [*POSITIONS[:2], "mesoderm", *POSITIONS[3:]]
    assert list(named(terms, "GO:BP").names["name"]) == POSITIONS


def test_extents_pass_over_a_stray_location():
    labels = np.where(np.arange(len(X)) == 0, 3, LABELS)
    assert list(position_table(CELLS, labels, "lateral").loc[2, EXTENT]) == [15, 85, 80, 100]


def test_the_words_follow_the_view():
    labels = np.select([LABELS <= 2, abs(Y - 0.5) < 0.1, abs(Y - 0.5) > 0.3], [1, 2, 3], 0)
    words = lambda view: list(position_table(CELLS, labels, view)["position"])  # noqa: E731
    poles = "anterior pole and posterior pole"
    assert words("lateral") == [poles, "lateral trunk", "dorsal trunk and ventral trunk"]
    assert words("ventral") == [poles, "mid-ventral trunk", "lateral trunk"]
    assert words("oblique") == [poles, "trunk", "trunk"]


def test_names_are_distinct_on_any_map():
    for labels in (np.arange(len(X)) // 2 + 1, np.arange(len(X)) % 3 + 1):
        assert named(labels=labels).names["name"].is_unique


def test_no_position_is_claimed_where_there_is_none():
    names = named({"belly": "mesoderm"}, cells=given_cells(CELLS.names, None)).names
    assert list(names["name"]) == ["domain 1", "domain 2", "mesoderm", "domain 4", "domain 5"]
    assert names[EXTENT].isna().all(axis=None)
    line = given_cells(CELLS.names[:20], np.column_stack([X[::10], np.full(20, 0.5)]))
    table = position_table(line, np.repeat([1, 2], [3, 17]), "")
    assert list(table["position"]) == ["anterior pole", "trunk"]
    assert table[EXTENT[2:]].isna().all(axis=None)


def test_a_map_that_was_not_fitted_has_no_names():
    rows = pd.DataFrame({"image": ["a"], "gene": "g", "symbol": "g"})
    rows = rows.assign(scene="", channel="", condition="")
    patterns = Patterns.from_rows(rows, CELLS.names, X[None])
    for layout in (None, CELLS):
        found = em.fit_domains(replace(patterns, layout=layout), 3)
        assert found.names.empty
        assert found.markers.empty


def test_the_ventral_domain_of_the_blastoderm_is_snails_mesoderm(shared):
    ids = shared / "annotations/fbgn_annotation_ID.tsv.gz"
    patterns = em.read_matrix(
        shared / "wu2016/values.tsv.gz", shared / "wu2016/locations.tsv", stage="4-6"
    )
    found = em.name_domains(
        em.fit_domains(patterns, 10),
        anatomy=shared / "annotations/insitu_annot.csv.gz",
        transcription_factors=shared / "annotations/transcription_factors.tsv",
        gene_ids=ids,
    )
    ventral = found.names.set_index("position").loc["ventral trunk"]
    assert "mesoderm" in ventral["name"]
    assert "sna" in ventral["transcription_factors"].split(", ")[:3]
    texts = [text.get_text() for axes in found.plot().axes for text in axes.texts]
    assert ventral["name"].partition(" (AP")[0] in " ".join(texts)  # The extent stands apart.
