import base64
import json
import re
from urllib.parse import parse_qs
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from lab_support import HOSTILE, download, first_column, open_tab
from playwright.sync_api import expect
from support import table

from embryomap.atlas.page import as_script_text
from embryomap.atlas.section import Budget, DatasetAtlas, pack_table
from embryomap.io.results.folder import Run
from embryomap.phenotypes.atlas_content import content, pack_picture
from embryomap.plotting.style import CONTROL
from embryomap.reference.placing import _genes_in, read_excerpt

pytestmark = pytest.mark.xdist_group("lab")
CONTENT = re.compile(r'(<script[^>]*id="content"[^>]*>)(.*?)(</script>)', re.S)
SAVE_TABLE = """async (rows) => {
  const { saveTable } = await import("atlas/page_data/script/download.js");
  saveTable("table", rows);
}"""
MIDLINE_OF_MAP = """async (node) => {
  const image = Object.assign(new Image(), { src: node.getAttribute("href") });
  await image.decode();
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const { data } = pen.getImageData(0, image.height >> 1, image.width, 1);
  return [...data].filter((_, n) => n % 4 === 1);
}"""


def visit(page, place):
    page.goto(f"{page.url.split('#')[0]}#{place}")


@pytest.fixture
def altered(page, lab, tmp_path):
    """Opens the atlas at a place, after `change` has had its dataset's content."""

    def open_at(place, change, with_predictions=False):
        def replaced(found):
            packed = json.loads(found[2])
            change(packed["datasets"][0])
            return found[1] + as_script_text(packed) + found[3]

        text = CONTENT.sub(replaced, (lab.results / "report.html").read_text(encoding="utf-8"))
        if with_predictions:
            text = _with_section(text, "reference/prediction_atlas_data/view.js")
        (path := tmp_path / "altered.html").write_text(text, encoding="utf-8")
        page.goto(f"{path.as_uri()}#{place}")

    return open_at


def _with_section(html, view):
    """Start one more section, whose script the page holds because another section imports it."""
    return html.replace("start([", f'import extra from "{view}";\nstart([extra, ')


def set_column(packed, **values):
    for row in packed["rows"]:
        for name, value in values.items():
            row[packed["columns"].index(name)] = value


def test_tables_sort_filter_and_download_safely(page, tmp_path):
    open_tab(page, "Conditions")
    expect(first_column(page, "conditions")).to_have_text(["ventral0", "even0"])
    page.get_by_role("button", name="Gene", exact=True).click()
    expect(first_column(page, "conditions")).to_have_text(["even0", "ventral0"])
    open_tab(page, "Placement")
    expect(first_column(page, "placement")).to_have_count(11)
    page.get_by_label("Filter").fill("=1")
    expect(first_column(page, "placement")).to_have_text(["=1+1"])
    assert list(table(download(page, page, "TSV", tmp_path))["Gene"]) == ["'=1+1"]


def test_a_download_marks_all_text_that_a_spreadsheet_would_change(page):
    changed = ["=1+1", " @x", "-", "Sep2", "6-Oct", "march 1", "007", "4-6", "1e5", "12:30", "TRUE"]
    kept = ["eve", "Marf1", "CG2328", "e2", "may", "5-HT1A", "3 of 5", "é", 'a,=1;"b"']
    rows = [["name", "number"], *([text, -1.5] for text in changed + kept)]
    with page.expect_download() as started:
        page.evaluate(SAVE_TABLE, rows)
    saved = pd.read_csv(started.value.path(), sep="\t")
    assert list(saved["name"]) == [f"'{text}" for text in changed] + kept
    assert set(saved["number"]) == {-1.5}
    assert '"a,=1;""b"""' in started.value.path().read_text(encoding="utf-8")


def test_a_comparison_is_chosen_by_its_address_and_a_bad_one_gets_a_message(page):
    open_tab(page, "Conditions")
    first_column(page, "conditions").get_by_text("even0").click()
    page.reload()
    expect(page.locator("#comparison h2")).to_have_text("even0 in mut, against WT")
    for place in ("gene=Even0", "gene=even0&condition=WT"):
        visit(page, f"conditions?{place}")
        expect(page.get_by_role("alert")).to_contain_text("has no comparison")
        expect(page.locator("#comparison")).to_have_count(0)


def test_seven_stripes_show_where_they_are(page, altered):
    percent, peaks = (np.arange(200) + 0.5) / 2, 31 + 8 * np.arange(7)
    stripes = np.exp(-(((percent - peaks[:, None]) / 2) ** 2)).sum(axis=0)

    def change(dataset):
        for pictures in (details["pictures"] for details in dataset["conditions"]["details"]):
            assert len(pictures["means"][0]["shape"]) == 2
            pictures["means"] = [pack_picture(np.tile(stripes, (20, 1)))] * 2

    altered("conditions", change)
    green = np.array(page.locator("#comparison image").first.evaluate(MIDLINE_OF_MAP))
    edges = np.flatnonzero(np.diff(green[10:-10] < 128)) + 11
    assert 100 * edges.reshape(-1, 2).mean(axis=1) / len(green) == pytest.approx(peaks, abs=0.3)


def test_maps_have_one_size_and_enlarge_and_download(page, tmp_path):
    visit(page, "conditions?gene=ventral0")
    plates = page.locator("#maps .plate")
    widths = {round(plates.nth(n).locator("svg").bounding_box()["width"]) for n in range(4)}
    assert len(widths) == 1
    saved = ElementTree.parse(download(page, plates.first, "SVG", tmp_path))
    assert saved.find(".//{*}image").get("href").startswith("data:image/png")
    assert saved.find(".//{*}text").text == "ventral0 in WT (5 embryos)"
    expect(plates.first.locator("text").first).to_have_attribute("fill", CONTROL)
    plates.first.get_by_role("button", name="Enlarge").press("Enter")
    assert page.locator("dialog svg").bounding_box()["width"] > 2 * widths.pop()


def test_shifts_and_abnormal_embryos_are_those_of_the_tables(page, grid):
    visit(page, "conditions?gene=even0")
    shifts = table(grid / "conditions/shifts.tsv").query("symbol == 'even0'")
    tested = pd.to_numeric(shifts["p"], errors="coerce").notna().sum()
    assert tested
    expect(page.locator("[data-table=shifts]")).to_contain_text(f"of {len(shifts)}")
    # A shift's dot is the only one of this size.
    charts = page.get_by_label("even0 along the")
    expect(charts.locator("svg circle[r='1.75']")).to_have_count(int(tested))
    visit(page, "conditions?gene=ventral0")
    embryos = table(grid / "conditions/embryos.tsv").query("symbol == 'ventral0'")
    abnormal = embryos["embryo_id"][(embryos["condition"] == "mut") & (embryos["score"] > 1)]
    links = page.locator("[data-embryos=mut] a")
    expect(links).to_have_count(5)
    assert set(links.all_text_contents()) == set(abnormal)
    image = links.first.text_content()
    links.first.click()
    view, _, query = page.url.partition("#")[2].partition("?")
    assert (view, parse_qs(query)["embryo"]) == ("quality", [image])


def test_untested_genes_and_lost_stripes_are_named(page, altered):
    def change(dataset):
        set_column(dataset["conditions"]["rows"], tested=False, p=None, note="Too <b>few</b>.")
        set_column(dataset["boundaries"]["stripes"], change="lost", n_showing=1)

    altered("conditions?gene=even0", change)
    expect(page.locator("[data-table=untested] td:last-child")).to_have_text(
        ["Too <b>few</b>."] * 2
    )
    expect(page.locator("#comparison")).to_contain_text(
        re.compile("Lost along AP: .*, seen in 1 of 5")
    )


def test_the_widest_shift_table_shows_its_warnings_at_1280_pixels(page, altered):
    widest = dict.fromkeys(["shift_um", "rescued", "rescued_low", "rescued_high"], -0.123)
    page.set_viewport_size({"width": 1280, "height": 800})
    altered(
        "conditions?gene=even0",
        lambda dataset: set_column(dataset["boundaries"]["shifts"], note="Take care.", **widest),
    )
    note = page.locator("[data-table=shifts] td:last-child").first
    expect(note).to_have_text("[1]")
    box = note.bounding_box()
    assert box["x"] + box["width"] < 1280
    expect(page.locator("#comparison")).to_contain_text("[1] Take care.")


def test_what_is_past_the_budget_is_named_on_its_screen(page, lab, altered):
    atlas = DatasetAtlas(Run.open(lab.results), "nc14_lateral", "", Budget(0, 0))
    altered("conditions", lambda dataset: dataset.update(content(atlas)))
    assert len(atlas.omitted) == 4
    expect(page.locator("#comparison").get_by_text("did not fit in the atlas")).to_have_count(3)
    expect(page.locator("#maps .plate")).to_have_count(3)


def test_a_genes_page_has_its_boundaries(page, grid):
    visit(page, "genes?gene=Sep2")
    stripes = table(grid / "stripes.tsv").query("symbol == 'Sep2'")
    names = [f"{axis}: {domain}" for axis, domain in stripes[["axis", "domain"]].to_numpy()]
    assert names
    expect(page.locator("[data-table=stripes] td:nth-child(2)")).to_have_text(names)


def test_placement_shows_the_references_map_and_genes(page, lab, grid):
    visit(page, "placement?gene=ventral0&condition=mut")
    expect(page.locator("#placed")).to_contain_text("No match")
    visit(page, "placement?gene=even0&condition=mut")
    placed = table(grid / "placement.tsv").set_index(["symbol", "condition"])
    nearest = placed["nearest_symbols"]["even0", "mut"].split(",")[0]
    expect(page.locator("#placed .nearest figcaption").first).to_contain_text(nearest)
    marks = page.get_by_label("The reference's domains").first.locator("> text")
    expect(marks).to_have_text(["R1", "R2", "R3"])
    headings = page.locator("[data-table=placement] th").all_text_contents()
    assert len(set(headings)) == len(headings)
    first_column(page, "placement").get_by_text(HOSTILE).click()
    expect(page.locator("#placed h2")).to_have_text(f"{HOSTILE} in WT")

    about, patterns = read_excerpt(lab.results / "work/nc14_lateral/mesh150/reference.npz")
    reference = Run.open(Run.open(lab.results).provenance["config"]["reference"])
    theirs = reference.patterns("4-6_lateral")
    expected = theirs.values[theirs.rows["symbol"] == nearest].mean(axis=0)
    assert patterns[about["symbols"].index(nearest)] == pytest.approx(expected)


def test_a_gene_without_stain_is_given_no_neighbours(page, altered):
    altered(
        "placement", lambda d: set_column(d["placement"]["rows"], match=False, reason="No stain.")
    )
    expect(page.locator("[data-table=placement]").get_by_text("No stain")).to_have_count(11)
    expect(page.locator(".nearest")).to_have_count(0)


def test_only_offered_terms_are_findings(page, altered):
    def change(dataset):
        gene = dataset["symbols"].index("ventral0")
        tables = {
            "terms": {"term": ["subset", "mesoderm"], "auc": [0.95, 0.9], "offered": [False, True]}
            | {"n_genes": 20, "learnt_from": "this run"},
            "likely": {"gene": [gene], "term": 1, "probability": 0.9, "curated": False},
            "conflicts": {"gene": [gene], "term": "mesoderm", "conflict": "seen, not curated"},
        }
        packed = {name: pack_table(pd.DataFrame(columns)) for name, columns in tables.items()}
        dataset["predicted"] = packed | {"minAuc": 0.7, "minProbability": 0.5}

    altered("predictions", change, with_predictions=True)
    expect(first_column(page, "accuracy")).to_have_text(["mesoderm"])
    expect(first_column(page, "uncurated")).to_have_text(["ventral0"])
    expect(first_column(page, "unsupported")).to_have_count(0)
    first_column(page, "likely").get_by_text("ventral0").click()
    expect(page.locator("[data-table=predicted] td")).to_have_text(["mesoderm", "0.9", "no", "0.9"])
    visit(page, "predictions?term=subset")
    expect(page.get_by_role("alert")).to_contain_text("not offered")


def test_a_picture_keeps_its_range_and_its_gaps():
    packed = pack_picture(np.array([-1, np.nan, 0, 1]))
    assert list(base64.b64decode(packed["levels"])) == [0, 255, 127, 254]
    assert (packed["low"], packed["high"]) == (-1, 1)


def test_a_reference_gene_may_have_a_comma_in_its_name():
    assert list(_genes_in("eve,a1,6,ftz", {"eve", "a1,6", "ftz"})) == ["eve", "a1,6", "ftz"]
