"""Put the results of a study of conditions into sentences.

They say which stripes moved or were lost, which patterns and levels differ, and in how many
embryos. The same sentences open the atlas and end the run in the terminal.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from embryomap.atlas.section import Sentence, joined, link
from embryomap.embryos import counted
from embryomap.phenotypes.abnormality import FALSE_CALLS
from embryomap.phenotypes.shifts import REARRANGED
from embryomap.phenotypes.stripe_findings import stripe_findings
from embryomap.phenotypes.tables import Boundaries, Comparison

FDR = 0.05  # A shift is a finding at this false discovery rate.
MAX_GENES_NAMED = 8  # In one sentence.
MAX_SENTENCES = 6  # About shifts.
DIRECTIONS = {"AP": ("anterior", "posterior"), "DV": ("dorsal", "ventral")}  # At 0 and at 100%.

Row = Mapping[Any, Any]


def answers(boundaries: Boundaries, comparison: Comparison, alpha: float) -> list[str]:
    """Return all the sentences about one dataset, beginning with those about its stripes."""
    about_stripes = shift_findings(boundaries.shifts, boundaries.stripes)
    return [*about_stripes, *comparison_findings(comparison.summary, alpha)]


def shift_findings(shifts: pd.DataFrame, stripes: pd.DataFrame) -> list[str]:
    """Return sentences about the stripes that moved, and about those that were lost or gained.

    Each gene and condition is told by one shift: that whose interval lies furthest from 0. The
    smallest p would not do, since the middle of a domain moves as surely as its one moving edge,
    but only half as far.
    """
    if shifts.empty:
        return []
    moved = shifts[shifts["fdr"] <= FDR].sort_values("p", kind="stable")
    least_size = moved[["low", "high"]].abs().min(axis=1).astype(float)
    largest = least_size.groupby([moved["gene"], moved["condition"]], sort=False).idxmax()
    told = moved.loc[largest].iloc[:MAX_SENTENCES]
    sentences = [_shift_sentence(row) for row in told.to_dict("records")]

    sentences += stripe_findings(stripes)

    tested = int(shifts["p"].notna().sum())
    if not tested:
        sentences.append("No boundary could be tested; conditions/shifts.tsv says why.")
    elif moved.empty:
        sentences.append(f"None of {tested} stripe measures shifted at an FDR of {FDR:.0%}.")
    elif len(moved) > len(told):
        sentences.append(
            f"In all, {len(moved)} of {tested} stripe measures shifted at an FDR of {FDR:.0%}."
        )
    return sentences


def _shift_sentence(row: Row) -> str:
    is_positive, size = row["shift"] > 0, f"{abs(row['shift']):.1f} points"
    if row["measure"] == "width":
        what = f"is {size} {'wider' if is_positive else 'narrower'}"
    elif row["measure"] == "decay_length":
        what = f"has a decay length {size} {'longer' if is_positive else 'shorter'}"
    else:
        backwards, forwards = DIRECTIONS[row["axis"]]
        what = f"{row['measure']}s {size} further {forwards if is_positive else backwards}"
    low, high = sorted((abs(row["low"]), abs(row["high"])))
    text = (
        f" stripe {row['stripe']} {what} (95% CI {low:.1f} to {high:.1f}; "
        f"{row['n_embryos']:.0f} against {row['n_control']:.0f} embryos)."
    )
    if row["batch_confounded"]:
        text += " No batch holds both, so this may be the batch's."
    if REARRANGED in row["note"]:
        text += f" {REARRANGED}"
    return Sentence(_subject(row), text)


def _subject(row: Row) -> str:
    return Sentence(f"{row['condition']}: ", _gene_link(row), " DV" if row["axis"] == "DV" else "")


def comparison_findings(summary: pd.DataFrame, alpha: float) -> Iterator[str]:
    """Yield sentences for each condition: on pattern, level, penetrance, and what was untested."""
    for condition, rows in summary.groupby("condition"):
        clauses = [
            _pattern_clause(rows),
            _level_clause(rows),
            _penetrance_clause(rows, alpha),
            _untested_clause(rows),
        ]
        yield from (Sentence(f"{condition}: ", clause, ".") for clause in clauses if clause)


def level_text(row: Row) -> str:
    """Describe the level in a row of the summary, for a figure. It is empty if there is none."""
    if pd.isna(row.get("level_ratio")):
        return ""
    text = f"level {_ratio(row)}"
    return text if row["level_differs"] else f"{text}, not a finding"


def penetrance_text(row: Row) -> str:
    """Describe the penetrance in a row of the summary, for a figure, if it has any."""
    if pd.isna(row.get("n_abnormal")):
        return ""
    return f"abnormal in {_abnormal_share(row)} embryos {_penetrance_interval(row)}"


def _pattern_clause(rows: pd.DataFrame) -> str:
    def kind_of_change(row: Row) -> str:
        warning = "; batch confounded" if row["batch_confounded"] else ""
        return f"({row['change']}{warning})"

    tested = int(rows["tested"].sum())
    if not tested:
        return ""
    found = rows[rows["differs"]].sort_values("p", kind="stable")
    if found.empty:
        return f"no difference of pattern was found in the {counted(tested, 'gene')} tested"
    return Sentence(
        f"the pattern differs from the control's in {len(found)} of {counted(tested, 'gene')}: ",
        _gene_list(found, kind_of_change),
    )


def _level_clause(rows: pd.DataFrame) -> str:
    found = rows[rows["level_differs"]].sort_values("level_p")
    if len(found):
        return Sentence("the level differs within batches for ", _gene_list(found, _ratio))
    if tested := int(rows["level_p"].notna().sum()):
        genes = counted(tested, "gene")
        return f"no difference of level was found in the {genes} tested within batches"
    if rows["level_ratio"].notna().any():
        return "levels were not tested, for want of a stated batch that it shares with the control"
    return ""


def _penetrance_clause(rows: pd.DataFrame, alpha: float) -> str:
    """Name the genes that have more abnormal embryos than false calls would explain."""
    scored = rows[rows["n_scored"] > 0]
    if scored.empty:
        return ""
    count, total = scored["n_abnormal"].to_numpy(float), scored["n_scored"].to_numpy(float)
    false_rate = np.maximum(scored["n_control_abnormal"] / scored["n_control"], FALSE_CALLS)
    # This is the binomial chance of at least `count` false calls.
    chance = betainc(np.maximum(count, 1), total - count + 1, false_rate.to_numpy(float))
    found = scored[(count > 0) & (chance <= alpha)].sort_values("penetrance", ascending=False)
    if found.empty:
        return f"{count.sum():.0f} of {total.sum():.0f} stains are abnormal, as chance could give"
    genes = _gene_list(found, lambda row: f"in {_abnormal_share(row)} {_penetrance_interval(row)}")
    return Sentence("embryos are abnormal for ", genes)


def _untested_clause(rows: pd.DataFrame) -> str:
    untested = rows[~rows["tested"]]
    if untested.empty:
        return ""
    genes = _gene_list(untested, lambda row: f"({row['note'].rstrip('.')})")
    return Sentence(f"{counted(len(untested), 'gene')} could not be tested: ", genes)


def _ratio(row: Row) -> str:
    ratio = f"\N{MULTIPLICATION SIGN}{row['level_ratio']:.2f}"
    if row["level_relative"]:
        ratio += " relative to the reference"
    return f"{ratio} (95% CI {row['level_low']:.2f} to {row['level_high']:.2f})"


def _abnormal_share(row: Row) -> str:
    return f"{row['n_abnormal']:.0f} of {row['n_scored']:.0f}"


def _penetrance_interval(row: Row) -> str:
    return f"(95% CI {100 * row['penetrance_low']:.0f} to {row['penetrance_high']:.0%})"


def _gene_list(rows: pd.DataFrame, remark: Callable[[Row], str]) -> str:
    """List the first genes, each with a remark, and say how many more there are."""
    named = rows.iloc[:MAX_GENES_NAMED].to_dict("records")
    genes = joined(", ", (Sentence(_gene_link(row), " ", remark(row)) for row in named))
    more = len(rows) - len(named)
    return Sentence(genes, f" and {more} more" if more else "")


def _gene_link(row: Row) -> str:
    return link(row["symbol"], "conditions", gene=row["symbol"], condition=row["condition"])
