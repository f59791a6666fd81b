import json
import re
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
from lab_support import HOSTILE, VENTRAL, download, first_column, open_tab, whole_run
from playwright.sync_api import expect
from support import table

from embryomap.atlas import findings
from embryomap.atlas.section import Budget, DatasetAtlas, Detail, Section
from embryomap.io.results.folder import Run
from embryomap.report import main_findings, write_atlas, write_workbook

pytestmark = pytest.mark.xdist_group("lab")


@pytest.fixture
def staged(page, lab, tmp_path):
    """The lab's atlas with a second stage that lacks even0, and one image of unsure orientation."""
    text = (lab.results / "report.html").read_text()
    packed = re.search(r'type="application/json">(.*?)</script>', text)[1]
    content = json.loads(packed)
    (first,) = content["datasets"]
    rows = first["stains"]["rows"]
    unsure = next(row for row in rows["rows"] if "img/even0_2.png" in row)
    unsure[rows["columns"].index("unsure_of")] = "DV"
    for names in (first["genes"], first["symbols"]):
        names += ["x0", "x1", "x2"]  # For a second page.
    genes = [gene.replace("even0", "other") for gene in first["genes"]]
    content["datasets"].append(first | {"name": "late", "title": "Late", "genes": genes})
    path = tmp_path / "staged.html"
    path.write_text(text.replace(packed, json.dumps(content).replace("<", "\\u003c")))
    page.goto(path.as_uri())
    return page


def visit(page, place):
    page.goto(f"{page.url.partition('#')[0]}#{place}")


def search(page, name):
    page.get_by_placeholder("Symbol").fill(name)
    page.keyboard.press("Enter")


def test_the_atlas_opens_on_its_findings(page):
    for text in (
        "53 embryos, with 53 stains of 9 genes",
        "<b>belly</b>",
        "mut: ventral0, along the DV axis, lacks the domain",
        "names shuffled",
    ):
        expect(page.locator("#findings")).to_contain_text(text)
    open_tab(page, "Methods")
    expect(page.locator("#methods-text")).to_contain_text("consensus of 2 restarts")


def test_a_gene_is_found_by_its_cg_number(page):
    open_tab(page, "Genes")
    page.get_by_placeholder("Symbol").fill("cg2328")
    page.keyboard.press("Enter")
    expect(page.locator("#view h2")).to_have_text("even1")
    expect(page.locator(".replicates canvas")).to_have_count(5)
    assert set(first_column(page, "similar").all_inner_texts()[:2]) == {"even0", "even2"}
    assert set(first_column(page, "neighbours").all_inner_texts()) == {"even0", "even2"}


def test_painting_the_belly_finds_the_ventral_genes(page):
    open_tab(page, "Paint")
    box = page.locator("canvas.paint").bounding_box()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 0.9 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 0.9 * box["height"], steps=10)
    page.mouse.up()
    assert set(first_column(page, "painted").all_inner_texts()[:3]) == set(VENTRAL)


@pytest.mark.parametrize(("name", "suggested"), [("sep2", "Sep2"), ("ntral0", "ventral0")])
def test_an_absent_gene_opens_no_other(page, name, suggested):
    open_tab(page, "Genes")
    search(page, name)
    expect(page.get_by_role("alert")).to_contain_text(f'Not in this atlas: "{name}"')
    expect(page.locator("#view h2")).to_have_count(0)
    expect(page.get_by_placeholder("Symbol")).to_be_focused()
    page.get_by_role("link", name=suggested, exact=True).click()
    expect(page.locator("#view h2")).to_have_text(suggested)


def test_a_stage_without_an_image_shows_no_other(staged):
    visit(staged, "genes?gene=even0")
    expect(first_column(staged, "similar")).not_to_have_count(0)
    staged.get_by_label("Dataset").select_option("late")
    expect(staged.get_by_role("alert")).to_have_text("No stain at this stage (Late).")
    expect(staged.locator("#view canvas")).to_have_count(0)


def test_only_the_unsure_image_is_marked_and_it_links_to_quality(staged):
    visit(staged, "genes?gene=even0")
    marked = staged.locator("figure.unsure")
    expect(marked).to_have_text("img/even0_2.png, WT DV orientation unsure")
    expect(staged.locator("#view")).to_contain_text("unsure where marked")
    assert re.match(r"#quality.*embryo=img%2Feven0_2", marked.locator("a").get_attribute("href"))
    search(staged, "even2")
    expect(staged.locator("#view")).not_to_contain_text("unsure")


def test_back_a_reload_and_another_dataset_keep_the_place(staged):
    staged.set_viewport_size({"width": 1000, "height": 300})
    visit(staged, "genes")
    staged.get_by_label("Filter").fill("e")
    for _ in range(2):
        staged.locator("th button").click()
    shown = first_column(staged, "genes").all_inner_texts()
    assert shown.index("ventral0") < shown.index("even2") < shown.index("even0")
    staged.evaluate("scrollTo(0, 150)")
    expect(staged).to_have_url(re.compile("scroll=150"))
    first_column(staged, "genes").locator("a").first.dispatch_event("click")
    expect(staged.locator("#view h2")).to_have_text(shown[0])
    steps = [
        staged.go_back,
        staged.reload,
        lambda: staged.get_by_label("Dataset").select_option("late"),
    ]
    for step in steps:
        step()
        expect(first_column(staged, "genes")).to_have_text(shown)
        expect(staged.get_by_label("Filter")).to_have_value("e")
        assert staged.evaluate("scrollY") == 150


def test_k_and_a_domain_stay_with_their_dataset(staged):
    visit(staged, "domains?k=3&domain=3")
    open_tab(staged, "Genes")
    open_tab(staged, "Domains")
    expect(staged.locator("#view h2")).to_have_text("Domain 3 of 3")
    open_tab(staged, "Genes")
    staged.get_by_label("Dataset").select_option("late")
    open_tab(staged, "Domains")
    assert staged.url.endswith("#domains?dataset=late")
    visit(staged, "domains?k=3&domain=3&domain-terms.term=x")
    staged.get_by_label("Dataset").select_option("late")
    assert not re.search("k=|domain=|term=", staged.url)


def test_a_filter_stays_with_the_rows_that_it_was_typed_for(page):
    visit(page, "domains?k=3&domain=1")
    page.locator("[data-table=domain-genes]").get_by_label("Filter").fill("no such gene")
    page.locator("[data-table=domains]").get_by_label("Filter").fill("2")
    page.locator("[data-table=domains]").get_by_role("link", name="Domain\u00a02").click()
    expect(first_column(page, "domain-genes")).to_have_count(3)
    expect(page.locator("[data-table=domains]").get_by_label("Filter")).to_have_value("2")


def test_every_search_box_knows_a_genes_other_names(page):
    visit(page, "genes")
    page.get_by_label("Filter").fill("CG2328")
    expect(first_column(page, "genes")).to_have_text(["even1"])
    visit(page, "network")
    page.get_by_label("Find a gene").fill("CG232")
    expect(page.locator("#node-matches a")).to_have_text(["even1"])
    visit(page, "quality?search=CG2328")
    expect(page.locator(".specimens li strong")).to_have_text(["even1"] * 5)


def test_a_genes_page_has_its_stages_and_its_curated_terms(staged):
    visit(staged, "genes?gene=ventral0")
    expect(staged.locator("#curated li")).to_have_text([re.compile(": <b>belly</b>$")])
    first, second = (each.bounding_box() for each in staged.locator("#stages canvas").all())
    assert first["y"] == second["y"]
    staged.locator("#stages").get_by_role("link", name="Late").click()
    expect(staged.locator("#stages strong")).to_have_text("Late")
    visit(staged, "genes?gene=even2")
    expect(staged.locator("#curated li")).to_have_text([re.compile(": none$")])


def test_a_link_holds_a_table_s_page(staged):
    visit(staged, "genes")
    staged.get_by_title("Next page").click()
    expect(staged).to_have_url(re.compile("page=2"))
    staged.reload()
    expect(first_column(staged, "genes")).to_have_text(["x1", "x2"])


@pytest.mark.parametrize(
    "place", ["nowhere", "genes?dataset=x", "genes?gene=x", "paint?paint=30.5"]
)
def test_a_bad_link_gets_a_message(page, place):
    visit(page, place)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.locator("#view canvas")).to_have_count(0)


def test_findings_open_on_the_answers_and_link_to_what_they_name(page, grid):
    network = table(grid / "network/summary.tsv").iloc[0]
    expect(page.locator("#findings")).to_contain_text(
        f"Of these genes, {network['genes_in_modules']} are in"
    )
    expect(page.locator("#findings img, #findings b")).to_have_count(0)
    answers = page.locator("#findings h2 + .answers li")
    address = answers.get_by_role("link", name="ventral0").first.get_attribute("href")
    assert address.startswith("#conditions?dataset=nc14_lateral&gene=ventral0&condition=mut")
    marker = page.locator("#findings li a[href^='#genes']").first
    symbol = marker.inner_text()
    marker.click()
    expect(page.locator("#view h2")).to_have_text(symbol)
    visit(page, address.removeprefix("#"))
    expect(page.locator("#view .nowrap").first).to_contain_text("p = ")


def test_methods_say_what_ran(page, grid):
    text = " ".join(page.locator("#methods-text").text_content().split())
    selected = float(table(grid / "network/summary.tsv")["lambda"][0])
    for fact in (
        "k = 2, 3 clusters",
        f"gave {selected:g} among",
        "torn (1 stain)",
        "Stage 4-6, lateral",
    ):
        assert fact in text
    for never in ("400", "ridge regression", "lower quartile"):
        assert never not in text


WORDS_OF_ANALYSIS = {
    "network/": "network|lasso|Friedman|module|lambda",
    "coclusters/": "co-cluster|tiles|markers|domain \\d",
    "enrichment": "enrich|annotation|significant term|shuffled",
}


@pytest.mark.parametrize("absent", [["network/"], ["enrichment"], ["network/", "coclusters/"]])
def test_an_analysis_that_did_not_run_is_never_mentioned(page, lab, tmp_path, absent):
    words = re.compile("|".join(WORDS_OF_ANALYSIS[name] for name in absent), re.IGNORECASE)

    def all_text():
        texts = []
        for tab in page.locator("#tabs a").all_inner_texts():
            open_tab(page, tab)
            texts.append(page.locator("body").inner_text())
        for place in ("genes?gene=even0", "domains?domain=1"):
            if place.startswith("genes") or "coclusters/" not in absent:
                visit(page, place)
                expect(page.locator("#view h2")).to_be_visible()
                texts.append(page.locator("body").inner_text())
        return " ".join(texts)

    assert words.search(all_text())
    run = whole_run(lab.results, without=absent)
    write_atlas(run, path := tmp_path / "report.html")
    page.goto(path.as_uri())
    write_workbook(run, workbook := tmp_path / "tables.xlsx")
    sheets = openpyxl.load_workbook(workbook).sheetnames
    assert "conditions" in sheets
    assert not words.findall(" ".join([all_text(), *sheets]))


def test_a_run_ends_with_the_conditions_answers_or_else_with_the_domains(lab):
    answers = "\n".join(main_findings(Run.open(lab.results)))
    assert "mut: ventral0, along the DV axis, lacks the domain" in answers
    assert not re.search(r"\d domains", answers)
    run = whole_run(lab.results, without=["conditions/summary"])
    assert re.search(r"\d domains.*The network links", " ".join(main_findings(run)))


@pytest.mark.parametrize(("datasets", "length"), [(1, 40), (3, 250), (30, 90)])
def test_the_main_findings_fit_25_lines_and_count_the_rest(monkeypatch, datasets, length):
    atlases = [DatasetAtlas(None, "", f"Set {n}", Budget(n, 0)) for n in range(datasets)]
    monkeypatch.setattr(findings, "dataset_atlases", lambda run: atlases)
    sentences = [Detail("detail"), *["word " * (length // 5)] * 40]
    section = Section("All", Path(), lambda _: True, lambda _: sentences, lambda _: None)
    summary = findings.short_summary(None, [section])
    assert 15 < sum(len(textwrap.wrap(text, 100)) for text in summary) <= 25
    assert summary[0] == f"Set {datasets - 1}:"
    shown = sum("word" in text for text in summary)
    assert summary[-1] == f"The atlas has {41 * datasets - shown:,} more findings."
    assert "  detail" not in summary


def test_a_fast_stroke_is_a_line_and_survives_a_reload(page):
    open_tab(page, "Paint")
    canvas = page.locator("canvas.paint")
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.up()
    red = "c => c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data[0]"
    assert canvas.evaluate(red) < 150
    expect(page).to_have_url(re.compile("paint="))
    drawn = canvas.evaluate("c => c.toDataURL()")
    page.reload()
    assert canvas.evaluate("c => c.toDataURL()") == drawn
    page.get_by_role("button", name="Undo").click()
    assert canvas.evaluate(red) > 200
    expect(page.get_by_role("button", name="Undo")).to_be_focused()


def test_the_keyboard_paints(page):
    open_tab(page, "Paint")
    for key in ["ArrowDown"] * 8 + ["ArrowLeft"] * 8 + ["Shift+ArrowRight"] * 16:
        page.locator("canvas.paint").press(key)
    assert set(first_column(page, "painted").all_inner_texts()[:3]) == set(VENTRAL)


def test_a_pattern_downloads_as_svg(page, grid, tmp_path):
    open_tab(page, "Genes")
    search(page, HOSTILE)
    page.locator(".replicates button").first.click()
    figure = ElementTree.parse(download(page, page.locator("dialog"), "SVG", tmp_path))
    fills = [cell.get("fill") for cell in figure.findall(".//{*}polygon")]
    assert len(fills) == len(table(grid / "locations.tsv"))
    assert len(set(fills)) > 10
    assert figure.findtext("{*}text").startswith(HOSTILE)


def test_a_phone_has_a_header_of_one_row(staged):
    staged.set_viewport_size({"width": 390, "height": 800})
    for name in ("Genes", "Paint", "Methods"):
        open_tab(staged, name)
        assert staged.locator("header").bounding_box()["height"] < 50
        assert staged.evaluate("document.documentElement.scrollWidth") == 390
        expect(staged.locator("#tabs [aria-current]")).to_be_focused()
        expect(staged.locator("#tabs [aria-current]")).to_be_in_viewport()
