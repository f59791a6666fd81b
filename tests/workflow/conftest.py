"""One small lab study with a reference, and its atlas in a browser. Its tests share a worker."""

import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from lab_support import NAMES, SMALL, VENTRAL
from PIL import Image
from playwright.sync_api import sync_playwright
from support import Project, fluorescent_stack, write_study

from embryomap.demo.design import MODULES
from embryomap.demo.files import render_embryo


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    atlas = Project(tmp_path_factory.mktemp("atlas"))
    sheet = write_study(atlas.folder, stage="4-6", view="lateral")
    sheet.loc[len(sheet)] = ["empty.png", "late", "none", "9-10", "lateral"]
    (atlas.folder / "empty.png").touch()
    shutil.copy(atlas.folder / "img/even0_0.png", atlas.folder / "spare.png")
    sheet.loc[len(sheet)] = ["spare.png", "even0", "none", "4-6", "lateral"]
    sheet.to_csv(atlas.folder / "s.csv", index=False)
    corrections = "image\tflip\texclude\nimg/even0_0.png\tnone\t\nspare.png\t\texcluded by eye\n"
    (atlas.folder / "corrections.tsv").write_text(corrections)
    atlas.configure(
        samples="s.csv", mesh={"triangles": [150]}, coclustering={"clusters": [3], "restarts": 2}
    ).run()

    folder = tmp_path_factory.mktemp("lab")
    sheet = write_study(
        folder, replicates=5, stage="nc14", view="Lateral", condition="WT", term="007"
    )
    mutant = sheet[sheet["gene"].isin(["ventral0", "even0"])].assign(condition="mut")
    mutant["image"] = [f"img/{{m}} $é{n}.png" for n in range(len(mutant))]
    rng = np.random.default_rng(1)
    for image, gene in mutant[["image", "gene"]].to_numpy():
        Image.fromarray(
            render_embryo(MODULES["dorsal" if gene == "ventral0" else "even"], rng, (160, 64))
        ).save(folder / image)
    sheet = pd.concat([sheet, mutant], ignore_index=True).replace({"gene": NAMES})
    sheet["exclude"] = ["torn"] + [""] * (len(sheet) - 1)
    Image.new("RGB", (160, 64), "white").save(folder / sheet["image"][1])
    sheet.to_csv(folder / "s.csv", index=False)
    (folder / "sets.gmt").write_text("\t".join(["<b>belly</b>", "na", *VENTRAL]))
    (folder / "ids").write_text("even1\tFBgn0000606\t\tCG2328\t\n")
    annotations = {"gene_sets": "sets.gmt", "gene_ids": "ids"}
    project = Project(folder).configure(
        samples="s.csv",
        control="wt",
        reference=str(atlas.results),
        annotations=annotations,
        **SMALL,
    )
    project.run()
    return project


@pytest.fixture(scope="session")
def channels(tmp_path_factory):
    """Two stacks of one fluorescent embryo, at two gains, with three genes in each."""
    folder = tmp_path_factory.mktemp("channels")
    stack = fluorescent_stack(["anterior", "ventral", "posterior"])
    for name, values in (("dim.tif", stack), ("bright.tif", stack * 8)):
        tifffile.imwrite(folder / name, values, imagej=True, metadata={"axes": "CYX"})
    rows = [f"{name},g{n},{n},none\n" for name in ("dim.tif", "bright.tif") for n in (1, 2, 3)]
    (folder / "s.csv").write_text("".join(["image,gene,channel,flip\n", *rows]))
    project = Project(folder).configure(samples="s.csv")
    project.run()
    return project


@pytest.fixture
def grid(lab):
    return lab.results / "nc14_lateral/mesh150"


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-gpu", "--disable-quic", "--disable-background-networking"],
        )


@pytest.fixture
def page(browser, lab):
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith("http") and faults.append(request))
    page.goto((lab.results / "report.html").as_uri())
    yield page
    page.context.close()
    assert not faults
