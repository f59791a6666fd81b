"""The public functions give the workflow's own tables."""

import inspect
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure
from PIL import Image
from support import ROOT, Project, synthetic_embryo

import embryomap as em
from embryomap.demo.design import MODULES
from embryomap.errors import InputError
from embryomap.reference.placing import place
from embryomap.reference.sources import placement_source
from embryomap.study.reference import open_reference

pytestmark = pytest.mark.xdist_group("python")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("matrix"), np.random.default_rng(0)
    x, y = (np.mgrid[:20, :8].reshape(2, -1) + 0.5) / [[20], [8]]
    modules = [name for name in MODULES for _ in range(6)]
    genes = [f"{name}{n % 6}".replace("ventral0", "sna") for n, name in enumerate(modules)]
    values = pd.DataFrame([MODULES[name](x, y) + 0.2 * rng.random(len(x)) for name in modules])
    values = values.round(5).add_prefix("p").assign(image=rng.permutation(len(genes)), gene=genes)
    values.to_csv(folder / "values.tsv.gz", sep="\t", index=False)
    locations = pd.DataFrame({"location": values.columns[:-2], "x": x, "y": y})
    locations.to_csv(folder / "locations.tsv", sep="\t", index=False)
    terms = [f"{gene},,,2,synthetic {name}\n" for gene, name in zip(genes, modules, strict=True)]
    (folder / "insitu_annot.csv").write_text("".join(terms))
    (folder / "factors.txt").write_text("sna\n")
    project = Project(folder).configure(
        matrix={"values": "values.tsv.gz", "locations": "locations.tsv", "stage": "4-6"},
        annotations={"anatomy": "insitu_annot.csv", "transcription_factors": "factors.txt"},
        coclustering={"clusters": [10]},
    )
    project.run()
    return project


def test_the_manuals_example_gives_the_workflows_tables(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    exec(example, names := {})
    run, found, network = names["run"], names["found"], em.fit_network(names["patterns"])
    assert "synthetic ventral" in set(names["terms"].query(f"cluster == {names['domain']}")["name"])
    assert found.domains.equals(
        pd.read_csv(project.results / "4-6/given/coclusters/k10/domains.tsv", sep="\t")
    )
    for ours, theirs in (
        (found, run.domains(10)),
        (network, run.network()),
        (em.enrich(found, anatomy="insitu_annot.csv"), run.domain_terms(10)),
        (em.enrich(network, anatomy="insitu_annot.csv"), run.module_terms()),
    ):
        for name in ours.sources.keys() & ours.tables().keys():
            pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), obj=name)
        assert isinstance(ours.plot(), Figure)
        assert isinstance(theirs.plot(), Figure)
    named = em.name_domains(found, anatomy="insitu_annot.csv", transcription_factors="factors.txt")
    assert set(named.markers.query("transcription_factor")["symbol"]) == {"sna"}
    pd.testing.assert_frame_equal(named.names, run.domains(10).names)
    pd.testing.assert_frame_equal(named.markers, run.domains(10).markers)
    assert isinstance(names["patterns"].plot("sna"), Figure)


def test_placement_names_the_references_domain(project):
    run = em.open_run(project.results)
    source = placement_source(open_reference(str(project.results), "other"), "4-6", "", 10)
    placed = place(run.patterns(), source, nearest=3, seed=0).query("match")
    assert len(placed) > 10
    names = run.domains(10).names.set_index("cluster")["name"]
    assert list(placed["domain_name"]) == list(names[placed["domain"]])


def test_the_tiles_terms_are_counted_beside_the_maps(project):
    run = em.open_run(project.results)
    found = run.domains(10)
    tiles = type(found)({"genes": found.tile_genes}, found.origin)
    terms = em.enrich(tiles, anatomy=project.folder / "insitu_annot.csv").terms
    counts = [
        t.query("significant")["cluster"].nunique() for t in (run.domain_terms().terms, terms)
    ]
    (row,) = run.table("coclusters/enriched.tsv").itertuples()
    assert [row.enriched_clusters, row.enriched_tiles] == counts
    assert f"alone, give {counts[1]}, so" in (project.results / "report.html").read_text()


@pytest.mark.parametrize(
    ("function", "section"),
    [
        ("fit_domains", "coclustering"),
        ("fit_network", "network"),
        ("enrich", "enrichment"),
        ("compare_conditions", "conditions"),
    ],
)
def test_the_defaults_are_the_configs(function, section):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    expected = config[section] | {"seed": config["seed"]}
    expected.pop("clusters", None)
    defaults = {
        name.rstrip("_"): list(p.default) if isinstance(p.default, tuple) else p.default
        for name, p in inspect.signature(getattr(em, function)).parameters.items()
    }
    assert {key: defaults[key] for key in expected} == expected


def test_one_image_is_measured_and_drawn(tmp_path):
    Image.fromarray(synthetic_embryo("anterior")).save(tmp_path / "a.png")
    found = em.measure_image(tmp_path / "a.png", anterior="right", dorsal="up")
    assert (len(found.values), found.orientation.flip) == (311, "AP")
    assert isinstance(found.plot(), Figure)


def test_stages_and_conditions_are_never_pooled(tmp_path):
    (path := tmp_path / "m.csv").write_text(
        "image,gene,stage,condition,p1,p2\na,g,5,wt,1,2\nb,g,5,m,2,1\nc,g,9,wt,1,1\n"
    )
    with pytest.raises(InputError, match="choose one stage"):
        em.read_matrix(path)
    with pytest.raises(InputError, match="Name the control"):
        em.fit_domains(em.read_matrix(path, stage="5"), k=2)
