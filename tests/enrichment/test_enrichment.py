import gzip

import numpy as np
import pandas as pd
import pytest
from goatools.go_enrichment import GOEnrichmentStudy
from goatools.obo_parser import GODag
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import embryomap as em
from embryomap.annotations import collect, restrict
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.enriching import (
    EnrichmentSettings,
    GeneClusters,
    enrichment_table,
    null_table,
)
from embryomap.enrichment.statistics import benjamini_hochberg, stratify, tabulate_tails
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.annotations.gene_ontology import read_gene_ontology
from embryomap.io.results.result import Origin

EVERYTHING = EnrichmentSettings(min_term_size=5, list_up_to_p=1)


def enrich(members, genes, sources, settings=EVERYTHING):
    clusters = GeneClusters.of(
        pd.DataFrame(members, columns=["gene", "cluster"]), {g: g for g in genes}
    )
    return enrichment_table(clusters, sources, settings)


@given(st.integers(1, 3000), st.data())
def test_tails_match_scipy(total, data):
    drawn, marked = (data.draw(st.integers(0, total)) for _ in range(2))
    count = data.draw(st.integers(max(0, drawn + marked - total), min(drawn, marked)))
    tails = tabulate_tails(np.array([[drawn]]), np.array([[marked]]), np.array([total]))
    ours = tails.p_values(np.array([[count]]))
    assert ours[0, 0] == pytest.approx(
        stats.hypergeom.sf(count - 1, total, marked, drawn), rel=1e-8, abs=1e-300
    )


def test_stratified_tails_are_those_of_a_sum_of_hypergeometric_counts():
    rng, totals = np.random.default_rng(0), np.array([60, 30, 9])
    drawn, carriers = rng.integers(0, totals, (4, 3)), rng.integers(0, totals, (12, 3)) // 3
    tails = tabulate_tails(drawn, carriers, totals)
    for cluster, term in np.ndindex(4, 12):
        chances = [1]
        for sizes in zip(totals, carriers[term], drawn[cluster], strict=True):
            chances = np.convolve(chances, stats.hypergeom.pmf(range(min(sizes[1:]) + 1), *sizes))
        ours = tails.values[tails.offsets[cluster, term] :][: len(chances)]
        assert ours == pytest.approx(chances[::-1].cumsum()[::-1], rel=1e-8, abs=0)


def test_rare_counts_of_stains_share_a_stratum():
    counts = np.repeat([1, 2, 3, 4, 9], [50, 12, 12, 25, 1])
    assert list(np.bincount(stratify(counts))) == [50, 24, 26]
    assert not stratify(np.arange(30)).any()


def test_much_photographed_genes_enrich_no_cluster_by_their_numbers_alone():
    rng, genes = np.random.default_rng(0), [f"g{n}" for n in range(400)]
    counts = dict(zip(genes, rng.choice([1, 2, 6], 400), strict=True))
    terms = {(g,): [f"t{t}" for t in rng.choice(20, counts[g])] for g in genes}
    stains, source = (
        pd.DataFrame({"gene": np.repeat(genes, [*counts.values()])}),
        collect("a", terms),
    )

    def studies_with_a_term(stain_counts):
        found = 0
        for _ in range(60):
            dealt = stains.assign(cluster=rng.integers(10, size=len(stains)))
            clusters = GeneClusters.of(dealt, {g: g for g in genes}, stain_counts)
            found += enrichment_table(clusters, [source], EnrichmentSettings())["significant"].any()
        return found

    assert studies_with_a_term(counts) <= 3
    assert studies_with_a_term(None) > 30


def test_trying_several_maps_finds_no_more_false_terms_than_trying_one():
    rng, genes = np.random.default_rng(0), [f"g{n}" for n in range(400)]
    source = collect("a", {(g,): [f"t{t}" for t in rng.choice(10, 4)] for g in genes})
    maps = [
        pd.DataFrame({"gene": genes, "cluster": rng.integers(k, size=400)}) for k in range(2, 10)
    ]
    stacked = pd.concat(maps, keys=range(2, 10), names=["k"]).reset_index("k")
    settings = EnrichmentSettings(permutations=400)

    def false_studies(table):
        null = null_table(GeneClusters.of(table, {g: g for g in genes}), [source], settings, 0)
        return null.query("rule == 'fdr'")["permutations_with_any"].sum()

    assert false_studies(stacked) <= 0.05 * 400
    assert sum(map(false_studies, maps)) > 0.15 * 400


def test_each_map_gets_its_own_rows_and_the_rate_of_all():
    genes = [f"g{n:02}" for n in range(60)]
    source = collect("a", {(g,): [f"t{n // 10}"] for n, g in enumerate(genes)})
    origin = Origin(symbols={g: g for g in genes}, stain_counts=dict.fromkeys(genes, 1))

    def map_of(labels):
        members = pd.DataFrame({"gene": genes, "cluster": labels})
        tiles = members.assign(cluster=np.arange(60) % labels.max() + 1)
        fit = pd.DataFrame({"k": [labels.max()]})
        return Domains({"genes": members, "tile_genes": tiles, "fit": fit}, origin)

    maps = [map_of(np.arange(60) % 2 + 1), map_of(np.arange(60) // 10 + 1)]
    found = em.enrich(maps, [source], list_up_to_p=1, permutations=9)
    alone = em.enrich(maps[1], [source], list_up_to_p=1, permutations=9)
    assert list(found.of_k(6).terms["p"]) == list(alone.terms["p"])
    assert list(found.of_k(6).terms["fdr"]) == pytest.approx(list(alone.terms["fdr"] * 8 / 6))
    counts = found.null.query("rule == 'fdr'")[["k", "enriched_clusters", "enriched_tiles"]]
    assert counts.to_numpy().tolist() == [[2, 0, 0], [6, 6, 0]]


def test_shuffles_keep_each_clusters_share_of_each_stratum():
    genes = [f"g{n:02}" for n in range(60)]
    counts = {gene: 1 + 4 * (n < 20) for n, gene in enumerate(genes)}
    members = pd.DataFrame({"gene": genes[:20], "cluster": 1})
    clusters = GeneClusters.of(members, {g: g for g in genes}, counts)
    (overlaps,) = clusters.against([collect("a", {(g,): ["t"] for g in genes[:20]})], 5)
    assert overlaps.shuffled(np.random.default_rng(0)).counts == overlaps.expected == 20


def test_the_sources_that_have_terms_share_the_false_discovery_rate():
    genes = [f"g{n:02}" for n in range(40)]
    terms, members = {(g,): ["t"] for g in genes[:10]}, [(g, 1) for g in genes[:5]]
    alone = enrich(members, genes, [collect("a", terms)])
    both = enrich(members, genes, [collect("a", terms), collect("b", terms), collect("c", {})])
    assert list(both["fdr"]) == pytest.approx([2 * alone["fdr"][0]] * 2)


def test_false_discovery_rates_match_scipy():
    p = np.random.default_rng(0).random((7, 50)) ** 4
    expected = stats.false_discovery_control(p, axis=None).reshape(p.shape)
    assert benjamini_hochberg(p) == pytest.approx(expected)
    assert np.array_equal(benjamini_hochberg(p, up_to=0.05) <= 0.05, expected <= 0.05)


def test_a_gene_counts_once_and_zero_counts_are_corrected_for():
    genes = [f"g{n:02}" for n in range(40)]
    source = collect("gene_sets", {(g,): [f"set{n // 10}"] for n, g in enumerate(genes)})
    result = enrich([(g, 1) for g in genes[:5] * 3] + [(genes[-1], 2)], genes, [source])
    best = result.iloc[0]
    assert (best["count"], best["size"], best["background_count"]) == (5, 5, 10)
    assert best["p"] == pytest.approx(stats.hypergeom.sf(4, 40, 10, 5))
    assert best["fdr"] == pytest.approx(best["p"] * 2 * 4)
    assert best["p_bonferroni"] == pytest.approx(best["p"] * 4)
    assert best["genes"] == ",".join(genes[:5])


def test_shuffled_names_pass_the_papers_rule_but_not_ours():
    rng, genes = np.random.default_rng(0), [f"g{n}" for n in range(600)]
    terms = {
        (g,): [f"t{t}" for t in rng.choice(600, 30)] + ["planted"] * (n < 20)
        for n, g in enumerate(genes)
    }
    clusters = GeneClusters.of(
        pd.DataFrame({"gene": genes, "cluster": np.arange(600) // 20}), {g: g for g in genes}
    )
    null = null_table(
        clusters, [collect("gene_sets", terms)], EnrichmentSettings(permutations=100), 0
    ).set_index("rule")
    assert null.loc["fdr", "enriched_clusters"] == 1
    assert null.loc["fdr", "permutations_with_any"] <= 10
    assert null.loc["zhang", "null_enriched_clusters"] > 3


def test_a_symbol_does_not_borrow_the_terms_of_its_former_owner():
    source = collect(
        "anatomy", {("FBgn1", "FBgn2"): ["old"], ("FBgn2",): ["own"], ("FBgn3", "eve"): ["eve's"]}
    )
    terms = restrict(source, ["FBgn2", "eve"])
    assert [terms.terms[i] for i in terms.incidence.indices] == ["own", "eve's"]


def test_p_values_match_goatools(shared, tmp_path):
    obo, gaf = shared / "annotations/go-basic.obo.gz", shared / "annotations/gene_association.fb.gz"
    rows = pd.read_csv(gaf, sep="\t", header=None, skiprows=5, usecols=[1, 3, 4, 6, 8], quoting=3)
    rows = rows[~rows[3].str.contains("NOT") & (rows[6] != "ND") & (rows[8] == "P")]
    genes = sorted(set(rows[1]))[:900]
    study = sorted(set(rows[1][rows[4] == "GO:0007399"]).intersection(genes)) + genes[::30]
    ours = enrich([(gene, 1) for gene in study], genes, read_gene_ontology(obo, gaf, GeneIds())[:1])

    (tmp_path / "go.obo").write_bytes(gzip.decompress(obo.read_bytes()))
    dag = GODag(str(tmp_path / "go.obo"), optional_attrs={"relationship"}, prt=None)
    direct = rows[rows[4].isin(dag.keys())].groupby(1)[4].agg(set).to_dict()
    test = GOEnrichmentStudy(
        genes, direct, dag, relationships={"part_of"}, alternative="greater", log=None
    )
    theirs = {
        r.GO: r.p_uncorrected
        for r in test.run_study(set(study), prt=None)
        if r.study_count and r.pop_count >= 5
    }
    assert len(theirs) > 300
    assert dict(zip(ours["term"], ours["p"], strict=True)) == pytest.approx(theirs, rel=1e-6)
