"""GINI's simulation (figure 4): is the network still found if samples are not independent?

Neighbouring locations in an embryo resemble each other. The simulation mimics that with a chain of
genes, whose samples each copy some of their values from the sample before.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from embryomap.arrays import Floats
from embryomap.network.glasso import solve_path
from embryomap.network.graph import edges_of
from embryomap.plotting.canvas import panels
from embryomap.plotting.style import BLUE, ORANGE
from embryomap.progress import progress
from embryomap.reproduce.evidence import Evidence, Outcome

GENES = 50
LINK_STRENGTH = 0.4  # The entry of the precision matrix between neighbours in the chain.
SAMPLES = 311  # As many as the usual mesh has triangles.
LAMBDA = 0.3
OVERLAPS = [step / 10 for step in range(10)]  # The share of values that a sample copies.


def simulation(evidence: Evidence, title: str) -> Outcome:
    """Measure the precision and recall of the chain's edges at each overlap.

    The number of samples is either fixed, or grows so that the number of new values stays the same.
    """
    rng = np.random.default_rng(evidence.settings["seed"])
    runs, rows = evidence.settings["simulation_runs"], []
    for overlap in progress(OVERLAPS, "Simulated overlaps", len(OVERLAPS)):
        sizes = {"fixed": SAMPLES, "growing": round(SAMPLES / (1 - overlap))}
        for _ in range(runs):
            samples = dependent_samples(chain_precision(), sizes["growing"], overlap, rng)
            for design, size in sizes.items():
                (solution,) = solve_path(np.asarray(np.corrcoef(samples[:size].T)), [LAMBDA])
                edges = edges_of(solution.precision)
                in_chain = np.count_nonzero(edges.second - edges.first == 1)
                precision, recall = in_chain / max(len(edges), 1), in_chain / (GENES - 1)
                rows.append((design, overlap, size, precision, recall))
    keys = ["design", "overlap", "samples"]
    scores = pd.DataFrame(rows, columns=[*keys, "precision", "recall"]).groupby(keys)
    table = scores.mean().join(scores.std(), rsuffix="_sd").round(3).reset_index().assign(runs=runs)
    return Outcome(table, _draw(table, title))


def chain_precision() -> Floats:
    """Return the precision matrix in which each gene is linked to the next."""
    return np.eye(GENES) + LINK_STRENGTH * (np.eye(GENES, k=1) + np.eye(GENES, k=-1))


def dependent_samples(
    precision: Floats, count: int, overlap: float, rng: np.random.Generator
) -> Floats:
    """Draw (count, genes) normal samples, each of which copies the share `overlap` of the last.

    The other genes are drawn conditional on the copied ones, so every sample has this precision.
    """
    genes = len(precision)
    samples = np.zeros((count, genes))
    for index in range(count):
        copy_count = round(overlap * genes) if index > 0 else 0
        copied, drawn = np.split(rng.permutation(genes), [copy_count])
        samples[index, copied] = samples[index - 1, copied]
        rows = precision[drawn]
        cholesky = cho_factor(rows[:, drawn], check_finite=False)
        mean = -cho_solve(cholesky, rows[:, copied] @ samples[index, copied], check_finite=False)
        noise = solve_triangular(cholesky[0], rng.standard_normal(len(drawn)), check_finite=False)
        samples[index, drawn] = mean + noise
    return samples


def _draw(table: pd.DataFrame, title: str) -> Figure:
    figure, all_axes = panels(2, 2, (4.2, 3), title)
    for axes, (design, rows) in zip(all_axes, table.groupby("design"), strict=True):
        for score, colour in (("precision", BLUE), ("recall", ORANGE)):
            mean, sd = rows[score], rows[f"{score}_sd"]
            axes.errorbar(rows["overlap"], mean, sd, color=colour, capsize=2, label=score)
        axes.set(title=f"A {design} number of samples", ylim=(0, 1.05))
        axes.set(xlabel="Overlap of adjacent samples", ylabel="Mean and standard deviation")
        axes.legend(loc="lower left")
    return figure
