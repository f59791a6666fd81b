"""The tables that compare each condition with the control.

How strong a gene's stain is in a condition, as a ratio to the control.
"""

from collections.abc import Mapping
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
from embryomap.phenotypes.difference import contrast
from embryomap.phenotypes.groups import (
    Embryos,
    comparisons,
    embryos_by_gene,
    gene_named,
    left_out,
    listing_of,
)
from embryomap.phenotypes.tables import Comparison
from embryomap.phenotypes.traits import Description, describe, seen
from embryomap.phenotypes.verdicts import Settings, Verdict, judge_pattern, locate

BRIGHTEST, DIMMEST = 0.1, 0.25
"""The shares of the places that stand for the stain and for the background."""
PATTERNED = 0.3
"""With less contrast than this, a stain has no background to go by, and its level is its mean."""
FLOOR = 0.01
"""Of the control's level, since an unstained embryo has no logarithm."""
SMALLEST_RATIO = 1.1
OTHER_DYES = "The conditions share no dye, so levels are not compared."
NO_BATCHES = "No level is a finding until `batch` says which embryos were stained together."
OTHER_BATCHES = "Too few embryos share a batch with the control for a level to be a finding."
NO_REFERENCE = "Too few of these embryos have the reference channel, so the level is as measured."


def log_levels(embryos: Embryos, described: Description, control: str) -> "pd.Series[float]":
    """Of each usable embryo, by its name: the height of its pattern above its background."""
    # Embryos that have only a profile are measured there, and so then are all.
    places = np.isfinite(described.aligned[described.is_usable]).all(axis=0)
    values = described.aligned[:, places]
    stain, background = np.full((2, len(values)), np.nan)
    for condition in set(embryos.rows["condition"]):
        if (group := embryos.are(condition) & described.is_usable).any():
            stain[group], background[group] = _extremes(values[group])
    is_control = embryos.are(control) & described.is_usable
    top, bottom = np.median(stain[is_control]), np.median(background[is_control])
    levels = stain - background if top - bottom > PATTERNED * top else values.mean(axis=1)
    floor = FLOOR * (np.median(levels[is_control]) or np.nanmax(levels)) or 1.0
    logs = np.where(described.is_usable, np.log(np.maximum(levels, abs(floor))), np.nan)
    return pd.Series(logs, embryos.rows["embryo"]).groupby(level=0).mean()


def compare_levels(
    rows: pd.DataFrame,
    is_other: Booleans,
    levels: "pd.Series[float]",
    reference: "pd.Series[float] | None",
    alpha: float,
) -> tuple[dict[str, Any], list[str]]:
    """The summary's columns, and notes. The ratio is of geometric means, within batch and dye."""
    logs = rows["embryo"].map(levels).to_numpy(float)[:, None]
    notes: list[str] = []
    # An unstained embryo shows no dye, and reads as nothing in any.
    commonest = next(iter(rows["dye"][rows["dye"] != ""].mode()), "")
    dyes = rows["dye"].where(rows["dye"] != "", commonest)
    dye, batch = pd.factorize(dyes)[0], pd.factorize(dyes + "\t" + rows["batch"])[0]
    if not set(dye[is_other]) & set(dye[~is_other]):
        return {}, [OTHER_DYES]
    is_relative = False
    if reference is not None:
        relative = logs - rows["embryo"].map(reference).to_numpy(float)[:, None]
        is_relative = contrast(relative, is_other, dye) is not None
        logs, notes = (relative, []) if is_relative else (logs, [NO_REFERENCE])
    is_stated = (rows["batch"] != "").to_numpy()
    within = contrast(np.where(is_stated[:, None], logs, np.nan), is_other, batch)
    if (found := within or contrast(logs, is_other, dye)) is None:
        return {}, notes
    change, margin, p = found.difference[0], found.margin()[0], found.p()[0]
    is_clear = p <= alpha and abs(change) >= np.log(SMALLEST_RATIO)
    if is_clear and not within:
        notes.append(OTHER_BATCHES if is_stated.any() else NO_BATCHES)
    ratio, low, high = np.exp(change + np.array([0, -margin, margin])).astype(np.float32)
    if ratio < 2 * FLOOR:  # The floor has hidden the spread.
        low, high = np.float32(0), max(high, np.float32(2 * FLOOR))
    columns = {"level_ratio": ratio, "level_low": low, "level_high": high}
    return columns | {
        "level_p": np.float32(p) if within else np.nan,
        "level_differs": bool(within and is_clear),
        "level_relative": is_relative,
    }, notes


def _extremes(values: Floats) -> tuple[Floats, Floats]:
    """Each embryo where the rest of its group is brightest and dimmest, so noise adds nothing."""
    rest = values.sum(axis=0) - values if len(values) > 1 else values
    ranked = np.take_along_axis(values, np.argsort(rest, axis=1, kind="stable"), axis=1)
    high, low = (max(round(share * values.shape[1]), 1) for share in (BRIGHTEST, DIMMEST))
    return ranked[:, -high:].mean(axis=1), ranked[:, :low].mean(axis=1)


SUMMARY = [
    *("gene", "symbol", "condition", "n_embryos", "n_control", "tested", "p", "fdr", "differs"),
    *("change", "level_ratio", "level_low", "level_high", "level_p", "level_differs"),
    *("level_relative", "n_abnormal", "n_scored", "penetrance", "penetrance_low"),
    *("penetrance_high", "n_control_abnormal", "n_left_out", "locations_up", "locations_down"),
    *("mean", "control_mean", "batch_confounded", "note"),
]
BY_LOCATION = [
    *("gene", "symbol", "condition", "location", "n_embryos", "n_control"),
    *("mean", "control_mean", "difference", "pattern_difference", "p", "significant"),
]
BY_EMBRYO = ["image", "scene", "gene", "symbol", "condition", "batch", "score", "abnormal"]
UNTESTED = {
    **dict.fromkeys(["tested", "differs", "level_differs", "level_relative"], False),
    **{"batch_confounded": False, "change": "", "locations_up": 0, "locations_down": 0},
}
NO_SUCH_REFERENCE = 'This dataset lacks the reference gene "{}", so the level is as measured.'
Row = dict[str, Any]


@dataclass(frozen=True)
class Gene:
    """Its embryos, each set against the controls."""

    embryos: Embryos
    scores: Floats
    levels: "pd.Series[float]"

    @classmethod
    def of(cls, embryos: Embryos, control: str) -> "Gene":
        if not (is_control := embryos.are(control)).any():
            return cls(embryos, np.full(len(is_control), np.nan), pd.Series(dtype=float))
        described = describe(embryos.stains, is_control)
        levels = log_levels(embryos, described, control)
        return cls(embryos, abnormality(embryos.stains, described, is_control).round(4), levels)


def compare_conditions(
    patterns: Patterns,
    batch_of: Mapping[str, str] | None = None,
    *,
    control: str | None = None,
    reference_gene: str | None = None,
    alpha: float = 0.01,
    permutations: int = 5000,
    seed: int = 0,
) -> Comparison:
    """Pattern, level and penetrance, for each gene and condition.

    `batch_of` gives each image's batch, in place of those that the patterns carry. Levels are
    relative to `reference_gene`, in the same embryo. A gene's p does not depend on the others.
    """
    if not (control := control or patterns.control):
        raise InputError("Name the control, which the other conditions are compared with.")
    genes = {name: Gene.of(e, control) for name, e in embryos_by_gene(patterns, batch_of)}
    listing, settings = listing_of(patterns), Settings(alpha, permutations, seed)
    wanted = comparisons(listing, control)
    reference = gene_named(listing, reference_gene) if reference_gene else None
    unmet = [NO_SUCH_REFERENCE.format(reference_gene)] if reference_gene and not reference else []
    levels = genes[reference].levels if reference in genes else pd.Series(dtype=float)
    ages = age_differences(listing, control)
    summary, by_location = [], []
    for name, symbol, condition in wanted:
        row: Row = {"gene": name, "symbol": symbol, "condition": condition}
        row |= {"n_embryos": 0, "n_control": 0} | UNTESTED
        places: Row = {"location": patterns.locations, "significant": False}
        notes: list[str] = []
        if name in genes:
            against = None if reference in (None, name) else levels
            found, located, notes = _compare(genes[name], condition, control, against, settings)
            row, places = row | found, places | located
        missing, why = left_out(listing, row, control)
        why += [f"This condition's {ages[condition]}."] if condition in ages else []
        summary.append(row | {"n_left_out": missing, "note": " ".join(why + notes + unmet)})
        by_location.append(pd.DataFrame({k: row[k] for k in SUMMARY[:5]} | places))
    tables = {
        "summary": _with_fdr(pd.DataFrame(summary, columns=SUMMARY)),
        "differences": _joined(by_location, BY_LOCATION),
        "embryos": _embryo_table([genes[n] for n in sorted({w[0] for w in wanted} & set(genes))]),
    }
    origin = replace(Origin.of(patterns), control=control)
    return Comparison(tables | {"patterns": patterns}, origin)


def _compare(
    gene: Gene,
    condition: str,
    control: str,
    reference: "pd.Series[float] | None",
    settings: Settings,
) -> tuple[Row, Row, list[str]]:
    """The summary's columns, those of the locations, and notes."""
    keep = gene.embryos.are(condition, control)
    pair, scores = gene.embryos.of(keep), gene.scores[keep]
    is_other = pair.are(condition)
    row: Row = {"n_embryos": is_other.sum(), "n_control": (~is_other).sum()}
    places: Row = {}
    for column, group in (("mean", is_other), ("control_mean", ~is_other)):
        if group.any() and (located := pair.located[group][seen(pair.located[group])]).size:
            places[column] = located.mean(axis=0).astype(np.float32)
            row[column] = places[column].mean()
    if len(places) == 2:
        places["difference"] = places["mean"] - places["control_mean"]
    if is_other.all() or not is_other.any():
        return row, places, []
    verdict = judge_pattern(pair, is_other, scores > 1, settings)
    change, p = locate(pair, is_other, verdict, settings)
    significant = p <= settings.alpha
    places |= {"pattern_difference": change.round(4), "p": p.astype(np.float32)}
    level, notes = compare_levels(pair.rows, is_other, gene.levels, reference, settings.alpha)
    row |= _of_verdict(verdict, settings.alpha) | level | _penetrance(scores, is_other)
    row["locations_up"] = np.sum(significant & (change > 0))
    row["locations_down"] = np.sum(significant & (change < 0))
    return row, places | {"significant": significant}, [*verdict.notes, *notes]


def _of_verdict(verdict: Verdict, alpha: float) -> Row:
    return {
        "tested": not np.isnan(verdict.p),
        "p": round(verdict.p, 6),
        "differs": verdict.p <= alpha,
        "change": verdict.change,
        "batch_confounded": verdict.is_confounded,
    }


def _penetrance(scores: Floats, is_other: np.ndarray) -> Row:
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


def _with_fdr(table: pd.DataFrame) -> pd.DataFrame:
    tested = table["p"].notna()
    table.loc[tested, "fdr"] = benjamini_hochberg(table["p"][tested].to_numpy(float)).round(6)
    return table


def _embryo_table(genes: list[Gene]) -> pd.DataFrame:
    parts = [
        gene.embryos.rows.assign(score=gene.scores, abnormal=gene.scores > 1) for gene in genes
    ]
    table = _joined(parts, BY_EMBRYO)
    return without_unused(table) if len(table) else table


def _joined(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return (pd.concat(parts) if parts else pd.DataFrame()).reindex(columns=columns)
