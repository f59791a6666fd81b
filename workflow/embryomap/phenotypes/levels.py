"""Compare how strongly a gene is stained in a condition and in the control.

Brightness depends on the staining as much as on the gene. So levels are compared only within one
dye, and a difference is a finding only within a batch of embryos that were stained together.
"""

from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.embryos import EMBRYO_ID
from embryomap.phenotypes.difference import contrast
from embryomap.phenotypes.groups import GeneEmbryos
from embryomap.phenotypes.traits import Description

STAIN_SHARE = 0.1  # This brightest share of the places stands for the stain,
BACKGROUND_SHARE = 0.25  # and this dimmest share for the background.
MIN_CONTRAST = 0.3  # A stain with less has no background to go by, so its level is its mean.
LEVEL_FLOOR = 0.01  # As a share of the control's level. An unstained embryo has no logarithm.
SMALLEST_RATIO = 1.1  # A smaller change of level is no finding.

OTHER_DYES = "The conditions share no dye, so levels are not compared."
NO_BATCHES = "No level is a finding until `batch` says which embryos were stained together."
OTHER_BATCHES = "Too few embryos share a batch with the control for a level to be a finding."
NO_REFERENCE = "Too few of these embryos have the reference channel, so the level is as measured."


def log_levels(embryos: GeneEmbryos, described: Description, control: str) -> "pd.Series[float]":
    """Return the log of each embryo's stain above its background, indexed by `embryo_id`."""
    usable = described.is_usable
    # If some embryos have only a profile, all are measured on their profiles.
    values = described.aligned[:, np.isfinite(described.aligned[usable]).all(axis=0)]
    stain, background = np.full((2, len(values)), np.nan)
    for condition in set(embryos.rows["condition"]):
        group = embryos.are(condition) & usable
        if group.any():
            stain[group], background[group] = _stain_and_background(values[group])
    is_control = embryos.are(control) & usable
    top, bottom = np.median(stain[is_control]), np.median(background[is_control])
    levels = stain - background if top - bottom > MIN_CONTRAST * top else values.mean(axis=1)
    # The floor needs a scale that is not zero, even if the control or every embryo is unstained.
    scales = (np.median(levels[is_control]), np.nanmax(levels), 1 / LEVEL_FLOOR)
    floor = LEVEL_FLOOR * abs(next(scale for scale in scales if scale != 0))
    logs = np.where(usable, np.log(np.maximum(levels, floor)), np.nan)
    return pd.Series(logs, embryos.rows[EMBRYO_ID]).groupby(level=0).mean()


def compare_levels(
    rows: pd.DataFrame,
    is_other: Booleans,
    levels: "pd.Series[float]",
    reference: "pd.Series[float] | None",
    alpha: float,
) -> tuple[dict[str, Any], list[str]]:
    """Return the summary's columns about level, and notes. The ratio is of geometric means.

    `rows` has the embryos of the control and of the condition, which `is_other` marks. `levels`
    are the gene's log levels, and `reference` those of a reference gene in the same embryos.
    """
    # An unstained embryo shows no dye, and would read as nothing in any, so it joins the commonest.
    has_dye = rows["dye"] != ""
    dyes = rows["dye"].where(has_dye, next(iter(rows["dye"][has_dye].mode()), ""))
    dye = pd.factorize(dyes)[0]
    if not set(dye[is_other]) & set(dye[~is_other]):
        return {}, [OTHER_DYES]

    logs = rows[EMBRYO_ID].map(levels).to_numpy(float)[:, None]
    notes, is_relative = [], False
    if reference is not None:
        relative = logs - rows[EMBRYO_ID].map(reference).to_numpy(float)[:, None]
        is_relative = contrast(relative, is_other, dye) is not None
        if is_relative:
            logs = relative
        else:
            notes.append(NO_REFERENCE)

    has_batch = (rows["batch"] != "").to_numpy()
    dye_and_batch = pd.factorize(dyes + "\t" + rows["batch"])[0]
    within_batches = contrast(np.where(has_batch[:, None], logs, np.nan), is_other, dye_and_batch)
    found = within_batches or contrast(logs, is_other, dye)
    if found is None:
        return {}, notes
    log_ratio, margin, p = found.difference[0], found.margin()[0], found.p()[0]
    is_clear = p <= alpha and abs(log_ratio) >= np.log(SMALLEST_RATIO)
    if is_clear and not within_batches:
        notes.append(OTHER_BATCHES if has_batch.any() else NO_BATCHES)
    ratio, low, high = np.exp(log_ratio + np.array([0, -margin, margin])).astype(np.float32)
    if ratio < 2 * LEVEL_FLOOR:  # The floor has hidden the spread, so the interval is too narrow.
        low, high = np.float32(0), max(high, np.float32(2 * LEVEL_FLOOR))
    columns = {
        "level_ratio": ratio,
        "level_low": low,
        "level_high": high,
        "level_p": np.float32(p) if within_batches else np.nan,
        "level_differs": bool(within_batches and is_clear),
        "level_relative": is_relative,
    }
    return columns, notes


def _stain_and_background(values: Floats) -> tuple[Floats, Floats]:
    """Return each embryo's mean where the rest of its group is brightest, and where it is dimmest.

    If an embryo chose its own places, its noise would add to its contrast.
    """
    rest = values.sum(axis=0) - values if len(values) > 1 else values
    ranked = np.take_along_axis(values, np.argsort(rest, axis=1, kind="stable"), axis=1)
    brightest = max(round(STAIN_SHARE * values.shape[1]), 1)
    dimmest = max(round(BACKGROUND_SHARE * values.shape[1]), 1)
    return ranked[:, -brightest:].mean(axis=1), ranked[:, :dimmest].mean(axis=1)
