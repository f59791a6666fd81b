"""Say which boundaries and gradients moved, what a rescue restores, and what interacts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from embryomap.atlas.section import Sentence, link
from embryomap.phenotypes.tables import FDR

PAIR = ["gene", "condition", "versus"]
DIRECTIONS = {"AP": ("anterior", "posterior"), "DV": ("dorsal", "ventral")}  # At 0 and at 100%.
# In these views, the axis that the tables call DV runs from one side of the embryo to the other.
SIDE_TO_SIDE_VIEWS = ("dorsal", "ventral")
MEASURE_NAMES = {
    "peak": "peak",
    "width": "width",
    "decay_length": "decay length",
    "amplitude": "amplitude",
}
NOT_TESTED = "That is not tested, and may be only the imaging, since no stated batch holds both"
MAYBE_THE_BATCH = "; stained apart, so it may be the batch"

GRADIENT_REACH = 20  # A gradient is bright over about this percent of the egg.
TIMES = "\N{MULTIPLICATION SIGN}"

Row = Mapping[Any, Any]


class Finding(NamedTuple):
    """A sentence about one gene in one comparison."""

    gene: str
    condition: str
    versus: str
    size: float  # Roughly the percent of the egg in which expression has changed.
    sentence: str

    @classmethod
    def of(cls, row: Row, size: float, *pieces: str) -> "Finding":
        return cls(row["gene"], row["condition"], row["versus"], size, Sentence(*pieces))


def is_side_to_side(view: str) -> bool:
    return any(name in view for name in SIDE_TO_SIDE_VIEWS) and "lateral" not in view


def axis_name(axis: str, view: str) -> str:
    """Return the words for "along this axis"."""
    return (
        "from side to side" if axis == "DV" and is_side_to_side(view) else f"along the {axis} axis"
    )


def unit(axis: str, measure: str, view: str) -> str:
    """Return what a measure's shift is a percent of."""
    if measure == "amplitude":
        return "%"
    if axis == "AP":
        return "% of egg length"
    return "% of egg width" if is_side_to_side(view) else "% of egg height"


def measure_name(axis: str, measure: str, view: str) -> str:
    """Return a measure's name in the field's words, such as "posterior edge"."""
    if measure in MEASURE_NAMES:
        return MEASURE_NAMES[measure]
    sides = ("upper", "lower") if axis == "DV" and is_side_to_side(view) else DIRECTIONS[axis]
    return f"{sides[measure == 'end']} edge"


def with_domains(table: pd.DataFrame, stripes: pd.DataFrame, control: str | None) -> pd.DataFrame:
    """Add the column `domain`, which names each row's domain by where it lies in the control."""
    key = ["gene", "axis", "stripe"]
    control_first = stripes.sort_values(
        "condition", key=lambda name: name != control, kind="stable"
    )
    return table.merge(control_first.drop_duplicates(key)[[*key, "domain"]], "left", key)


def shift_findings(
    shifts: pd.DataFrame, view: str, tell_um: "pd.Series[bool] | bool" = False
) -> list[Finding]:
    """Tell each gene and comparison by one shift, the largest first.

    The shift is that whose interval lies furthest from 0. The smallest p would not do, since the
    middle of a domain moves as surely as its one moving edge, but only half as far. The rows that
    `tell_um` marks are told in µm too.
    """
    moved = shifts.assign(tell_um=tell_um)[(shifts["fdr"] <= FDR) & ~_of_gradient(shifts)]
    domains = moved.drop_duplicates([*PAIR, "axis", "stripe"]).groupby(PAIR).size()
    rows = _largest(moved, PAIR).join(domains.rename("domains"), on=PAIR)
    return [
        Finding.of(row, abs(row["shift"]), *_subject(row), _shift_text(row, view))
        for row in rows.to_dict("records")
    ]


def gradient_findings(shifts: pd.DataFrame, view: str) -> list[Finding]:
    """Give each gradient's decay length and amplitude. The size is 0 where it does not differ."""
    findings = []
    for row in shifts[_of_gradient(shifts) & shifts["shift"].notna()].to_dict("records"):
        shift, low, high, control = row["shift"], row["low"], row["high"], row["control"]
        if row["measure"] == "amplitude":
            ratio = 1 + shift / 100
            size = GRADIENT_REACH * (1 - min(ratio, 1 / ratio))
            text = (
                f" has {TIMES}{ratio:.2f} the amplitude of {row['versus']}'s (95% CI "
                f"{1 + low / 100:.2f} to {1 + high / 100:.2f}; {group_sizes(row, warn=False)})"
            )
        else:
            size, in_um = abs(shift), ""
            if pd.notna(row["shift_um"]):
                in_um = f", or {row['low_um']:+z.0f} to {row['high_um']:+z.0f} µm"
            text = (
                f" has a decay length of {control + shift:.1f}{unit(row['axis'], '', view)}, "
                f"against {control:.1f}% in {row['versus']} (95% CI of the difference {low:+z.1f} "
                f"to {high:+z.1f}{in_um}; {group_sizes(row)})"
            )
        if pd.isna(row["p"]):
            size, text = 0, f"{text}. {NOT_TESTED}"
        elif row["fdr"] > FDR:
            size, text = 0, f"{text}, which is no clear difference"
        findings.append(Finding.of(row, size, *_subject(row), f"{text}."))
    return sorted(findings, key=lambda finding: -finding.size)


def rescue_findings(shifts: pd.DataFrame, control: str, view: str) -> list[Finding]:
    """Tell each gene's rescue at the boundary that the mutant has moved most."""
    key = ["gene", "axis", "stripe", "measure"]
    of_mutant = shifts[(shifts["versus"] == control) & (shifts["fdr"] <= FDR)]
    of_mutant = of_mutant[[*key, "condition", "shift", "low", "high"]]
    rescues = shifts[shifts["rescued"].notna()].drop(columns=["shift", "low", "high"])
    rows = rescues.merge(of_mutant.rename(columns={"condition": "versus"}), on=[*key, "versus"])
    findings = []
    for row in _largest(rows, PAIR).to_dict("records"):
        share = rescued_text(row["rescued"], row["rescued_low"], row["rescued_high"])
        which = row["axis"], row["measure"], view
        text = (
            f" is {share}, going by its {measure_name(*which)}, which in {row['versus']} is "
            f"{abs(row['shift']):.1f}{unit(*which)} from {control}'s ({group_sizes(row)})."
        )
        findings.append(Finding.of(row, abs(row["shift"]), *_subject(row), text))
    return findings


def rescued_text(share: float, low: float, high: float) -> str:
    """Describe a share rescued, and claim a rescue only if its interval rules out none."""
    interval = f"95% CI {100 * low:.0f} to {high:.0%}"
    if low > 0:
        return f"{share:.0%} rescued ({interval})"
    if high < 0:
        return f"made worse, by {-share:.0%} (95% CI {-100 * high:.0f} to {-low:.0%})"
    return f"not clearly rescued ({share:.0%}; {interval})"


def interaction_sentences(interactions: pd.DataFrame, view: str) -> list[str]:
    """Tell each gene, comparison and level of the second factor by its largest interaction."""
    if interactions.empty:
        return []
    factor, tested = interactions["factor"].iloc[0], interactions["p"].notna().sum()
    found = _largest(interactions[interactions["fdr"] <= FDR], [*PAIR, "level"])
    if not tested:
        return [f"No interaction with {factor} could be tested; interactions.tsv says why."]
    if found.empty:
        return [f"No shift was found to depend on {factor}, among {tested} tested."]
    sentences: list[str] = []
    for row in found.to_dict("records"):
        sizes = f"{row['interaction']:+.1f}{unit(row['axis'], row['measure'], view)}"
        apart = ""
        if pd.notna(row["shift_at_level"] + row["shift_at_control_level"]):
            apart = f": {row['shift_at_level']:+.1f} against {row['shift_at_control_level']:+.1f}"
        text = (
            f" shifts differently with {factor}. The shift of its "
            f"{measure_name(row['axis'], row['measure'], view)} from {row['versus']}'s differs by "
            f"{sizes} between {row['level']} and {row['control_level']}{apart} (95% CI of the "
            f"difference {row['low']:+.1f} to {row['high']:+.1f}; {row['n_embryos']:.0f} embryos"
            f"{batch_warning(row)})."
        )
        sentences.append(Sentence(*_subject(row), text))
    return sentences


def batch_warning(row: Row) -> str:
    return MAYBE_THE_BATCH if row["batch_confounded"] else ""


def group_sizes(row: Row, warn: bool = True) -> str:
    sizes = f"{row['n_embryos']:.0f} against {row['n_control']:.0f} embryos"
    return sizes + batch_warning(row) if warn else sizes


def gene_link(row: Row) -> str:
    """Return the gene's symbol, as a link to the row's comparison and to its boundary, if any."""
    keys = {name: row[name] for name in ("versus", "axis", "stripe", "measure") if name in row}
    return link(row["symbol"], "conditions", gene=row["symbol"], condition=row["condition"], **keys)


def _of_gradient(shifts: pd.DataFrame) -> "pd.Series[bool]":
    return shifts["measure"].isin(["decay_length", "amplitude"])


def _largest(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    least_size = rows[["low", "high"]].astype(float).abs().min(axis=1)
    return rows.loc[least_size.sort_values(ascending=False, kind="stable").index].drop_duplicates(
        key
    )


def _shift_text(row: Row, view: str) -> str:
    is_positive, measure = row["shift"] > 0, row["measure"]
    size = f"{abs(row['shift']):.1f}{unit(row['axis'], measure, view)}"
    if measure == "width":
        what = f"is {size} {'wider' if is_positive else 'narrower'}"
    elif row["axis"] == "DV" and is_side_to_side(view):
        before, after = row["control"] - 50, row["control"] + row["shift"] - 50
        way = "further from" if abs(after) > abs(before) else "closer to"
        where = f"{way} the midline" if before * after > 0 else "further to one side"
        what = f"has {'its peak' if measure == 'peak' else 'an edge'} {size} {where}"
    else:
        what = f"{measure}s {size} further {DIRECTIONS[row['axis']][int(is_positive)]}"
    low, high = sorted((abs(row["low"]), abs(row["high"])))
    text = f" {what} than in {row['versus']} (95% CI {low:.1f} to {high:.1f}; {group_sizes(row)})."
    if row["domains"] > 1:
        text += f" In all, {row['domains']} domains of {row['symbol']} have a shift."
    if row["tell_um"] and pd.notna(row["shift_um"]):
        text += (
            f" The eggs differ in length, and as measured the difference is "
            f"{row['shift_um']:+z.0f} µm (95% CI {row['low_um']:+z.0f} to {row['high_um']:+z.0f})."
        )
    return text


def _subject(row: Row) -> tuple[str, ...]:
    """Return pieces such as "mutant: the hb domain at 10 to 47%" or "mutant: eve stripe 2"."""
    domain = row["domain"].removeprefix("the ")
    article = "the " if domain != row["domain"] else ""
    return f"{row['condition']}: {article}", gene_link(row), f" {domain}"
