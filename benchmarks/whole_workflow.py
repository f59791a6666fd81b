"""The default workflow on a synthetic study of BDGP's size, on two cores."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.synthetic_study import write_study

IMAGES, GENES, DATASETS = 67_400, 3500, 6
SAMPLED_IMAGES = 40
SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
JOB_PER_IMAGE = f"""
rule all:
    input: expand("{{image}}.row", image=range({SAMPLED_IMAGES}))
rule outline:
    output: "{{image}}.outline"
    script: "nothing.py"
rule measure:
    input: "{{image}}.outline"
    output: "{{image}}.row"
    script: "nothing.py"
"""
NOTHING = "import numpy, PIL.Image\nopen(snakemake.output[0], 'w').close()\n"
"""Each job starts Python and imports the least that could open an image, but does no work."""


def run(data: Path) -> Iterator[str]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        sheet = write_study(folder, IMAGES, GENES, DATASETS)
        peers = {
            "our own steps": _cost_of_our_jobs(folder, sheet[:SAMPLED_IMAGES]),
            "empty jobs": _cost_of_empty_jobs(Path(scratch, "peer")),
        }
        for name, per_job in peers.items():
            yield f"a job per image and step, {name}: {per_job:.2f} s a job"
        matrices = [
            f"{{}}/{stage}_lateral/mesh311/matrix.tsv.gz" for stage in sheet["stage"].unique()
        ]
        times = {}
        for name, rows in (("tenth", sheet[sheet["gene"].str.endswith("0")]), ("whole", sheet)):
            rows.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
            config = {
                "samples": f"{name}.tsv",
                "results": name,
                "annotations": {"anatomy": "anatomy.csv"},
            }
            (folder / "config.yaml").write_text(json.dumps(config))
            dry_run = _snakemake(folder, SNAKEFILE, "--dry-run")[0]
            targets = [path.format(name) for path in matrices]
            times[name], peak = _snakemake(folder, SNAKEFILE, *targets)
            yield (
                f"{len(rows):,} images: dry run {dry_run:.1f} s, to matrices {times[name]:.0f} s, "
                f"largest process {peak:.2f} GB"
            )
        yield f"ten times the images take {times['whole'] / times['tenth']:.1f} times as long"
        rest, later_peak = _snakemake(folder, SNAKEFILE)
        total, report = times["whole"] + rest, (folder / "whole/report.html").stat().st_size
        yield (
            f"the whole workflow: {total / 60:.1f} min; "
            f"largest process {max(peak, later_peak):.2f} GB; report {report / 1e6:.1f} MB"
        )
        for name, per_job in peers.items():
            hours, ratio = 2 * IMAGES * per_job / 3600, 2 * IMAGES * per_job / total
            yield f"{ratio:.0f}x faster than {name}, which would take {hours:.1f} h"


def _cost_of_our_jobs(folder: Path, sample: pd.DataFrame) -> float:
    """What `batches: per_image` adds for each job: starting it, and loading what the step uses."""
    sample.assign(stage="", view="").to_csv(folder / "sample.tsv", sep="\t", index=False)
    times = {}
    for batches in (2, 1, "per_image"):  # The first run only warms the caches.
        config = {"samples": "sample.tsv", "results": f"sample{batches}", "batches": batches}
        (folder / "config.yaml").write_text(json.dumps(config))
        times[batches] = _snakemake(
            folder, SNAKEFILE, f"sample{batches}/all/mesh311/matrix.tsv.gz"
        )[0]
    return (times["per_image"] - times[1]) / (2 * SAMPLED_IMAGES)


def _cost_of_empty_jobs(folder: Path) -> float:
    folder.mkdir()
    (folder / "Snakefile").write_text(JOB_PER_IMAGE)
    (folder / "nothing.py").write_text(NOTHING)
    with_jobs, start_up = (_snakemake(folder, folder / "Snakefile")[0] for _ in range(2))
    return (with_jobs - start_up) / (2 * SAMPLED_IMAGES)


def _snakemake(folder: Path, snakefile: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the peak memory in GB of the largest process."""
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *arguments,
        "--snakefile",
        str(snakefile),
        "--cores",
        "2",
    ]
    started = time.perf_counter()
    with open(folder / "snakemake.log", "w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError((folder / "snakemake.log").read_text()[-5000:])
    return time.perf_counter() - started, usage.ru_maxrss / 1e6
