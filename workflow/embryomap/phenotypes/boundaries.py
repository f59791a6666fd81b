"""Measure the stripes of every embryo, and count the embryos of each condition that show each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.patterns import Patterns, without_unused
from embryomap.phenotypes.ages import ages_of
from embryomap.phenotypes.experiment import Experiment
from embryomap.phenotypes.groups import described_traces, planned_comparisons
from embryomap.phenotypes.precision import precision_table
from embryomap.phenotypes.shifts import shift_tables
from embryomap.phenotypes.stripe_counts import count_stripes
from embryomap.phenotypes.stripe_naming import curves_of, named_stripes
from embryomap.phenotypes.tables import LENGTHS, STAIN_LABELS, Boundaries
from embryomap.settings import ConditionSettings
from embryomap.study.selection import Windows, named_windows


def find_boundaries(
    patterns: Patterns,
    *,
    control: str | None = None,
    stripes: Windows | None = None,
    covariates: Sequence[str] = ConditionSettings.covariates,
    clock_genes: Sequence[str] = ConditionSettings.clock_genes,
    contrasts: Sequence[Sequence[str]] = ConditionSettings.contrasts,
    second_factor: Mapping[str, Any] | None = ConditionSettings.second_factor,
) -> Boundaries:
    """Measure every embryo's stripes, and how far each condition's have shifted.

    A stripe is any domain of expression along the AP or the DV axis. It gets a shift only if it is
    surely the control's. A gradient has no stripes, but an amplitude and a decay length. Shifts are
    estimated within the embryos' batches and at equal age, if the study states those.

    Parameters
    ----------
    patterns
        From `read_matrix`, or from a run's `patterns()`.
    control
        The condition that the others are compared with. The default is the patterns' own control.
    stripes
        Windows that name the stripes to measure for a gene, as `boundaries.stripes` in the config
        does. Without any, a gene's stripes are found and numbered automatically.
    covariates, clock_genes, contrasts, second_factor
        As in `compare_conditions`.

    Returns
    -------
    Boundaries
        `boundaries` has each stripe's start, peak, end and width in each embryo, in percent of the
        axis. `stripes` counts the embryos that show it, and `shifts` compares it with the control.
        `precision` says how much each boundary varies between embryos of one age and batch.
        `interactions` says how the shifts depend on a second factor.

    Examples
    --------
    >>> found = find_boundaries(patterns, stripes={"eve": {"AP": {"second": [38, 46]}}})
    >>> found.shifts.query("fdr <= 0.05")
    """
    traces, control = described_traces(patterns), control or patterns.control
    rows = traces.rows
    planned = {(gene, name) for gene, _, name in planned_comparisons(patterns, control or "")}
    conditions = sorted({*rows["condition"], *(condition for _, condition in planned)})
    # The study's own control may have no embryo left in this dataset. The shifts' notes say so.
    is_named = control in (*conditions, patterns.control) if control else len(conditions) <= 1
    if not is_named:
        raise InputError(f"Name the control, as one of the conditions: {', '.join(conditions)}.")
    # The stripes of a study with a single condition are numbered as those of a control are.
    baseline = control or next(iter(conditions), "")
    experiment = Experiment.of(
        patterns, baseline, covariates, clock_genes, contrasts, second_factor
    )

    gene_of_name = dict(zip(rows["symbol"], rows["gene"], strict=True))
    gene_of_name |= {gene: gene for gene in [*rows["gene"], *(gene for gene, _ in planned)]}
    windows = named_windows(stripes or {}, gene_of_name.get)
    curves = curves_of(traces, windows)
    found = _with_facts(named_stripes(rows, curves, baseline, windows), rows)
    counts = count_stripes(found, rows, curves, experiment, windows)
    tables = {
        "boundaries": _boundary_table(found, rows),
        "precision": precision_table(found, counts),
        "traces": traces,  # For drawing gradients.
        "stripes": counts,
        **shift_tables(found, counts, rows, experiment, planned),
    }
    return Boundaries(tables, replace(Origin.of(patterns), control=control))


def _with_facts(found: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add each stain's labels, batch and age, and the `egg_size` in µm along the stripe's axis."""
    facts = rows[[*STAIN_LABELS, "batch", "length_um", "height_um"]].assign(age=ages_of(rows))
    found = found.join(facts, on="row")
    sizes = np.where(found["axis"] == "AP", found["length_um"], found["height_um"])
    return found.assign(egg_size=sizes.astype(float))


def _boundary_table(found: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return boundaries.tsv. Brightness is in the user's unit, so it keeps its digits."""
    used_labels = {*without_unused(rows[STAIN_LABELS]), "condition"}
    labels = [name for name in STAIN_LABELS if name in used_labels]
    in_um = found[LENGTHS].mul(found["egg_size"] / 100, axis=0).add_suffix("_um")
    parts = [
        found[[*labels, "axis", "stripe", *LENGTHS]].round(3),
        found[["amplitude", "background", "source"]].astype(np.float32),
        in_um.round(3),
    ]
    return pd.concat(parts, axis=1)
