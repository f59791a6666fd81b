"""images.tsv, which lists every stain of the study and what became of it, and its summary."""

import math
from collections.abc import Sequence

import pandas as pd

from embryomap.embryos import (
    COUNTERSTAIN,
    EMBRYO_ID,
    OK,
    REJECTED,
    count_rows,
    counted,
    with_embryo_ids,
)
from embryomap.errors import InputError
from embryomap.io.results.images import (
    ANOTHER_VIEW,
    AP_PROFILES,
    CONTRADICTED,
    EVERYTHING,
    FAR_FROM_STAGE,
    NAMING_COLUMNS,
    NUMERIC_COLUMNS,
    OUR_COLUMNS,
    REVIEW_COLUMNS,
    UNSURE,
    with_counterstains_marked,
)
from embryomap.io.sheets.samples import EXTRA_PREFIX, SHEET_KEY
from embryomap.patterns import without_unused

FROM_SHEET = [*NAMING_COLUMNS, "stage", "view", "exclude"]
# A condition's embryos are called older or younger if their mean suggested stage differs from the
# control's by this much, and a rank test finds the difference too.
MIN_STAGE_GAP = 0.75
MAX_STAGE_GAP_P = 0.01


def listed_columns(samples: pd.DataFrame) -> list[str]:
    """Return those columns of a study's samples that `list_images` reads."""
    further = [name for name in samples.columns if name.startswith(EXTRA_PREFIX)]
    if "corrected" in samples:
        further.insert(0, "corrected")
    return [*FROM_SHEET, *further]


def list_images(samples: pd.DataFrame, reviews: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return images.tsv: the sheet's rows, joined to their datasets' reviews.

    A row of the sheet is repeated for each embryo in its picture. An excluded row has no
    review, and is rejected for the user's reason. Nor have the rows of a user's matrix, which are
    accepted unless they are excluded.
    """
    columns = listed_columns(samples)
    table = samples[columns].reset_index(drop=True)
    if reviews:
        table = _with_verdicts(table, pd.concat(reviews))
        findings = [name for name in REVIEW_COLUMNS if name not in ("status", "reason")]
    else:
        table = table.assign(status=OK, reason="")
        findings = []
    is_excluded = table["exclude"] != ""
    table.loc[is_excluded, "status"] = REJECTED
    table.loc[is_excluded, "reason"] = table["exclude"]
    if reviews and "corrected" in table:
        is_turned = table["corrected"].str.contains("flip") & (table["oriented_by"] == "sheet")
        table.loc[is_turned, "oriented_by"] = "correction"

    further = columns[len(FROM_SHEET) :]
    table = table[[*NAMING_COLUMNS, "status", "reason", "stage", "view", *findings, *further]]
    return with_counterstains_marked(without_unused(table).rename(columns=_header))


def _with_verdicts(table: pd.DataFrame, reviewed: pd.DataFrame) -> pd.DataFrame:
    """Repeat each row for the embryos that were found in its picture, and add their verdicts."""
    found = reviewed[["picture_id", EMBRYO_ID]].drop_duplicates()
    table = table.merge(found.set_axis([EMBRYO_ID, "found_id"], axis=1), "left", EMBRYO_ID)
    table[EMBRYO_ID] = table["found_id"].where(table["found_id"].notna(), table[EMBRYO_ID])
    key = [*SHEET_KEY, EMBRYO_ID]
    verdicts = reviewed[[*key, *REVIEW_COLUMNS]].assign(exclude="", placed=reviewed["corrected"])
    table = table.merge(verdicts, "left", [*key, "exclude"])
    if "corrected" in table:
        is_placed = table["placed"].notna() & (table["placed"] != "")
        table.loc[is_placed, "corrected"] = table["placed"]
    text = [name for name in REVIEW_COLUMNS if name not in NUMERIC_COLUMNS.split()]
    table[text] = table[text].astype(object).where(table[text].notna(), "")
    return table


def _header(column: str) -> str:
    """Give a column of the user's its own name back, unless that is the name of one of ours."""
    if not column.startswith(EXTRA_PREFIX):
        return column
    name = column.removeprefix(EXTRA_PREFIX)
    return f"sheet_{name}" if name in OUR_COLUMNS else name


def refuse_unnoticed_copies(samples: pd.DataFrame, reviews: Sequence[pd.DataFrame]) -> None:
    """Stop if one gene has the same embryo in two datasets that were reviewed apart.

    Datasets are reviewed together only where their files suggest a copy, so that a change in one
    does not rerun the others. That misses a picture which was saved again in its own format.
    """
    if len(reviews) < 2:
        return
    used = pd.concat(
        [review[[*SHEET_KEY, EMBRYO_ID, "dataset", "appearance"]] for review in reviews]
    )
    genes = samples.loc[samples["exclude"] == "", [*SHEET_KEY, "gene"]].drop_duplicates()
    used = used[used["appearance"] != ""].merge(genes, on=SHEET_KEY)
    repeated = used[used.duplicated(["gene", "appearance"], keep=False)]
    for _, twins in repeated.groupby(["gene", "appearance"]):
        if twins["dataset"].nunique() > 1:
            first, second = twins.drop_duplicates("dataset")[:2].to_dict("records")
            raise InputError(
                f'"{first[EMBRYO_ID]}" ({first["dataset"]}) and "{second[EMBRYO_ID]}" '
                f"({second['dataset']}) have the same pixels, but one embryo cannot be in two "
                "datasets. Remove or exclude the wrong row."
            )


def refuse_if_nothing_is_usable(images: pd.DataFrame) -> None:
    """Stop a study that has no embryo left, and give an example of each reason.

    The run goes on if embryos only wait for their orientation, since that is given in the atlas.
    """
    if any(images["status"] == OK) or UNSURE in set(images.get("orientation", ())):
        return
    rejected = images[images["status"] != COUNTERSTAIN]
    lines = ["No embryo can be used."]
    for _, rows in rejected.groupby(rejected["reason"].str.partition(":")[0]):
        embryos = counted(rows[EMBRYO_ID].nunique(), "embryo")
        lines.append(f'  {embryos} like "{rows[EMBRYO_ID].iloc[0]}": {rows["reason"].iloc[0]}')
    raise InputError("\n".join(lines))


def image_summary(images: pd.DataFrame, control: str | None = None) -> str:
    """Say in a few sentences what was used, and what the user should look at."""
    images = with_embryo_ids(images)
    sentences = [str(count_rows(images))]
    sentences += _losses(images)
    if "orientation" not in images:
        return " ".join(sentences)

    def embryos(rows: "pd.Series[bool]") -> str:
        return counted(images[EMBRYO_ID][rows].nunique(), "embryo")

    if "corrected" in images and any(is_corrected := images["corrected"] != ""):
        sentences.append(f"Corrections apply to {embryos(is_corrected)}.")
    if any(is_unsure := images["orientation"] == UNSURE):
        fates = _fates_of_the_unsure(images[is_unsure])
        sentences.append(f"The orientation of {embryos(is_unsure)} is unsure: {fates}.")
    if any(is_rolled := images["reason"].str.contains(ANOTHER_VIEW)):
        sentences.append(
            f"Maps leave out {embryos(is_rolled)} that seemed to show another side than the rest: "
            "see suggested_view in images.tsv."
        )
    for what, remark in (("given orientation", CONTRADICTED), ("stated stage", FAR_FROM_STAGE)):
        if any(is_wrong := images["reason"].str.contains(remark)):
            sentences.append(f"The {what} of {embryos(is_wrong)} looks wrong: see images.tsv.")
    for dataset, rows in images.groupby("dataset"):
        for condition, clause in age_differences(rows, control).items():
            sentences.append(f"In {dataset}, {condition} {clause}.")
    return " ".join(sentences)


def _losses(images: pd.DataFrame) -> list[str]:
    """Name each dataset, and each condition of the others, that has no embryo left."""
    stains = images[images["status"] != COUNTERSTAIN]
    if not any(stains["status"] == OK):
        return []  # The counts say so.
    lost = {}
    for dataset, rows in stains.groupby("dataset"):
        if not any(rows["status"] == OK):
            lost[f"The dataset {dataset}"] = rows
        elif "condition" in rows:
            where = f" in {dataset}" if stains["dataset"].nunique() > 1 else ""
            for condition, own in rows.groupby("condition"):
                if condition and not any(own["status"] == OK):
                    lost[f"The condition {condition}{where}"] = own
    return [
        f"{name} has no usable embryo, and lost {counted(rows[EMBRYO_ID].nunique(), 'embryo')} "
        f"({'; '.join(rows['reason'].str.partition(':')[0].value_counts().index[:3])})."
        for name, rows in lost.items()
    ]


def _fates_of_the_unsure(unsure: pd.DataFrame) -> str:
    fates = {
        EVERYTHING: "taken to lie as the others were mounted",
        AP_PROFILES: "used for AP profiles only",
        "": "left out until it is given",
    }
    counts = unsure.groupby("used_for")[EMBRYO_ID].nunique()
    return ", ".join(
        f"{counts[use]:,} {'is' if counts[use] == 1 else 'are'} {fate}"
        for use, fate in fates.items()
        if use in counts
    )


def age_differences(images: pd.DataFrame, control: str | None) -> dict[str, str]:
    """Return a clause for each condition whose embryos look older or younger than the control's.

    `images` has one dataset's rows of images.tsv.
    """
    if not control or not {"suggested_stage", "condition"} <= set(images):
        return {}
    used = with_embryo_ids(images)[images["status"] == OK]
    embryos = used.sort_values("gene", kind="stable").drop_duplicates(EMBRYO_ID)
    stages = pd.to_numeric(embryos["suggested_stage"], errors="coerce").astype(float)
    embryos = embryos[["gene", "condition"]].assign(stage=stages).dropna(subset="stage")
    controls = embryos[embryos["condition"] == control]
    clauses = {}
    for name, own in embryos[embryos["condition"] != control].groupby("condition"):
        if gap := _stage_gap(own, controls):
            clauses[str(name)] = (
                f"embryos look {abs(gap):.1f} stages {'older' if gap > 0 else 'younger'} than the "
                "control's, so a difference may be one of age"
            )
    return clauses


def _stage_gap(own: pd.DataFrame, controls: pd.DataFrame) -> float:
    """Return how many stages older a condition's embryos look, or 0 if that is not clear.

    They are compared within genes, since a stain can sway the suggested stage.
    """
    own = own[own["gene"].isin(controls["gene"])]
    controls = controls[controls["gene"].isin(own["gene"])]
    if own.empty:
        return 0
    gap = (own["stage"] - own["gene"].map(controls.groupby("gene")["stage"].mean())).mean()
    if abs(gap) < MIN_STAGE_GAP:
        return 0
    # This is Mann and Whitney's test by the normal approximation. scipy.stats is slow to import.
    both = pd.concat([own, controls])
    ranks = (both["stage"] - both.groupby("gene")["stage"].transform("mean")).rank().to_numpy()
    error = ranks.std(ddof=1) * math.sqrt(1 / len(own) - 1 / len(both))
    z = abs(ranks[: len(own)].mean() - ranks.mean()) / error
    return 0 if math.erfc(z / math.sqrt(2)) > MAX_STAGE_GAP_P else float(gap)
