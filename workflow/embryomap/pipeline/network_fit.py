"""From a matrix to the kernel, the sweep over lambda, and the selected network."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.errors import InputError
from embryomap.network.features import process
from embryomap.network.graph import select_lambda
from embryomap.network.kernel import bag_kernel
from embryomap.patterns import Patterns
from embryomap.store.network import StoredKernel, Sweep

FEWEST_GENES = 2
FEWEST_LOCATIONS = 3

log = logging.getLogger(__name__)


def build_kernel(
    patterns: Patterns, features: str, statistics: Sequence[str]
) -> tuple[StoredKernel, pd.DataFrame]:
    """The kernel, and a table of the genes and locations that it leaves out."""
    genes, symbols = np.array(patterns.genes, object), patterns.symbols
    background = {gene: symbols[gene] for gene in genes}
    dropped: list[tuple[str, str, str, str]] = []
    kept: list[str] = []
    factor: Floats = np.zeros((0, 0))
    if len(genes) < FEWEST_GENES:
        reason = f"A network needs {FEWEST_GENES} genes, and this dataset has {len(genes)}."
    else:
        gene_of_row = patterns.gene_of_row
        kernel = bag_kernel(
            process(patterns.values, gene_of_row, features), gene_of_row, statistics
        )
        constant = np.array(patterns.locations)[~kernel.varies]
        dropped += [
            ("location", name, "", "the same in every image, after feature processing")
            for name in constant
        ]
        dropped += [
            ("gene", gene, symbols[gene], "no pattern") for gene in genes[~kernel.has_pattern]
        ]
        if kernel.varies.sum() < FEWEST_LOCATIONS:
            reason = f"The images differ at fewer than {FEWEST_LOCATIONS} locations."
        elif kernel.has_pattern.sum() < FEWEST_GENES:
            reason = f"Fewer than {FEWEST_GENES} genes have a pattern."
        else:
            reason, kept, factor = "", list(genes[kernel.has_pattern]), kernel.factor
    table = pd.DataFrame(dropped, columns=["kind", "name", "symbol", "reason"])
    return StoredKernel(kept, factor, background, reason), table


def choose_network(sweep: Sweep, fixed: float | None, edges_per_gene: float) -> pd.DataFrame:
    """sweep.tsv. A lambda that did not converge has no counts, and is never selected."""
    selected = round(fixed, 8) if fixed else select_lambda(sweep.networks, edges_per_gene)
    failed = sorted(set(sweep.violations) - set(sweep.networks))
    if selected in failed or (failed and selected is None):
        raise InputError(
            f"The graphical lasso did not converge at lambda {selected or failed[-1]}. "
            "Raise network.max_sweeps, or choose a larger lambda."
        )
    if failed:
        log.warning("The graphical lasso did not converge at lambda %s.", failed)
    rows = []
    for penalty, violation in sorted(sweep.violations.items()):
        edges = sweep.networks.get(penalty)
        counts = (np.nan, np.nan) if edges is None else (len(edges.connected), len(edges))
        ratio = counts[1] / counts[0] if counts[0] else np.nan
        bound = float(f"{violation:.1e}") if violation > 1e-12 else 0
        rows.append((penalty, *counts, ratio, edges is not None, bound, penalty == selected))
    columns = ["lambda", "genes", "edges", "edges_per_gene", "converged", "violation", "selected"]
    return pd.DataFrame(rows, columns=columns).round({"edges_per_gene": 3})
