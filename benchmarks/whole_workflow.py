"""Whole studies beside version 0.2.0: BDGP's grey images, and a synthetic one of BDGP's size."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.synthetic_study import write_study
from benchmarks.versions import new_folder, ours, project, released

IMAGES, GENES, DATASETS = 67_400, 3500, 6
SAMPLED_STAGE, SAMPLED_IMAGES = "7-8", 11_400  # The dataset whose size is nearest to the mean.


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
    """Run ours whole. To save a quarter of an hour, version 0.2.0 gets one of the like datasets."""
    config = write_study(new_folder(), IMAGES, GENES, DATASETS)
    _compile()
    cost = ours().run(project(config))
    yield f"{IMAGES:,} synthetic images: {cost.seconds:.0f} s; {cost.costliest()}; {cost.memory()}"
    part = released().run(project(config | {"select": {"stages": [SAMPLED_STAGE]}}))
    whole = part.core_seconds * IMAGES / SAMPLED_IMAGES
    yield (
        f"ours {cost.core_seconds:.0f} core-s; 0.2.0 {part.core_seconds:.0f} for "
        f"{SAMPLED_IMAGES:,} images, and so {whole:.0f} for all: "
        f"{whole / cost.core_seconds:.2f}x its speed"
    )


@cache
def _compile() -> None:
    config = write_study(new_folder(), 240, 240, 1) | {"coclustering": {"clusters": [3]}}
    for version in (ours(), released()):
        version.run(project(config))
