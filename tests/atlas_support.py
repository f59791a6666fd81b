"""An atlas of conditions that the library alone makes, and a check of any atlas's numbers."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
from support import table

from embryomap import __version__, compare_conditions, find_boundaries, read_matrix
from embryomap.io.results.folder import Run
from embryomap.report import write_atlas
from embryomap.study.config import resolve_config

PERCENT = np.arange(100) + 0.5
CITATION = re.compile(r"([A-Z][a-z]+)(?: et al\.| & [A-Z][a-z]+)? \(?((?:19|20)\d\d)")
# These numbers are names, or explain a scale.
NO_CLAIM = re.compile(
    r"Stage \d+-\d+|\b[a-z]+\d+\b|1 is the same map, and 0 is chance|0.5 is guessing"
    r"|0% at the anterior tip to 100%|95% (?=CI|confidence)"
)


class RunInMemory(Run):
    """A run whose patterns were never stored."""

    def patterns(self, dataset=None, grid=None):
        return vars(self)["given"]


def atlas_of(patterns, folder, **design):
    """Write the page, and return its address with the boundaries and the comparison."""
    boundaries = find_boundaries(patterns, **design)
    comparison = compare_conditions(patterns, boundaries=boundaries, **design)
    (folder / "all/given/conditions").mkdir(parents=True, exist_ok=True)
    files = {}
    for result in (boundaries, comparison):
        names = {key: f"all/given/{table.name}" for key, table in result.tables().items()}
        result.write({key: folder / name for key, name in names.items()})
        files |= dict.fromkeys(names.values(), "")
    write_atlas(run_of(patterns, folder, files), folder / "report.html")
    return (folder / "report.html").as_uri(), boundaries, comparison


def run_of(patterns, folder, files):
    run = RunInMemory(folder, files)
    genes = patterns.listing[["gene", "symbol"]].drop_duplicates()
    config = resolve_config({}) | {"samples": "", "control": patterns.control}
    vars(run).update(
        given=patterns,
        images=patterns.listing.assign(dataset="all", stage="", view=""),
        gene_names=genes.assign(given=genes["gene"], status="no id map"),
        provenance={"config": config, "versions": {"embryomap": __version__}},
        grids=["given"],
        datasets={"all": ("", "")},
    )
    return run


def profile_study(embryos, seed=0):
    """Synthetic profiles of a gradient, and of a domain from 40% to each embryo's `edge`."""
    rng = np.random.default_rng(seed)
    edge = embryos["edge"].to_numpy()[:, None]
    domain = 1 / (1 + np.exp((40 - PERCENT) / 1.2)) / (1 + np.exp((PERCENT - edge) / 1.2))
    gradient = np.exp(-PERCENT / rng.normal(20, 1, edge.shape))
    tables = []
    for gene, values in (("Kr", domain), ("bcd", gradient)):
        noisy = 0.1 + values * rng.normal(1, 0.05, edge.shape) + rng.normal(0, 0.004, values.shape)
        labels = embryos.drop(columns="edge").assign(gene=gene)
        tables.append(labels.join(pd.DataFrame(noisy, columns=PERCENT.astype(str))))
    return read_matrix(pd.concat(tables, ignore_index=True), positions="percent", control="wt")


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def prose(path):
    """Return the findings with the methods, and the references."""
    page = Path(path).read_text(encoding="utf-8")
    body = page[page.index('<section id="findings"') : page.index("</main>")]
    return [text_of(part) for part in body.split("<h3>References</h3>")]


def check_every_number(path, claims):
    """Each claim must be in the findings or the methods, and no other number may be."""
    text, references = prose(path)
    assert [claim for claim in claims if claim not in text] == []
    for author, year in CITATION.findall(text):
        assert re.search(rf"{author} [^(]*\({year}\)", references)
    for claim in sorted(claims, key=len, reverse=True):
        text = text.replace(claim, "CI" if claim.startswith("CI") else "")
    assert re.findall(r".{0,30}\d.{0,30}", NO_CLAIM.sub("", CITATION.sub("", text))) == []


def claims_of_any_study(embryos, stains):
    yield f"embryomap {__version__} (random seed 0)"
    yield f"used {embryos} embryos, with {stains} stains ("


def claims_of_domains(grid):
    summary = table(grid / "coclusters/summary.tsv")
    (fit,) = summary.query("suggested").to_dict("records")
    names = table(grid / f"coclusters/k{fit['k']}/names.tsv")
    yield f"suggest {fit['k']} domains"
    yield f"k = {', '.join(map(str, summary['k']))}"
    if len(summary) > 1:
        yield f"of which {fit['k']} is reported"
    if any(names["term"]):
        named = names[names["term"] != ""]
        yield f"{len(named)} of {len(names)} domains are named"
        surest = named.sort_values("term_z", ascending=False).drop_duplicates("term")
        names = surest.assign(name=surest["term"])
    for domain in names.head(3).itertuples():
        yield f"{domain.name} (domain {domain.cluster}: {domain.markers.split(', ')[0]}"
    yield f"agree at {fit['half_agreement']:.2f}"
    yield f"explains {fit['explained']:.1%}"
    yield f"explain {fit['tiles_explained']:.1%}"
    yield f"consensus of {fit['restarts']} restarts"
    yield "at random once" if fit["splits"] == 1 else f"at random {fit['splits']} times"
