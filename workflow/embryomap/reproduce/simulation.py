"""GINI, figure 4: does the network survive samples that are not independent?

GINI's simulation: a chain of genes, observed in samples that copy parts of the one before.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from embryomap.arrays import Floats
from embryomap.network.glasso import solve_path
from embryomap.network.graph import edges_of
from embryomap.plotting.canvas import BLUE, ORANGE, panels
from embryomap.progress import progress
from embryomap.reproduce.evidence import Evidence

GENES, NEIGHBOUR = 50, 0.4


def chain_precision() -> Floats:
    return np.eye(GENES) + NEIGHBOUR * (np.eye(GENES, k=1) + np.eye(GENES, k=-1))


def dependent_samples(
    precision: Floats, count: int, overlap: float, rng: np.random.Generator
) -> Floats:
    """(count, genes). Each copies some genes from the last, and draws the rest given those."""
    genes = len(precision)
    samples = np.zeros((count, genes))
    for index in range(count):
        copied, drawn = np.split(rng.permutation(genes), [round(overlap * genes) if index else 0])
        samples[index, copied] = samples[index - 1, copied]
        rows = precision[drawn]
        upper = cho_factor(rows[:, drawn], check_finite=False)
        mean = -cho_solve(upper, rows[:, copied] @ samples[index, copied], check_finite=False)
        noise = solve_triangular(upper[0], rng.standard_normal(len(drawn)), check_finite=False)
        samples[index, drawn] = mean + noise
    return samples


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
