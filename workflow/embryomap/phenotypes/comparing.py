"""Compare each condition with the control, gene by gene: in pattern, level and penetrance."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.enrichment.statistics import benjamini_hochberg
from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.measure.listing import age_differences
from embryomap.patterns import Patterns, without_unused
from embryomap.phenotypes.abnormality import abnormality, share_interval
from embryomap.phenotypes.groups import (
    GeneEmbryos,
    embryos_by_gene,
    gene_named,
    planned_comparisons,
    reasons_by_embryo,
)
from embryomap.phenotypes.levels import compare_levels, log_levels
from embryomap.phenotypes.tables import Comparison
from embryomap.phenotypes.traits import describe, seen
from embryomap.phenotypes.verdicts import PatternTest, judge_pattern, locate_difference
from embryomap.settings import ConditionSettings, Settings

PAIR_COLUMNS = ["gene", "symbol", "condition", "n_embryos", "n_control"]
SUMMARY_COLUMNS = [
    *PAIR_COLUMNS, "tested", "p", "fdr", "differs", "change",
    "level_ratio", "level_low", "level_high", "level_p", "level_differs", "level_relative",
    "n_abnormal", "n_scored", "penetrance", "penetrance_low", "penetrance_high",
    "n_control_abnormal", "n_left_out", "locations_up", "locations_down", "mean", "control_mean",
    "batch_confounded", "note",
]  # fmt: skip
LOCATION_COLUMNS = [
    "gene", "symbol", "condition", "location", "n_embryos", "n_control", "mean", "control_mean",
    "difference", "pattern_difference", "p", "significant",
]  # fmt: skip
EMBRYO_COLUMNS = [
    "image", "scene", "gene", "symbol", "condition", "embryo_id", "batch", "score", "abnormal",
]  # fmt: skip
# What the summary says of a pair that could not be compared. Its other columns stay empty.
UNTESTED = {
    "n_embryos": 0,
    "n_control": 0,
    "tested": False,
    "differs": False,
    "change": "",
    "level_differs": False,
    "level_relative": False,
    "locations_up": 0,
    "locations_down": 0,
    "batch_confounded": False,
}

Columns = dict[str, Any]


@dataclass(frozen=True)
class ScoredGene:
    """One gene's embryos of all conditions, each measured against the controls."""

    embryos: GeneEmbryos
    scores: Floats  # Over 1 is abnormal.
    levels: "pd.Series[float]"  # Logarithms, indexed by `embryo_id`.

    @classmethod
    def of(cls, embryos: GeneEmbryos, control: str) -> "ScoredGene":
        is_control = embryos.are(control)
        if not is_control.any():
            return cls(embryos, np.full(len(is_control), np.nan), pd.Series(dtype=float))
        described = describe(embryos.measurements, models=is_control)
        scores = abnormality(embryos.measurements, described, is_control).round(4)
        return cls(embryos, scores, log_levels(embryos, described, control))


def compare_conditions(
    patterns: Patterns,
    *,
    control: str | None = None,
    reference_gene: str | None = ConditionSettings.reference_gene,
    alpha: float = ConditionSettings.alpha,
    permutations: int = ConditionSettings.permutations,
    seed: int = Settings.seed,
) -> Comparison:
    """Ask whether each gene differs from the control in pattern or level, and in which embryos.

    Embryos are compared within their batches, if the study states them. Each gene is tested by
    itself, so its p does not depend on which other genes there are.

    Parameters
    ----------
    patterns
        From `read_matrix`, or from a run's `patterns()`.
    control
        The condition that the others are compared with. The default is the patterns' own control.
    reference_gene
        A gene that was measured in the same embryos. Levels are then relative to it.
    alpha
        A gene's chance of showing a false difference anywhere in the embryo.
    permutations
        How often the embryos are relabelled. If there are fewer ways, all are tried.
    seed
        The seed of those relabellings.

    Returns
    -------
    Comparison
        `summary` has a row for each gene and condition, `differences` says where in the embryo
        they differ, and `embryos` says which embryos are abnormal.

    Examples
    --------
    >>> found = compare_conditions(patterns, control="wild type")
    >>> found.summary.query("differs")[["symbol", "condition", "change", "p"]]
    >>> found.plot(abnormal=True).savefig("abnormal.pdf")
    """
    control = control or patterns.control
    if not control:
        raise InputError("Name the control, which the other conditions are compared with.")
    test = PatternTest(alpha, permutations, seed)
    genes = {name: ScoredGene.of(embryos, control) for name, embryos in embryos_by_gene(patterns)}
    reference = gene_named(patterns, reference_gene) if reference_gene else None
    reference_levels = genes[reference].levels if reference in genes else pd.Series(dtype=float)
    age_clauses = age_differences(patterns.listing, control)
    planned = planned_comparisons(patterns, control)

    summary, by_location = [], []
    for gene, symbol, condition in planned:
        row: Columns = {"gene": gene, "symbol": symbol, "condition": condition, **UNTESTED}
        places: Columns = {"location": patterns.locations, "significant": False}
        test_notes: list[str] = []
        if gene in genes:
            relative_to = None if reference in (None, gene) else reference_levels
            of_pair, of_places, test_notes = _compare_pair(
                genes[gene], condition, control, relative_to, test
            )
            row |= of_pair
            places |= of_places
        row["n_left_out"], notes = _left_out(patterns, row, control)
        if condition in age_clauses:
            notes.append(f"This condition's {age_clauses[condition]}.")
        notes += test_notes
        if reference_gene and not reference:
            notes.append(
                f'This dataset lacks the reference gene "{reference_gene}", so the level is as '
                "measured."
            )
        summary.append(row | {"note": " ".join(notes)})
        by_location.append(pd.DataFrame({name: row[name] for name in PAIR_COLUMNS} | places))

    compared = sorted({gene for gene, _, _ in planned} & set(genes))
    sources = {
        "summary": _with_fdr(pd.DataFrame(summary, columns=SUMMARY_COLUMNS)),
        "differences": _stacked(by_location, LOCATION_COLUMNS),
        "embryos": _embryo_table([genes[gene] for gene in compared]),
        "patterns": patterns,
    }
    return Comparison(sources, replace(Origin.of(patterns), control=control))


def _compare_pair(
    gene: ScoredGene,
    condition: str,
    control: str,
    reference_levels: "pd.Series[float] | None",
    test: PatternTest,
) -> tuple[Columns, Columns, list[str]]:
    """Return one gene's and condition's columns of the summary, those by location, and notes."""
    in_pair = gene.embryos.are(condition, control)
    pair, scores = gene.embryos.where(in_pair), gene.scores[in_pair]
    is_other = pair.are(condition)
    row: Columns = {"n_embryos": is_other.sum(), "n_control": (~is_other).sum()}
    places: Columns = {}
    for column, group in (("mean", is_other), ("control_mean", ~is_other)):
        located = pair.located[group & seen(pair.located)]
        if located.size:
            places[column] = located.mean(axis=0).astype(np.float32)
            row[column] = places[column].mean()
    if "mean" in places and "control_mean" in places:
        places["difference"] = places["mean"] - places["control_mean"]
    if is_other.all() or not is_other.any():
        return row, places, []

    verdict = judge_pattern(pair, is_other, scores > 1, test)
    difference, p = locate_difference(pair, is_other, verdict, test)
    significant = p <= test.alpha
    places |= {
        "pattern_difference": difference.round(4),
        "p": p.astype(np.float32),
        "significant": significant,
    }
    row |= {
        "tested": not np.isnan(verdict.p),
        "p": round(verdict.p, 6),
        "differs": verdict.p <= test.alpha,
        "change": verdict.change,
        "batch_confounded": verdict.is_confounded,
        "locations_up": np.sum(significant & (difference > 0)),
        "locations_down": np.sum(significant & (difference < 0)),
    }
    level, notes = compare_levels(pair.rows, is_other, gene.levels, reference_levels, test.alpha)
    return row | level | _penetrance(scores, is_other), places, [*verdict.notes, *notes]


def _penetrance(scores: Floats, is_other: Booleans) -> Columns:
    """Return the summary's columns on the share of the condition's embryos that are abnormal."""
    count, total = int(np.sum(scores[is_other] > 1)), int(np.isfinite(scores[is_other]).sum())
    if not total:
        return {}
    low, high = np.round(share_interval(count, total), 4)
    return {
        "n_abnormal": count,
        "n_scored": total,
        "penetrance": round(count / total, 4),
        "penetrance_low": low,
        "penetrance_high": high,
        "n_control_abnormal": np.sum(scores[~is_other] > 1),
    }


def _left_out(patterns: Patterns, row: Columns, control: str) -> tuple[int, list[str]]:
    """Return how many of the condition's embryos were not compared, and why a side has none."""
    of_condition = reasons_by_embryo(patterns, row["gene"], row["condition"])
    notes = []
    if not row["n_embryos"]:
        notes.append(_no_embryo_note("This condition", of_condition))
    if not row["n_control"]:
        of_control = reasons_by_embryo(patterns, row["gene"], control)
        notes.append(_no_embryo_note("The control", of_control))
    return max(len(of_condition) - row["n_embryos"], 0), notes


def _no_embryo_note(side: str, reasons: list[str]) -> str:
    if not reasons:
        return f"{side} has no embryo of this gene."
    # An embryo that was not rejected, and yet was not compared, could not be oriented.
    counts = Counter(reason or "orientation unsure" for reason in reasons)
    why = "; ".join(f"{reason} ({count})" for reason, count in sorted(counts.items()))
    return f"{side} has no embryo of this gene left: {why}."


def _with_fdr(table: pd.DataFrame) -> pd.DataFrame:
    tested = table["p"].notna()
    table.loc[tested, "fdr"] = benjamini_hochberg(table["p"][tested].to_numpy(float)).round(6)
    return table


def _embryo_table(genes: list[ScoredGene]) -> pd.DataFrame:
    parts = [
        gene.embryos.rows.assign(score=gene.scores, abnormal=gene.scores > 1) for gene in genes
    ]
    table = _stacked(parts, EMBRYO_COLUMNS)
    return without_unused(table) if len(table) else table


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return pd.concat(parts).reindex(columns=columns) if parts else pd.DataFrame(columns=columns)
