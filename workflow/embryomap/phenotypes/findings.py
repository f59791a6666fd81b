"""What a study of conditions opens on: what moved, what differs, and in how many embryos.

The comparison's answers, in a plain sentence each.

What moved, and which stripes were lost or gained, in sentences.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from embryomap.atlas.section import Sentence, joined, link
from embryomap.phenotypes.abnormality import FALSE_CALLS
from embryomap.phenotypes.shifts import REARRANGED
from embryomap.phenotypes.tables import Boundaries, Comparison

MOST_NAMED = 8
Row = Mapping[Any, Any]


def comparison_findings(summary: pd.DataFrame, alpha: float) -> Iterator[str]:
    """For each condition: pattern, level, penetrance, and what could not be tested."""
    for condition, rows in summary.groupby("condition"):
        answers = _pattern(rows), _level(rows), _penetrance(rows, alpha), _untested(rows)
        yield from (Sentence(f"{condition}: ", answer, ".") for answer in answers if answer)


def gene_link(row: Row) -> str:
    return link(row["symbol"], "conditions", gene=row["symbol"], condition=row["condition"])


def level_text(row: Row) -> str:
    if pd.isna(row["level_ratio"]):
        return ""
    return f"level {_ratio(row)}" + ", not a finding" * (not row["level_differs"])


def penetrance_text(row: Row) -> str:
    return "" if pd.isna(row["n_abnormal"]) else f"abnormal in {_count(row)}"


def _pattern(rows: pd.DataFrame) -> str:
    if not (tested := rows["tested"].sum()):
        return ""
    found = rows[rows["differs"]].sort_values("p", kind="stable").to_dict("records")
    if not found:
        return f"no difference of pattern was found in the {_genes(tested)} tested"
    names = _listing(
        found, lambda row: f"({row['change']}{'; batch confounded' * row['batch_confounded']})"
    )
    count = f"{len(found)} of {_genes(tested)}"
    return Sentence(f"the pattern differs from the control's in {count}: ", names)


def _level(rows: pd.DataFrame) -> str:
    if found := rows[rows["level_differs"]].sort_values("level_p").to_dict("records"):
        return Sentence("the level differs within batches for ", _listing(found, _ratio))
    if tested := rows["level_p"].notna().sum():
        return f"no difference of level was found in the {_genes(tested)} tested within batches"
    if rows["level_ratio"].notna().any():
        return "levels were not tested, for want of a stated batch that it shares with the control"
    return ""


def _penetrance(rows: pd.DataFrame, alpha: float) -> str:
    """Names the genes with more abnormal embryos than false calls explain."""
    if (scored := rows[rows["n_scored"] > 0]).empty:
        return ""
    count, total = scored["n_abnormal"].to_numpy(float), scored["n_scored"].to_numpy(float)
    rate = np.maximum(scored["n_control_abnormal"] / scored["n_control"], FALSE_CALLS)
    chance = betainc(np.maximum(count, 1), total - count + 1, rate.to_numpy(float))
    found = scored[(count > 0) & (chance <= alpha)].sort_values("penetrance", ascending=False)
    if found.empty:
        return f"{count.sum():.0f} of {total.sum():.0f} stains are abnormal, as chance could give"
    names = _listing(found.to_dict("records"), lambda row: f"in {_count(row)}")
    return Sentence("embryos are abnormal for ", names)


def _untested(rows: pd.DataFrame) -> str:
    untested = rows[~rows["tested"]].to_dict("records")
    names = _listing(untested, lambda row: f"({row['note'].rstrip('.')})")
    return Sentence(f"{_genes(len(untested))} could not be tested: ", names) if untested else ""


def _ratio(row: Row) -> str:
    relative = " relative to the reference" * bool(row["level_relative"])
    interval = f"95% CI {row['level_low']:.2f} to {row['level_high']:.2f}"
    return f"\N{MULTIPLICATION SIGN}{row['level_ratio']:.2f}{relative} ({interval})"


def _count(row: Row) -> str:
    interval = f"95% CI {100 * row['penetrance_low']:.0f} to {row['penetrance_high']:.0%}"
    return f"{row['n_abnormal']:.0f} of {row['n_scored']:.0f} ({interval})"


def _genes(count: int) -> str:
    return f"{count} gene{'s' * int(count != 1)}"


def _listing(rows: Sequence[Row], remark: Callable[[Row], str]) -> str:
    names = (Sentence(gene_link(row), " ", remark(row)) for row in rows[:MOST_NAMED])
    rest = f" and {len(rows) - MOST_NAMED} more" * (len(rows) > MOST_NAMED)
    return Sentence(joined(", ", names), rest)


FDR = 0.05
TOWARDS = {"AP": ("anterior", "posterior"), "DV": ("dorsal", "ventral")}


def shift_findings(shifts: pd.DataFrame, stripes: pd.DataFrame, most: int = 6) -> list[str]:
    """Up to `most` sentences on lost and extra stripes, and as many on shifts.

    Each gene and condition has one of each kind. Its shift is the one whose interval lies furthest
    from 0, since the middle of a domain moves half as far as its one edge, and as surely.
    """
    if shifts.empty:
        return []
    changed = stripes[stripes["change"] != ""].sort_values("p", kind="stable")
    groups = changed.groupby(["condition", "symbol", "axis"], sort=False)
    changes = [_changes(group.sort_index()) for _, group in groups]
    moved = shifts[shifts["fdr"] <= FDR].sort_values("p", kind="stable")
    at_least = moved[["low", "high"]].abs().min(axis=1).astype(float)
    largest = at_least.groupby([moved["gene"], moved["condition"]], sort=False).idxmax()
    moves = [_move(row) for row in moved.loc[largest].to_dict("records")]
    sentences = moves[:most] + changes[:most]
    tested = int(shifts["p"].notna().sum())
    if not tested:
        sentences.append("No boundary could be tested; conditions/shifts.tsv says why.")
    elif moved.empty:
        sentences.append(f"None of {tested} stripe measures shifted at an FDR of {FDR:.0%}.")
    elif len(moved) > len(moves[:most]):
        sentences.append(
            f"In all, {len(moved)} of {tested} stripe measures shifted at an FDR of {FDR:.0%}."
        )
    if len(changes) > most:
        sentences.append("stripes.tsv has more lost or extra stripes.")
    return sentences


def _move(row: dict[Any, Any]) -> str:
    is_more, size = row["shift"] > 0, f"{abs(row['shift']):.1f} points"
    if row["measure"] == "width":
        what = f"is {size} {'wider' if is_more else 'narrower'}"
    elif row["measure"] == "decay_length":
        what = f"has a decay length {size} {'longer' if is_more else 'shorter'}"
    else:
        what = f"{row['measure']}s {size} further {TOWARDS[row['axis']][is_more]}"
    low, high = sorted((abs(row["low"]), abs(row["high"])))
    return Sentence(
        _subject(row),
        f" stripe {row['stripe']} {what} (95% CI {low:.1f} to "
        f"{high:.1f}; {row['n_embryos']:.0f} against {row['n_control']:.0f} embryos).",
        " No batch holds both, so this may be the batch's." * bool(row["batch_confounded"]),
        f" {REARRANGED}" * (REARRANGED in row["note"]),
    )


def _changes(group: pd.DataFrame) -> str:
    rows, clauses = group.to_dict("records"), []
    counts = ["change", "n_showing", "n_embryos", "n_control_showing", "n_control"]
    for _, alike in group.groupby(counts, sort=False):
        change, showing, embryos, controls_showing, controls = alike[counts].iloc[0]
        names = f"stripe{'s' * (len(alike) > 1)} {', '.join(alike['stripe'])}"
        if change == "lost":
            what = f"lacks {names} in {embryos - showing} of {embryos} embryos"
            clauses.append(f"{what} (control: {controls - controls_showing} of {controls})")
        else:
            places = ", ".join(f"{peak:.0f}%" for peak in alike["peak"])
            what = f"gains {names} at {places} in {showing} of {embryos} embryos"
            clauses.append(f"{what} (control: {controls_showing} of {controls})")
    more = "; and more, in stripes.tsv" * (len(clauses) > 2)
    return Sentence(_subject(rows[0]), f" {'; '.join(clauses[:2])}{more}.")


def _subject(row: dict[Any, Any]) -> str:
    return Sentence(f"{row['condition']}: ", gene_link(row), " DV" * (row["axis"] == "DV"))


def answers(boundaries: Boundaries, comparison: Comparison, alpha: float) -> list[str]:
    moved = shift_findings(boundaries.shifts, boundaries.stripes)
    return [*moved, *comparison_findings(comparison.summary, alpha)]
