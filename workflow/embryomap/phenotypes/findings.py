"""Put the results of a study of conditions into sentences, the most important first.

The same sentences open the atlas and end the run in the terminal, which shows only the first.
"""

from collections.abc import Callable, Iterator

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
    Row,
    batch_warning,
    gene_link,
    interaction_sentences,
    is_side_to_side,
    rescue_sentences,
    rescued_text,
    shift_sentences,
    untested_amplitudes,
    with_domains,
)
from embryomap.phenotypes.stripe_findings import stripe_findings
from embryomap.phenotypes.tables import FDR, Boundaries, Comparison
from embryomap.phenotypes.traits import AP_POSITION, DV_POSITION, SHAPE
from embryomap.phenotypes.verdicts import EXPANDED, GAINED, LOST, NARROWER, REPLACED

LEADING = 2  # So many sentences of each kind come before any further ones of another kind.
MAX_OF_A_KIND = 30
MAX_NAMED = 8  # Genes or conditions, in one sentence.
MAX_HITS_NAMED = 20
THROUGHOUT = 90  # With this extent, in percent, a gene is said to be on throughout.
SMALLEST_LENGTH_CHANGE = 0.02  # Eggs that differ by a smaller share of their length are alike.
TIMES = "\N{MULTIPLICATION SIGN}"


def answers(boundaries: Boundaries, comparison: Comparison, alpha: float) -> list[str]:
    """Return all the sentences about one dataset. Those about a screen tell of its hits alone."""
    control, view = str(comparison.origin.control), comparison.origin.view
    overview, summary, stripes = comparison.overview, comparison.summary, boundaries.stripes
    if summary.empty:
        return []
    shifts = with_domains(boundaries.shifts, stripes, control)
    interactions = with_domains(boundaries.interactions, stripes, control)
    opening, closing = [], list(_untested(summary))
    if is_screen(summary):
        opening.append(_hits(overview, control))
        told = {control, *overview["condition"][overview["hit"] | (overview["versus"] != control)]}
        overview, summary, shifts, stripes = (
            table[table["condition"].isin(told)] for table in (overview, summary, shifts, stripes)
        )
    else:
        closing = [*_nothing_found(summary, alpha), *_shift_count(shifts), *closing]

    # A pattern that is off or on throughout has not moved, nor lost its domains one by one.
    is_gone = (summary["change"] == LOST) | _is_throughout(summary)
    shifts = shifts[~_among(shifts, summary[is_gone], PAIR)]
    gone = summary[is_gone & (summary["versus"] == control)]
    stripes = stripes[~_among(stripes, gone, ["gene", "condition"])]
    is_whole = is_gone | (summary["change"] == GAINED)
    # A gene that has lost or gained a domain covers another area for that reason alone.
    is_rearranged = _among(summary, stripes[stripes["change"] != ""], ["gene", "condition"])
    has_extent = summary["change"].str.contains(f"{NARROWER}|{EXPANDED}") & ~is_whole
    eggs = _other_eggs(overview, alpha)
    is_told = is_whole | is_rearranged | has_extent
    is_told |= _among(summary, shifts[shifts["fdr"] <= FDR], PAIR)
    # What a mutant does is told before how far a rescue undoes it.
    is_plain, in_um = shifts["versus"] == control, _among(shifts, eggs, ["condition", "versus"])

    kinds = [
        _each(summary[is_whole].sort_values("p"), _whole_change),
        stripe_findings(stripes),
        shift_sentences(shifts[is_plain], view, in_um[is_plain]),
        [*rescue_sentences(shifts, control, view), *_level_rescues(summary, control)],
        interaction_sentences(interactions, view),
        shift_sentences(shifts[~is_plain], view, in_um[~is_plain]),
        _each(_by_ratio(summary[has_extent & ~is_rearranged], "extent"), _extent_change),
        _each(_by_ratio(summary[summary["level_differs"] & ~is_whole], "level"), _level),
        _each(summary[summary["differs"] & ~is_told].sort_values("p"), lambda r: _other(r, view)),
        _each(_penetrant(summary[~is_whole], alpha), _penetrance),
        [_egg_sentence(row) for row in eggs.to_dict("records")],
    ]
    leading = [sentence for kind in kinds for sentence in kind[:LEADING]]
    further = [sentence for kind in kinds for sentence in kind[LEADING:MAX_OF_A_KIND]]
    if any(len(kind) > MAX_OF_A_KIND for kind in kinds):
        further.append(Detail("The tables in conditions/ have more findings of these kinds."))
    # What the comparisons assume must reach the terminal, but should not be the headline.
    terms = list(_terms(comparison.overview, comparison.summary))
    first, second = leading[:LEADING], leading[LEADING:]
    if not leading and not opening:
        first, closing = closing, []
    return [*opening, *first, *terms, *second, *further, *untested_amplitudes(shifts), *closing]


def change_text(change: str, view: str) -> str:
    """Return the summary's `change` in plain words."""
    across = "across the embryo" if is_side_to_side(view) else "from dorsal to ventral"
    words = {
        AP_POSITION: "in its position along the egg",
        DV_POSITION: f"in its position {across}",
        SHAPE: "in shape",
        NARROWER: "in being narrower",
        EXPANDED: "in being expanded",
        LOST: "in being lost",
        GAINED: "in being present at all",
        REPLACED: "altogether",
    }
    return " and ".join(words[name] for name in change.split(", "))


def level_text(row: Row) -> str:
    """Describe the level in a row of the summary, for a figure. It is empty if there is none."""
    if pd.isna(row.get("level_ratio")):
        return ""
    text = f"level {TIMES}{row['level_ratio']:.2f}{_relative(row)} ({_level_interval(row)})"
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


def _each(rows: pd.DataFrame, says: Callable[[Row], str]) -> list[str]:
    """Return a sentence for each row, in which `says` follows the condition and the gene."""
    return [
        Sentence(f"{row['condition']}: ", gene_link(row), f" {says(row)}.")
        for row in rows.to_dict("records")
    ]


def _whole_change(row: Row) -> str:
    versus = row["versus"]
    if row["change"] == LOST:
        text = f"has lost the pattern that it has in {versus} ({_sizes(row)})"
    elif row["change"] == GAINED:
        text = f"has a pattern, which it lacks in {versus} ({_sizes(row)})"
    else:
        text = f"is expanded throughout: {_coverage(row)} ({_sizes(row)})"
    # Against a gene that is not expressed at all, a ratio only measures the noise.
    if pd.isna(row["level_p"]) or row["change"] == GAINED:
        return text
    return (
        f"{text}. At its brightest it is {TIMES}{row['level_ratio']:.2f} as bright{_relative(row)} "
        f"({_level_interval(row)})"
    )


def _extent_change(row: Row) -> str:
    word = EXPANDED if row["extent_ratio"] > 1 else NARROWER
    return (
        f"is {word}: {_coverage(row)} ({TIMES}{row['extent_ratio']:.2f}, "
        f"{_interval(row, 'extent')}; {_sizes(row)})"
    )


def _coverage(row: Row) -> str:
    return (
        f"it covers {row['extent']:.0f}% of the measured area, against "
        f"{row['control_extent']:.0f}% in {row['versus']}"
    )


def _level(row: Row) -> str:
    batches = (
        "one batch" if row["level_n_batches"] == 1 else f"{row['level_n_batches']:.0f} batches"
    )
    return (
        f"is {TIMES}{row['level_ratio']:.2f} as bright as in {row['versus']} where it is expressed"
        f"{_relative(row)} ({_level_interval(row)}; {row['level_n_embryos']:.0f} against "
        f"{row['level_n_control']:.0f} embryos, stained together in "
        f"{batches})"
    )


def _level_rescues(summary: pd.DataFrame, control: str) -> list[str]:
    def says(row: Row) -> str:
        share = rescued_text(*(row[f"level_rescued{end}"] for end in ("", "_low", "_high")))
        return f"is {share} in brightness, from {row['versus']}'s towards {control}'s"

    changed = summary[summary["level_differs"] & (summary["versus"] == control)]
    is_changed = _among(summary.assign(condition=summary["versus"]), changed, ["gene", "condition"])
    return _each(summary[summary["level_rescued"].notna() & is_changed], says)


def _other(row: Row, view: str) -> str:
    how = change_text(row["change"], view)
    return f"has a pattern that differs from {row['versus']}'s {how} ({_sizes(row)})"


def _penetrant(summary: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return the rows with more abnormal embryos than false calls would explain.

    Those come first in which nothing else shows the phenotype.
    """
    scored = summary[summary["n_abnormal"] > 0]
    count, total = scored["n_abnormal"].to_numpy(float), scored["n_scored"].to_numpy(float)
    false_rate = np.fmax(scored["n_control_abnormal"] / scored["n_control_scored"], FALSE_CALLS)
    # This is the binomial chance of at least `count` false calls.
    chance = betainc(count, total - count + 1, false_rate.to_numpy(float))
    return scored[chance <= alpha].sort_values(["differs", "penetrance"], ascending=[True, False])


def _penetrance(row: Row) -> str:
    controls = f"{row['n_control_abnormal']:.0f} of {row['n_control_scored']:.0f}"
    return f"is {penetrance_text(row)}, against {controls} in {row['versus']}{batch_warning(row)}"


def _other_eggs(overview: pd.DataFrame, alpha: float) -> pd.DataFrame:
    change = (overview["length_um"] / overview["control_length_um"] - 1).abs()
    return overview[(overview["length_p"] <= alpha) & (change >= SMALLEST_LENGTH_CHANGE)]


def _egg_sentence(row: Row) -> str:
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
        yield "Ages were taken to be alike, for want of an `age` in each group or of clock genes."
    elif not knows_age.all():
        names = _listed(list(tested["condition"][~knows_age].unique()), MAX_NAMED)
        yield f"Ages were taken to be alike where too few are known, which concerns {names}."
    if adjusted := [names for names in tested["adjusted_for"].unique() if names]:
        yield f"Comparisons are adjusted for {max(adjusted, key=len)}."


def _nothing_found(summary: pd.DataFrame, alpha: float) -> Iterator[str]:
    """Say what was tested and not found, so that silence is not taken for either."""
    for (condition, versus), rows in summary.groupby(["condition", "versus"]):
        nothing = []
        if rows["tested"].any() and not rows["differs"].any():
            nothing.append(f"of pattern ({counted(int(rows['tested'].sum()), 'gene')} tested)")
        if rows["level_p"].notna().any() and not rows["level_differs"].any():
            nothing.append(f"of brightness ({counted(rows['level_p'].count(), 'gene')} tested)")
        if nothing:
            yield f"{condition}: no difference from {versus} was found {' or '.join(nothing)}."
        if rows["n_abnormal"].sum() and _penetrant(rows, alpha).empty:
            count, total = rows["n_abnormal"].sum(), rows["n_scored"].sum()
            yield Detail(
                f"{condition}: {count:.0f} of {total:.0f} stains are abnormal, as by chance."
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


def _by_ratio(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Put the largest changes of level or of extent first. Their links lead to that `measure`."""
    return rows.assign(measure=measure).sort_values(
        f"{measure}_ratio", key=lambda ratio: -np.abs(np.log(ratio.astype(float)))
    )


def _listed(names: list[str], most: int) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _sizes(row: Row) -> str:
    return f"{row['n_embryos']:.0f} against {row['n_control']:.0f} embryos{batch_warning(row)}"


def _relative(row: Row) -> str:
    return ", relative to the reference gene" if row["level_relative"] else ""


def _level_interval(row: Row) -> str:
    return _interval(row, "level")


def _interval(row: Row, name: str) -> str:
    return f"95% CI {row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f}"
