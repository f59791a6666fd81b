"""Names in the lab study of workflow/conftest.py, and steps in its atlas."""

from embryomap.io.results.folder import Run

HOSTILE = "</script><img src=x onerror=alert(1)>$x^$"
NAMES = {
    "anterior0": HOSTILE,
    "anterior1": "=1+1",
    "anterior2": "Sep2",
    "ventral1": "nan",
    "ventral2": "b'{x}\"`c`",
}
VENTRAL = ["ventral0", NAMES["ventral1"], NAMES["ventral2"]]
SMALL = {
    "coclustering": {"clusters": [2, 3, 400], "restarts": 2},
    "network": {"resamples": 3},
    "enrichment": {"min_term_size": 2, "permutations": 20},
}


def whole_run(results, without=()):
    """The run with the work files that the atlas reads, but no file whose name holds `without`."""
    work = [path.relative_to(results).as_posix() for path in results.glob("work/**/*.npz")]
    names = [*Run.open(results).files, *work]
    return Run(results, {name: "" for name in names if not any(part in name for part in without)})


def open_tab(page, name):
    page.locator("#tabs").get_by_text(name).click()


def first_column(page, name):
    return page.locator(f"[data-table={name}] tbody td:first-child")


def download(page, within, kind, folder):
    with page.expect_download() as started:
        within.get_by_role("button", name=kind, exact=True).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path
