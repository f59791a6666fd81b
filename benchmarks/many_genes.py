"""The comparison of 200 genes in two conditions, against version 0.2.0: its time and its memory.

The study is a synthetic matrix at the 311 locations of the standard mesh, with 6 embryos a side. In
a quarter of the genes, the mutant's pattern has moved. The two jobs are timed one by one.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulated_embryos import CONTROL, MUTANT, SHAPES
from benchmarks.versions import Cost, new_folder, ours, released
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


def run(data: Path) -> Iterator[str]:
    costs: list[list[Cost]] = []
    for version in (ours(), released()):
        write_study(folder := new_folder())
        costs.append([version.run(folder, f"results/all/given/{table}") for table in JOBS.values()])
    for job, our_cost, their_cost in zip(JOBS, *costs, strict=True):
        yield f"{job}: {our_cost.beside(their_cost)}; {our_cost.memory()}"
