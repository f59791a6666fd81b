"""Every number under Findings and Methods, against the table or the setting that it comes from."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from atlas_support import (
    atlas_of,
    check_every_number,
    claims_of_any_study,
    claims_of_domains,
    profile_study,
    prose,
)
from lab_support import whole_run
from support import table

from embryomap.network.atlas import CROWDED
from embryomap.phenotypes.stripe_matching import SURE
from embryomap.phenotypes.stripes import TIP_WIDTH
from embryomap.phenotypes.tables import FDR
from embryomap.report import write_atlas
from embryomap.settings import ConditionSettings, penalty_for, with_penalty

pytestmark = pytest.mark.xdist_group("lab")
CLAIMS_OF_BOUNDARIES = [
    f"a match was at least {SURE:g}",
    f"from {TIP_WIDTH:g} to {100 - TIP_WIDTH:g}% of the axis",
]


def config_of(results):
    return json.loads((results / "provenance.json").read_text())["config"]


def n(count, noun):
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def claims_of_images(results):
    images, config = table(results / "images.tsv"), config_of(results)
    ok, rejected = (images[images["status"] == status] for status in ("ok", "rejected"))
    embryos = table(results / "embryos.tsv").query("status == 'ok'")
    yield f"{len(embryos)} embryos were used from {images['image'].nunique()} files"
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
    yield from claims_of_any_study(len(embryos), len(ok))
    yield f"about {config['mesh']['triangles'][0]} triangles"
    yield f"midline, in the middle {config['profiles']['width']:g}% of the egg's height"
    yield f"middle {config['profiles']['width']:g}% of egg length"
    yield from CLAIMS_OF_BOUNDARIES


def claims_of_corrections(results):
    lines = table(results.parent / "corrections.tsv")
    yield f"Corrections apply to {len(lines)} embryos"
    yield f"{n((lines['flip'] != '').sum(), 'embryo')} was corrected or confirmed by eye"
    yield f"by eye accounts for {n((lines['exclude'] != '').sum(), 'stain')}"
    embryos = table(results / "embryos.tsv")
    readable = ~embryos["reason"].str.startswith("unreadable")
    yield f"pictures of {readable.sum()} of its {len(embryos)} embryos"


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


def claims_of_conditions(boundaries, comparison):
    """Kr's domain ends further back in the mutant, and bcd's gradient is unchanged."""
    shifts = boundaries.shifts.set_index("measure")
    end, decay, amplitude = (shifts.loc[name] for name in ("end", "decay_length", "amplitude"))
    domain = boundaries.stripes.query("gene == 'Kr' and condition == 'wt'").iloc[0]
    kr = comparison.summary.query("gene == 'Kr'").iloc[0]

    def sizes(row):
        return f"{row['n_embryos']} against {row['n_control']} embryos"

    yield f"domain at {domain['start']:.0f} to {domain['end']:.0f}% ends {end['shift']:.1f}%"
    yield f"CI {end['low']:.1f} to {end['high']:.1f}; {sizes(end)}"
    yield f"covers {kr['extent']:.0f}% of the measured area, against {kr['control_extent']:.0f}%"
    yield f"×{kr['extent_ratio']:.2f}"
    yield f"CI {kr['extent_low']:.2f} to {kr['extent_high']:.2f}; {sizes(kr)}"
    yield f"abnormal in {kr['n_abnormal']} of {kr['n_scored']} embryos"
    yield f"CI {100 * kr['penetrance_low']:.0f} to {kr['penetrance_high']:.0%}"
    yield f"against {kr['n_control_abnormal']} of {kr['n_control_scored']} in wt"
    length = decay["control"] + decay["shift"]
    yield f"decay length of {length:.1f}% of egg length, against {decay['control']:.1f}%"
    yield f"difference {decay['low']:+.1f} to {decay['high']:+.1f}; {sizes(decay)}"
    ratio, low, high = 1 + amplitude[["shift", "low", "high"]] / 100
    yield f"×{ratio:.2f} the amplitude"
    yield f"CI {low:.2f} to {high:.2f}; {sizes(amplitude)}"
    yield f"in brightness ({comparison.summary['level_p'].count()} genes tested)"
    yield f"{(shifts['fdr'] <= FDR).sum()} of {shifts['p'].count()} tested shifts"
    yield f"false discovery rate of {FDR:.0%}"
    yield f"up to {ConditionSettings.permutations} permutations"
    yield f"level of {ConditionSettings.alpha} for each gene"


def test_every_number_of_a_study_of_conditions(tmp_path):
    conditions = np.repeat(["wt", "mut"], [14, 11])
    edges = 58 + 8 * (conditions == "mut") + np.random.default_rng(0).normal(0, 0.3, 25)
    embryos = {"embryo": range(25), "condition": conditions, "edge": edges, "batch": "May"}
    _, *results = atlas_of(profile_study(pd.DataFrame(embryos)), tmp_path)
    claims = [*claims_of_conditions(*results), *claims_of_any_study(25, 50), *CLAIMS_OF_BOUNDARIES]
    claims += ["25 embryos were used, with 50 stains of 2", "25 embryos, with 50 stains of 2 genes"]
    check_every_number(tmp_path / "report.html", claims)


def test_every_number_of_a_corrected_run(lab):
    results = Path(config_of(lab.results)["reference"])
    grid, config = results / "4-6_lateral/mesh150", config_of(results)
    claims = [*claims_of_images(results), *claims_of_corrections(results)]
    claims += [*claims_of_domains(grid), *claims_of_network(grid, config)]
    check_every_number(results / "report.html", claims)


def test_every_number_of_a_run_with_several_channels(channels):
    claims = list(claims_of_images(channels.results))
    assert "used 2 embryos, with 6 stains (" in claims
    check_every_number(channels.results / "report.html", claims)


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
