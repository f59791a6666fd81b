"""Our way of mapping, and how a map is set beside tiles."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from embryomap import fit_domains, read_matrix
from embryomap.checksums import file_checksum
from embryomap.cocluster.atlas import choice_verdict, map_verdict
from embryomap.cocluster.choosing import suggest_k, summarise
from embryomap.cocluster.validation import explained, split_genes, tile
from embryomap.errors import InputError
from embryomap.mesh.cells import given_cells
from embryomap.patterns import Patterns
from embryomap.reference.placing import mixed_from_domains
from embryomap.tissue import above_tissue, tissue_of

X, Y = (np.mgrid[:20, :8].reshape(2, -1) + 0.5) / np.array([[20], [8]])
POSITIONS = np.column_stack([X, Y])
DOMAINS = np.select([X < 0.1, X > 0.85, Y > 0.75], [0, 1, 2], 3)
"""Two caps, a ventral band and the rest, which no compact tiles follow."""
TISSUE = np.exp(-((X - 0.5) ** 2 + (Y - 0.5) ** 2) * 6)


def study(values, positions=POSITIONS):
    names, genes = [f"p{n}" for n in range(len(X))], [f"g{n:03}" for n in range(len(values))]
    rows = pd.DataFrame({"image": genes, "gene": genes, "symbol": genes})
    rows = rows.assign(scene="", channel="", condition="")
    return Patterns.from_rows(rows, names, values, given_cells(names, positions))


def planted(genes, domains=DOMAINS, tissue=0):
    """Each gene marks one domain, in turn, and each embryo is stained to a depth of its own."""
    rng = np.random.default_rng(0)
    marks = domains == (np.arange(genes) % 4)[:, None]
    values = marks + tissue * TISSUE + 0.3 * rng.random(marks.shape)
    return values * rng.uniform(0.5, 1.5, (genes, 1)) + rng.random((genes, 1))


@pytest.mark.parametrize(("genes", "tissue"), [(8, 0), (20, 0), (60, 2), (400, 2)])
def test_unequal_domains_come_back_through_tissue_and_uneven_stain(genes, tissue):
    found = fit_domains(study(planted(genes, tissue=tissue)), 4, restarts=6, splits=0)
    assert adjusted_rand_score(found.domains["cluster"], DOMAINS) == 1
    own = found.domains.groupby(DOMAINS)["cluster"].first().to_numpy()
    assert list(found.genes["cluster"]) == list(own[np.arange(genes) % 4])
    assert found.fit["restarts_converged"][0] == 6


def test_tissue_alone_leaves_no_pattern_at_any_depth_of_stain():
    values = np.linspace(0.5, 1.5, 30)[:, None] * TISSUE + 0.2
    assert not above_tissue(values, tissue_of(values, np.arange(30))).any()
    assert "this dataset has 0" in fit_domains(study(values), 4).fit["reason"][0]


def test_explained_is_the_variance_of_the_domains_means():
    values = planted(30)
    z = pd.DataFrame(values - np.median(values, axis=0)).T
    z = (z - z.mean()) / z.std(ddof=0)
    kept = z.groupby(DOMAINS).transform("mean").to_numpy().var()
    assert explained(values, DOMAINS) == pytest.approx(kept)


def test_tiles_are_as_compact_as_scikit_learns():
    points = pd.DataFrame(POSITIONS * (2.5, 1))
    centres = points.groupby(tile(points.to_numpy(), 10, 0)).transform("mean")
    theirs = KMeans(10, n_init=10, random_state=0).fit(points).inertia_
    assert ((points - centres) ** 2).to_numpy().sum() < 1.02 * theirs


def test_halves_share_no_gene_whatever_the_order_of_the_images():
    genes = np.repeat(np.arange(11), 3)
    splits = zip(split_genes(genes, 3, 0), split_genes(genes[::-1], 3, 0), strict=True)
    for (first, second), (backwards, _) in splits:
        assert (len(set(genes[first])), len(set(genes[second]))) == (6, 5)
        assert set(genes[first]).isdisjoint(genes[second])
        assert set(genes[first]) == set(genes[::-1][backwards])


def test_a_real_map_beats_tiles():
    fit = fit_domains(study(planted(60)), 4, restarts=4).fit.iloc[0]
    assert (fit["splits"], fit["half_agreement"]) == (3, 1)
    assert fit["explained"] > 0.8 > 0.5 > fit["tiles_explained"]
    assert "beats tiles" in map_verdict(fit)


def test_a_map_of_noise_explains_no_more_of_unseen_genes_than_chance():
    noise = np.random.default_rng(0).random((60, len(X)))
    summary = summarise([fit_domains(study(noise), 4, restarts=4).fit], [4], 60)
    fit = summary.iloc[0]
    assert fit["explained"] == pytest.approx(3 / (len(X) - 1), abs=0.005)
    assert abs(fit["half_agreement"]) < 0.05
    assert "is no better than tiles" in map_verdict(fit)
    assert choice_verdict(summary, fit).startswith("No map is better than tiles")


def test_a_map_that_only_finds_the_tiles_does_not_beat_them():
    values = planted(60, tile(POSITIONS * (2.5, 1), 4, 0))
    fit = fit_domains(study(values), 4, restarts=4).fit.iloc[0]
    assert (fit["half_agreement"], fit["beats_tiles"]) == (1, False)


def test_without_positions_there_is_the_same_map_and_no_tiles():
    placed, bare = (fit_domains(study(planted(60), p), 4, restarts=4) for p in (POSITIONS, None))
    assert bare.fit["explained"][0] == placed.fit["explained"][0]
    assert bare.tiles.empty
    assert "no baseline can be drawn" in map_verdict(bare.fit.iloc[0])


def test_too_few_genes_for_halves_leave_the_map_untested():
    fit = fit_domains(study(planted(7)), 4, restarts=2).fit.iloc[0]
    assert "takes 8 genes" in map_verdict(fit)


def test_the_finest_reproducible_map_that_beats_tiles_is_suggested():
    fits = pd.DataFrame({"k": [10, 15, 20, 25], "half_agreement": [0.7, 0.67, 0.5, 0.69]})
    fits = fits.assign(stability=[0.9, 0.5, 0.8, 0.5])
    assert suggest_k(fits.assign(beats_tiles=[True, True, True, False])) == 15
    assert suggest_k(fits.assign(beats_tiles=False)) == 25
    assert suggest_k(fits.assign(half_agreement=np.nan, beats_tiles=None)) == 20


@pytest.mark.parametrize("method", ["above_tissue", "paper"])
def test_a_references_own_images_are_placed_with_the_weights_they_have(method, tmp_path):
    reference = study(planted(60, tissue=2))
    reference = replace(reference, values=reference.values * (np.arange(len(X)) != 5))
    found = fit_domains(reference, 4, method=method, restarts=4, splits=0)
    found.write({"domain_weights": (path := tmp_path / "weights.tsv")})
    placed = mixed_from_domains(reference.values, reference, path, method)
    assert placed == pytest.approx(found.gene_weights.filter(like="cluster").to_numpy(), abs=0.05)


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="above_tissue, paper"):
        fit_domains(study(planted(8)), 4, method="raw")


def test_the_former_default_can_be_restored(shared, tmp_path):
    """The checksum is of the locations and their domains, as they were before `method`."""
    patterns = read_matrix(shared / "wu2016/values.tsv.gz", shared / "wu2016/locations.tsv")
    found = fit_domains(patterns, 10, method="paper", max_steps=300, splits=0)
    found.domains[["location", "cluster"]].to_csv(path := tmp_path / "domains.csv", index=False)
    assert file_checksum(path) == "7da7089a56aee4ede1d245b371ec094b5a68d66ccd3369b08191c9eddb91b5df"
