"""The default workflow on a synthetic study of BDGP's size, on two cores."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.synthetic_study import write_study

IMAGES, GENES, DATASETS = 67_400, 3500, 6
SAMPLED_IMAGES, STEPS = 200, 2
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
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A process inherits its parent's peak memory, so Snakemake is started from a small one."""


def run(data: Path) -> Iterator[str]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        sheet = write_study(folder, IMAGES, GENES, DATASETS)
        yield from _scaling(folder, sheet)
        our_jobs = _cost_of_our_jobs(folder, sheet[:SAMPLED_IMAGES])
        # On either side of the long run, since a machine's speed drifts.
        empty_jobs = [_cost_of_empty_jobs(Path(scratch, "before"))]
        _configure(folder, sheet, "whole")
        total, peak = _snakemake(folder, SNAKEFILE)
        empty_jobs.append(_cost_of_empty_jobs(Path(scratch, "after")))
        report = (folder / "whole/report.html").stat().st_size
    yield (
        f"the whole workflow: {total / 60:.1f} min; largest process {peak:.2f} GB; "
        f"report {report / 1e6:.1f} MB"
    )
    for name, per_job in (("per_image jobs", our_jobs), ("empty jobs", mean(empty_jobs))):
        peer = STEPS * IMAGES * per_job
        yield f"{peer / total:.0f}x faster than {name}: {per_job:.3f} s each, {peer / 3600:.1f} h"
    yield "an empty job took {:.3f} s before, and {:.3f} s after".format(*empty_jobs)


def _scaling(folder: Path, sheet: pd.DataFrame) -> Iterator[str]:
    times = []
    for name, rows in (("tenth", sheet[sheet["gene"].str.endswith("0")]), ("all", sheet)):
        _configure(folder, rows, name)
        dry_run, _ = _snakemake(folder, SNAKEFILE, "--dry-run")
        matrices = [f"{name}/{s}_lateral/mesh311/matrix.tsv.gz" for s in rows["stage"].unique()]
        taken, peak = _snakemake(folder, SNAKEFILE, *matrices)
        times.append(taken)
        yield (
            f"{len(rows):,} images: dry run {dry_run:.1f} s, to matrices {taken:.0f} s, "
            f"largest process {peak:.2f} GB"
        )
    yield f"ten times the images take {times[1] / times[0]:.1f} times as long"


def _configure(folder: Path, rows: pd.DataFrame, name: str, **settings: object) -> None:
    rows.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
    config = {"samples": f"{name}.tsv", "results": name, "annotations": {"anatomy": "anatomy.csv"}}
    (folder / "config.yaml").write_text(json.dumps(config | settings))


def _cost_of_our_jobs(folder: Path, sample: pd.DataFrame) -> float:
    """What `batches: per_image` adds for each job: starting it, and loading what the step uses.

    The work itself is taken off, as the time of the same images in a batch for each core.
    """
    times = {}
    for batches in (2, "per_image"):
        _configure(folder, sample, name := f"sample{batches}", batches=batches)
        matrix = f"{name}/{sample['stage'].iloc[0]}_lateral/mesh311/matrix.tsv.gz"
        times[batches], _ = _snakemake(folder, SNAKEFILE, matrix)
    return (times["per_image"] - times[2]) / (STEPS * (SAMPLED_IMAGES - 2))


def _cost_of_empty_jobs(folder: Path) -> float:
    folder.mkdir()
    (folder / "Snakefile").write_text(JOB_PER_IMAGE)
    (folder / "nothing.py").write_text(NOTHING)
    with_jobs, start_up = (_snakemake(folder, folder / "Snakefile")[0] for _ in range(2))
    return (with_jobs - start_up) / (STEPS * SAMPLED_IMAGES)


def _snakemake(folder: Path, snakefile: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the peak memory in GB of the largest process."""
    snakemake = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(snakefile)]
    command = [sys.executable, "-c", WATCHER, *snakemake, "--cores", "2"]
    started = time.perf_counter()
    with open(folder / "snakemake.log", "w") as log:
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=log, check=False)
    if done.returncode:
        raise RuntimeError((folder / "snakemake.log").read_text()[-5000:])
    return time.perf_counter() - started, int(done.stdout) / 1e6
