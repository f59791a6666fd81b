"""Say in sentences which stripes a condition has lost or gained."""

import pandas as pd

from embryomap.atlas.section import Sentence, link

MAX_SENTENCES = 6
MAX_CLAUSES = 2  # In one sentence.


def stripe_findings(stripes: pd.DataFrame) -> list[str]:
    """Return sentences about the lost and extra stripes in stripes.tsv, the surest first."""
    changed = stripes[stripes["change"] != ""].sort_values("p", kind="stable")
    groups = [group for _, group in changed.groupby(["condition", "symbol", "axis"], sort=False)]
    sentences = [_change_sentence(group.sort_index()) for group in groups[:MAX_SENTENCES]]
    if len(groups) > MAX_SENTENCES:
        sentences.append("stripes.tsv has more lost or extra stripes.")
    return sentences


def _change_sentence(stripes: pd.DataFrame) -> str:
    """Tell the lost and extra stripes of one gene. Those with the same counts share a clause."""
    key = ["change", "n_showing", "n_embryos", "n_control_showing", "n_control"]
    clauses = []
    for _, alike in stripes.groupby(key, sort=False):
        change, showing, embryos, controls_showing, controls = alike[key].iloc[0]
        names = f"{'stripes' if len(alike) > 1 else 'stripe'} {', '.join(alike['stripe'])}"
        if change == "lost":
            what = f"lacks {names} in {embryos - showing} of {embryos} embryos"
            clauses.append(f"{what} (control: {controls - controls_showing} of {controls})")
        else:
            places = ", ".join(f"{peak:.0f}%" for peak in alike["peak"])
            what = f"gains {names} at {places} in {showing} of {embryos} embryos"
            clauses.append(f"{what} (control: {controls_showing} of {controls})")
    if len(clauses) > MAX_CLAUSES:
        clauses = [*clauses[:MAX_CLAUSES], "and more, in stripes.tsv"]
    symbol, condition, axis = stripes[["symbol", "condition", "axis"]].iloc[0]
    gene = link(symbol, "conditions", gene=symbol, condition=condition)
    return Sentence(
        f"{condition}: ", gene, " DV" if axis == "DV" else "", f" {'; '.join(clauses)}."
    )
