import os
import subprocess

import numpy as np
import pandas as pd
from support import Project, table

from embryomap import fit_domains
from embryomap.demo.design import MODULES
from embryomap.io.results.matrix import read_matrix
from embryomap.network.selected import read_sweep
from embryomap.reproduce.catalogue import EXPERIMENTS


def test_the_experiments_run_on_a_matrix_and_say_which_were_skipped(tmp_path):
    rng = np.random.default_rng(0)
    x, y = (np.mgrid[:20, :6].reshape(2, -1) + 0.5) / np.array([[20], [6]])
    pd.DataFrame({"x": x, "y": y}).rename_axis("location").to_csv(tmp_path / "l.csv")
    modules = np.repeat(
        ["anterior", "central", "posterior", "ventral", "dorsal"], [14, 12, 10, 8, 6]
    )
    values = [MODULES[m](x, y) + rng.uniform(0.3, 0.9) * rng.random(len(x)) for m in modules]
    genes = [f"g{n}" for n in range(len(modules))]
    pd.DataFrame(values).assign(image=genes, gene=genes).to_csv(tmp_path / "m.csv", index=False)
    pd.DataFrame(rng.random((len(genes), 6)), genes).add_prefix("t").to_csv(tmp_path / "t.csv")
    (tmp_path / "a.csv").write_text(
        "".join(f"{g},,,2,{m}\n" for g, m in zip(genes, modules, strict=True))
    )
    project = Project(tmp_path).configure(
        matrix={"values": "m.csv", "locations": "l.csv", "stage": 5},
        annotations={"anatomy": "a.csv"},
        timecourse="t.csv",
        coclustering={"restarts": 2, "max_steps": 40},
        network={"resamples": 0, "lambdas": {"count": 6}, "hub_fraction": 0.2},
        enrichment={"permutations": 5},
        reproduce={"simulation_runs": 2},
    )
    output = project.run("reproduce")

    listed = table(project.results / "reproduce/experiments.tsv").set_index("experiment")
    assert set(listed.index) == {*EXPERIMENTS, "simulation"}
    assert "starts from a matrix" in listed.loc["sift_codebook", "reason"]
    assert "Skipped terms_by_k for 5. It needs annotations.ontology" in output
    assert not (project.results / "5/given/coclusters").exists()
    patterns = read_matrix(project.results / "5/given/matrix.tsv.gz")
    as_published = fit_domains(patterns, 10, method="paper", restarts=2, max_steps=40, splits=0)
    used = table(project.results / "work/5/given/paper/k10/domains.tsv")
    assert list(used["cluster"]) == list(as_published.domains["cluster"])
    folder = project.results / "5/reproduce"
    paper = read_sweep(project.results / "work/5/given/paper_network/networks.npz")
    assert set(paper.crowding) == {1}
    assert not (project.results / "5/given/network/sweep.tsv").exists()
    scores = table(folder / "timecourse.tsv").query("modules_asked == 12").set_index("network")
    assert scores.loc["in situ", "agreement"] > 3 > 2 > scores.loc["time course", "agreement"]
    errors = table(folder / "regression.tsv")
    assert (errors["error"] < errors["error_of_constant"]).all()
    within = table(folder / "modularity.tsv")["share_within_modules"]
    assert within[0] > within[1:].max()
    simulated = table(project.results / "reproduce/simulation.tsv").set_index(
        ["design", "overlap"]
    )["precision"]
    assert simulated["fixed", 0.9] < 0.5 < 0.85 < simulated["growing", 0.9]


def test_the_experiments_on_images_run_on_the_demo(tmp_path):
    project = Project(tmp_path).configure(
        select={
            "genes": [
                f"syn-{module}{n}" for module in ("head", "ventral", "odd") for n in range(1, 7)
            ]
        },
        coclustering={"restarts": 2, "max_steps": 40},
        network={"resamples": 0},
        enrichment={"permutations": 5},
        reproduce={"term_clusters": [3], "codebook_size": 50},
    )
    folder = "results/4-6_lateral/reproduce"
    project.run(f"{folder}/sift_codebook.tsv", f"{folder}/terms_by_mesh.tsv")
    terms = table(tmp_path / folder / "terms_by_mesh.tsv").query(
        "source == 'GO:BP' and rule == 'fdr'"
    )
    assert dict(zip(terms["grid"], terms["enriched_clusters"], strict=True)) == {
        "zhang311": 3,
        "frise311": 3,
    }
    scores = (
        table(tmp_path / folder / "sift_codebook.tsv").groupby("network")["enriched_modules"].max()
    )
    assert scores["triangles"] == 3
    assert scores["SIFT codebook"] >= 1


def test_sift_is_planned_by_the_environment_of_its_job(tmp_path, monkeypatch):
    host = tmp_path / "host"
    host.mkdir()
    (host / "sitecustomize.py").write_text("import sys; sys.modules['cv2'] = None")
    # A dry run asks conda only for its version and its settings.
    (host / "conda").write_text(
        f"""#!/bin/sh
[ "$1" = --version ] && echo conda 25.1.0 && exit
echo '{{"conda_prefix": "{host}", "platform": "linux-64", "get": {{}}}}'
"""
    )
    (host / "conda").chmod(0o755)
    for variable in ("PATH", "PYTHONPATH"):
        monkeypatch.setenv(variable, str(host), prepend=os.pathsep)
    project = Project(tmp_path).configure(select={"genes": ["syn-head1", "syn-head2"]})

    def plan(*options):
        """In a new interpreter, which reads sitecustomize."""
        command = project.command("reproduce", "--dry-run", *options)
        return subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)

    assert "sift_codebook.tsv" not in plan()
    assert "sift_codebook.tsv" in plan("--software-deployment-method", "conda")
