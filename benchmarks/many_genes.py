"""The comparison of 200 genes in two conditions, against version 0.2.0: its time and its memory.

The study is a synthetic matrix at the 311 locations of the standard mesh, with 6 embryos a side. In
a quarter of the genes, the mutant's pattern has moved. Only the job that compares them is timed.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.lab_study import RELEASE, REPOSITORY, _unpacked
from benchmarks.simulated_embryos import CONTROL, MUTANT, SHAPES
from embryomap.mesh.cells import triangle_cells
from embryomap.mesh.meshing import standard_mesh

GENES, EMBRYOS, SHIFT = 200, 6, 5
SUMMARY = "results/all/given/conditions/summary.tsv"


def write_study(folder: Path) -> None:
    rng, cells = np.random.default_rng(0), triangle_cells(standard_mesh(311))
    (x, y), shapes, rows, values = 100 * cells.centres.T, list(SHAPES.values()), [], []
    for gene in range(GENES):
        for embryo, condition in enumerate([CONTROL] * EMBRYOS + [MUTANT] * EMBRYOS):
            shift = rng.normal(SHIFT if condition == MUTANT and gene % 4 == 0 else 0, 1)
            pattern = rng.lognormal(0, 0.2) * shapes[gene % len(shapes)](x - shift, y)
            values.append(np.maximum(pattern + rng.normal(0.1, 0.03, len(x)), 0))
            rows.append({"image": f"{gene}_{embryo}", "gene": f"g{gene}", "condition": condition})
    table = pd.DataFrame(rows).join(pd.DataFrame(np.round(values, 4), columns=cells.names))
    table.to_csv(folder / "values.tsv", sep="\t", index=False)
    places = pd.DataFrame({"location": cells.names, "x": x / 100, "y": y / 100})
    places.to_csv(folder / "locations.tsv", sep="\t", index=False)
    matrix = "{values: values.tsv, locations: locations.tsv}"
    (folder / "config.yaml").write_text(f"matrix: {matrix}\ncontrol: {CONTROL}\n")


def comparing(code: Path, folder: Path) -> tuple[float, float, float]:
    """Return the seconds of the comparison, its core-seconds, and the peak megabytes of a job."""
    folder.mkdir()
    write_study(folder)
    command = [sys.executable, "-m", "snakemake", SUMMARY, "--cores", "1"]
    command += ["--snakefile", str(code / "Snakefile")]
    environment = os.environ | {"PYTHONPATH": str(code / "workflow")}
    with open(log := folder / "snakemake.log", "w") as stream:
        for options in (["--omit-from", "compare_conditions"], []):
            started = time.perf_counter()
            process = subprocess.Popen(
                command + options, cwd=folder, env=environment, stdout=stream, stderr=stream
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise RuntimeError(log.read_text()[-5000:])
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(data: Path) -> Iterator[str]:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        ours, core_seconds, megabytes = comparing(REPOSITORY, scratch / "ours")
        yield f"ours: {ours:.0f} s, {core_seconds:.0f} core-seconds, {megabytes:.0f} MB"
        theirs, *_ = comparing(_unpacked(RELEASE, scratch / "released"), scratch / "theirs")
        yield f"{RELEASE}: {theirs:.0f} s, so ours is {theirs / ours:.1f} times as fast"
