"""Every number under Findings and Methods, against the table or the setting that it comes from."""

import html
import json
import re
from pathlib import Path

import pytest
from lab_support import whole_run
from support import table

from embryomap import __version__
from embryomap.network.atlas import CROWDED
from embryomap.phenotypes.stripe_matching import SURE
from embryomap.phenotypes.stripes import TIP_WIDTH
from embryomap.report import write_atlas
from embryomap.settings import penalty_for, with_penalty

pytestmark = pytest.mark.xdist_group("lab")
CITATION = re.compile(r"([A-Z][a-z]+)(?: et al\.| & [A-Z][a-z]+)? \(?((?:19|20)\d\d)")
# These numbers are names, or explain a scale.
NO_CLAIM = re.compile(r"Stage \d+-\d+|\b[a-z]+\d\b|1 is the same map, and 0 is chance")


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def prose(path):
    """Return the findings with the methods, and the references."""
    page = Path(path).read_text(encoding="utf-8")
    body = page[page.index('<section id="findings"') : page.index("</main>")]
    return [text_of(part) for part in body.split("<h3>References</h3>")]


def config_of(results):
    return json.loads((results / "provenance.json").read_text())["config"]


def n(count, noun):
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def claims_of_images(results):
    images, config = table(results / "images.tsv"), config_of(results)
    ok, rejected = (images[images["status"] == status] for status in ("ok", "rejected"))
    embryos = table(results / "embryos.tsv").query("status == 'ok'")
    yield f"{len(embryos)} embryos were used from {images['image'].nunique()} files"
    yield f"used {len(embryos)} embryos, with {len(ok)} stains ("
    for dataset, rows in images.groupby("dataset"):
        own = rows[rows["status"] == "ok"]
        if own.empty:
            yield f"{dataset} has no usable embryo, and lost {n(len(rows), 'embryo')}"
        stains = f"{len(own)} stains of {own['gene'].nunique()} genes"
        yield f"{own['embryo_id'].nunique()} embryos, with {stains}"
    yield f"with {len(ok)} stains of {ok['gene'].nunique()} genes."
    by_sheet = embryos["oriented_by"] == "sheet"
    yield f"orientation of {by_sheet.sum()} embryos was given"
    if len(rejected):
        yield f"{rejected['embryo_id'].nunique()} embryos were rejected"
        yield f"left out {len(rejected)} stains"
        for reason, count in rejected["reason"].str.partition(":")[0].value_counts().items():
            yield f"{reason} ({n(count, 'stain')})"
    yield f"embryomap {__version__} (random seed {config['seed']})"
    yield f"about {config['mesh']['triangles'][0]} triangles"
    yield f"midline, in the middle {config['profiles']['width']:g}% of the egg's height"
    yield f"middle {config['profiles']['width']:g}% of egg length"
    yield f"a match was at least {SURE:g}"
    yield f"from {TIP_WIDTH:g} to {100 - TIP_WIDTH:g}% of the axis"


def claims_of_corrections(results):
    lines = table(results.parent / "corrections.tsv")
    yield f"Corrections apply to {len(lines)} embryos"
    yield f"{n((lines['flip'] != '').sum(), 'embryo')} was corrected or confirmed by eye"
    yield f"by eye accounts for {n((lines['exclude'] != '').sum(), 'stain')}"
    embryos = table(results / "embryos.tsv")
    readable = ~embryos["reason"].str.startswith("unreadable")
    yield f"pictures of {readable.sum()} of its {len(embryos)} embryos"


def claims_of_domains(grid):
    (fit,) = table(grid / "coclusters/summary.tsv").to_dict("records")
    yield f"suggest {fit['k']} domains"
    yield f"k = {fit['k']}"
    for domain in table(grid / f"coclusters/k{fit['k']}/names.tsv").itertuples():
        yield f"{domain.name} (domain {domain.cluster}"
    yield f"agree at {fit['half_agreement']:.2f}"
    yield f"explains {fit['explained']:.1%}"
    yield f"explain {fit['tiles_explained']:.1%}"
    yield f"consensus of {fit['restarts']} restarts"
    yield f"at random {fit['splits']} times"


def claims_of_network(grid, config):
    (summary,) = table(grid / "network/summary.tsv").to_dict("records")
    edges, modules, places, sweep = (
        table(grid / f"network/{name}.tsv") for name in ("edges", "modules", "places", "sweep")
    )
    linked, total = len({*edges["gene_a"], *edges["gene_b"]}), summary["dataset_genes"]
    yield f"links {linked} of {total} genes ({linked / total:.0%}) by {len(edges)} edges"
    yield f"{len(modules)} are in {modules['cluster'].nunique()} modules"
    yield f"gave {modules['cluster'].nunique()} modules"
    yield f"at lambda {summary['lambda']:g}"
    fifths = places[["share_of_edges", "share_of_genes"]].groupby(places["x"] // 0.2).sum()
    fifth = (fifths["share_of_edges"] - fifths["share_of_genes"]).idxmax()
    of_edges, of_genes = fifths.loc[fifth]
    if of_edges - of_genes >= CROWDED:
        yield f"from {20 * fifth:.0f} to {20 * fifth + 20:.0f}% of egg length holds {of_edges:.0%}"
        yield f"but {of_genes:.0%} of the stain"
    yield f"{(edges['support'] >= 0.5).mean():.0%} of the edges are firm"
    used = with_penalty(config["network"], penalty_for(total, config["network"]["penalty"]))
    yield f"closest to {used['edges_per_gene']} edges"
    tried = sweep["lambda"]
    yield f"{summary['lambda']:g} among {len(tried)} values from {min(tried):g} to {max(tried):g}"
    yield f"{config['network']['resamples']} bootstrap samples"


def check_every_number(results, claims):
    text, references = prose(results / "report.html")
    assert [claim for claim in claims if claim not in text] == []
    for author, year in CITATION.findall(text):
        assert re.search(rf"{author} [^(]*\({year}\)", references)
    for claim in sorted(claims, key=len, reverse=True):
        text = text.replace(claim, "")
    assert re.findall(r".{0,30}\d.{0,30}", NO_CLAIM.sub("", CITATION.sub("", text))) == []


def test_every_number_of_a_corrected_run(lab):
    results = Path(config_of(lab.results)["reference"])
    grid, config = results / "4-6_lateral/mesh150", config_of(results)
    claims = [*claims_of_images(results), *claims_of_corrections(results)]
    claims += [*claims_of_domains(grid), *claims_of_network(grid, config)]
    check_every_number(results, claims)


def test_every_number_of_a_run_with_several_channels(channels):
    claims = list(claims_of_images(channels.results))
    assert "used 2 embryos, with 6 stains (" in claims
    check_every_number(channels.results, claims)


def test_the_methods_name_markers_and_cite_a_credited_work(lab, tmp_path):
    run = whole_run(lab.results)
    run.images.loc[run.images["symbol"] == "even1", "oriented_by"] = "model, markers"
    run.provenance["config"]["orientation"]["markers"] = {"even1": "anterior"}
    run.provenance["config"]["matrix"] = {"credit": "They are those of Wu et al. (2016)."}
    write_atlas(run, tmp_path / "report.html")
    text, references = prose(tmp_path / "report.html")
    assert "Marker genes (even1: anterior) helped to orient 5 embryos" in text
    assert "Wu S et al. (2016). PNAS 113:4290" in references


def test_the_page_holds_no_path_of_the_authors_disk(lab):
    assert str(lab.folder.parent) not in (lab.results / "report.html").read_text(encoding="utf-8")
