"""Measure each stain's level and extent, and compare the levels of two conditions.

The level is the brightness where the gene is expressed, above the background. The extent is the
share of the embryo that is at least half that bright. So a domain that narrows keeps its level, and
one that fades keeps its extent.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.phenotypes.experiment import Facts, share_rescued
from embryomap.phenotypes.traits import Measurements, evenly_sampled

# A stain's top and floor are the medians of the places within this share of its range from either
# end. The search for them starts at these quantiles, so that a speck is not taken for the stain.
END_SHARE = 0.25
FIRST_QUANTILES = (0.05, 0.98)
ROUNDS = 3
EDGE_RAMP = 0.3  # Over this share of the level, a place goes from counting as off to on.

MIN_CONTRAST = 0.3  # If no group's floor lies this far below its top, none shows the background.
# An embryo has no unstained part if three quarters of it pass this share of its top.
FILLED_SHARE = 0.6
LEVEL_FLOOR = 0.01  # As a share of the brighter group's level. Zero has no logarithm.
FAINT_LEVEL = 0.2  # The same. A group that is dimmer is near background, and has no extent.
SMALLEST_RATIO = 1.1  # A smaller change of level or of extent is no finding.
EXTENT_BIAS_PER_NOISE = 1.5  # The noise is the spread below the floor, as a share of the level.

OTHER_DYES = "The conditions share no dye, so levels are not compared."
NO_REFERENCE = "Too few of these embryos have the reference channel, so the level is as measured."


@dataclass(frozen=True)
class Brightness:
    """How bright each embryo of one gene is. All is NaN in an embryo that shows too little."""

    ranked: Floats  # (embryos, places) in rising order. Each place stands for the same area.
    floor: Floats
    top: Floats

    @classmethod
    def of(cls, measured: Measurements) -> "Brightness":
        ranked = np.sort(evenly_sampled(measured), axis=1)
        ends = np.full((len(ranked), 2), np.nan)
        for embryo in np.flatnonzero(np.isfinite(ranked).all(axis=1)):
            ends[embryo] = _floor_and_top(ranked[embryo])
        return cls(ranked, *ends.T)

    def where(self, keep: Booleans) -> "Brightness":
        return Brightness(self.ranked[keep], self.floor[keep], self.top[keep])

    def level_and_extent(self, facts: Facts) -> tuple[Floats, Floats]:
        """Return each embryo's level, and its extent in percent, among the compared conditions."""
        is_known = np.isfinite(self.top)
        groups = [is_known & (facts.condition == name) for name in set(facts.condition[is_known])]
        if not groups:
            return self.top, self.top
        background = self._background(groups, facts)
        level = self.top - background
        usual = [np.median(level[group]) for group in groups]
        scale = max(usual) if max(usual) > 0 else 1.0
        # A place near half the level counts in part, so that a coarse grid makes no steps.
        share = (self.ranked - background[:, None]) / np.maximum(level, LEVEL_FLOOR * scale)[
            :, None
        ]
        is_on = np.clip((share - 0.5) / EDGE_RAMP + 0.5, 0, 1)
        extent = 100 * np.maximum(is_on.sum(axis=1), 1) / is_on.shape[1]
        has_extent = is_known & (min(usual) >= FAINT_LEVEL * scale)
        return np.maximum(level, LEVEL_FLOOR * scale), np.where(has_extent, extent, np.nan)

    def smallest_extent_change(self, level: Floats, is_other: Booleans) -> float:
        """Return the smallest change in the extent's logarithm that matters.

        Noise lifts parts of a shallow flank over half the level, so a noisy group needs more.
        """
        dimmest = self.ranked[:, round(FIRST_QUANTILES[0] * (self.ranked.shape[1] - 1))]
        noise = pd.Series((self.floor - dimmest) / level).groupby(is_other).median().max()
        return float(np.fmax(np.log(SMALLEST_RATIO), EXTENT_BIAS_PER_NOISE * noise))

    def _background(self, groups: list[Booleans], facts: Facts) -> Floats:
        """Return each embryo's own floor or, if it is stained all over, that of its batch.

        A batch's background is the floor of its dimmest group. A gene that is on everywhere in
        every group shows none, and is measured from zero.
        """
        of_batch = np.zeros(len(self.top))
        ends = [(np.median(self.floor[group]), np.median(self.top[group])) for group in groups]
        if any(top - floor > MIN_CONTRAST * top for floor, top in ends):
            of_batch[:] = min(floor for floor, _ in ends)
            for batch in set(facts.batch):
                parts = [group & (facts.batch == batch) for group in groups]
                if all(part.any() for part in parts):
                    floors = [np.median(self.floor[part]) for part in parts]
                    of_batch[facts.batch == batch] = min(floors)
        quartile = self.ranked[:, self.ranked.shape[1] // 4]
        is_filled = quartile - of_batch > FILLED_SHARE * (self.top - of_batch)
        return np.where(is_filled, of_batch, self.floor)


def compare_levels(
    facts: Facts, names: list[str], level: Floats, reference: Floats | None, alpha: float
) -> tuple[dict[str, Any], list[str]]:
    """Return the summary's columns about level, and notes. The ratio is of geometric means.

    `names` ends with what is compared with, and the condition. For a rescue it starts with the
    control. `reference` has the level of a reference gene in the same embryos.
    """

    def groups(values: Floats) -> list[Booleans]:
        return [facts.are(name) & np.isfinite(values) for name in names]

    if set(facts.dye[facts.are(names[-1])]).isdisjoint(facts.dye[facts.are(names[-2])]):
        return {}, [OTHER_DYES]
    logs, notes, is_relative = np.log(level), [], False
    if reference is not None:
        relative = logs - np.log(reference)
        is_relative = facts.brightness_model(groups(relative)[-2:]).design is not None
        if is_relative:
            logs = relative
        else:
            notes.append(NO_REFERENCE)
    model = facts.brightness_model(groups(logs)[-2:])
    if model.design is None:
        return {}, notes

    found = model.contrast(logs)
    log_ratio, margin, p = found.difference[0], found.margin()[0], found.p()[0]
    is_clear = p <= alpha and abs(log_ratio) >= np.log(SMALLEST_RATIO)
    if is_clear and model.is_confounded:
        notes.append(model.notes[-1])
    ratio, low, high = np.exp(log_ratio + np.array([0, -margin, margin])).astype(np.float32)
    if ratio < 2 * LEVEL_FLOOR:  # The floor has hidden the spread, so the interval is too narrow.
        low, high = np.float32(0), max(high, np.float32(2 * LEVEL_FLOOR))
    columns = {
        "level_ratio": ratio,
        "level_low": low,
        "level_high": high,
        "level_p": np.nan if model.is_confounded else np.float32(p),
        "level_differs": bool(is_clear and not model.is_confounded),
        "level_relative": is_relative,
        "level_n_embryos": model.counts[1],
        "level_n_control": model.counts[0],
        "level_n_batches": len(set(facts.batch[model.used]) - {""}),
    }
    if len(names) == 3:
        of_three = facts.brightness_model(groups(logs), (1, -1, 0))
        if not of_three.is_confounded:
            # Half of a lost level is back at half the brightness, so this is not in logarithms.
            shares = np.round(share_rescued(of_three, np.exp(logs)), 3)
            keys = ("level_rescued", "level_rescued_low", "level_rescued_high")
            columns |= zip(keys, shares, strict=True)
    return columns, notes


def _floor_and_top(ranked: Floats) -> tuple[float, float]:
    """Return the usual value of the dimmest places and of the brightest, whatever their areas."""
    floor, top = (ranked[round(share * (len(ranked) - 1))] for share in FIRST_QUANTILES)
    for _ in range(ROUNDS):
        reach = END_SHARE * (top - floor)
        dim, bright = ranked[ranked <= floor + reach], ranked[ranked >= top - reach]
        floor, top = dim[len(dim) // 2], bright[len(bright) // 2]
    return floor, top
