import base64
import hashlib
import io
import json
import shutil
from dataclasses import replace
from urllib.parse import urlencode, urlparse

import numpy as np
import pandas as pd
import pytest
from lab_support import download, open_tab, whole_run
from PIL import Image
from playwright.sync_api import expect
from support import table

from embryomap.atlas.thumbnails import thumbnails, write_thumbnails
from embryomap.checksums import file_checksum
from embryomap.imaging.picture import RGB
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.folder import Run
from embryomap.io.results.images import ANOTHER_VIEW, IMAGES
from embryomap.io.results.outlines import read_findings
from embryomap.measure.correcting import corrections_by_row
from embryomap.measure.listing import list_images
from embryomap.measure.memory import Memory
from embryomap.measure.sources import Row, rows_of
from embryomap.report import write_atlas
from embryomap.study.config import resolve_config
from embryomap.study.plan import as_params, corrections_for_atlas, excluded_embryos, plan_study

pytestmark = pytest.mark.xdist_group("lab")
FIRST, SECOND = "img/even0_0.png", "img/even0_1.png"
NO_CORRECTIONS = {"folder": "./", "own": [], "others": [], "path": "", "stem": "corrections"}


def render(lab, target, images, corrections, pictures=()):
    """The lab's atlas, with another images.tsv."""
    run = whole_run(lab.results)
    vars(run)["images"] = images
    pictures = [*map(str, lab.results.glob("work/*/thumbnails.json")), *pictures]
    write_atlas(run, target, pictures, corrections)
    return f"{target.as_uri()}#quality"


@pytest.fixture
def rerun(lab, tmp_path, monkeypatch):
    """The steps of a run that read corrections, in a copy of the lab's folder."""
    shutil.copytree(lab.folder / "img", tmp_path / "img")
    shutil.copy(lab.folder / "s.csv", tmp_path)
    monkeypatch.chdir(tmp_path)

    def rerun():
        given = {"samples": "s.csv", "control": "wt"}
        config = resolve_config(given)
        study = plan_study(config)
        review = IMAGES.read(lab.results / "work/nc14_lateral/review.tsv")
        images = list_images(study.samples.reset_index(drop=True), [review])
        images = images.fillna(dict.fromkeys(images.columns.drop(IMAGES.numbers.split()), ""))
        gone = rows_of(as_params(excluded_embryos(study)))
        write_thumbnails(thumbnails(gone, {}, StackSettings(), Memory()), "gone.json")
        planned = corrections_for_atlas(study, config, file_checksum)
        corrections = corrections_by_row(planned, images, {})
        return render(lab, tmp_path / "report.html", images, corrections, ["gone.json"])

    return rerun


def card(page, image):
    page.get_by_label("Gene, file, condition or reason").fill(image)
    return page.locator(f".specimens [data-embryo='{image}']")


def press(page, image, *names):
    for name in names:
        card(page, image).get_by_role("button", name=name, exact=True).click()


def saved(page, folder):
    rows = table(download(page, page, "Download corrections.tsv", folder))
    return rows[["image", "channel", "flip", "exclude"]].to_numpy().tolist()


def test_corrections_outlive_the_tab_and_can_be_undone(page, tmp_path):
    open_tab(page, "Quality")
    page.get_by_role("button", name="Rejected 2").click()
    expect(page.locator("figure span.rejected")).to_have_count(2)
    page.get_by_role("button", name="All ").click()
    press(page, FIRST, "Flip DV")
    press(page, SECOND, "Exclude")
    other = page.context.new_page()
    other.goto(page.url.partition("#")[0] + "#quality")
    page.close()
    expect(other.locator("#corrections")).to_contain_text("2 not yet downloaded")
    assert saved(other, tmp_path) == [[FIRST, "", "DV", ""], [SECOND, "", "", "excluded by eye"]]
    other.reload()
    expect(other.locator("#corrections")).to_contain_text("0 not yet downloaded, 2 downloaded")
    press(other, FIRST, "Flip DV")
    press(other, SECOND, "Keep")
    expect(other.locator("#corrections")).to_contain_text("2 not yet downloaded")
    assert saved(other, tmp_path) == []


def test_after_a_rerun_an_excluded_embryo_can_be_restored(page, rerun, tmp_path):
    page.goto(rerun())
    press(page, FIRST, "Flip AP")
    press(page, SECOND, "Exclude")
    saved(page, tmp_path)
    press(page, "img/even0_2.png", "Flip DV")
    rerun()
    page.reload()
    expect(page.locator("#corrections")).to_have_text("1 not yet downloaded, 2 read by this run")
    expect(card(page, SECOND).locator("svg image")).to_be_visible()
    press(page, SECOND, "Keep")
    assert saved(page, tmp_path) == [[FIRST, "", "AP", ""], ["img/even0_2.png", "", "DV", ""]]


def test_rows_of_another_study_stay_and_rows_that_it_overwrote_return(page, rerun, tmp_path):
    page.goto(rerun())
    press(page, FIRST, "Exclude")
    saved(page, tmp_path)
    rerun()
    page.reload()
    (tmp_path / "corrections.tsv").write_text(f"image\tflip\tfolder\n{SECOND}\tAP\tother/\n")
    rerun()
    page.reload()
    expect(page.locator("#view")).to_contain_text("1 of that file's rows match no image")
    assert saved(page, tmp_path) == [[FIRST, "", "", "excluded by eye"], [SECOND, "", "AP", ""]]


def test_corrections_that_a_browser_stored_for_release_0_2_are_offered(page, lab, tmp_path):
    fingerprint = hashlib.sha256((lab.folder / FIRST).read_bytes()).hexdigest()[:8]
    edits = {f'["{FIRST}","",""]{fingerprint}': {"now": {"flip": "AP", "exclude": ""}}}
    key = f'embryomap corrections ["{urlparse(page.url).path}","./"]'
    page.evaluate("([key, edits]) => localStorage.setItem(key, edits)", [key, json.dumps(edits)])
    open_tab(page, "Quality")
    expect(page.locator("#corrections")).to_contain_text("1 not yet downloaded")
    path = download(page, page, "Download corrections.tsv", tmp_path)
    assert path.read_text().splitlines() == [
        "image\tscene\tchannel\tflip\texclude\tfolder",
        f"{FIRST}\t\t\tAP\t\t./",
    ]


def test_a_counterstain_is_no_rejection_and_channels_are_one_embryo(page, lab, tmp_path):
    images = Run.open(lab.results).images.assign(channel="")
    one = images[images["image"] == FIRST]
    dapi = one.assign(channel="2", gene="dapi", symbol="dapi", status="counterstain", reason="flat")
    page.goto(render(lab, tmp_path / "dapi.html", pd.concat([images, dapi], ignore_index=True), {}))
    expect(page.get_by_role("button", name=f"All {len(images)}")).to_be_visible()
    expect(page.get_by_role("button", name="Rejected 2")).to_be_visible()
    expect(card(page, FIRST).locator("li").last).to_have_text("dapi (channel 2) counterstain")
    expect(page.locator("#methods-text")).to_contain_text("It left out 2 stains")


def test_two_studies_share_no_corrections(page, rerun, tmp_path):
    open_tab(page, "Quality")
    press(page, FIRST, "Exclude")
    page.goto(rerun())
    expect(page.locator("#corrections")).to_contain_text("0 not yet downloaded")
    press(page, FIRST, "Exclude")
    shutil.copy(tmp_path / SECOND, tmp_path / FIRST)
    rerun()
    page.reload()
    expect(page.locator("#corrections")).to_contain_text("0 not yet downloaded")


def test_every_row_is_listed_with_its_own_reason(page, lab, tmp_path):
    images = Run.open(lab.results).images.assign(channel="")
    one = images[images["image"] == FIRST]
    stack = [
        one.assign(channel="1"),
        one.assign(
            channel="2", gene="ftz", symbol="ftz", status="rejected", reason="bleeds through"
        ),
        one.assign(channel="3", gene="hb", symbol="hb"),
    ]
    copies = [one.assign(image=f"{n}.png", embryo_id=f"{n}.png") for n in range(1103 - len(images))]
    images = pd.concat([images[images["image"] != FIRST], *stack, *copies], ignore_index=True)
    page.goto(render(lab, tmp_path / "many.html", images, {"file": NO_CORRECTIONS}) + "?page=23")
    expect(page.locator("#embryos-shown")).to_have_text("1057–1103 of 1,103 embryos")
    expect(page.locator("#view")).to_contain_text("There is no picture of")
    lines = card(page, FIRST).locator("li")
    lines.filter(has_text="hb").get_by_role("button").click()
    press(page, FIRST, "Exclude")
    expect(lines.filter(has_text="bleeds through").locator("strong")).to_have_text("ftz")
    assert [row[1] for row in saved(page, tmp_path)] == ["", "3"]


def test_a_link_opens_an_embryo_and_keys_go_on_from_it(page, tmp_path):
    base = page.url.partition("#")[0]
    page.goto(f"{base}#quality?{urlencode({'embryo': FIRST, 'order': 'gene'})}")
    shown = page.locator("dialog figure.specimen")
    expect(shown).to_contain_text("nc14 stated")
    for key in ("a", "ArrowRight", "x"):
        page.keyboard.press(key)
    expect(shown).to_have_attribute("data-embryo", SECOND)
    page.keyboard.press("Escape")
    expect(page.get_by_label(f"Enlarge {SECOND}")).to_be_focused()
    page.get_by_role("button", name="Corrected 2").click()
    expect(page.locator(".specimens figure")).to_have_count(2)
    assert saved(page, tmp_path) == [[FIRST, "", "AP", ""], [SECOND, "", "", "excluded by eye"]]
    page.goto(f"{base}#quality?embryo=absent.png")
    expect(page.get_by_role("alert")).to_contain_text('no embryo "absent.png"')


def test_two_tabs_follow_each_other(page):
    open_tab(page, "Quality")
    other = page.context.new_page()
    other.goto(page.url)
    shown = card(other, FIRST)
    press(page, FIRST, "Flip AP")
    expect(shown).to_contain_text("Yours: flipped AP")
    press(other, FIRST, "Flip DV")
    expect(card(page, FIRST)).to_contain_text("Yours: flipped AP and DV")


def test_a_tab_from_before_a_rerun_brings_back_nothing_that_was_undone(page, rerun, tmp_path):
    (tmp_path / "corrections.tsv").write_text(f"image\tflip\n{FIRST}\tAP\n")
    page.goto(address := rerun())
    expect(page.locator("#corrections")).to_contain_text("1 read by this run")
    (tmp_path / "corrections.tsv").write_text("image\tflip\n")
    rerun()
    page.context.new_page().goto(address)
    expect(page.locator("#corrections")).to_contain_text("0 read by this run")
    assert saved(page, tmp_path) == []


def test_a_note_says_what_the_user_did_and_not_how_the_file_lies(page, lab, tmp_path):
    images = Run.open(lab.results).images.assign(flip="AP_DV")
    page.goto(render(lab, tmp_path / "turned.html", images, {"file": NO_CORRECTIONS}))
    press(page, FIRST, "Flip DV")
    expect(card(page, FIRST).locator(".yours")).to_contain_text("Yours: flipped DV (")
    press(page, SECOND, "Confirm")
    expect(card(page, SECOND).locator(".yours")).to_contain_text("orientation confirmed")
    assert [row[2] for row in saved(page, tmp_path)] == ["AP", "AP_DV"]


def test_the_next_button_stays_under_the_pointer(page):
    open_tab(page, "Quality")
    page.locator(".specimens button.picture").first.click()
    places, heights = set(), set()
    for _ in range(4):
        next_button = page.locator("dialog").get_by_role("button", name="Next")
        places.add(tuple(next_button.bounding_box().values()))
        heights.add(page.locator("dialog").bounding_box()["height"])
        next_button.press("Enter")
    assert len(places) == 1 < len(heights)


def test_a_gene_that_serves_for_profiles_alone_says_so(page, lab, tmp_path):
    run = whole_run(lab.results)
    extra = {"gene": "kni", "symbol": "kni", "image": "kni.png", "embryo_id": "kni.png"}
    one = run.images[run.images["image"] == FIRST].assign(used_for="AP profiles", **extra)
    vars(run)["images"] = pd.concat([run.images, one], ignore_index=True)
    vars(run)["gene_names"] = pd.concat(
        [run.gene_names, one[["gene", "symbol"]].assign(given="kni")]
    )
    write_atlas(run, path := tmp_path / "report.html")
    page.goto(f"{path.as_uri()}#genes?gene=kni")
    expect(page.get_by_role("alert")).to_contain_text("No map at this stage")
    expect(page.locator("[data-table=unmapped] td").nth(1)).to_have_text("AP profiles")
    expect(page.locator("#view")).not_to_contain_text("accepted")


def test_an_embryo_that_is_seen_from_above_is_listed_and_counted(page, lab, tmp_path):
    images = Run.open(lab.results).images.copy()
    columns = ["suggested_view", "reason", "used_for", "orientation"]
    seen_from_above = ["dorsal or ventral", ANOTHER_VIEW, "AP profiles", "unsure"]
    images.loc[images["image"] == FIRST, columns] = seen_from_above
    page.goto(render(lab, tmp_path / "report.html", images, {"file": NO_CORRECTIONS}))
    page.get_by_role("button", name="View looks wrong 1").click()
    expect(page.locator(".specimen")).to_contain_text("lateral stated; looks dorsal or ventral")
    expect(page.locator("#methods")).to_contain_text("1 embryo to be seen from another side")
    expect(page.locator("#methods")).not_to_contain_text("unsure dorsal side")


def test_a_card_shows_each_channel_alone_with_a_key(page, channels):
    page.goto(f"{(channels.results / 'report.html').as_uri()}#quality?embryo=dim.tif")
    figures = page.locator("dialog .channels figure")
    keys = [f"g{n}: channel {n}, {colour} above" for n, colour in enumerate(RGB, 1)]
    expect(figures.locator("figcaption")).to_have_text(keys)
    centres = []
    for image in figures.locator("image").all():
        jpeg = base64.b64decode(image.get_attribute("href").partition(",")[2])
        pixels = np.asarray(Image.open(io.BytesIO(jpeg)))
        centres.append(np.argwhere(pixels > 200).mean(axis=0) / pixels.shape)
    (_, anterior), (ventral, _), (_, posterior) = centres
    assert anterior < 0.35 < 0.65 < min(ventral, posterior)


def test_a_slide_is_shown_whole_and_its_corrections_hold_positions(page, lab, tmp_path):
    """Two of the lab's pictures lie side by side in one."""
    findings = read_findings(lab.results.glob("work/*/outlines/*.npz"))
    pictures = [np.asarray(Image.open(lab.folder / name)) for name in (FIRST, SECOND)]
    Image.fromarray(np.hstack(pictures)).save(path := tmp_path / "slide.png")
    width, second = pictures[0].shape[1], findings[SECOND]
    moved = replace(second.ellipse, x=second.ellipse.x + width)
    outline = np.add(second.outline, (width, 0))
    ids = ["slide.png #1", "slide.png #2"]
    embryos = [findings[FIRST], replace(second, outline=outline, ellipse=moved)]
    rows = [Row("slide.png", str(path), number=n) for n in (1, 2)]
    made = thumbnails(rows, dict(zip(ids, embryos, strict=True)), StackSettings(), Memory())
    write_thumbnails(made, kept := tmp_path / "slide.json")

    images = Run.open(lab.results).images
    images.loc[images["image"].isin([FIRST, SECOND]), ["image", "embryo_id"]] = [
        ["slide.png", name] for name in ids
    ]
    number = images["embryo_id"].map({ids[0]: 1, ids[1]: 2}).fillna(0).astype(int)
    x, y = number.map({0: "", 1: "80", 2: "240"}), number.map({0: "", 1: "32", 2: "32"})
    columns = {"number": number, "x": x, "y": y, "picture_id": images["image"]}
    for_all = {"image": "slide.png", "scene": "", "channel": "", "flip": "DV", "exclude": ""}
    corrections = {"file": NO_CORRECTIONS | {"own": [for_all]}, "rows": columns}
    page.goto(render(lab, tmp_path / "slide.html", images, corrections, [kept]) + "?search=slide")

    numbers = page.locator(".slides text")
    expect(numbers).to_have_text(["1", "2"])
    assert numbers.first.bounding_box()["x"] < numbers.last.bounding_box()["x"]
    numbers.last.click()
    page.keyboard.press("x")
    expect(page.locator("dialog .slide .rejected")).to_have_text("2")
    page.locator("dialog .slide").get_by_role("button", name=ids[0]).press("Enter")
    page.keyboard.press("a")
    page.keyboard.press("Escape")
    lines = table(download(page, page, "Download corrections.tsv", tmp_path))
    assert lines[["image", "x", "y", "flip", "exclude"]].to_numpy().tolist() == [
        ["slide.png", 80, 32, "AP_DV", ""],
        ["slide.png", 240, 32, "DV", "excluded by eye"],
    ]
