"""Say in sentences which domains a condition has lost or gained, and where they lie."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from embryomap.atlas.section import link
from embryomap.phenotypes.shift_findings import Finding, Row, axis_name
from embryomap.phenotypes.stripe_naming import DIM

MOSTLY = 0.75  # Stripes are lost together if their counts of embryos are within this ratio.
DOMAIN_AT = "the domain at "
# An even stain's level, in heights of the control's pattern above the control's background.
ON_LEVEL = 0.6
OFF_LEVEL = 0.1

Stripes = Sequence[Row]  # Rows of stripes.tsv, each with the place and height that it is known by.


def stripe_findings(stripes: pd.DataFrame, control: str, view: str = "") -> list[Finding]:
    """Tell the lost and extra domains of each gene, condition and axis in stripes.tsv."""
    key, place = ["gene", "axis", "stripe"], ["start", "peak", "end", "height"]
    changed = stripes[stripes["change"] != ""].reset_index(drop=True)
    # A lost domain is known by its place in the control.
    usual = changed[key].merge(stripes[stripes["condition"] == control], "left", key)[place]
    changed[place] = usual.where(changed["change"] == "lost", changed[place])
    groups: dict[tuple[str, str, str], list[Row]] = {}
    for row in changed.assign(versus=control).to_dict("records"):
        groups.setdefault((row["gene"], row["condition"], row["axis"]), []).append(row)
    return [_finding(own, view) for own in groups.values()]


def span_text(stripe: Row) -> str:
    return f"{stripe['start']:.0f} to {stripe['end']:.0f}%"


def _finding(stripes: Stripes, view: str) -> Finding:
    """Tell the lost and extra stripes of one gene, condition and axis.

    Where a new domain covers a lost one's place, it may be that domain, much changed. Then we say
    what lies there, and not that anything is missing. A row of stripes is told as one.
    """
    lost, extra = ([one for one in stripes if one["change"] == c] for c in ("lost", "extra"))
    most = max((one["n_showing"] for one in extra), default=0)
    extra = [one for one in extra if one["n_showing"] >= most / 2]
    replaced = [old for old in lost if any(_covers(new, old) for new in extra)]
    standing_in = [new for new in extra if any(_covers(new, old) for old in replaced)]
    if any(map(_is_numbered, replaced)):
        least = MOSTLY * min(map(_affected, replaced))
        row = [one for one in lost if _is_numbered(one) and _affected(one) >= least]
        replaced, standing_in = [one for one in lost if one in replaced or one in row], extra
        # In a row that has changed so much, a stripe that only some embryos match may have moved.
        lost = [one for one in lost if one in replaced or not _is_numbered(one)]
    gone = [one for one in lost if one not in replaced]
    further = [one for one in extra if one not in standing_in]

    clauses = []  # Each has its words, and then its counts.
    has = "; it has" if gone else " has"
    if gone:
        clauses.append((f" lacks {_names(gone)}", _counts(gone)))
    if further:
        clauses.append((f"{has} {_new_domains(further, is_further=not lost)}", _counts(further)))
    if standing_in:
        in_place = f"in place of the control's {_names(replaced).removeprefix('the ')}"
        words = f"{', and' if further else has} {_new_domains(standing_in)} {in_place},"
        clauses.append((words, _counts(standing_in)))
    # Counts that the next clause repeats are given once.
    text = "".join(
        words if counts == next_counts else f"{words} {counts}"
        for (words, counts), (_, next_counts) in pairwise([*clauses, ("", "")])
    )
    first = stripes[0]
    if gone and first["n_even"] > max(_affected(one) for one in gone) / 2:
        text += f". It is {_evenness(first['even_level'])} in {first['n_even']}"
    gene = link(first["symbol"], "conditions", gene=first["symbol"], condition=first["condition"])
    along = f", {axis_name('DV', view)}," if first["axis"] == "DV" else ""
    size = max(_area(lost), _area(extra), 1)
    return Finding.of(first, size, f"{first['condition']}: ", gene, along, f"{text}.")


def _covers(new: Row, old: Row) -> bool:
    return bool(new["start"] <= (old["start"] + old["end"]) / 2 <= new["end"])


def _is_numbered(stripe: Row) -> bool:
    return bool(stripe["domain"].startswith("stripe "))


def _affected(stripe: Row, showing: str = "n_showing", total: str = "n_embryos") -> int:
    """Return how many embryos lack a lost stripe, or show an extra one."""
    return int(stripe[total] - stripe[showing] if stripe["change"] == "lost" else stripe[showing])


def _area(stripes: Stripes) -> float:
    """Return the percent of the axis that these stripes cover, less if they are faint or rare."""
    return float(
        np.nansum([
            (one["end"] - one["start"]) * min(one["height"], 1) * _affected(one) / one["n_embryos"]
            for one in stripes
        ])
    )  # fmt: skip


def _names(stripes: Stripes) -> str:
    """Name the control's domains: first those of its row of stripes, and then the others."""
    numbered = [one for one in stripes if _is_numbered(one)]
    others = [one["domain"] for one in stripes if not _is_numbered(one)]
    names = [one["domain"] for one in numbered]
    if len(numbered) > 1:
        numbers = [one["stripe"] for one in numbered]
        peaks = [f"{one['peak']:.0f}" for one in numbered]
        if len(numbers) > 2 and int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1:
            numbers, peaks = ([f"{texts[0]} to {texts[-1]}"] for texts in (numbers, peaks))
        names = [f"stripes {_listed(numbers)} at {_listed(peaks)}%"]
    if len(others) > 1 and all(name.startswith(DOMAIN_AT) for name in others):
        others = [f"the domains at {_listed([name.removeprefix(DOMAIN_AT) for name in others])}"]
    return _listed(names + others)


def _new_domains(extra: Stripes, is_further: bool = False) -> str:
    """Name new domains. Beside a loss they may be the lost ones, moved, so none is `further`."""
    words, where = ["further"] if is_further else [], _listed([span_text(one) for one in extra])
    if (height := max(one["height"] for one in extra)) < DIM:
        words.append("faint")
        where += f" (up to {height:.2f} of the control's height)"
    words = ["a", *words, "domain"] if len(extra) == 1 else [*words, "domains"]
    return f"{' '.join(words)} at {where}"


def _evenness(level: float) -> str:
    if level >= ON_LEVEL:
        return "on throughout"
    return "near the control's background" if level <= OFF_LEVEL else "uniform"


def _counts(stripes: Stripes) -> str:
    """Say in how many embryos. Where the stripes differ in that, give the range."""

    def span(*columns: str) -> str:
        counts = [_affected(one, *columns) for one in stripes]
        return " to ".join(map(str, sorted({min(counts), max(counts)})))

    controls = f"{span('n_control_showing', 'n_control')} of {stripes[0]['n_control']}"
    return f"in {span()} of {stripes[0]['n_embryos']} embryos (control: {controls})"


def _listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
