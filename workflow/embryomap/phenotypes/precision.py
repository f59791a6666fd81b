"""precision.tsv: how much each boundary varies between embryos, and whether it scales with the egg.

Age and batch are removed first, by the linear model that shifts are tested with.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtrit

from embryomap.arrays import Floats
from embryomap.embryos import EMBRYO_ID
from embryomap.phenotypes.linear_model import CONFIDENCE, Design, age_terms

KEY = ["gene", "symbol", "condition", "axis", "stripe"]
BOUNDARIES = ["start", "peak", "end", "decay_length"]
FIGURES = [
    "mean", "sd", "low", "high", "sd_unadjusted", "slope", "slope_low", "slope_high",
    "slope_if_fixed",
]  # fmt: skip
COLUMNS = [*KEY, "domain", "measure", "n_embryos", "adjusted_for", *FIGURES]
MIN_EMBRYOS = 5
MIN_FREEDOM = 3  # With less, an interval would span more than a factor of six.
SLOPE_UNIT = 100  # A slope is in points for so many µm of the egg's size.


def precision_table(found: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each boundary and condition with enough embryos.

    `found` has each stain's stripes with its `age`, `batch` and `egg_size`, and `counts` is
    stripes.tsv.
    """
    is_usual = counts["expected"] | (counts["n_showing"] > counts["n_embryos"] / 2)
    listed = counts.loc[is_usual & (counts["n_showing"] >= MIN_EMBRYOS), [*KEY, "domain"]]
    by_embryo = listed.merge(found).groupby([*KEY, "domain", EMBRYO_ID], sort=False)
    embryos = by_embryo[[*BOUNDARIES, "age", "egg_size"]].mean().join(by_embryo["batch"].first())
    records = []
    for labels, own in embryos.groupby([*KEY, "domain"], sort=False):
        ages, sizes = own["age"].to_numpy(), own["egg_size"].to_numpy() / SLOPE_UNIT
        batch, has_ages = pd.factorize(own["batch"])[0], np.isfinite(ages).mean() > 0.5
        for measure in BOUNDARIES:
            values = own[measure].to_numpy()
            used = np.isfinite(values + ages if has_ages else values)
            if used.sum() < MIN_EMBRYOS:
                continue
            terms = age_terms(ages[used]) if has_ages else np.empty((used.sum(), 0))
            design = Design(np.zeros(used.sum(), int), batch[used], terms)
            record = dict(zip([*KEY, "domain"], labels, strict=True), measure=measure)
            records.append(
                record | _spread(values[used], design) | _slope(values[used], sizes[used], design)
            )
    table = pd.DataFrame(records, columns=COLUMNS)
    return table.astype(dict.fromkeys(FIGURES, float)).round(3)


def _spread(values: Floats, design: Design) -> dict[str, Any]:
    terms = {"age": design.covariates.shape[1] > 0, "batch": np.ptp(design.batch) > 0}
    record = {
        "n_embryos": len(values),
        "adjusted_for": ", ".join(name for name, is_used in terms.items() if is_used),
        "mean": values.mean(),
        "sd_unadjusted": values.std(ddof=1),
    }
    freedom = round(design.freedom)
    if freedom >= MIN_FREEDOM:
        squares = (design.residuals(values) ** 2).sum()
        tails = np.array([1 - CONFIDENCE, 1 + CONFIDENCE]) / 2
        record["low"], record["high"] = np.sqrt(squares / chdtri(freedom, tails))
        record["sd"] = np.sqrt(squares / freedom)
    return record


def _slope(values: Floats, sizes: Floats, design: Design) -> dict[str, float]:
    """Regress percents on the eggs' sizes. The slope is 0 where a boundary scales with the egg.

    A boundary that keeps its distance in µm from the first tip would have `slope_if_fixed`.
    """
    has_size = np.isfinite(sizes)
    if has_size.sum() < MIN_EMBRYOS:
        return {}
    values, sizes, design = values[has_size], sizes[has_size], design.where(has_size)
    x, y = design.residuals(sizes), design.residuals(values)
    freedom = round(design.freedom) - 1
    if freedom < MIN_FREEDOM or np.allclose(x, 0):
        return {}
    slope = x @ y / (x @ x)
    error = np.sqrt(((y - slope * x) ** 2).sum() / freedom / (x @ x))
    margin = error * stdtrit(freedom, (1 + CONFIDENCE) / 2)
    return {
        "slope": slope,
        "slope_low": slope - margin,
        "slope_high": slope + margin,
        "slope_if_fixed": -values.mean() / sizes.mean(),
    }
