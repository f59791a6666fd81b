"""Gather a dataset's measured chunks into its matrix and its traces.

This is the first step that sees all of a dataset's values, so it also refuses a dataset whose
stains were measured on scales that do not compare.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.embryos import EMBRYO_ID, counted
from embryomap.errors import InputError
from embryomap.imaging.kinds import FLUORESCENT
from embryomap.imaging.picture import EIGHT_BITS
from embryomap.io.results.images import AP_PROFILES, EVERYTHING
from embryomap.measure.profiles import percents
from embryomap.patterns import (
    AUTO,
    CORTEX,
    MIDLINE,
    OPTIONAL_COLUMNS,
    ROW_COLUMNS,
    ROW_KEY,
    SIDES,
    Patterns,
    Profile,
    Traces,
)
from embryomap.settings import ProfileSettings

DESCRIBING = [*ROW_COLUMNS, "symbol", "unsure_of"]  # What Patterns say of each stain by themselves.


def gather(
    listing: pd.DataFrame,
    chunks: Iterable[Mapping[str, Any]],
    locations: list[str],
    dataset: str,
    band: str | None = ProfileSettings.band,
) -> Patterns:
    """Return a dataset's Patterns, from its rows of images.tsv and the output of `measure_chunk`.

    The matrix has the stains that are `used_for` everything, in the order of `listing`. The traces
    also have those that serve for AP profiles only. Without a `band` there are no traces.
    """
    listing = listing.assign(**{name: "" for name in OPTIONAL_COLUMNS if name not in listing})
    accepted = listing[listing["used_for"].isin([EVERYTHING, AP_PROFILES])]
    accepted = accepted[[*DESCRIBING, "used_for"]]
    chunks = [chunk for chunk in chunks if len(chunk[EMBRYO_ID])]
    if not chunks:
        rows = accepted[DESCRIBING][:0]
        traces = _gather_traces(rows, {}, band) if band else None
        values = np.zeros((0, len(locations)), np.float32)
        return Patterns.from_rows(rows, locations, values, traces=traces)

    columns = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    measured = pd.DataFrame({name: column for name, column in columns.items() if column.ndim == 1})
    rows = accepted.merge(measured.reset_index(names="position"), on=ROW_KEY)
    refuse_confounded_dyes(rows, dataset)
    _refuse_mixed_measures(rows, dataset)
    _refuse_mixed_ranges(rows, dataset)

    arrays = {name: column[rows["position"]] for name, column in columns.items() if column.ndim > 1}
    # Alone, a grey picture is the gene's own channel. Among merges it is the bare counterstain.
    is_bare = rows["lacks_its_colour"] & rows.groupby("gene")["is_on_grey"].transform("any")
    for values in arrays.values():
        values[is_bare] *= 0
    traces = _gather_traces(rows, arrays, band) if band else None
    in_matrix = (rows["used_for"] == EVERYTHING).to_numpy()
    values = arrays["values"][in_matrix].astype(np.float32)
    return Patterns.from_rows(rows[DESCRIBING][in_matrix], locations, values, traces=traces)


def _gather_traces(rows: pd.DataFrame, arrays: Mapping[str, Floats], band: str) -> Traces:
    """Make Traces from the measured rows, and the arrays that `trace_stain` gave for them."""
    # Each of an embryo's files shows its tips a little differently, but it has one length.
    sizes = rows.reindex(columns=["length_um", "height_um"]).groupby(rows[EMBRYO_ID])
    described = rows[DESCRIBING].join(sizes.transform("median").round(1))
    if rows.empty:
        return Traces.from_rows(described, {})
    if band == AUTO:
        # All embryos take one band, or conditions might differ by where they were read.
        are_sections = rows.groupby(EMBRYO_ID)["is_section"].any().mean() > 0.5
        band = CORTEX if are_sections else MIDLINE
    knows_dorsal = (rows["used_for"] == EVERYTHING).to_numpy()

    def where_dorsal_is_known(name: str) -> Floats:
        values = arrays[name].copy()
        values[~knows_dorsal] = np.nan
        return values

    sides = {} if band == MIDLINE else {side: where_dorsal_is_known(side) for side in SIDES}
    if band == MIDLINE:
        along = arrays[MIDLINE]
    elif band == CORTEX:
        along = (arrays["dorsal"] + arrays["ventral"]) / 2  # Either way up, this is the same.
    else:
        along = sides[band]
    profiles = _as_profiles({"AP": along, "DV": where_dorsal_is_known("DV")})
    maps = where_dorsal_is_known("map") if "map" in arrays else None
    return Traces.from_rows(described, profiles, maps, band, _as_profiles(sides))


def _as_profiles(arrays: Mapping[str, Floats]) -> dict[str, Profile]:
    return {name: Profile(percents(values.shape[1]), values) for name, values in arrays.items()}


def refuse_confounded_dyes(rows: pd.DataFrame, dataset: str) -> None:
    """Stop if the conditions of a gene share no dye.

    Dyes saturate differently, so one that a condition has to itself could pass for a phenotype.
    An unstained embryo has no `seen_dye`, and reads as nothing in any dye.
    """
    stained = rows[rows["seen_dye"] != ""]
    if stained["seen_dye"].nunique() < 2:
        return
    for symbol, of_gene in stained.groupby("symbol"):
        dyes = {str(name): set(own) for name, own in of_gene.groupby("condition")["seen_dye"]}
        if not set.intersection(*dyes.values()):
            listing = "; ".join(f"{name}: {', '.join(sorted(used))}" for name, used in dyes.items())
            raise InputError(
                f"In the dataset {dataset}, the conditions of {symbol} share no dye ({listing}), "
                "so a difference of dye would pass for one of expression. Analyse them "
                "separately, or state the dye in the sheet if it was misread."
            )


def _refuse_mixed_measures(rows: pd.DataFrame, dataset: str) -> None:
    if rows["measure"].nunique() < 2:
        return
    kinds = [
        f'{counted(own.nunique(), f"{kind} embryo")} (such as "{own.iloc[0]}")'
        for kind, own in rows.groupby("kind")[EMBRYO_ID]
    ]
    raise InputError(
        f"The dataset {dataset} mixes kinds of image whose scales do not compare: "
        f"{' and '.join(kinds)}. Analyse them separately, or set imaging.measure to darkness "
        "to measure all of them alike."
    )


def _refuse_mixed_ranges(rows: pd.DataFrame, dataset: str) -> None:
    """Stop if deep fluorescent files differ in range, and we had to assume the range of some.

    A 12-bit file would read 16 times as high as its own export to a plain 16-bit TIFF.
    """
    is_deep = (rows["camera_range"] > EIGHT_BITS.top) | rows["range_is_assumed"]
    deep = rows[(rows["kind"] == FLUORESCENT) & is_deep]
    if deep["range_is_assumed"].any() and deep["camera_range"].nunique() > 1:
        ranges = [
            f'{counted(images.nunique(), "file")} up to {top} (such as "{images.iloc[0]}")'
            for top, images in deep.groupby("camera_range")["image"]
        ]
        raise InputError(
            f"The fluorescent files of the dataset {dataset} have different ranges, and some do "
            f"not state theirs, so their values may not compare: {' and '.join(ranges)}. "
            "Set imaging.camera_bits to the camera's depth, or analyse them separately."
        )
