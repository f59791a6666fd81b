"""Mistakes, degenerate data, and embryos that lie every which way."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import Project, table


def test_a_sheets_problems_come_before_any_job_and_without_a_traceback(tmp_path):
    (tmp_path / "s.tsv").write_text("image\tgene\nimg/eve_3.jpg\teve\nb.png\t\n")
    output = Project(tmp_path).configure(samples="s.tsv").run(succeeds=False)
    assert 's.tsv, line 2: no file "img/eve_3.jpg"' in output
    assert "line 3: the gene is empty" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_annotations_that_know_no_gene_stop_the_run(tmp_path):
    (tmp_path / "m.csv").write_text("image,gene,p1\na,eve,1\n")
    (tmp_path / "sets.gmt").write_text("set\tna\tTP53\n")
    project = Project(tmp_path).configure(
        matrix={"values": "m.csv"}, annotations={"gene_sets": "sets.gmt"}
    )
    assert "sets.gmt: annotates none" in project.run(
        "results/annotation_coverage.tsv", succeeds=False
    )


def test_degenerate_datasets_get_no_analysis_or_empty_tables_with_a_reason(tmp_path):
    datasets = {
        "one": ([[1, 2, 3, 4, 5, 6, 7, 8]], ["a"], None),
        "early/25°C": (np.eye(8), list("abcdefgh"), "No two genes"),
    }
    parts = [
        pd.DataFrame(values).add_prefix("p").assign(gene=genes, stage=stage)
        for stage, (values, genes, _) in datasets.items()
    ]
    pd.concat(parts, ignore_index=True).rename_axis("image").to_csv(tmp_path / "m.csv")
    (tmp_path / "sets.gmt").write_text("set\tna\ta\tb\n")
    project = Project(tmp_path).configure(
        matrix={"values": "m.csv"},
        coclustering={"clusters": [9]},
        annotations={"gene_sets": "sets.gmt"},
    )
    project.run()
    for dataset, stage in (
        table(project.results / "images.tsv")[["dataset", "stage"]].drop_duplicates().to_numpy()
    ):
        grid = project.results / dataset / "given"
        assert not (grid / "coclusters").exists()
        if stage == "one":
            assert not (grid / "network").exists()
            continue
        assert datasets[stage][2] in table(grid / "network/summary.tsv")["reason"][0]
        assert all(
            table(grid / f"network/{name}.tsv").empty
            for name in ("edges", "modules", "hubs", "enrichment")
        )
    for name in project.checksums():
        if ".tsv" in name:
            assert (
                not table(project.results / name).isin(["nan", "NaN", "inf", np.inf]).any(axis=None)
            )
    assert (
        "nan" not in (project.results / "report.html").read_text().partition("<script")[0].split()
    )


@pytest.mark.parametrize("at_random", [False, True])
def test_unsure_embryos_are_left_out_only_where_a_study_lies_at_random(shared, tmp_path, at_random):
    sheet = (
        table(shared / "flyexpress-grey/samples.tsv").query("stage == '4-6'")[:60].assign(flip="")
    )
    truth = np.random.default_rng(0).integers(4, size=len(sheet)) * at_random
    (tmp_path / "images").mkdir()
    for image, flip in zip(sheet["image"], truth, strict=True):
        pixels = np.asarray(Image.open(shared / "flyexpress-grey" / image))
        Image.fromarray(pixels[:: -1 if flip & 2 else 1, :: -1 if flip & 1 else 1]).save(
            tmp_path / image
        )
    sheet.iloc[0, -1] = "DV"
    sheet.to_csv(tmp_path / "s.csv", index=False)
    project = Project(tmp_path).configure(samples="s.csv")
    output = project.run("results/images.tsv", "results/4-6_lateral/mesh311/matrix.tsv.gz")

    images = table(project.results / "images.tsv").set_index("image").loc[sheet["image"]]
    assert list(images.iloc[0][["flip", "orientation"]]) == ["DV", "given"]
    sure, unsure = (images["orientation"] == name for name in ("automatic", "unsure"))
    assert np.mean((images["flip"] == np.take(["none", "AP", "DV", "AP_DV"], truth))[sure]) > 0.95
    assert unsure.any()
    assert f"orientation of {unsure.sum()} embryos is unsure" in output
    grid = project.results / "4-6_lateral/mesh311"
    assert set(table(grid / "matrix.tsv.gz")["image"]) == set(images.index[~(unsure & at_random)])
    assert set(table(grid / "unsure.tsv")["image"]) == set(images.index[unsure & (not at_random)])
