"""Assemble a dataset's matrix.

What may be compared between the dyes of a dataset.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from embryomap.embryos import with_embryo_ids
from embryomap.errors import InputError
from embryomap.imaging.kinds import FLUORESCENT
from embryomap.imaging.picture import EIGHT_BITS
from embryomap.io.results.images import AP_PROFILES, EVERYTHING
from embryomap.io.sheets.samples import SHEET_KEY
from embryomap.measure.profiles import gather_traces
from embryomap.patterns import ROW_COLUMNS, Patterns


def refuse_confounded_dyes(rows: pd.DataFrame, dataset: str) -> None:
    """Dyes saturate differently, so one that a condition has to itself could pass for a phenotype.

    `seen_dye` is empty for an unstained embryo, which reads as nothing in any dye.
    """
    stained = rows[rows["seen_dye"] != ""]
    if stained["seen_dye"].nunique() < 2:
        return
    for symbol, of_gene in stained.groupby("symbol"):
        dyes = {str(name): set(of["seen_dye"]) for name, of in of_gene.groupby("condition")}
        if not set.intersection(*dyes.values()):
            listing = "; ".join(f"{name}: {', '.join(sorted(used))}" for name, used in dyes.items())
            raise InputError(
                f"In the dataset {dataset}, the conditions of {symbol} share no dye ({listing}), "
                "so a difference of dye would pass for one of expression. Analyse them "
                "separately, or state the dye in the sheet if it was misread."
            )


def gather(
    samples: pd.DataFrame,
    batches: Iterable[Mapping[str, Any]],
    locations: list[str],
    dataset: str,
    review: pd.DataFrame,
    band: str | None = None,
) -> Patterns:
    """The measured rows that the review accepts for maps, in the order of `samples`.

    With a `band`, also the traces of those that it accepts for profiles.
    """
    samples = with_embryo_ids(samples)
    batches = [batch for batch in batches if len(batch["image"])]
    if not batches:
        traces = gather_traces(samples[:0], {}, band) if band else None
        values = np.zeros((0, len(locations)), np.float32)
        return Patterns.from_rows(samples[:0], locations, values, traces=traces)
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    measured = pd.DataFrame({name: column for name, column in columns.items() if column.ndim == 1})
    accepted = review[review["used_for"].isin([EVERYTHING, AP_PROFILES])]
    rows = samples.merge(measured.reset_index(names="row"), on=SHEET_KEY).merge(
        accepted[[*SHEET_KEY, "unsure_of", "used_for"]], on=SHEET_KEY
    )
    refuse_confounded_dyes(rows, dataset)
    _refuse_mixed_measures(rows, dataset)
    _refuse_mixed_ranges(rows, dataset)
    arrays = {name: column[rows["row"]] for name, column in columns.items() if column.ndim > 1}
    traces = gather_traces(rows, arrays, band) if band else None
    described = rows[[*ROW_COLUMNS, "symbol", "unsure_of"]]
    patterns = Patterns.from_rows(
        described, locations, arrays["values"].astype(np.float32), traces=traces
    )
    return patterns.where(rows["used_for"] == EVERYTHING)


def _refuse_mixed_measures(rows: pd.DataFrame, dataset: str) -> None:
    if rows["measure"].nunique() > 1:
        kinds = [
            f'{len(images)} {kind} (such as "{images.iloc[0]}")'
            for kind, images in rows.groupby("kind")["image"]
        ]
        raise InputError(
            f"The dataset {dataset} mixes kinds of image whose scales do not compare: "
            f"{' and '.join(kinds)}. Analyse them separately, or set imaging.measure to darkness "
            "to measure all of them alike."
        )


def _refuse_mixed_ranges(rows: pd.DataFrame, dataset: str) -> None:
    """A 12-bit file would read 16 times as high as its own export to a plain 16-bit TIFF."""
    is_deep = (rows["camera_range"] > EIGHT_BITS.top) | rows["range_is_assumed"]
    deep = rows[(rows["kind"] == FLUORESCENT) & is_deep]
    if deep["range_is_assumed"].any() and deep["camera_range"].nunique() > 1:
        ranges = [
            f'{images.nunique()} up to {top} (such as "{images.iloc[0]}")'
            for top, images in deep.groupby("camera_range")["image"]
        ]
        raise InputError(
            f"The fluorescent files of the dataset {dataset} have different ranges, and some do "
            f"not state theirs, so their values may not compare: {' and '.join(ranges)}. "
            "Set imaging.camera_bits to the camera's depth, or analyse them separately."
        )
