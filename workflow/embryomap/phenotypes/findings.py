"""Put the results of a study of conditions into sentences, the most important first.

The same sentences open the atlas and end the run in the terminal, which shows only the first.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
from scipy.special import betainc

from embryomap.atlas.section import Detail, Sentence, joined
from embryomap.embryos import counted
from embryomap.phenotypes.abnormality import FALSE_CALLS
from embryomap.phenotypes.experiment import AGE, CLOCK, IS_CLOCK
from embryomap.phenotypes.overview import is_screen
from embryomap.phenotypes.shift_findings import (
    PAIR,
    TIMES,
    Finding,
    Row,
    batch_warning,
    gene_link,
    gradient_findings,
    group_sizes,
    interaction_sentences,
    is_side_to_side,
    rescue_findings,
    rescued_text,
    shift_findings,
    with_domains,
)
from embryomap.phenotypes.stripe_findings import span_text, stripe_findings
from embryomap.phenotypes.tables import FDR, Boundaries, Comparison
from embryomap.phenotypes.traits import AP_POSITION, DV_POSITION, SHAPE
from embryomap.phenotypes.verdicts import EXPANDED, GAINED, LOST, NARROWER, REPLACED

LEADING = 5  # At most so many findings come before what the comparisons assume.
MAX_FINDINGS = 150
MAX_NAMED = 8  # Genes or conditions, in one sentence.
MAX_HITS_NAMED = 20
THROUGHOUT = 90  # With this extent, in percent, a gene is said to be on throughout.
WHOLE = 100  # A change of the whole pattern has at least this size, and so comes first.
SMALLEST_LENGTH_CHANGE = 0.02  # Eggs that differ by a smaller share of their length are alike.
SMALLEST_P_TOLD = 1e-6  # Nobody knows a model's errors well enough to believe a smaller p.


def answers(boundaries: Boundaries, comparison: Comparison, alpha: float) -> list[str]:
    """Return all the sentences about one dataset. Those about a screen tell of its hits alone."""
    control, view = str(comparison.origin.control), comparison.origin.view
    overview, summary, stripes = comparison.overview, comparison.summary, boundaries.stripes
    if summary.empty:
        return []
    shifts = with_domains(boundaries.shifts, stripes, control)
    opening = [_hits(overview, control)] if is_screen(summary) else []
    if opening:
        told = {control, *overview["condition"][overview["hit"] | (overview["versus"] != control)]}
        overview, summary, shifts, stripes = (
            table[table["condition"].isin(told)] for table in (overview, summary, shifts, stripes)
        )
    eggs = _other_eggs(overview, alpha)
    findings = _findings(summary, shifts, stripes, eggs, control, view, alpha)
    found = [finding for finding in findings if finding.size > 0]

    interactions = with_domains(boundaries.interactions, boundaries.stripes, control)
    asides = [interaction_sentences(interactions, view), list(map(_egg, eggs.to_dict("records")))]
    queues = [*_by_comparison(found), *(aside for aside in asides if aside)]
    ranked = [sentence for turn in zip_longest(*queues) for sentence in turn if sentence]
    leading = min(max(len(queues), 2), LEADING)
    ranked += [finding.sentence for finding in findings if finding.size == 0]
    if len(ranked) > MAX_FINDINGS:
        more = len(ranked) - MAX_FINDINGS
        ranked[MAX_FINDINGS:] = [Detail(f"The tables hold {more} smaller findings.")]
    if not opening:
        ranked += [*_nothing_found(summary, found, alpha), *_shift_count(shifts)]
    ranked += _untested(comparison.summary)
    # What the comparisons assume must reach the terminal, but should not be the headline.
    terms = _terms(comparison.overview, comparison.summary)
    return [*opening, *ranked[:leading], *terms, *ranked[leading:]]


def _findings(
    summary: pd.DataFrame,
    shifts: pd.DataFrame,
    stripes: pd.DataFrame,
    eggs: pd.DataFrame,
    control: str,
    view: str,
    alpha: float,
) -> list[Finding]:
    """Return every finding about a gene. Of one gene's, that which says most comes first."""
    # A pattern that is off or on throughout has not moved, nor lost its domains one by one.
    is_gone = (summary["change"] == LOST) | _is_throughout(summary)
    is_whole = is_gone | (summary["change"] == GAINED)
    shifts = shifts[~_among(shifts, summary[is_gone], PAIR)]
    gone = set(summary.loc[is_gone, PAIR].itertuples(index=False, name=None))
    domains = stripe_findings(stripes, control, view)
    sizes = {finding[:3]: finding.size for finding in domains}
    summary = summary.assign(area=[sizes.get(key, 0) for key in map(tuple, summary[PAIR].values)])

    # A gene that has lost or gained a domain covers another area for that reason alone, and its
    # sentence counts the embryos. A gradient's amplitude and length are its level and extent.
    is_rearranged = summary["area"] > 0
    is_graded = _among(
        summary, shifts[shifts["measure"] == "amplitude"].dropna(subset="shift"), PAIR
    )
    has_extent = summary["change"].str.contains(f"{NARROWER}|{EXPANDED}")
    has_moved = _among(summary, shifts[shifts["fdr"] <= FDR], PAIR)
    is_told = is_whole | is_rearranged
    levels = summary[summary["level_differs"] & ~is_whole & ~is_graded]
    extents = summary[has_extent & ~is_told & ~(is_graded & has_moved)]
    others = summary[summary["differs"] & ~is_told & ~has_extent & ~has_moved]
    return [
        *_each(summary[is_whole], lambda row: _whole_change(row, stripes)),
        *(finding for finding in domains if finding[:3] not in gone),
        *rescue_findings(shifts, control, view),
        *_level_rescues(summary, control),
        *shift_findings(shifts, view, _among(shifts, eggs, ["condition", "versus"])),
        *gradient_findings(shifts, view),
        *_each(extents.assign(measure="extent"), _extent_change),
        *_each(others, lambda row: _other(row, view)),
        *_each(levels.assign(measure="level"), _level),
        *_each(_penetrant(summary[~is_told], alpha), _penetrance),
    ]


def _by_comparison(findings: Sequence[Finding]) -> list[list[str]]:
    """Return each comparison's sentences: one for each gene, the largest first, then any others.

    The comparisons with the control come first, and among those the one with the largest finding.
    """
    told: Counter[tuple[str, ...]] = Counter()
    ranked = []
    for finding in findings:
        ranked.append((told[finding[:3]], -finding.size, finding))
        told[finding[:3]] += 1
    queues: dict[tuple[str, str], list[str]] = {}
    for *_, finding in sorted(ranked, key=lambda entry: entry[:2]):
        queues.setdefault((finding.condition, finding.versus), []).append(finding.sentence)
    conditions = {condition for condition, _ in queues}
    return [queues[pair] for pair in sorted(queues, key=lambda pair: pair[1] in conditions)]


def p_text(p: float) -> str:
    return f"p = {p:.2g}" if p >= SMALLEST_P_TOLD else f"p < {SMALLEST_P_TOLD:f}"


def change_text(change: str, view: str) -> str:
    """Return the summary's `change` in plain words."""
    across = "across the embryo" if is_side_to_side(view) else "from dorsal to ventral"
    words = {
        AP_POSITION: "in its position along the egg",
        DV_POSITION: f"in its position {across}",
        SHAPE: "in shape",
        NARROWER: "in being narrower",
        EXPANDED: "in being expanded",
        REPLACED: "altogether",
    }
    *first, last = (words[name] for name in change.split(", "))
    return f"{', '.join(first)} and {last}" if first else last


def level_text(row: Row) -> str:
    """Describe the level in a row of the summary, for a figure. It is empty if there is none."""
    if pd.isna(row.get("level_ratio")):
        return ""
    text = f"level {TIMES}{row['level_ratio']:.2f}{_relative(row)} ({_interval(row, 'level')})"
    return text if row["level_differs"] else f"{text}, not a finding"


def extent_text(row: Row) -> str:
    """Describe the extent in a row of the summary, for a figure, if it has any."""
    if pd.isna(row.get("extent_ratio")):
        return ""
    return f"extent {TIMES}{row['extent_ratio']:.2f} ({_interval(row, 'extent')})"


def penetrance_text(row: Row) -> str:
    """Describe the penetrance in a row of the summary, if it has any."""
    if pd.isna(row.get("n_abnormal")):
        return ""
    return (
        f"abnormal in {row['n_abnormal']:.0f} of {row['n_scored']:.0f} embryos "
        f"(95% CI {100 * row['penetrance_low']:.0f} to {row['penetrance_high']:.0%})"
    )


def _each(rows: pd.DataFrame, says: Callable[[Row], tuple[float, str]]) -> list[Finding]:
    """Return a finding for each row. `says` gives its size, and the words after the gene."""
    findings = []
    for row in rows.to_dict("records"):
        size, words = says(row)
        findings.append(
            Finding.of(row, size, f"{row['condition']}: ", gene_link(row), f" {words}.")
        )
    return findings


def _whole_change(row: Row, stripes: pd.DataFrame) -> tuple[float, str]:
    versus, sizes = row["versus"], group_sizes(row)
    if row["change"] == GAINED:  # Against a gene that is off, a ratio only measures the noise.
        return WHOLE + row["area"], f"has a pattern, which it lacks in {versus} ({sizes})"
    ratio = f"{TIMES}{row['level_ratio']:.2f}"
    if row["change"] == LOST:
        text = f"has lost the pattern that it has in {versus} ({sizes})"
        if pd.notna(row["level_p"]):
            own = (stripes["gene"] == row["gene"]) & (stripes["condition"] == row["condition"])
            left = stripes[own & (stripes["change"] == "extra") & (stripes["axis"] == "AP")]
            where = "".join(f", at {span_text(one)}," for one in left[:1].to_dict("records"))
            text += f". What is left{where} is {ratio} as bright as {versus}'s brightest domain"
            text += f"{_relative(row)} ({_interval(row, 'level')})"
        return WHOLE + row["area"], text
    text = f"is expanded throughout: {_coverage(row)} ({sizes})"
    if pd.notna(row["level_p"]):
        text += f". It is {ratio} as bright as {versus}'s domain{_relative(row)}"
    if pd.notna(row["level_p"]) and row["control_mean"] > 0 and not row["level_relative"]:
        text += f", and its mean is {TIMES}{row['mean'] / row['control_mean']:.1f} {versus}'s"
    return WHOLE + row["extent"] - row["control_extent"], text


def _extent_change(row: Row) -> tuple[float, str]:
    word = EXPANDED if row["extent_ratio"] > 1 else NARROWER
    return abs(row["extent"] - row["control_extent"]), (
        f"is {word}: {_coverage(row)} ({TIMES}{row['extent_ratio']:.2f}, "
        f"{_interval(row, 'extent')}; {group_sizes(row)})"
    )


def _coverage(row: Row) -> str:
    return (
        f"it covers {row['extent']:.0f}% of the measured area, against "
        f"{row['control_extent']:.0f}% in {row['versus']}"
    )


def _level(row: Row) -> tuple[float, str]:
    ratio, batches = row["level_ratio"], int(row["level_n_batches"])
    # Where the domains are not the same ones, it is the brightest of each that are compared.
    where = "where each is brightest" if row["area"] else "where it is expressed"
    return np.fmax(row["control_extent"], 1) * (1 - min(ratio, 1 / ratio)), (
        f"is {TIMES}{ratio:.2f} as bright as in {row['versus']} {where}{_relative(row)} "
        f"({_interval(row, 'level')}; {row['level_n_embryos']:.0f} against "
        f"{row['level_n_control']:.0f} embryos, stained together in "
        f"{'one batch' if batches == 1 else f'{batches} batches'})"
    )


def _level_rescues(summary: pd.DataFrame, control: str) -> list[Finding]:
    def says(row: Row) -> tuple[float, str]:
        share = rescued_text(*(row[f"level_rescued{end}"] for end in ("", "_low", "_high")))
        return 1, f"is {share} in brightness, from {row['versus']}'s towards {control}'s"

    changed = summary[summary["level_differs"] & (summary["versus"] == control)]
    is_changed = _among(summary.assign(condition=summary["versus"]), changed, ["gene", "condition"])
    return _each(summary[summary["level_rescued"].notna() & is_changed], says)


def _other(row: Row, view: str) -> tuple[float, str]:
    how, sure = change_text(row["change"], view), f"{p_text(row['p'])}; {group_sizes(row)}"
    return 1 - row["p"], f"has a pattern that differs from {row['versus']}'s {how} ({sure})"


def _penetrant(summary: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return the rows with more abnormal embryos than false calls would explain."""
    scored = summary[summary["n_abnormal"] > 0]
    count, total = scored["n_abnormal"].to_numpy(float), scored["n_scored"].to_numpy(float)
    false_rate = np.fmax(scored["n_control_abnormal"] / scored["n_control_scored"], FALSE_CALLS)
    # This is the binomial chance of at least `count` false calls.
    chance = betainc(count, total - count + 1, false_rate.to_numpy(float))
    return scored[chance <= alpha]


def _penetrance(row: Row) -> tuple[float, str]:
    controls = f"{row['n_control_abnormal']:.0f} of {row['n_control_scored']:.0f}"
    text = f"is {penetrance_text(row)}, against {controls} in {row['versus']}{batch_warning(row)}"
    return row["penetrance"], text


def _other_eggs(overview: pd.DataFrame, alpha: float) -> pd.DataFrame:
    change = (overview["length_um"] / overview["control_length_um"] - 1).abs()
    return overview[(overview["length_p"] <= alpha) & (change >= SMALLEST_LENGTH_CHANGE)]


def _egg(row: Row) -> str:
    change = row["length_um"] - row["control_length_um"]
    low, high = sorted((abs(row["length_low_um"]), abs(row["length_high_um"])))
    return (
        f"{row['condition']}: the eggs are {abs(change):.0f} µm "
        f"{'longer' if change > 0 else 'shorter'} than the {row['control_length_um']:.0f} µm of "
        f"{row['versus']} (95% CI {low:.0f} to {high:.0f}; {row['n_lengths']:.0f} against "
        f"{row['n_control_lengths']:.0f} embryos), so a boundary can move in percent and yet stay "
        "put in µm."
    )


def _hits(overview: pd.DataFrame, control: str) -> str:
    tested, hits = overview["p"].notna().sum(), list(overview["condition"][overview["hit"]])
    rate = f"at a false discovery rate of {FDR:.0%} across conditions"
    if not hits:
        return f"None of {tested} conditions was found to differ from {control}, {rate}."
    verb = "differs" if len(hits) == 1 else "differ"
    named = _listed(hits, MAX_HITS_NAMED)
    return (
        f"{len(hits)} of {tested} conditions {verb} from {control}, {rate}. Surest first: {named}."
    )


def _terms(overview: pd.DataFrame, summary: pd.DataFrame) -> Iterator[str]:
    """Say once what the comparisons were adjusted for, and what they had to assume."""
    design = overview.iloc[0]
    if design["factor"]:
        yield f"Conditions were compared where {design['factor']} is {design['control_level']}."
    tested = summary[summary["tested"]]
    knows_age = (
        tested["adjusted_for"].str.split(", ").map(lambda names: bool({AGE, CLOCK} & {*names}))
    )
    if len(tested) and not knows_age.any():
        yield "Ages were taken to be alike, since the groups have no stated ages or clock genes."
    elif not knows_age.all():
        names = _listed(list(tested["condition"][~knows_age].unique()), MAX_NAMED)
        yield f"Ages were taken to be alike where too few are known, which concerns {names}."
    if adjusted := [names for names in tested["adjusted_for"].unique() if names]:
        yield f"Comparisons are adjusted for {max(adjusted, key=len)}."


def _nothing_found(summary: pd.DataFrame, found: Sequence[Finding], alpha: float) -> Iterator[str]:
    """Say what was tested and not found, so that silence is not taken for either."""
    with_findings = {(finding.condition, finding.versus) for finding in found}
    for (condition, versus), rows in summary.groupby(["condition", "versus"]):
        nothing = []
        if rows["tested"].any() and not rows["differs"].any():
            # A boundary may move, or a few embryos be abnormal, though the whole stays alike.
            what = "a pattern as a whole" if (condition, versus) in with_findings else "pattern"
            nothing.append(f"in {what} ({counted(int(rows['tested'].sum()), 'gene')} tested)")
        if rows["level_p"].notna().any() and not rows["level_differs"].any():
            nothing.append(f"in brightness ({counted(rows['level_p'].count(), 'gene')} tested)")
        if nothing:
            yield f"{condition} was not found to differ from {versus} {' or '.join(nothing)}."
        if rows["n_abnormal"].sum() and _penetrant(rows, alpha).empty:
            counts = rows[["n_abnormal", "n_scored", "n_control_abnormal", "n_control_scored"]]
            count, total, control_count, control_total = counts.sum().astype(int)
            yield Detail(
                f"{condition}: {count} of {total} stains are abnormal, which is not clearly more "
                f"than the {control_count} of {control_total} in {versus}."
            )
    if any(is_untested := summary["level_ratio"].notna() & summary["level_p"].isna()):
        names = _listed(list(summary["condition"][is_untested].unique()), MAX_NAMED)
        genes = _listed(list(summary["symbol"][is_untested].unique()), MAX_NAMED)
        yield (
            "Brightness was not tested where no stated batch holds both groups. That concerns "
            f"{genes}, in {names}."
        )


def _shift_count(shifts: pd.DataFrame) -> Iterator[str]:
    tested, found = shifts["p"].count(), (shifts["fdr"] <= FDR).sum()
    if tested:
        yield (
            f"In all, {found or 'none'} of {tested} tested shifts of boundaries and gradients "
            f"{'is' if found <= 1 else 'are'} significant, at a false discovery rate of {FDR:.0%}."
        )
    else:
        yield "No boundary could be tested; conditions/shifts.tsv says why."


def _untested(summary: pd.DataFrame) -> Iterator[str]:
    """Name what could not be compared, with one sentence for each reason."""
    untested = summary[~summary["tested"] & ~summary["note"].str.contains(IS_CLOCK, regex=False)]
    reasons = untested.groupby("note", sort=False)
    for note, rows in sorted(reasons, key=lambda item: -len(item[1]))[:MAX_NAMED]:
        pairs = [
            Sentence(gene_link(row), f" in {row['condition']} against {row['versus']}")
            for row in rows.iloc[:MAX_NAMED].to_dict("records")
        ]
        more = f" and {len(rows) - len(pairs)} more" if len(rows) > len(pairs) else ""
        yield Sentence("Not compared: ", joined(", ", pairs), f"{more}. {note}")
    if len(reasons) > MAX_NAMED:
        yield f"In all, {len(untested)} comparisons could not be made; summary.tsv says why."


def _is_throughout(summary: pd.DataFrame) -> "pd.Series[bool]":
    return summary["change"].str.contains(EXPANDED) & (summary["extent"] >= THROUGHOUT)


def _among(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> "pd.Series[bool]":
    """Mark the rows that agree in these columns with any of the others."""
    found = pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(others[key]))
    return pd.Series(found, rows.index)


def _listed(names: list[str], most: int) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _relative(row: Row) -> str:
    return ", relative to the reference gene" if row["level_relative"] else ""


def _interval(row: Row, name: str) -> str:
    return f"95% CI {row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f}"
