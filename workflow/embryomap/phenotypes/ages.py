"""Find the embryos' ages: in the study's own column, or in the patterns of its clock genes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from embryomap.embryos import EMBRYO_ID
from embryomap.errors import InputError
from embryomap.patterns import Traces

EMBRYO_KEY = ["condition", EMBRYO_ID]  # A matrix may reuse a name in another condition.
# A header stands in for `age` if its other words are all among these.
AGE_WORDS = (
    "age embryo estimated in into at of after fixation ael nc cycle "
    "s sec seconds m min mins minute minutes h hr hrs hour hours hpf um µm μm"
)
NOT_STATED = {"", "na", "n/a", "nan", "nd", "n.d.", "none", "unknown", "?", "-"}
NUMBER_AND_UNIT = r"^([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\W\d]*)$"
CLOCK_COMPONENTS = 2  # One does not do, since a pattern both moves and sharpens.


def age_column(rows: pd.DataFrame) -> str | None:
    """Return the column that holds ages: `age`, or else one such as `age_min` or `Age (h)`.

    A column without a single number, such as one of "early" and "late", holds none.
    """
    found = []
    for header in map(str, rows.columns):
        words = set(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower()))
        is_named_so = "age" in words and words <= set(AGE_WORDS.split())
        if is_named_so and _as_text(rows[header]).str.match(NUMBER_AND_UNIT).any():
            found.append(header)
    if len(found) > 1 and "age" not in found:
        raise InputError(
            f'The columns "{found[0]}" and "{found[1]}" could each be the age. Rename one to "age".'
        )
    return "age" if "age" in found else next(iter(found), None)


def ages_of(rows: pd.DataFrame) -> "pd.Series[float]":
    """Return the age of each row's embryo, which is NaN where none is stated."""
    column = age_column(rows)
    return numbers_in(rows, column) if column else pd.Series(np.nan, rows.index)


def numbers_in(rows: pd.DataFrame, column: str) -> "pd.Series[float]":
    """Return a column as numbers. A number on one row of an embryo holds for its other rows."""
    text = _as_text(rows[column])
    parts = text.str.extract(NUMBER_AND_UNIT)
    unread = text[parts[0].isna() & ~text.isin(NOT_STATED)]
    if len(unread):
        raise InputError(
            f'The column "{column}" is adjusted for, so it must hold numbers, but the embryo '
            f'"{rows[EMBRYO_ID][unread.index[0]]}" has "{unread.iloc[0]}". Give a number, or '
            f'leave the cell empty. If the column is only a note, rename it to "note: {column}".'
        )
    units = sorted(set(parts[1].dropna()) - {""})
    if len(units) > 1:
        raise InputError(f'The column "{column}" mixes {" and ".join(units)}. Use one unit.')
    numbers = parts[0].str.replace(",", ".").astype(float)
    of_embryo = numbers.groupby([rows[name] for name in EMBRYO_KEY]).transform("first")
    return numbers.fillna(of_embryo)


def clock_readings(traces: Traces, genes: Sequence[str]) -> pd.DataFrame:
    """Return the leading principal components of these genes' AP profiles, by EMBRYO_KEY.

    Only embryos that have all the genes get a row. Gain and background say nothing of age, so each
    profile is standardised first.
    """
    if "AP" not in traces.profiles:
        raise InputError("conditions.clock_genes needs profiles, but the matrix has no positions.")
    index = pd.MultiIndex.from_frame(traces.rows[EMBRYO_KEY])
    profiles = pd.DataFrame(traces.profiles["AP"].values, index, dtype=float)
    parts = []
    for gene in genes:
        own = profiles[(traces.rows["gene"] == gene).to_numpy()].dropna(how="all")
        own = own.loc[:, own.notna().mean() > 0.9].interpolate(axis=1, limit_direction="both")
        own = own.groupby(level=EMBRYO_KEY).mean()
        parts.append(own.sub(own.mean(axis=1), axis=0).div(own.std(axis=1), axis=0))
    joined = pd.concat(parts, axis=1, join="inner").dropna()
    scores = np.linalg.svd(joined - joined.mean(), full_matrices=False).U[:, :CLOCK_COMPONENTS]
    return pd.DataFrame(scores, joined.index).reindex(columns=range(CLOCK_COMPONENTS))


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype(str).where(column.notna(), "").str.strip().str.lower()
