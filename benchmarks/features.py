"""Each feature's core-seconds, through the workflow and through Python, at two sizes."""

import io
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import embryomap as em
from benchmarks.outlines import write_slide
from benchmarks.synthetic_study import write_study
from benchmarks.versions import new_folder, ours, project
from embryomap.measure.outlining import outline_file
from embryomap.settings import CoclusteringSettings

GENES, REPLICATES, MUTATED, ON_A_SLIDE, SLIDE_EMBRYO = 50, 6, 5, 10, 200  # At the usual size.
RULES = {
    "outlining": "outline",
    "measuring": "build_template review_images measure gather_matrix list_images",
    "domains": "cocluster",
    "network": "sweep_lambdas select_network find_modules",
    "enrichment": "parse_annotations count_annotated name_domains",  # It draws the maps too.
    "phenotypes": "boundaries compare_conditions",
    "placement": "place predict_terms",
    "figures": "draw_quality draw_measuring",
    "atlas": "write_report",
}


def run(data: Path) -> Iterator[str]:
    ours().run(reference := project(write_study(new_folder(), 500, 250, 1)))
    columns = {}
    for scale in (1, 10):
        genes = scale * GENES
        config = write_study(new_folder(), genes * REPLICATES, genes, 1, scale * MUTATED)
        cost = ours().run(folder := project(config | {"reference": reference / "results"}))
        yield f"{genes * REPLICATES:,} images: {cost.seconds:.0f} s; {cost.memory()}"
        slide, _ = write_slide(data, "stained", scale * ON_A_SLIDE, SLIDE_EMBRYO, new_folder())
        (sheet := slide.with_suffix(".csv")).write_text(f"image,gene\n{slide},a\n")
        of_slide = ours().run(project({"samples": sheet}), "matrix").jobs["core_seconds"].sum()
        rules = cost.jobs["rule"].str.replace(r"_up_to_k\d+", "", regex=True)
        by_rule = cost.jobs["core_seconds"].groupby(rules).sum()
        columns[f"workflow x{scale}"] = {"slides": of_slide} | {
            name: by_rule.reindex(own.split()).sum() for name, own in RULES.items()
        }
        columns[f"Python x{scale}"] = dict(_in_python(folder, reference, config, slide))
    yield from pd.DataFrame(columns).round(1).to_string().splitlines()


def _in_python(
    folder: Path, reference: Path, config: dict[str, Any], slide: Path
) -> Iterator[tuple[str, float]]:
    patterns, anatomy = em.open_run(folder / "results").patterns(), config["annotations"]["anatomy"]
    images, known = patterns.embryos["image"], em.open_run(reference / "results")
    ks = CoclusteringSettings.clusters
    found: dict[str, list[Any]] = {}
    steps: dict[str, Callable[[], list[Any]]] = {
        "slides": lambda: [em.measure_embryos(slide)],
        "outlining": lambda: list(map(outline_file, images)),
        "measuring": lambda: list(map(em.measure_image, images)),  # This outlines them too.
        "domains": lambda: [em.fit_domains(patterns, k) for k in ks],
        "network": lambda: [em.fit_network(patterns)],
        "enrichment": lambda: [em.enrich(found["domains"], anatomy=anatomy)],
        "phenotypes": lambda: [em.find_boundaries(patterns), em.compare_conditions(patterns)],
        "placement": lambda: [em.search(known, image=image) for image in images[::100]],
        "figures": lambda: [
            found[name][0].plot().savefig(io.BytesIO())
            for name in ("domains", "network", "phenotypes", "placement")
        ],
    }
    for name, step in steps.items():
        started = time.process_time()
        found[name] = step()
        yield name, time.process_time() - started
