import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from lab_support import HOSTILE, VENTRAL, download, first_column, open_tab, whole_run
from matplotlib.colors import to_hex
from playwright.sync_api import expect
from support import table

from embryomap import open_run
from embryomap.atlas.section import DatasetAtlas
from embryomap.enrichment.atlas import numbered_lists
from embryomap.enrichment.tables import DomainTerms
from embryomap.report import write_atlas

pytestmark = pytest.mark.xdist_group("lab")


def visit(page, address):
    page.goto(f"{page.url.split('#')[0]}#{address}")


def cells(page, name, column):
    return page.locator(f"[data-table={name}] tbody td:nth-child({column})")


def dots(page):
    return page.locator(".network circle").evaluate_all(
        "dots => dots.map(dot => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
    )


@pytest.fixture
def ventral(grid):
    genes = table(grid / "coclusters/k3/genes.tsv")
    return genes["cluster"][genes["symbol"] == "ventral0"].iloc[0]


def test_a_click_on_a_domain_shows_its_genes_and_terms(page, grid, ventral):
    domain_of = table(grid / "coclusters/k3/genes.tsv").groupby("symbol")["cluster"].first()
    open_tab(page, "Domains")
    page.locator("#view button", has_text="3").first.click()
    page.locator(f"#view polygon[data-domain='{ventral}']").first.click()
    expect(page.locator("#view h2")).to_have_text(f"Domain {ventral} of 3")
    assert set(first_column(page, "domain-genes").all_inner_texts()) == set(VENTRAL)
    page.get_by_role("button", name="<b>belly</b>").click()
    assert set(first_column(page, "domain-terms-genes").all_inner_texts()) == set(VENTRAL)
    page.locator(f"#view polygon[data-domain='{domain_of[HOSTILE]}']").first.click()
    expect(first_column(page, "domain-genes").filter(has_text=HOSTILE)).to_have_count(1)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_map_works_by_keys_and_lists_markers_in_rank_order(page, grid, tmp_path):
    visit(page, "domains?k=3")
    page.locator("#domain-map [tabindex='0']").press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#view h2")).to_have_text("Domain 2 of 3")
    expect(page.locator("#domain-map text:focus")).to_have_text("2")
    markers = table(grid / "coclusters/k3/markers.tsv").query("cluster == 2")
    expect(cells(page, "domain-markers", 2)).to_have_text(list(markers["symbol"][:6]))
    expect(page.locator("#tiles svg.embryo")).to_have_count(2)
    saved = download(page, page.locator("#domain-map + .controls"), "SVG", tmp_path)
    assert {text.text for text in ElementTree.parse(saved).findall(".//{*}text")} > {*"123"}


def test_all_of_31_significant_terms_are_shown(page, lab, ventral, tmp_path, monkeypatch):
    read = DatasetAtlas.table

    def with_many_terms(atlas, wanted, **wildcards):
        rows = read(atlas, wanted, **wildcards)
        if wanted is not DomainTerms.terms or wildcards != {"k": 3}:
            return rows
        first = rows[rows["cluster"] == ventral][:1].assign(significant=True)
        return pd.concat([first.assign(term=f"t{n}") for n in range(31)], ignore_index=True)

    monkeypatch.setattr(DatasetAtlas, "table", with_many_terms)
    write_atlas(whole_run(lab.results), path := tmp_path / "many.html")
    page.goto(f"{path.as_uri()}#domains?k=3&domain={ventral}")
    expect(page.locator("[data-table=domain-terms]")).to_contain_text("of 31")


def test_the_genes_of_a_term_may_have_commas_in_their_names():
    assert numbered_lists(["a,b,c", "b,a,bc"], ["a", "b", "a,b", "c", "bc"]) == ["2,3", "1,0,4"]


def test_two_clicks_on_a_gene_keep_the_view_and_open_that_gene(page):
    open_tab(page, "Network")
    page.get_by_label("Lambda").fill("0")
    page.get_by_label("Find a gene").fill("ventral0")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Clear").click()
    framed = dots(page)
    page.locator(".network").press("+")
    zoomed, status = dots(page), page.locator("#lambda-status").inner_text()
    assert zoomed != framed
    dot = page.locator(".network circle", has_text="ventral0")
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(*point)
    assert dots(page) == zoomed
    page.mouse.click(*point)
    assert "#genes?" in page.url
    expect(page.locator("#view h2")).to_have_text("ventral0")
    page.go_back()
    page.reload()
    expect(page.locator("#lambda-status")).to_have_text(status)
    assert dots(page) == zoomed


def test_degrees_and_modules_name_their_lambda(page, grid):
    sweep = table(grid / "network/sweep.tsv")
    selected = table(grid / "network/summary.tsv")["lambda"][0]
    other = sweep[(sweep["lambda"] != selected) & (sweep["edges"] > 0)].iloc[-1]
    visit(page, f"network?lambda={other['lambda']}")
    expect(page.locator("#lambda-status")).to_contain_text(f": {other['edges']} edge")
    expect(page.locator(".network circle")).to_have_count(int(other["genes"]))
    total = 0
    for module in table(grid / "network/modules.tsv")["cluster"].unique():
        page.get_by_role("link", name=f"Module {module}").click()
        expect(page.locator("#view h2")).to_have_text(f"Module {module} at lambda {selected:g}")
        total += sum(map(int, cells(page, "module-genes", 3).all_inner_texts()))
    expect(page.locator("[data-table=module-genes] th").nth(2)).to_have_text(
        f"Degree at {other['lambda']:g}"
    )
    assert total == 2 * other["edges"]


def test_the_network_leaves_scrolling_to_the_page_and_downloads(page, grid, tmp_path):
    open_tab(page, "Network")
    before = dots(page)
    page.locator(".network").hover()
    page.mouse.wheel(0, 200)
    page.wait_for_function("scrollY > 100")
    assert dots(page) == before
    expect(page.locator(".network")).to_have_css("touch-action", "pan-y pinch-zoom")
    expect(page.locator("#edge-places svg.embryo")).to_have_count(2)
    saved = download(page, page.locator("#node-status + .controls"), "SVG", tmp_path)
    edges = "".join(path.get("d") for path in ElementTree.parse(saved).findall(".//{*}path"))
    assert edges.count("M") == len(table(grid / "network/edges.tsv"))


def test_a_module_that_is_opened_after_a_zoom_is_in_the_picture(page):
    visit(page, "network?zoom.nc14_lateral=500_500_3")
    page.get_by_role("link", name="Module 1").click()
    box = page.locator(".network").evaluate(
        "n => [n.viewBox.baseVal.width, n.viewBox.baseVal.height]"
    )
    assert all(0 < x < box[0] and 0 < y < box[1] for x, y in dots(page))


def test_the_network_has_the_colours_and_the_sides_of_its_pdf(page, lab, tmp_path):
    (axes,) = open_run(lab.results).network().plot().axes
    in_pdf = axes.collections[-1]
    open_tab(page, "Network")
    fills = page.locator(".network circle").evaluate_all(
        "all => all.map(n => n.getAttribute('fill'))"
    )
    assert [fill.lower() for fill in fills] == [to_hex(rgb) for rgb in in_pdf.get_facecolors()]
    assert np.corrcoef(np.array(dots(page))[:, 1], in_pdf.get_offsets()[:, 1])[0, 1] < -0.99
    saved = download(page, page.locator("#node-status + .controls"), "SVG", tmp_path)
    assert re.fullmatch(r"network_lambda[\d.]+_nc14_lateral.svg", saved.name)
    assert "Stage nc14" in saved.read_text()


@pytest.mark.parametrize(
    "address",
    [
        *("domains?k=77", "domains?domain=77", "network?lambda=77"),
        *("network?module=77", "network?node=77", "network?zoom.nc14_lateral=77"),
    ],
)
def test_a_bad_value_in_the_address_is_named(page, address):
    visit(page, address)
    expect(page.get_by_role("alert")).to_contain_text("77")
