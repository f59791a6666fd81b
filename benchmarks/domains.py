"""The domains of wu2016: between seeds, and against the 21 published principal patterns."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from benchmarks.common import wu2016
from embryomap.arrays import Floats
from embryomap.cocluster.agreement import adjusted_rand_index
from embryomap.cocluster.consensus import find_consensus, fit_consensus, fit_restarts
from embryomap.cocluster.em import normalise

SEEDS = 3
DEFAULTS = {"restarts": 20, "max_steps": 300, "tolerance": 3e-5}


def run(data: Path) -> Iterator[str]:
    given = wu2016(data)
    matrix = normalise(given.values)

    def domains(k: int, seed: int) -> Floats:
        fits = fit_restarts(matrix, k, seed=seed, **DEFAULTS)  # type: ignore[arg-type]
        return fit_consensus(matrix, find_consensus([fit.locations for fit in fits])).locations

    for k in (20, 39):
        maps = [domains(k, seed).argmax(axis=1) for seed in range(SEEDS)]
        indices = ", ".join(f"{adjusted_rand_index(*pair):.2f}" for pair in combinations(maps, 2))
        yield f"k = {k}: adjusted Rand index between seeds {indices}"
    published = pd.read_csv(data / "wu2016/principal_patterns.tsv", sep="\t", index_col=0)
    theirs, ours = published.loc[given.locations].to_numpy(), domains(21, 0)
    correlation = np.corrcoef(ours.T, theirs.T)[:21, 21:]
    matched = correlation[linear_sum_assignment(-correlation)]
    agreement = adjusted_rand_index(ours.argmax(axis=1), theirs.argmax(axis=1))
    yield (
        f"k = 21, matched one to one with the principal patterns: median correlation "
        f"{np.median(matched):.2f}, least {matched.min():.2f}, {np.sum(matched >= 0.8)} at 0.8 or "
        f"more; adjusted Rand index of the maps {agreement:.2f}"
    )
