"""The two tables that everything hangs on: embryos, and the stains that were measured in them.

An embryo is one physical specimen, and is known by its `embryo_id` alone. A stain is one gene
measured in one embryo. Channels and dyes add stains, but never embryos, so they cannot raise n.

Files and sheets hold the two tables joined, with a row for each stain. We call that form `rows`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

EMBRYO_ID = "embryo_id"
OK, REJECTED, COUNTERSTAIN = "ok", "rejected", "counterstain"  # The values of `status`.

# These describe a stain, even where all the stains of an embryo happen to agree on them.
STAIN_COLUMNS = (
    "gene",
    "symbol",
    "channel",
    "dye",
    "measure",
    "measured_channel",
    "saturated",
    "n_images",
)
# Both tables have these: a stain has a file and a fate of its own, and so has its embryo.
SHARED_COLUMNS = ("image", "scene", "status", "reason")
FIRST_COLUMNS = ("image", "gene", "scene", "channel", "condition", EMBRYO_ID, "symbol")


def embryo_id(image: str, scene: str = "", number: int = 0) -> str:
    """Return the name of an embryo, such as `eve_3.jpg` or `slide2.lif [Series004]`.

    `image` and `scene` name the picture that the embryo is outlined in, as the sheet spells them.
    Where the picture holds several embryos, `number` counts them from 1: `slide.png #7`.
    """
    name = f"{image} [{scene}]" if scene else image
    return f"{name} #{number}" if number else name


def with_embryo_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with an `embryo_id` column. Without one, each picture is one embryo."""
    if EMBRYO_ID in rows:
        return rows
    images = rows["image"] if "image" in rows else [f"row {n + 1}" for n in range(len(rows))]
    scenes = rows["scene"] if "scene" in rows else [""] * len(rows)
    ids = pd.Series(list(map(embryo_id, images, scenes)), rows.index, dtype=object)
    return rows.assign(embryo_id=ids)


@dataclass(frozen=True, repr=False)
class EmbryoTables:
    """Embryos and their stains. Subclasses add arrays that have a row for each stain.

    Attributes
    ----------
    embryos
        A row for each embryo that has a stain in `stains`, indexed by `embryo_id`. It says where
        the embryo is, what the user's sheet says of it, and what was found. Its length is n.
    stains
        A row for each gene measured in an embryo, with that embryo's `embryo_id`. A column of
        `embryos` is repeated here only if it differs between the stains of one embryo.
    """

    embryos: pd.DataFrame
    stains: pd.DataFrame

    @classmethod
    def from_rows(cls, rows: pd.DataFrame, *arrays: Any, **others: Any) -> Self:
        """Build it from one table with a row for each stain, followed by the other fields."""
        return cls(*split_rows(rows), *arrays, **others)

    def with_rows(self, rows: pd.DataFrame, **changes: Any) -> Self:
        """Return a copy whose two tables are made from `rows`, with any other fields changed."""
        embryos, stains = split_rows(rows)
        return replace(self, embryos=embryos, stains=stains, **changes)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The two tables joined: each stain, with all that is known of its embryo."""
        further = self.embryos.drop(columns=list(self.stains), errors="ignore")
        rows = self.stains.join(further, on=EMBRYO_ID)
        first = [name for name in FIRST_COLUMNS if name in rows]
        return rows[first + [name for name in rows.columns if name not in first]].copy()

    def _keeping(self, keep: Any, **changes: Any) -> Self:
        """Return a copy with the stains that the mask `keep` marks, and only their embryos."""
        stains = self.stains[keep].reset_index(drop=True)
        embryos = self.embryos[self.embryos.index.isin(stains[EMBRYO_ID])]
        return replace(self, embryos=embryos, stains=stains, **changes)


def split_rows(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a table with a row for each stain into (embryos, stains). Joining them gives it back.

    Every column that is not a stain's by nature goes to the embryos, so a new column needs no code.
    An embryo takes the value that its stains agree on. Empty cells do not count as disagreement,
    since people often state an embryo's age on one of its rows only.
    """
    rows = with_embryo_ids(rows).reset_index(drop=True)
    ids = rows[EMBRYO_ID]
    facts = rows.drop(columns=list(STAIN_COLUMNS), errors="ignore").set_index(EMBRYO_ID)
    embryos = facts[~facts.index.duplicated()].copy()
    varying = []
    if len(embryos) < len(rows):
        for name, column in facts.items():
            if column.groupby(level=0, sort=False).nunique(dropna=False).max() > 1:
                varying.append(name)
                if name not in SHARED_COLUMNS:
                    embryos[name] = _agreed_value(column)
    own = {*STAIN_COLUMNS, *SHARED_COLUMNS, *varying}
    stains = rows[[name for name in rows.columns if name in own]].copy()
    stains.insert(0, EMBRYO_ID, ids)
    return embryos, stains


def _agreed_value(column: pd.Series) -> pd.Series:
    """Return each embryo's one stated value. It is empty where none or several are stated."""
    stated = column.mask(column.eq("")).groupby(level=0, sort=False)
    agreed = stated.first().where(stated.nunique() == 1)
    if pd.api.types.is_numeric_dtype(column):
        return agreed
    return agreed.astype(object).where(agreed.notna(), "")


def embryo_table(images: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each embryo of images.tsv, used or not, indexed by `embryo_id`.

    An embryo is `ok` if any of its stains is, and is then described by those stains alone.
    `n_stains` and `measured_genes` tell which they are. A picture of a counterstain alone is no
    embryo of the study.
    """
    stains = images[images["status"] != COUNTERSTAIN]
    is_used = stains["status"] == OK
    embryos, _ = split_rows(stains[is_used == is_used.groupby(stains[EMBRYO_ID]).transform("any")])
    symbols: dict[str, list[str]] = {name: [] for name in embryos.index}
    for name, symbol in images.loc[images["status"] == OK, [EMBRYO_ID, "symbol"]].to_numpy():
        symbols[name].append(symbol)
    after_reason = list(embryos.columns).index("reason") + 1
    embryos.insert(after_reason, "n_stains", [len(own) for own in symbols.values()])
    embryos.insert(after_reason + 1, "measured_genes", [", ".join(own) for own in symbols.values()])
    return embryos


@dataclass(frozen=True)
class Counts:
    """How many embryos, stains and files a study, a dataset or a group has.

    `embryos`, `stains` and `genes` count those that were used. An embryo is rejected if none of
    its stains was used. Counterstains are counted apart, as neither stains nor rejections.
    `files` counts all that the sheet lists, and is 0 for a matrix.
    """

    embryos: int
    stains: int
    genes: int
    rejected_embryos: int
    rejected_stains: int
    counterstains: int
    files: int

    def __str__(self) -> str:
        """Return whole sentences, in which each number names what it counts."""
        used = f"{counted(self.embryos, 'embryo')} {_was(self.embryos)} used"
        if self.files:
            used += f" from {counted(self.files, 'file')}"
        sentences = [
            f"{used}, with {counted(self.stains, 'stain')} of {counted(self.genes, 'gene')}."
        ]
        if self.rejected_stains == self.rejected_embryos > 0:
            rejected = self.rejected_embryos
            sentences.append(f"{counted(rejected, 'embryo')} {_was(rejected)} rejected.")
        elif self.rejected_stains:
            stains = f"{counted(self.rejected_stains, 'stain')} {_was(self.rejected_stains)}"
            embryos = (
                counted(self.rejected_embryos, "embryo") if self.rejected_embryos else "no embryo"
            )
            sentences.append(f"{stains} rejected, which left {embryos} without any.")
        return " ".join(sentences)


def count_rows(rows: pd.DataFrame) -> Counts:
    """Count the embryos, stains and files in any part of images.tsv, or in `Patterns.rows`."""
    rows = with_embryo_ids(rows)
    status = rows["status"] if "status" in rows else pd.Series(OK, rows.index)
    used = rows[status == OK]
    is_from_files = "orientation" in rows  # The rows of a user's matrix are never oriented.
    return Counts(
        embryos=used[EMBRYO_ID].nunique(),
        stains=len(used),
        genes=used["gene"].nunique(),
        rejected_embryos=rows[EMBRYO_ID][status != COUNTERSTAIN].nunique()
        - used[EMBRYO_ID].nunique(),
        rejected_stains=int((status == REJECTED).sum()),
        counterstains=int((status == COUNTERSTAIN).sum()),
        files=rows["image"].nunique() if is_from_files else 0,
    )


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 embryo" or "1,200 stains"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _was(count: int) -> str:
    return "was" if count == 1 else "were"
