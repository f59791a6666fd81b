"""Whole studies beside version 0.2.0: BDGP's grey images, and a synthetic one of BDGP's size."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.synthetic_study import write_study
from benchmarks.versions import new_folder, ours, project, released

IMAGES, GENES, DATASETS = 67_400, 3500, 6


def grey(data: Path) -> Iterator[str]:
    files = data.resolve() / "annotations"
    annotations = {
        "gene_ids": files / "fbgn_annotation_ID.tsv.gz",
        "ontology": files / "go-basic.obo.gz",
        "gaf": files / "gene_association.fb.gz",
        "anatomy": files / "insitu_annot.csv.gz",
    }
    sheet, timecourse = files.parent / "flyexpress-grey/samples.tsv", "embryo_timecourse.tsv.gz"
    config = {"samples": sheet, "annotations": annotations, "timecourse": files / timecourse}
    _compile()
    cost = ours().run(project(config))
    yield f"{cost.costliest()}; {cost.memory()}"
    yield f"flyexpress-grey: {cost.beside(released().run(project(config)))}"


def large_study(data: Path) -> Iterator[str]:
    config = write_study(new_folder(), IMAGES, GENES, DATASETS)
    _compile()
    cost = ours().run(project(config))
    yield f"{cost.costliest()}; {cost.memory()}"
    yield f"{IMAGES:,} synthetic images: {cost.beside(released().run(project(config)))}"


@cache
def _compile() -> None:
    config = write_study(new_folder(), 240, 240, 1) | {"coclustering": {"clusters": [3]}}
    for version in (ours(), released()):
        version.run(project(config))
