"""GINI, figure 4: does the network survive samples that are not independent?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.figures.canvas import BLUE, ORANGE, panels
from embryomap.network.glasso import solve_path
from embryomap.network.graph import edges_of
from embryomap.network.simulation import GENES, chain_precision, dependent_samples
from embryomap.progress import progress
from embryomap.reproduce.evidence import Evidence

OVERLAPS = [step / 10 for step in range(10)]
SAMPLES, LAMBDA = 311, 0.3


def measure(evidence: Evidence) -> pd.DataFrame:
    rng, runs = (
        np.random.default_rng(evidence.settings["seed"]),
        evidence.settings["simulation_runs"],
    )
    rows = []
    for overlap in progress(OVERLAPS, "Simulated overlaps", len(OVERLAPS)):
        sizes = {"fixed": SAMPLES, "growing": round(SAMPLES / (1 - overlap))}
        for _ in range(runs):
            samples = dependent_samples(chain_precision(), sizes["growing"], overlap, rng)
            for design, size in sizes.items():
                (solution,) = solve_path(np.asarray(np.corrcoef(samples[:size].T)), [LAMBDA])
                edges = edges_of(solution.precision)
                right = np.count_nonzero(edges.second - edges.first == 1)
                rows.append(
                    (design, overlap, size, right / max(len(edges), 1), right / (GENES - 1))
                )
    keys = ["design", "overlap", "samples"]
    table = pd.DataFrame(rows, columns=[*keys, "precision", "recall"]).groupby(keys)
    return table.mean().join(table.std(), rsuffix="_sd").round(3).reset_index().assign(runs=runs)


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure, axes = panels(2, 2, (4.2, 3), title)
    for panel, (design, rows) in zip(axes, table.groupby("design"), strict=True):
        for score, colour in (("precision", BLUE), ("recall", ORANGE)):
            panel.errorbar(
                rows["overlap"],
                rows[score],
                rows[f"{score}_sd"],
                color=colour,
                capsize=2,
                label=score,
            )
        panel.set(title=f"A {design} number of samples", ylim=(0, 1.05))
        panel.set(xlabel="Overlap of adjacent samples", ylabel="Mean and standard deviation")
        panel.legend(loc="lower left")
    return figure
