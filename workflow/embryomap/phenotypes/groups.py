"""Each gene's embryos, with what the study says of them.

What a study set out to compare, whether or not its embryos could be used.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.io.sheets.labels import embryo_name
from embryomap.measure.profiles import traces_of
from embryomap.patterns import LISTED, ROW_KEY, Patterns
from embryomap.phenotypes.traits import Stains, seen


def listing_of(patterns: Patterns) -> pd.DataFrame:
    """Accepted rows last."""
    listing = patterns.listing
    listing = listing.reindex(columns=LISTED).astype(object)
    return listing.where(listing.notna(), "").sort_values("status", ascending=False, kind="stable")


def comparisons(listing: pd.DataFrame, control: str) -> list[tuple[str, str, str]]:
    """Gene, symbol and condition of all that the study set out to compare."""
    rows = listing[["gene", "symbol", "condition"]]
    rows = rows[~rows["condition"].isin([control, ""]) & (rows["gene"] != "")]
    return sorted(rows.drop_duplicates(["gene", "condition"]).itertuples(index=False, name=None))


def gene_named(listing: pd.DataFrame, name: str) -> str | None:
    named = listing["gene"][(listing["gene"] == name) | (listing["symbol"] == name)]
    return next(iter(named), None)


def left_out(listing: pd.DataFrame, row: Mapping[str, Any], control: str) -> tuple[int, list[str]]:
    """How many of the condition's embryos are missing, and why a side has none."""
    listed, key = listing[listing["gene"] == row["gene"]], ["image", "scene"]
    notes = []
    for name, condition, count in (
        ("This condition", row["condition"], row["n_embryos"]),
        ("The control", control, row["n_control"]),
    ):
        rows = listed[listed["condition"] == condition].drop_duplicates(key)
        reasons = rows["reason"].str.partition(":")[0] if len(rows) else rows["reason"]
        counts = reasons.replace("", "orientation unsure").value_counts().sort_index()
        why = "; ".join(f"{reason} ({n})" for reason, n in counts.items())
        if not count:
            notes.append(f"{name} has no embryo of this gene" + (f" left: {why}." if why else "."))
    total = len(listed[listed["condition"] == row["condition"]].drop_duplicates(key))
    return max(total - row["n_embryos"], 0), notes


FEWEST_PLACES = 10
"""Of a profile that is worth comparing."""


@dataclass(frozen=True)
class Embryos:
    """`rows` also has `embryo`, `batch` and `dye`. `located` is NaN where the matrix has no row."""

    rows: pd.DataFrame
    stains: Stains
    located: Floats

    def of(self, keep: Booleans) -> "Embryos":
        rows = self.rows[keep].reset_index(drop=True)
        return Embryos(rows, self.stains.of(keep), self.located[keep])

    def are(self, *conditions: str) -> Booleans:
        return self.rows["condition"].isin(conditions).to_numpy()


def embryos_by_gene(
    patterns: Patterns, batch_of: Mapping[str, str] | None = None
) -> Iterator[tuple[str, Embryos]]:
    """Channels that show one gene in one embryo are averaged."""
    traces, key = traces_of(patterns), [*ROW_KEY, "gene"]
    numbered = patterns.rows[key].assign(row=range(len(patterns.rows)))
    rows = traces.rows.reindex(columns=[*key, "scene", "symbol", "condition", "unsure_of"]).fillna(
        ""
    )
    rows = rows.astype(object).merge(numbered, "left", key)
    listed = listing_of(patterns)[[*key, "batch", "dye"]].drop_duplicates(key, keep="last")
    rows = rows.merge(listed, "left", key).fillna({"batch": "", "dye": ""})
    rows["embryo"] = list(map(embryo_name, rows["image"], rows["scene"]))
    if batch_of:
        rows["batch"] = [batch_of.get(name, "") for name in rows["embryo"]]
    profile = traces.profiles.get("AP")
    profile = profile if profile and len(profile.percent) >= FEWEST_PLACES else None
    # Traces are of the whole dataset, of which these patterns may be a part.
    is_kept = rows["row"].notna() | (rows["unsure_of"] != "") & _lacks_map(traces.maps, len(rows))
    is_kept &= seen(profile.values) if profile and len(rows) else True
    for gene, of_gene in rows[is_kept].groupby("gene"):
        embryo = of_gene.groupby(["condition", "embryo"], sort=False).ngroup().to_numpy()
        at, row = of_gene.index.to_numpy(), of_gene["row"].to_numpy(float)
        located = np.full((len(at), len(patterns.locations)), np.nan)
        located[row == row] = patterns.values[row[row == row].astype(int)]
        located = _averaged(located, embryo)
        stains = Stains(
            profile.percent if profile else None,
            _averaged(profile.values[at], embryo) if profile else None,
            None if traces.maps is None else _averaged(traces.maps[at], embryo),
            located if traces.maps is None else None,
            patterns.cells.centres,
        )
        named = of_gene.drop_duplicates(["condition", "embryo"]).reset_index(drop=True)
        yield str(gene), Embryos(named.drop(columns="row"), stains, located)


def _lacks_map(maps: Floats | None, count: int) -> Booleans:
    return np.zeros(count, bool) if maps is None or not count else ~seen(maps)


def _averaged(values: Floats, embryo: np.ndarray) -> Floats:
    if embryo.max() + 1 == len(embryo):
        return values.astype(float)
    return np.array([values[embryo == n].mean(axis=0) for n in range(embryo.max() + 1)], float)
