"""Say in sentences which domains a condition has lost or gained, and where they lie."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans
from embryomap.atlas.section import Sentence, link
from embryomap.phenotypes.stripe_naming import DIM

MAX_SENTENCES = 12
DOMAIN_AT = "the domain at "
# An even stain's level, in heights of the control's pattern above the control's background.
ON_LEVEL = 0.6
OFF_LEVEL = 0.2


def stripe_findings(stripes: pd.DataFrame) -> list[str]:
    """Return sentences about the lost and extra stripes in stripes.tsv, the surest first."""
    changed = stripes[stripes["change"] != ""].sort_values("p", kind="stable")
    groups = [group for _, group in changed.groupby(["condition", "symbol", "axis"], sort=False)]
    sentences = [_change_sentence(group.sort_index()) for group in groups[:MAX_SENTENCES]]
    if len(groups) > MAX_SENTENCES:
        more = len(groups) - MAX_SENTENCES
        sentences.append(f"stripes.tsv has lost or extra domains in {more} more comparisons.")
    return sentences


def domain_names(stripes: pd.DataFrame) -> list[str]:
    """Return the name of each row of stripes.tsv. Version 0.2 stored only a number."""
    if "domain" in stripes:
        return list(stripes["domain"])
    return [f"stripe {name}" for name in stripes["stripe"]]


def _change_sentence(stripes: pd.DataFrame) -> str:
    """Tell the lost and extra stripes of one gene, condition and axis.

    Where a new domain covers a lost one's place, it may be that domain, much changed. Then we say
    what lies there, and not that anything is missing.
    """
    if "domain" not in stripes:  # Version 0.2 stored no edges.
        stripes = stripes.assign(domain=domain_names(stripes), height=1, n_even=0)
        stripes = stripes.assign(start=stripes["peak"], end=stripes["peak"])
    lost, extra = (stripes[stripes["change"] == change] for change in ("lost", "extra"))
    extra = extra[extra["n_showing"] >= extra["n_showing"].max() / 2]
    is_covered = _covered(lost, extra)
    gone, replaced = lost[~is_covered], lost[is_covered]
    clauses = []
    if len(gone):
        lacking = gone["n_embryos"] - gone["n_showing"]
        counts = _counts(gone, lacking, gone["n_control"] - gone["n_control_showing"])
        clauses.append(f"lacks {_names(gone)} {counts}")
        if gone["n_even"].iloc[0] > lacking.max() / 2:
            clauses.append(_even_clause(gone.iloc[0]))
    if len(extra):
        counts = _counts(extra, extra["n_showing"], extra["n_control_showing"])
        clause = f"has {_new_domains(extra, is_further=lost.empty)} {counts}"
        if len(replaced):
            clause += f", in place of the control's {_names(replaced).removeprefix('the ')}"
        clauses.append(clause)
    symbol, condition, axis = stripes[["symbol", "condition", "axis"]].iloc[0]
    gene = link(symbol, "conditions", gene=symbol, condition=condition)
    along = ", along the DV axis," if axis == "DV" else ""
    return Sentence(f"{condition}: ", gene, along, f" {'; it '.join(clauses)}.")


def _places(stripes: pd.DataFrame) -> pd.DataFrame:
    """Return the `start` and `end` that the stripes' names give, which are the control's."""
    places = stripes["domain"].str.extract(r" at (?P<start>\d+)(?: to (?P<end>\d+))?%$")
    return places.astype(float).ffill(axis=1)


def _covered(lost: pd.DataFrame, extra: pd.DataFrame) -> Booleans:
    """Mark the lost stripes whose middle lies in a new domain. A row of stripes is told as one."""
    middles = _places(lost).mean(axis=1).to_numpy()[:, None]
    is_within = (middles >= extra["start"].to_numpy()) & (middles <= extra["end"].to_numpy())
    is_covered, is_numbered = is_within.any(axis=1), lost["domain"].str.startswith("stripe ")
    return np.asarray(is_covered | (is_numbered & is_covered[is_numbered].any()))


def _names(stripes: pd.DataFrame) -> str:
    names = list(stripes["domain"])
    if len(names) == 1:
        return str(names[0])
    if all(name.startswith("stripe ") for name in names):
        places = _places(stripes)["start"].dropna()
        where = f" at {_listed([f'{place:.0f}' for place in places])}%" if len(places) else ""
        return f"stripes {_listed(list(stripes['stripe']))}{where}"
    if all(name.startswith(DOMAIN_AT) for name in names):
        return f"the domains at {_listed([name.removeprefix(DOMAIN_AT) for name in names])}"
    return _listed(names)


def _new_domains(extra: pd.DataFrame, is_further: bool) -> str:
    """Name new domains. Beside a loss they may be the lost ones, moved, so none is `further`."""
    places = [
        f"{start:.0f} to {end:.0f}%" if end > start else f"{start:.0f}%"
        for start, end in extra[["start", "end"]].to_numpy()
    ]
    words, where = ["further"] if is_further else [], _listed(places)
    if (height := extra["height"].max()) < DIM:
        words.append("faint")
        where += f" (up to {height:.2f} of the control's height)"
    words = ["a", *words, "domain"] if len(places) == 1 else [*words, "domains"]
    return f"{' '.join(words)} at {where}"


def _even_clause(row: pd.Series) -> str:
    count = f"in {row['n_even']}"
    if row["even_level"] >= ON_LEVEL:
        return f"is on throughout {count}, with no domain"
    if row["even_level"] <= OFF_LEVEL:
        return f"is near the control's background {count}"
    return f"has no domain at all {count}"


def _counts(stripes: pd.DataFrame, own: pd.Series, controls: pd.Series) -> str:
    """Say in how many embryos. Where the stripes differ in that, give the range."""

    def span(counts: pd.Series) -> str:
        low, high = counts.min(), counts.max()
        return f"{low}" if low == high else f"{low} to {high}"

    total, control_total = stripes[["n_embryos", "n_control"]].iloc[0]
    return f"in {span(own)} of {total} embryos (control: {span(controls)} of {control_total})"


def _listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
