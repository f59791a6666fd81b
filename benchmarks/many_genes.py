"""The comparison of 200 genes in two conditions, against version 0.2.0: its time and its memory.

The study is a synthetic matrix at the 311 locations of the standard mesh, with 6 embryos a side. In
a quarter of the genes, the mutant's pattern has moved. The two jobs are timed one by one.
"""

import os
import subprocess
import sys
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
JOBS = {
    "reading": "matrix.tsv.gz",
    "boundaries": "boundaries.tsv",
    "comparison": "conditions/summary.tsv",
}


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


def costs(code: Path, folder: Path) -> dict[str, tuple[float, float]]:
    """Return each job's core-seconds, with Snakemake's own, and its peak megabytes."""
    folder.mkdir()
    write_study(folder)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(code / "Snakefile"), "-c1"]
    environment, found = os.environ | {"PYTHONPATH": str(code / "workflow")}, {}
    with open(log := folder / "snakemake.log", "w") as stream:
        for job, table in JOBS.items():
            target = f"results/all/given/{table}"
            process = subprocess.Popen(
                [*command, target], cwd=folder, env=environment, stdout=stream, stderr=stream
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise RuntimeError(log.read_text()[-5000:])
            found[job] = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return found


def run(data: Path) -> Iterator[str]:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        ours = costs(REPOSITORY, scratch / "ours")
        theirs = costs(_unpacked(RELEASE, scratch / "released"), scratch / "theirs")
    for job in ("boundaries", "comparison"):
        (seconds, megabytes), (old_seconds, old_megabytes) = ours[job], theirs[job]
        yield (
            f"{job}: {seconds:.0f} core-seconds and {megabytes:.0f} MB, against {old_seconds:.0f} "
            f"and {old_megabytes:.0f} in {RELEASE}, so {old_seconds / seconds:.1f} times as fast"
        )
