"""The workflow as a module of a user's own."""

import pytest
from support import ROOT, Project, table, write_study

MANUAL = (ROOT / "docs/running.md").read_text().partition("```python\n")[2].partition("```")[0]
WRITE_SHEET = """
rule write_sheet:
    input: "draft.csv"
    output: "samples.csv"
    shell: "cp {input} {output}"
"""


def as_module(folder, has_prefix):
    """The manual's Snakefile, with a rule that makes the sheet."""
    lines = [line for line in MANUAL.splitlines() if has_prefix or "prefix:" not in line]
    (folder / "Snakefile").write_text("\n".join(lines) + WRITE_SHEET)
    project = Project(folder, folder / "Snakefile")
    return project.configure(samples="samples.csv", mesh={"triangles": [60]})


def test_under_a_prefix_it_runs_to_the_atlas_on_a_sheet_that_a_users_rule_makes(tmp_path):
    sheet = write_study(tmp_path, ["even"], genes=2)
    sheet.to_csv(tmp_path / "draft.csv", index=False)
    project = as_module(tmp_path, has_prefix=True)
    assert "The atlas is flies/results/report.html" in project.run()
    results = tmp_path / "flies/results"
    assert "report.html" in set(table(results / "manifest.tsv")["path"])
    assert not (tmp_path / "results").exists()
    assert not project.pending()

    sheet.assign(gene=["eve", "ftz"]).to_csv(tmp_path / "draft.csv", index=False)
    (results / "gene_names.tsv").write_text("mine")
    project.run("flies/results/gene_names.tsv")
    assert list(table(results / "gene_names.tsv")["gene"]) == ["eve", "ftz"]
    assert (results / "kept/1/gene_names.tsv").read_text() == "mine"


@pytest.mark.parametrize("has_prefix", [False, True])
def test_it_plans_every_job_of_the_demo(tmp_path, has_prefix):
    project = as_module(tmp_path, has_prefix).configure(seed=1)
    pending = project.pending("embryomap_all", "embryomap_reproduce")
    assert {"embryomap_find_modules", "embryomap_experiment"} <= set(pending)
    assert "flies/flies" not in project.run("embryomap_all", "embryomap_reproduce", "--dry-run")


def test_a_file_that_no_rule_makes_is_named_with_its_key(tmp_path):
    output = Project(tmp_path).configure(samples="lost.csv").run(succeeds=False)
    assert 'config: samples: no file "lost.csv"' in output
