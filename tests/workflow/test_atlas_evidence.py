"""From a finding to its embryos, in synthetic studies that the library alone analyses."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from atlas_support import atlas_of, profile_study
from lab_support import download, first_column
from playwright.sync_api import expect
from support import table

from embryomap.phenotypes import atlas_content
from embryomap.phenotypes.boundary_charts import boundary_chart
from embryomap.plotting.chart_drawing import draw_chart

pytestmark = pytest.mark.xdist_group("lab")
OUTLIER = "mut_25_3"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A mutant whose edge has moved, more so in the heat, and its rescue. One is an outlier."""
    rng = np.random.default_rng(0)
    shifts = {("mut", 25): 5, ("mut", 29): 9, ("rescue", 25): 1, ("rescue", 29): 1}
    rows = []
    for condition in ("wt", "mut", "rescue"):
        for heat in (25, 29):
            for number, age in enumerate(np.linspace(30, 60, 10)):
                name = f"{condition}_{heat}_{number}"
                edge = 58 - age / 15 + shifts.get((condition, heat), 0) + rng.normal(0, 0.3)
                rows.append((name, condition, heat, age, "May", edge + 4 * (name == OUTLIER)))
    embryos = pd.DataFrame(rows, columns=["embryo", "condition", "heat", "age", "batch", "edge"])
    design = {"contrasts": [("rescue", "mut")], "second_factor": {"column": "heat", "control": 25}}
    return atlas_of(profile_study(embryos), tmp_path_factory.mktemp("study"), **design)


def chart(page, title):
    return page.locator("#view .plate").filter(has=page.get_by_label(title))


def test_a_finding_lists_its_embryos_by_its_measure_and_each_opens(page, study):
    address, boundaries, _ = study
    page.goto(address)
    expect(page.locator(".evidence").get_by_label("profiles of Kr")).to_be_in_viewport()
    finding = page.locator("#findings li", has_text=re.compile("^mut: .* wider than in wt"))
    finding.get_by_role("link").click()
    expect(page.locator("#comparison option:checked")).to_contain_text("width")
    ends = boundaries.boundaries.query("gene == 'Kr' and embryo_id.str.startswith('mut_25')")
    ends = ends.sort_values("width", ascending=False)
    assert first_column(page, "embryos").all_inner_texts()[:10] == list(ends["embryo_id"])
    expect(page.locator("[data-table=embryos]")).to_contain_text("of 20")
    page.locator("[data-table=embryos]").get_by_role("link", name=OUTLIER).click()
    expect(page.locator("dialog")).to_contain_text(f"end {ends['end'].iloc[0]:.4g}%")


def test_the_findings_open_on_a_grid_of_verdicts_that_lead_to_their_comparisons(page, study):
    page.goto(study[0])
    rows = page.locator(".overview tr")
    expect(rows.first.locator("th")).to_have_text(["Kr", "bcd"])
    expect(rows.nth(1).locator("th, td")).to_have_text(["mut", "shifted", "no difference found"])
    rows.nth(1).locator(".differs a").click()
    expect(page.locator("#comparison h2")).to_have_text("Kr in mut, against wt")


def test_every_finding_leads_to_charts_however_many_there_are(page, tmp_path, monkeypatch):
    monkeypatch.setattr(atlas_content, "MAX_CHARTED_COMPARISONS", 0)
    conditions = np.repeat(["wt", "mut"], 6)
    edges = 58 + 8 * (conditions == "mut") + np.random.default_rng(0).normal(0, 0.3, 12)
    embryos = pd.DataFrame({"embryo": range(12), "condition": conditions, "edge": edges})
    address, _, _ = atlas_of(profile_study(embryos), tmp_path)
    page.goto(address)
    page.locator(".answers li a").first.click()
    chart(page, "profiles of Kr").get_by_role("button", name="Enlarge").click()
    expect(page.locator("dialog h3")).to_have_text("No stated stage: profiles of Kr in wt, mut")


def test_a_finding_of_extent_lists_the_embryos_own_extents(page, study):
    address, _, comparison = study
    page.goto(address)
    page.locator("#findings li", has_text="mut: Kr is expanded").get_by_role("link").click()
    expect(first_column(page, "embryos").first).to_have_text(OUTLIER)
    shown = page.locator("[data-table=embryos] td:nth-child(4)").all_inner_texts()[:10]
    (extent,) = comparison.summary.query("gene == 'Kr' and condition == 'mut'")["extent"]
    assert np.array(shown, float).mean() == pytest.approx(extent, rel=0.01)


def test_a_dot_names_its_embryo_and_opens_it_by_click_or_key(page, study):
    page.goto(f"{study[0]}#conditions?gene=Kr&condition=mut")
    scores = chart(page, "how abnormal")
    scores.locator("[data-embryo]").last.hover()
    expect(scores.locator("p.pointed")).to_have_text(OUTLIER)
    scores.locator("[data-embryo]").last.click()
    expect(page.locator("dialog .specimen")).to_have_attribute("data-embryo", OUTLIER)
    page.go_back()
    profiles = chart(page, "profiles of Kr")
    profiles.locator("[tabindex='0']").press("ArrowRight")
    second = profiles.locator("[data-embryo]").nth(1).get_attribute("data-embryo")
    expect(profiles.locator("p.pointed")).to_have_text(second)
    page.keyboard.press("Enter")
    expect(page.locator("dialog .specimen")).to_have_attribute("data-embryo", second)


def test_a_saved_chart_has_the_words_and_dots_of_the_workflows_figure(page, study, tmp_path):
    address, boundaries, _ = study
    page.goto(f"{address}#conditions?gene=Kr&condition=mut")
    saved = download(page, chart(page, "Kr along the AP axis"), "SVG", tmp_path)
    assert saved.name == "Kr_wt_mut_AP_boundaries_all.svg"
    drawing = ElementTree.parse(saved)
    words = {(text.text or "").strip() for text in drawing.findall(".//{*}text")}
    figure = draw_chart(boundary_chart(boundaries, "Kr", "AP", ["wt", "mut"]))
    dots = figure.axes[0]
    in_file = [*figure.legends[0].texts, *dots.texts, *dots.get_yticklabels(), dots.xaxis.label]
    assert {text.get_text().strip() for text in in_file} <= words
    assert any(word.endswith("Kr along the AP axis, in wt, mut") for word in words)
    count = sum(len(line.get_xdata()) for line in dots.lines if line.get_marker() == "o")
    assert len(drawing.findall(".//{*}g[@data-embryo]")) == count > 0


def test_a_rescue_ages_interactions_precision_and_gradients_have_views(page, study):
    address, boundaries, _ = study
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{address}#conditions?gene=Kr&condition=rescue&versus=mut")
    expect(page.locator("#comparison h2")).to_have_text("Kr in rescue, against mut")
    row = boundaries.shifts.query("gene == 'Kr' and versus == 'mut' and measure == 'end'").iloc[0]
    shown = page.locator("[data-table=shifts] tr", has_text="posterior edge")
    expect(shown).to_contain_text(f"{row['rescued']:.3g}")
    assert page.locator("[data-table=shifts] .scroll").evaluate(
        "n => n.scrollWidth == n.clientWidth"
    )

    page.goto(f"{address}#conditions?gene=Kr&condition=mut")
    expect(chart(page, "Kr against age")).to_be_visible()
    for name, rows, column in (
        ("interactions", boundaries.interactions.query("condition == 'mut'"), "interaction"),
        ("precision", boundaries.precision.query("condition == 'mut'"), "sd"),
    ):
        value = rows.query("gene == 'Kr' and measure == 'end'")[column].iloc[0]
        expect(page.locator(f"[data-table={name}]")).to_contain_text(f"{value:.3g}")
    expect(page.locator(".verdicts")).to_contain_text("The level is the brightness")
    expect(page.locator(".verdicts")).to_contain_text("The extent is the area")

    page.goto(f"{address}#conditions?gene=bcd&condition=mut")
    ticks = chart(page, "bcd along the AP axis").locator("text")
    heights = [
        ticks.get_by_text(tick, exact=True).first.bounding_box()["y"]
        for tick in ("0.01", "0.1", "1")
    ]
    assert heights[0] - heights[1] == pytest.approx(heights[1] - heights[2], abs=1)


def test_a_screen_is_one_ranked_table_that_leads_to_its_hits(page, tmp_path):
    rng = np.random.default_rng(1)
    conditions = np.repeat(["wt", "wt", *(f"line{n}" for n in range(7))], 5)
    edges = 58 + 8 * (conditions == "line3") + rng.normal(0, 0.3, len(conditions))
    embryos = pd.DataFrame({"condition": conditions, "edge": edges})
    address, _, comparison = atlas_of(profile_study(embryos.assign(embryo=embryos.index)), tmp_path)
    page.goto(f"{address}#conditions")
    hits = comparison.overview["hit"].sum()
    expect(page.locator("#view h2").first).to_have_text(f"{hits} of 7 conditions differ from wt")
    expect(first_column(page, "screen")).to_have_text(list(comparison.overview["condition"]))
    page.locator("[data-table=screen] .strip").first.click()
    expect(page.locator("#comparison h2")).to_have_text("Kr in line3, against wt")


def test_a_card_draws_its_boundaries_on_the_picture_and_excludes(page, lab, grid):
    dot = table(grid / "boundaries.tsv").query("symbol == 'Sep2' and axis == 'AP'").iloc[0]
    page.goto(f"{page.url.partition('#')[0]}#quality?embryo={dot['embryo_id']}")
    figure = page.locator("dialog .plate")
    tips = figure.locator("polygon").evaluate(
        "n => [...n.points].map(point => point.matrixTransform(n.getScreenCTM()).x)"
    )
    lines = figure.locator(".boundary:not([stroke-dasharray])").evaluate_all(
        "all => all.map(n => n.getBoundingClientRect().x)"
    )
    percents = 100 * (np.array(lines) - min(tips)) / np.ptp(tips)
    assert np.abs(percents - float(dot["end"])).min() < 0.3
    page.locator("dialog").get_by_role("button", name="Exclude", exact=True).click()
    expect(page.locator("dialog .yours")).to_contain_text("excluded")
    sheet = openpyxl.load_workbook(lab.results / "tables.xlsx")["boundaries"]
    assert any(dot["embryo_id"] in row for row in sheet.values)


@pytest.mark.parametrize("kept", ["wt", "mut", "one of each", "no positions"])
def test_a_study_with_little_to_compare_still_has_its_pages(page, tmp_path, kept):
    embryos = pd.DataFrame({"embryo": range(8), "condition": ["wt", "mut"] * 4, "edge": 58.0})
    patterns = profile_study(embryos)
    if kept == "no positions":
        patterns = replace(patterns, layout=None, traces=None)
    elif kept == "one of each":
        patterns = patterns.where(patterns.rows["embryo_id"].isin(["0", "1"]))
    else:
        patterns = patterns.where(patterns.rows["condition"] == kept)
    address, _, _ = atlas_of(patterns, tmp_path)
    for place in ("conditions", "genes?gene=Kr", f"quality?embryo={patterns.embryos.index[0]}"):
        page.goto(f"{address}#{place}")
        expect(page.locator("#view .card").first).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
