"""What the atlas says of domains, terms and a reference is what its tables hold.

The two synthetic runs are written by the library's own functions, without Snakemake.
"""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from atlas_support import check_every_number, claims_of_any_study, claims_of_domains, prose
from lab_support import download, first_column, whole_run
from playwright.sync_api import expect

import embryomap as em
from embryomap.cocluster.choosing import summarise
from embryomap.cocluster.tables import SUMMARY, DomainNames
from embryomap.cocluster.territories import FALSE_NAME_RATE
from embryomap.demo.design import MODULES
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.annotations.sources import read_sources
from embryomap.io.results.folder import write_manifest, write_provenance
from embryomap.io.results.matrix import GENE_MATRIX, PATTERN_FILES, write_cells, write_patterns
from embryomap.io.results.tables import write_table
from embryomap.measure.listing import list_images
from embryomap.reference.placing import NOT_MEASURED, place, write_excerpt
from embryomap.reference.predicting import predict_terms, write_predictor
from embryomap.reference.searching import Query, SearchedDataset
from embryomap.reference.sources import placement_source, terms_source
from embryomap.reference.tables import EXCERPT, MODEL, PLACEMENT
from embryomap.report import write_atlas
from embryomap.study.config import resolve_config
from embryomap.study.plan import plan_study
from embryomap.study.reference import open_reference

X, Y = (np.mgrid[:20, :6].reshape(2, -1) + 0.5) / [[20], [6]]
ORGANS = ("anterior", "ventral", "posterior")
GRID = "4-6/given"


def stain(organ, rng):
    return MODULES[organ](X, Y) + 0.2 * rng.random(len(X))


def store_patterns(folder, values, unmeasured=(), **config):
    """Write the part of a run that holds a matrix, and return its patterns."""
    table = pd.DataFrame(values).T.add_prefix("p")
    locations = pd.DataFrame({"location": table.columns, "x": X, "y": Y})
    files = {"values": str(folder / "values.tsv"), "locations": str(folder / "locations.tsv")}
    write_table(table.assign(image=table.index, gene=table.index), files["values"])
    write_table(locations, files["locations"])
    results = folder / "results"
    for made in (results / GRID, results / "work" / GRID):
        made.mkdir(parents=True)
    config = resolve_config({"matrix": files | {"stage": "4-6"}, "results": str(results)} | config)
    study = plan_study(config)
    write_provenance(config, {}, [], results / "provenance.json")
    write_table(list_images(study.samples, []), results / "images.tsv")
    write_table(study.gene_names, results / "gene_names.tsv")
    patterns = em.read_matrix(files["values"], files["locations"], stage="4-6")
    patterns = patterns.where(~patterns.rows["gene"].isin(unmeasured))
    names = PATTERN_FILES | {"gene_matrix": GENE_MATRIX}
    paths = {key: results / GRID / name for key, name in names.items()}
    write_patterns(patterns, paths)
    write_cells(patterns.cells, results / GRID / "locations.tsv", paths["cells"])
    return finished(results).patterns()


def store(result, results, **wildcards):
    for key, table in result.tables().items():
        path = results / GRID / table.name.format(**wildcards)
        path.parent.mkdir(parents=True, exist_ok=True)
        result.write({key: path})


def finished(results):
    files = [path.relative_to(results) for path in results.rglob("*.*")]
    names = [path.as_posix() for path in files if path.parts[0] not in ("work", "manifest.tsv")]
    write_manifest(names, results / "manifest.tsv")
    return em.open_run(results)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Each gene marks one organ. `maternal` goes with one, and `rare cells` with part of one."""
    folder, rng = tmp_path_factory.mktemp("reference"), np.random.default_rng(0)
    values = {f"{organ}{n:02}": stain(organ, rng) for organ in ORGANS for n in range(60)}
    terms = [(gene, f"{gene[:-2]} cells") for gene in values]
    terms += [(f"anterior{n:02}", "maternal") for n in range(60)]
    terms += [(f"ventral{n:02}", "rare cells") for n in range(20)]
    terms += [(gene, "scattered cells") for gene in list(values)[::4]]
    anatomy = folder / "terms.csv"
    anatomy.write_text("".join(f"{gene},,,2,{term}\n" for gene, term in terms))
    settings = {"clusters": [3, 4], "restarts": 2, "splits": 1}
    patterns = store_patterns(
        folder,
        values,
        annotations={"anatomy": str(anatomy)},
        coclustering=settings,
        enrichment={"permutations": 20},
    )
    results, fits = folder / "results", []
    for k in settings["clusters"]:
        found = em.name_domains(em.fit_domains(patterns, k, restarts=2, splits=1), anatomy=anatomy)
        terms = em.enrich(found, anatomy=anatomy, permutations=20)
        for result in (found, DomainNames(found.sources), terms):
            store(result, results, k=k)
        fits.append(found.fit)
    write_table(summarise(fits, settings["clusters"], len(values)), results / GRID / SUMMARY.name)
    sources = read_sources(GeneIds(), "4-6", None, None, anatomy, None)
    predictor, predicted = predict_terms(patterns, sources, {}, None, seed=0)
    store(predicted, results)
    write_predictor(predictor, results / GRID / MODEL)
    return finished(results)


@pytest.fixture(scope="module")
def study(tmp_path_factory, reference):
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(1)
    values = {f"scrambled{n}": rng.permutation(stain("ventral", rng)) for n in range(60)}
    values |= {name: stain("ventral", rng) for name in ("belly", "ventral00", "lost")}
    values |= {"blank": 0 * X, "uniform": 10 + stain("ventral", rng)}
    patterns = store_patterns(folder, values, ["lost"], reference=str(reference.folder))
    results, opened = folder / "results", open_reference(str(reference.folder), "")
    source = placement_source(opened, "4-6", "", 3)
    placed = place(patterns, source)
    write_table(placed, results / GRID / PLACEMENT.name)
    write_excerpt(placed, source, results / "work" / GRID / EXCERPT)
    placed = PLACEMENT.read(results / GRID / PLACEMENT.name)
    store(predict_terms(patterns, [], terms_source(opened, "4-6", ""), placed, seed=0)[1], results)
    return finished(results)


def atlas(run):
    if not (path := run.folder.parent / "report.html").exists():
        write_atlas(whole_run(run.folder), path)
    return path


@pytest.fixture
def opened(browser):
    """Opens a run's atlas at a place."""
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", faults.append)

    def open_at(run, place):
        page.goto(f"{atlas(run).as_uri()}#{place}")
        return page

    yield open_at
    assert not faults


def claims_of_matrix(embryos, measured):
    yield f"{embryos} embryos were used, with {embryos} stains of {embryos} genes"
    yield from claims_of_any_study(embryos, embryos)
    yield f"{measured} embryos, with {measured} stains of {measured} genes"


def claims_of_enrichment(run):
    found, settings = run.domain_terms(), run.provenance["config"]["enrichment"]
    null = found.null.query("rule == 'fdr'").iloc[0]
    best = found.terms.query("significant").sort_values(["p", "term"]).drop_duplicates("cluster")
    yield f"genes of {len(best)} of {run.domains().genes['cluster'].nunique()} domains"
    yield f"{null['permutations_with_any']} of {settings['permutations']} tries"
    yield f"give {null['enriched_tiles']}, so"
    for term in best.head(3).itertuples():
        yield f"{term.name} (domain {term.cluster})"
    yield f"at least {settings['min_term_size']} of those genes"
    yield f"false discovery rate of {settings['fdr']}"
    yield f"with {settings['permutations']} permutations"


def claims_of_predictions(run):
    accuracy, predicted = run.table("term_accuracy.tsv"), run.table("predicted_terms.tsv")
    likely, offered = predicted.query("probability >= 0.5 and offered"), accuracy.query("offered")
    yield f"{len(offered)} of {len(accuracy)} terms, learnt"
    yield "AUC of at least 0.7"
    yield f"0.7 was reached by {np.sum(accuracy['auc'] >= 0.7)} of {len(accuracy)} terms"
    yield f"of which {len(offered)} were body parts"
    yield f"{likely['term'].nunique()} of them reach a probability of 0.5"
    yield f"a term to {likely['gene'].nunique()} genes"
    yield f"(AUC {offered['auc'].max():.2f})"
    if "curated" in likely:
        yield f"agree with {likely['curated'].sum()} of {len(likely)} such"
        share = accuracy.set_index("term")["n_genes"] / predicted["gene"].nunique()
        yield f"at random would give {share[likely['term']].sum():.0f}"


def test_every_number_on_domains_terms_and_predictions_is_its_tables(reference):
    claims = [*claims_of_matrix(180, 180), *claims_of_domains(reference.folder / GRID)]
    claims += [*claims_of_enrichment(reference), *claims_of_predictions(reference)]
    assert {"0.7 was reached by 5 of 6 terms", "of which 4 were body parts"} <= set(claims)
    check_every_number(atlas(reference), [*claims, f"significant at {FALSE_NAME_RATE}"])
    first_use = re.search(r"(?i)tiles.{25}", prose(atlas(reference))[0])[0]
    assert first_use.startswith("tiles, which are")


def test_every_number_on_placement_is_its_tables(study):
    rank = study.table(PLACEMENT.name).set_index("gene")["own_rank"]["ventral00"]
    claims = [
        *claims_of_matrix(65, 64),
        *claims_of_predictions(study),
        "1 pattern could not be placed",
        "3 of 64 patterns match",
        "reference is 4-6, with 180 genes",
        f"{int(rank <= 10)} of 1 pattern",
        f"top 10; chance alone would give {10 / 180:.1f}",
        "of 180 genes",
        "its 3 fixed domains",
        "to 99% of random patterns",
    ]
    check_every_number(atlas(study), claims)


def test_a_domain_shows_the_evidence_for_its_name(opened, reference, tmp_path):
    domain = reference.domains(4).names.query("term == 'posterior cells'").iloc[0]
    page = opened(reference, f"domains?k=4&domain={domain['cluster']}")
    evidence = page.locator("#name-evidence")
    expect(evidence).to_contain_text('The 60 genes that curators gave the term "posterior cells"')
    expect(evidence).to_contain_text(f"z = {domain['term_z']:.3g}, where a name needs")
    expect(evidence.get_by_label("Territory of posterior cells")).to_be_visible()
    expect(evidence.locator(".term-genes a")).to_have_text(domain["term_markers"].split(", "))
    saved = download(page, page.locator("#domain-map + .controls"), "SVG", tmp_path)
    assert saved.name == "domains_k4_4-6.svg"
    caption = " ".join(ElementTree.parse(saved).getroot().itertext())
    assert "Stage 4-6: domains at k = 4. Anterior is left and dorsal up." in caption
    assert f"{domain['cluster']}: {domain['name']}" in caption


def test_the_first_screen_has_a_key_to_the_named_domains(opened, reference):
    domain = reference.domains().names.query("term == 'posterior cells'").iloc[0]
    page = opened(reference, "findings")
    expect(page.locator(".preview")).to_contain_text("Anterior is left")
    page.locator(".preview li", has_text="posterior cells").get_by_role("link").first.click()
    expect(page.locator("#view h2")).to_contain_text(f"Domain {domain['cluster']} of")


def test_what_was_chosen_in_one_domain_does_not_follow_to_the_next(opened, reference):
    page = opened(reference, "domains?k=3&domain=1")
    page.locator("[data-table=domain-terms] button.term").first.click()
    page.locator("[data-table=domain-genes]").get_by_label("Filter").fill("anterior")
    page.locator("[data-table=domain-markers]").get_by_title("Next page").click()
    page.get_by_role("button", name="Unnamed (CG)").click()
    page.locator("#domain-map polygon[data-domain='3']").last.click()
    expect(page.locator("#view h2")).to_have_text("Domain 3 of 3")
    expect(first_column(page, "domain-genes")).to_have_count(6)
    expect(first_column(page, "domain-markers").first).to_have_text("1")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_term_shows_its_best_genes_even_if_none_is_likely(opened, reference):
    rows = reference.table("predicted_terms.tsv").query("term == 'rare cells'")
    assert not rows["likely"].any()
    page = opened(reference, "predictions?term=rare+cells")
    best = rows.sort_values("probability", ascending=False, kind="stable")["symbol"][:8]
    expect(first_column(page, "likely")).to_have_text(list(best))
    expect(page.locator("#view")).to_contain_text("is reached by no gene")


def test_only_a_match_gets_a_domain_and_only_a_clear_one_a_term(study, reference):
    ventral = reference.domains(3).genes.query("gene == 'ventral00'")
    placed = study.table(PLACEMENT.name).set_index("gene")
    assert set(placed.index[placed["match"]]) == {"belly", "ventral00", "uniform"}
    assert placed[~placed["match"]].filter(regex=r"domain\d*$").isna().all(axis=None)
    assert not placed["domain_name"][~placed["match"]].any()
    assert set(placed["domain"][placed["match"]]) == set(ventral["cluster"])
    assert placed.loc["lost", "reason"] == NOT_MEASURED
    assert set(study.table("predicted_terms.tsv")["gene"]) == {"belly", "ventral00"}


def test_a_search_claims_no_more_than_placement(reference, study):
    searched, patterns = SearchedDataset(reference, None, None), study.patterns()
    query, means = (
        Query("", {}, False),
        dict(zip(patterns.genes, patterns.gene_means(), strict=True)),
    )
    claims = {}
    for gene in ("belly", "uniform", "scrambled0"):
        answer = searched.answer(replace(query, poses={"": means[gene]}), [])
        claims[gene] = bool(answer.domains), bool(len(answer.terms))
    assert claims == {"belly": (True, True), "uniform": (True, False), "scrambled0": (False, False)}


def test_placement_says_what_it_placed_and_what_it_could_not(opened, study, reference, tmp_path):
    page = opened(study, "findings")
    expect(opened(study, "placement?gene=lost").locator("#placed")).to_contain_text("Not measured")
    expect(opened(study, "placement?gene=scrambled0").locator("#placed h3")).to_have_count(0)

    opened(study, "genes?gene=belly").locator("#gene-placement a").click()
    expect(page.locator("#placed")).to_contain_text("ventral cells")
    assert str(reference.folder) not in page.locator("body").text_content()
    saved = download(page, page.locator("#placed"), "SVG", tmp_path)
    assert saved.name == "belly_placement_k3_4-6.svg"
    assert "belly on the reference" in "".join(ElementTree.parse(saved).getroot().itertext())
