"""Describe each pair of conditions as a whole: its ages, its eggs and, in a screen, its rank."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from embryomap.enrichment.statistics import benjamini_hochberg
from embryomap.phenotypes.ages import EMBRYO_KEY
from embryomap.phenotypes.experiment import Experiment
from embryomap.phenotypes.groups import GeneEmbryos
from embryomap.phenotypes.stripe_counts import fisher_tails
from embryomap.phenotypes.tables import FDR, MIN_SCREEN_CONDITIONS

COLUMNS = [
    "condition", "versus", "factor", "control_level", "n_embryos", "n_control", "adjusted_for",
    "age", "control_age", "length_um", "control_length_um", "length_low_um", "length_high_um",
    "length_p", "n_lengths", "n_control_lengths", "p", "fdr", "hit",
]  # fmt: skip


def is_screen(summary: pd.DataFrame) -> bool:
    """Say whether there are so many conditions that only the hits among them are told."""
    return summary["condition"].nunique() >= MIN_SCREEN_CONDITIONS


def overview_table(
    summary: pd.DataFrame, genes: Mapping[str, GeneEmbryos], experiment: Experiment
) -> pd.DataFrame:
    """Return overview.tsv, which has a row for each pair of conditions in the summary."""
    pairs = summary[["condition", "versus"]].drop_duplicates().sort_values(["condition", "versus"])
    table = pairs.assign(
        factor=experiment.factor,
        control_level=experiment.control_level,
        adjusted_for=", ".join(experiment.covariates),
        hit=False,
    )
    if not genes or table.empty:
        return table.reindex(columns=COLUMNS)
    embryos = pd.concat([one.rows for one in genes.values()]).drop_duplicates(EMBRYO_KEY)
    facts = experiment.facts(embryos.reset_index(drop=True).assign(gene=""))
    mean_age = pd.Series(facts.ages).groupby(facts.condition).mean()
    counts = pd.Series(facts.condition).value_counts()
    lengths = embryos["length_um"].to_numpy(float)
    records = []
    for record in table.to_dict("records"):
        condition, versus = record["condition"], record["versus"]
        record |= {"n_embryos": counts.get(condition, 0), "n_control": counts.get(versus, 0)}
        record |= {"age": mean_age.get(condition), "control_age": mean_age.get(versus)}
        # An egg's length is set before it is laid, so it is adjusted for nothing but the batch.
        groups = [facts.are(name) & np.isfinite(lengths) for name in (versus, condition)]
        model = facts.unadjusted().model(groups)
        if model.design is not None:
            found, own = model.contrast(lengths), lengths[model.used & groups[1]].mean()
            record |= {
                "length_um": own,
                "control_length_um": own - found.difference.item(),
                "length_low_um": (found.difference - found.margin()).item(),
                "length_high_um": (found.difference + found.margin()).item(),
                "length_p": found.p().item(),
                "n_lengths": model.counts[1],
                "n_control_lengths": model.counts[0],
            }
        records.append(record)
    table = pd.DataFrame(records, columns=COLUMNS).astype({"length_p": np.float32})
    return table.round({name: 2 for name in COLUMNS if name.endswith(("age", "_um"))})


def with_hits(
    overview: pd.DataFrame, summary: pd.DataFrame, shifts: pd.DataFrame, control: str
) -> pd.DataFrame:
    """Rank the conditions of a screen, and mark its hits.

    A condition's p joins all its tests against the control by Simes's rule: those of each gene's
    boundaries, pattern, level and penetrance. The false discovery rate is across conditions.
    """
    own, shifts = summary[summary["versus"] == control], shifts[shifts["versus"] == control]
    # A change of level that is too small to be a finding does not make a hit either.
    level_p = own["level_p"].where(own["level_differs"] | own["level_p"].isna(), 1)
    counts = own[["n_abnormal", "n_scored", "n_control_abnormal", "n_control_scored"]].dropna()
    excess_p = pd.Series(
        [fisher_tails(*row)[1] for row in counts.astype(int).values.tolist()], counts.index, float
    )
    of_genes = [own.assign(p=p) for p in (own["p"], level_p, excess_p)]
    tests = pd.concat(
        [part[["condition", "p"]].astype({"p": float}) for part in (shifts, *of_genes)]
    )
    by_condition = tests.dropna().groupby("condition")["p"]
    p = by_condition.agg(lambda own: benjamini_hochberg(own.to_numpy()).min())
    fdr = pd.Series(benjamini_hochberg(p.to_numpy(float)), p.index)
    conditions = overview["condition"].where(overview["versus"] == control)
    table = overview.assign(p=conditions.map(p), fdr=conditions.map(fdr))
    table = table.assign(hit=table["fdr"] <= FDR).sort_values("p", kind="stable")
    return table.astype({"p": np.float32, "fdr": np.float32})
