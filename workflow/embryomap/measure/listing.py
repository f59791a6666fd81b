"""images.tsv: every selected row, and what became of it.

Whether a condition's embryos look older or younger than the control's.
"""

from collections.abc import Sequence

import pandas as pd

from embryomap.embryos import count_rows, with_embryo_ids
from embryomap.errors import InputError
from embryomap.io.results.images import (
    AP_PROFILES,
    CONTRADICTED,
    EVERYTHING,
    FAR_FROM_STAGE,
    OUR_COLUMNS,
    UNSURE,
    with_counterstains_marked,
)
from embryomap.io.sheets.samples import EXTRA_PREFIX, SHEET_KEY
from embryomap.patterns import without_unused

LEAST_GAP, ALPHA = 0.75, 0.01
"""A difference counts from this many stages between the means, if a rank test finds it too."""


def age_differences(images: pd.DataFrame, control: str | None) -> dict[str, str]:
    """A clause for each condition that differs. `images` has one dataset's rows of images.tsv."""
    if not control or not {"suggested_stage", "condition"} <= set(images):
        return {}
    embryos = with_embryo_ids(images)[images["status"] == "ok"].sort_values("gene", kind="stable")
    embryos = embryos.drop_duplicates("embryo_id")
    ages = pd.to_numeric(embryos["suggested_stage"], errors="coerce").astype(float)
    embryos = embryos.assign(age=ages).dropna(subset="age")
    usual = embryos[embryos["condition"] == control]
    others = embryos[embryos["condition"] != control].groupby("condition")
    return {str(name): clause for name, own in others if (clause := _difference(own, usual))}


def _difference(own: pd.DataFrame, usual: pd.DataFrame) -> str:
    """Within genes, since a stain can sway the suggestion and the two may not have the same."""
    own, usual = own[own["gene"].isin(usual["gene"])], usual[usual["gene"].isin(own["gene"])]
    if own.empty:
        return ""
    gap = (own["age"] - own["gene"].map(usual.groupby("gene")["age"].mean())).mean()
    centres = pd.concat([own, usual]).groupby("gene")["age"].mean()
    residuals = [side["age"] - side["gene"].map(centres) for side in (own, usual)]
    if abs(gap) < LEAST_GAP or _rank_p(*residuals) > ALPHA:
        return ""
    return (
        f"embryos look {abs(gap):.1f} stages {'older' if gap > 0 else 'younger'} than the "
        "control's, so a difference may be one of age"
    )


def _rank_p(first: "pd.Series[float]", second: "pd.Series[float]") -> float:
    from scipy.stats import mannwhitneyu  # Slow to import.

    return float(mannwhitneyu(first, second).pvalue)


LEADING = [
    "image",
    "gene",
    "symbol",
    "scene",
    "channel",
    "condition",
    "embryo_id",
    "dataset",
    "status",
    "reason",
]
FROM_SAMPLES = [*LEADING[:8], "stage", "view", "exclude"]


def list_images(samples: pd.DataFrame, reviews: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows of a user's matrix have no reviews, and are all accepted."""
    samples = with_embryo_ids(samples)
    table = samples[FROM_SAMPLES].assign(status="ok", reason="")
    if reviews:
        reviewed = pd.concat(reviews).assign(exclude="")
        table = samples[FROM_SAMPLES].merge(reviewed, "left", [*SHEET_KEY, "exclude"])
    excluded = table["exclude"] != ""
    table.loc[excluded, "status"] = "rejected"
    table.loc[excluded, "reason"] = table["exclude"]
    # Embryos that only wait for their orientation need the atlas, in which it is given.
    if not any(table["status"] == "ok") and UNSURE not in set(table.get("orientation", ())):
        raise InputError(_nothing_usable(table))
    table = without_unused(table[LEADING + [c for c in table if c not in (*LEADING, "exclude")]])
    if "corrected" in samples:
        table["corrected"] = samples["corrected"]
        is_turned = table["corrected"].str.contains("flip")
        table.loc[is_turned & (table["oriented_by"] == "sheet"), "oriented_by"] = "correction"
    for column in samples.columns[samples.columns.str.startswith(EXTRA_PREFIX)]:
        name = column.removeprefix(EXTRA_PREFIX)
        table[f"sheet_{name}" if name in OUR_COLUMNS else name] = samples[column]
    return with_counterstains_marked(table)


def _nothing_usable(table: pd.DataFrame) -> str:
    kinds = table.groupby(table["reason"].str.partition(":")[0])
    lines = [
        f'  {len(rows)} like "{rows["image"].iloc[0]}": {rows["reason"].iloc[0]}'
        for _, rows in kinds
    ]
    return "\n".join([f"None of the {len(table)} images can be used.", *lines])


def image_summary(images: pd.DataFrame, control: str | None = None) -> str:
    text = str(count_rows(images))
    if "orientation" not in images:
        return text
    if corrected := sum(map(bool, images.get("corrected", ()))):
        text += f" Corrections apply to {corrected:,}."
    unsure = images["used_for"][images["orientation"] == UNSURE]
    fates = {
        EVERYTHING: "are taken to lie as the others were mounted",
        AP_PROFILES: "serve for AP profiles only",
        "": "are left out until it is given",
    }
    counts = [f"{n:,} {fate}" for use, fate in fates.items() if (n := sum(unsure == use))]
    text += f" The orientation of {len(unsure):,} is unsure: {', '.join(counts)}." * bool(counts)
    if contradicted := images["reason"].str.contains(CONTRADICTED).sum():
        text += f" The given orientation of {contradicted:,} looks wrong: see images.tsv."
    if misstaged := images["reason"].str.contains(FAR_FROM_STAGE).sum():
        text += f" The stated stage of {misstaged:,} looks wrong: see images.tsv."
    for dataset, rows in images.groupby("dataset"):
        for condition, clause in age_differences(rows, control).items():
            text += f" In {dataset}, {condition} {clause}."
    return text
