"""Compare conditions gene by gene: in pattern, extent, level and penetrance."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.embryos import EMBRYO_ID
from embryomap.enrichment.statistics import benjamini_hochberg
from embryomap.errors import InputError
from embryomap.io.results.result import Origin
from embryomap.measure.listing import age_differences
from embryomap.patterns import Patterns, without_unused
from embryomap.phenotypes.abnormality import abnormality, share_interval
from embryomap.phenotypes.boundaries import find_boundaries
from embryomap.phenotypes.difference import trait_contrast
from embryomap.phenotypes.experiment import Experiment, Facts
from embryomap.phenotypes.groups import (
    GeneEmbryos,
    embryos_by_gene,
    gene_named,
    planned_comparisons,
    reasons_by_embryo,
)
from embryomap.phenotypes.levels import Brightness, compare_levels
from embryomap.phenotypes.overview import is_screen, overview_table, with_hits
from embryomap.phenotypes.tables import SMALLEST_P, Boundaries, Comparison
from embryomap.phenotypes.traits import Trait, describe, seen
from embryomap.phenotypes.verdicts import (
    GAINED,
    LOST,
    PatternTest,
    Verdict,
    judge_pattern,
    locate_difference,
    pattern_model,
)
from embryomap.settings import ConditionSettings, Settings

PAIR_COLUMNS = ["gene", "symbol", "condition", "versus", "n_embryos", "n_control"]
SUMMARY_COLUMNS = [
    *PAIR_COLUMNS, "tested", "p", "fdr", "differs", "change",
    "extent", "control_extent", "extent_ratio", "extent_low", "extent_high",
    "level_ratio", "level_low", "level_high", "level_p", "level_differs", "level_relative",
    "level_n_embryos", "level_n_control", "level_n_batches",
    "level_rescued", "level_rescued_low", "level_rescued_high",
    "n_abnormal", "n_scored", "penetrance", "penetrance_low", "penetrance_high",
    "n_control_abnormal", "n_control_scored", "n_left_out", "locations_up", "locations_down",
    "mean", "control_mean", "adjusted_for", "batch_confounded", "note",
]  # fmt: skip
LOCATION_COLUMNS = [
    "gene", "symbol", "condition", "versus", "location", "n_embryos", "n_control", "mean",
    "control_mean", "difference", "pattern_difference", "p", "significant",
]  # fmt: skip
EMBRYO_COLUMNS = [
    "image", "scene", "gene", "symbol", "condition", "embryo_id", "batch", "age", "score",
    "abnormal",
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
    """One gene's embryos, each measured against the controls."""

    embryos: GeneEmbryos
    facts: Facts
    scores: Floats  # Over 1 is abnormal.
    brightness: Brightness

    @classmethod
    def of(cls, embryos: GeneEmbryos, experiment: Experiment) -> "ScoredGene":
        facts, measured = experiment.facts(embryos.rows), embryos.measurements
        is_control = facts.are(experiment.control)
        described = describe(measured, models=is_control if is_control.any() else ~is_control)
        scores = abnormality(described, facts, is_control).round(4)
        return cls(embryos, facts, scores, Brightness.of(measured))

    def among(self, conditions: Sequence[str]) -> "ScoredGene":
        keep = np.isin(self.facts.condition, conditions)
        parts = self.embryos.where(keep), self.facts.where(keep), self.scores[keep]
        return ScoredGene(*parts, self.brightness.where(keep))

    def levels_in(self, other: "ScoredGene", conditions: Sequence[str]) -> Floats:
        """Return this gene's level in each of another gene's embryos, or NaN if it has none."""
        own = self.among(conditions)
        levels = pd.Series(own.brightness.level_and_extent(own.facts)[0])
        by_embryo = levels.groupby(own.embryos.rows[EMBRYO_ID]).mean()
        return other.embryos.rows[EMBRYO_ID].map(by_embryo).to_numpy(float)

    def table(self) -> pd.DataFrame:
        return self.embryos.rows.assign(
            age=self.facts.ages, score=self.scores, abnormal=self.scores > 1
        )


def compare_conditions(
    patterns: Patterns,
    *,
    control: str | None = None,
    covariates: Sequence[str] = ConditionSettings.covariates,
    clock_genes: Sequence[str] = ConditionSettings.clock_genes,
    contrasts: Sequence[Sequence[str]] = ConditionSettings.contrasts,
    second_factor: Mapping[str, Any] | None = ConditionSettings.second_factor,
    reference_gene: str | None = ConditionSettings.reference_gene,
    alpha: float = ConditionSettings.alpha,
    permutations: int = ConditionSettings.permutations,
    seed: int = Settings.seed,
    boundaries: Boundaries | None = None,
) -> Comparison:
    """Ask whether each gene differs from the control in pattern or level, and in which embryos.

    Embryos are compared within their batches and at equal age, if the study states those. Each
    gene is tested by itself, so its p does not depend on which other genes there are.

    Parameters
    ----------
    patterns
        From `read_matrix`, or from a run's `patterns()`.
    control
        The condition that the others are compared with. The default is the patterns' own control.
    covariates
        Numeric columns to adjust for. `age`, or a column such as `age_min`, needs no mention.
    clock_genes
        Genes in the same embryos, whose patterns stand in for age where none is stated. They must
        be genes that the conditions do not change, and are not compared themselves.
    contrasts
        Further pairs to compare, such as `[("rescue", "mutant")]`.
    second_factor
        Such as `{"column": "temperature", "control": 25}`. Conditions are compared at its control
        level, and `find_boundaries` gives the interactions.
    reference_gene
        A gene that was measured in the same embryos. Levels are then relative to it.
    alpha
        A gene's chance of showing a false difference anywhere in the embryo.
    permutations
        How often the embryos are permuted. If there are fewer ways, all are tried.
    seed
        The seed of those permutations.
    boundaries
        The result of `find_boundaries`, whose shifts count towards the hits of a screen. By
        default they are found anew.

    Returns
    -------
    Comparison
        `summary` has a row for each gene and comparison, `differences` says where in the embryo
        they differ, and `embryos` says which embryos are abnormal. `overview` has a row for each
        comparison, with its ages, its egg lengths and, in a screen, whether it is a hit.

    Examples
    --------
    >>> found = compare_conditions(patterns, control="wild type")
    >>> found.summary.query("differs")[["symbol", "condition", "change", "p"]]
    >>> found.plot(abnormal=True).savefig("abnormal.pdf")
    """
    control = control or patterns.control
    if not control:
        raise InputError("Name the control, which the other conditions are compared with.")
    design: Columns = {
        "covariates": covariates,
        "clock_genes": clock_genes,
        "contrasts": contrasts,
        "second_factor": second_factor,
    }
    experiment = Experiment.of(patterns, control, **design)
    test = PatternTest(alpha, permutations, seed)
    compared = ((gene, experiment.compared(own)) for gene, own in embryos_by_gene(patterns))
    genes = {gene: embryos for gene, embryos in compared if len(embryos.rows)}
    reference_id = gene_named(patterns, reference_gene) if reference_gene else None
    reference = ScoredGene.of(genes[reference_id], experiment) if reference_id in genes else None
    # Where ages are adjusted for, it does not matter that one group looks older.
    age_clauses = {} if experiment.knows_age else age_differences(patterns.listing, control)
    reasons = reasons_by_embryo(patterns)
    planned: dict[str, list[Columns]] = defaultdict(list)
    for gene, symbol, condition in planned_comparisons(patterns, control):
        labels = {"gene": gene, "symbol": symbol, "condition": condition, **UNTESTED}
        planned[gene] += [labels | {"versus": versus} for versus in experiment.versus(condition)]

    summary, by_location, by_embryo = [], [], []
    for gene, rows in planned.items():
        if scored := ScoredGene.of(genes[gene], experiment) if gene in genes else None:
            by_embryo.append(scored.table())
        for row in rows:
            places: Columns = {"location": patterns.locations, "significant": False}
            notes: list[str] = []
            if scored:
                relative_to = None if gene == reference_id else reference
                of_pair, of_places, notes = _compare_pair(scored, row, control, relative_to, test)
                row |= of_pair
                places |= of_places
            row["n_left_out"], missing = _left_out(reasons, row, control)
            if row["condition"] in age_clauses:
                notes.insert(0, f"This condition's {age_clauses[row['condition']]}.")
            if reference_gene and not reference_id:
                notes.append(
                    f'This dataset lacks the reference gene "{reference_gene}", so the level is as '
                    "measured."
                )
            summary.append(row | {"note": " ".join(dict.fromkeys([*missing, *notes]))})
            by_location.append(pd.DataFrame({name: row[name] for name in PAIR_COLUMNS} | places))

    table = _with_fdr(pd.DataFrame(summary, columns=SUMMARY_COLUMNS))
    overview = overview_table(table, genes, experiment)
    if is_screen(table):
        boundaries = boundaries or find_boundaries(patterns, control=control, **design)
        overview = with_hits(overview, table, boundaries.shifts, control)
    embryos = _stacked(by_embryo, EMBRYO_COLUMNS)
    sources = {
        "summary": table,
        "differences": _stacked(by_location, LOCATION_COLUMNS),
        "embryos": without_unused(embryos) if len(embryos) else embryos,
        "overview": overview,
        "patterns": patterns,
    }
    return Comparison(sources, replace(Origin.of(patterns), control=control))


def _compare_pair(
    gene: ScoredGene, labels: Columns, control: str, reference: ScoredGene | None, test: PatternTest
) -> tuple[Columns, Columns, list[str]]:
    """Return one comparison's columns of the summary, those by location, and notes."""
    names = [labels["versus"], labels["condition"]]
    pair = gene.among(names)
    is_other = pair.facts.are(names[1])
    if is_other.all() or not is_other.any():
        return *_means(pair.embryos, is_other), []

    level, extent = pair.brightness.level_and_extent(pair.facts)
    smallest = pair.brightness.smallest_extent_change(level, is_other)
    model = pattern_model(pair.embryos, pair.facts, is_other, test)
    # Embryos are scored against the control, which says nothing of any other comparison.
    is_scored = names[0] == control and not model.lacks_overlap
    penetrance = _penetrance(pair.scores, is_other) if is_scored else {}
    # Only the embryos that the model rests on are described.
    used, model = model.used, replace(model, used=model.used[model.used])
    embryos, is_other = pair.embryos.where(used), is_other[used]
    area = Trait("extent", np.log(extent[used])[:, None], smallest)
    is_abnormal = (pair.scores[used] > 1) & is_scored
    verdict = judge_pattern(embryos, model, is_other, level[used], area, is_abnormal, test)
    row, places = _means(embryos, is_other)
    difference, p = locate_difference(embryos, is_other, verdict, test)
    significant = p <= test.alpha
    places |= {
        "pattern_difference": difference.round(4),
        "p": p.astype(np.float32),
        "significant": significant,
    }
    row |= {
        "tested": model.design is not None,
        "p": verdict.p,
        "differs": verdict.p <= test.alpha,
        "change": verdict.change,
        "adjusted_for": ", ".join(model.adjusted_for),
        "batch_confounded": model.is_confounded,
        "locations_up": np.sum(significant & (difference > 0)),
        "locations_down": np.sum(significant & (difference < 0)),
        **_extent(area, is_other, verdict),
        **penetrance,
    }

    names = list(dict.fromkeys([control, *names]))
    lit = gene.among(names)
    level, _ = lit.brightness.level_and_extent(lit.facts)
    of_reference = reference.levels_in(lit, names) if reference else None
    of_level, notes = compare_levels(lit.facts, names, level, of_reference, test.alpha)
    return row | of_level, places, [*verdict.model.notes, *notes]


def _means(pair: GeneEmbryos, is_other: Booleans) -> tuple[Columns, Columns]:
    """Return the counts and the plain means of the embryos: overall, and by location."""
    row: Columns = {"n_embryos": np.sum(is_other), "n_control": np.sum(~is_other)}
    places: Columns = {}
    for column, group in (("mean", is_other), ("control_mean", ~is_other)):
        located = pair.located[group & seen(pair.located)]
        if located.size:
            places[column] = located.mean(axis=0).astype(np.float32)
            row[column] = places[column].mean()
    if len(places) == 2:
        places["difference"] = places["mean"] - places["control_mean"]
    return row, places


def _extent(area: Trait, is_other: Booleans, verdict: Verdict) -> Columns:
    """Return the summary's columns on extent. The control's is at the condition's age and batch."""
    found = trait_contrast(area, verdict.model)
    if found is None or verdict.change in (LOST, GAINED):
        return {}
    ratio, low, high = np.exp(found.difference + found.margin() * np.array([0, -1, 1]))
    own = np.exp(np.nanmean(area.values[is_other]))
    return {
        "extent": round(own, 2),
        "control_extent": round(min(own / ratio, 100), 2),
        "extent_ratio": round(ratio, 4),
        "extent_low": round(low, 4),
        "extent_high": round(high, 4),
    }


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
        "n_control_scored": np.isfinite(scores[~is_other]).sum(),
    }


def _left_out(
    reasons: Mapping[tuple[str, str], list[str]], row: Columns, control: str
) -> tuple[int, list[str]]:
    """Return how many of the condition's embryos were not compared, and why a side has none."""
    of_condition = reasons.get((row["gene"], row["condition"]), [])
    notes = []
    if not row["n_embryos"]:
        notes.append(_no_embryo_note("This condition", of_condition))
    if not row["n_control"]:
        side = "The control" if row["versus"] == control else row["versus"]
        notes.append(_no_embryo_note(side, reasons.get((row["gene"], row["versus"]), [])))
    return max(len(of_condition) - row["n_embryos"], 0), notes


def _no_embryo_note(side: str, reasons: list[str]) -> str:
    if not reasons:
        return f"{side} has no embryo of this gene."
    counts = Counter(reasons)
    why = "; ".join(f"{reason} ({count})" for reason, count in sorted(counts.items()))
    return f"{side} has no embryo of this gene left: {why}."


def _with_fdr(table: pd.DataFrame) -> pd.DataFrame:
    tested = table["p"].notna()
    table["p"] = table["p"].astype(float).clip(lower=SMALLEST_P)
    table.loc[tested, "fdr"] = benjamini_hochberg(table["p"][tested].to_numpy(float))
    return table.astype({"p": np.float32, "fdr": np.float32})


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return pd.concat(parts).reindex(columns=columns) if parts else pd.DataFrame(columns=columns)
