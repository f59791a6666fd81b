"""A run learns synthetic terms, and lends them to a study on another grid."""

import numpy as np
import openpyxl
import pandas as pd
from support import Project, table

from embryomap.demo.design import MODULES

NAMES = ("anterior", "ventral", "even")


def matrix_project(folder, columns, copies, **config):
    folder.mkdir()
    x, y = (np.mgrid[:columns, :6].reshape(2, -1) + 0.5) / [[columns], [6]]
    genes, rng = [f"{name}_{n}" for name in NAMES for n in range(copies)], np.random.default_rng(0)
    values = pd.DataFrame(
        [MODULES[g.split("_")[0]](x, y) + 0.2 * rng.random(len(x)) for g in genes]
    )
    values = values.add_prefix("p")
    values.assign(image=genes, gene=genes).to_csv(folder / "values.tsv", sep="\t", index=False)
    locations = pd.DataFrame({"location": values.columns, "x": x, "y": y})
    locations.to_csv(folder / "locations.tsv", sep="\t", index=False)
    (folder / "terms.csv").write_text("".join(f"{g},,,2,{g.split('_')[0]} cells\n" for g in genes))
    return Project(folder).configure(
        matrix={"values": "values.tsv", "locations": "locations.tsv", "stage": "4-6"},
        coclustering={"clusters": [3], "restarts": 1, "splits": 0},
        network={"resamples": 2},
        enrichment={"permutations": 10},
        **config,
    )


def test_a_study_gets_its_terms_from_the_reference(tmp_path):
    reference = matrix_project(tmp_path / "a", 20, 21, annotations={"anatomy": "terms.csv"})
    reference.run(cores=1)
    assert "3 of 3 terms, learnt from this run" in (reference.results / "report.html").read_text()
    assert "predicted terms" in openpyxl.load_workbook(reference.results / "tables.xlsx").sheetnames
    study = matrix_project(tmp_path / "b", 26, 1, reference=str(reference.results))
    study.run("compare", cores=1)
    likely = table(study.results / "4-6/given/predicted_terms.tsv").query("likely")
    assert dict(likely[["gene", "term"]].to_numpy()) == {f"{n}_0": f"{n} cells" for n in NAMES}


def test_nothing_is_planned_that_would_be_empty(tmp_path):
    anatomy = {"annotations": {"anatomy": "terms.csv"}}
    small = matrix_project(tmp_path / "small", 20, 6, **anatomy).run("--dry-run")
    assert "predict_terms" not in small
    bare = matrix_project(tmp_path / "bare", 20, 7)
    bare.run("results/4-6/given/coclusters/summary.tsv", cores=1)
    assert not (bare.results / "4-6/given/coclusters/enriched.tsv").exists()
