"""The conditions' section of the atlas: each comparison with the control, and each gene's stripes.

A study without conditions has only the stripes, which appear on the genes' pages.
"""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers
from embryomap.atlas.section import DatasetAtlas, Json, Section, pack_table
from embryomap.io.results.images import dataset_listing
from embryomap.io.results.result import Origin, R, ResultTable
from embryomap.measure.listing import age_differences
from embryomap.phenotypes.comparison_figures import (
    compared_embryos,
    pattern_change,
    scored_embryos,
    typical_and_abnormal,
)
from embryomap.phenotypes.findings import answers
from embryomap.phenotypes.groups import GeneEmbryos
from embryomap.phenotypes.shifts import MEASURES
from embryomap.phenotypes.tables import FDR, Boundaries, Comparison, Profiles
from embryomap.phenotypes.traits import seen
from embryomap.plotting.canvas import condition_colours

NO_VALUE = 255  # In a packed picture, this byte marks a gap. The bytes below it are levels.
# These tie the section to the dataset's budget of values. Over all datasets, they allow the
# comparisons' pictures 5 MB and the rows of boundaries 3 MB.
PICTURE_BYTES_PER_VALUE = 0.7
VALUES_PER_BOUNDARY_ROW = 120


def content(atlas: DatasetAtlas) -> Json:
    control = atlas.run.control or ""
    packed: Json = {"boundaries": _pack_boundaries(atlas)}
    conditions = [control]
    if (summary := atlas.table(Comparison.summary)) is not None:
        packed["conditions"] = _pack_comparisons(atlas, _against_control(atlas, summary))
        conditions += list(summary["condition"])
    packed["conditionColours"] = list(condition_colours(conditions, control).items())
    return packed


def _against_control(atlas: DatasetAtlas, table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the further `contrasts`, which the findings tell and the tables hold."""
    return table[table["versus"] == atlas.run.control]


def _result(atlas: DatasetAtlas, kind: type[R]) -> R:
    sources = atlas.result(kind).sources | {"patterns": atlas.patterns}
    return kind(sources, Origin.of(atlas.patterns))


def _pack_boundaries(atlas: DatasetAtlas) -> Json:
    """Pack the stripes. Past the budget whole genes are left out, the clearest shifts last."""
    result = atlas.result(Boundaries)
    tables = [result.boundaries, result.stripes, _against_control(atlas, result.shifts)]
    row_counts = pd.concat([table["gene"] for table in tables]).value_counts().sort_index()
    smallest_p = result.shifts.groupby("gene")["p"].min().reindex(row_counts.index)
    row_counts = row_counts[smallest_p.sort_values(kind="stable").index]
    max_rows = atlas.budget.values // VALUES_PER_BOUNDARY_ROW
    left_out = row_counts.index[row_counts.cumsum() > max_rows]
    if len(left_out):
        atlas.omitted.append(f"the boundaries of {len(left_out):,} genes")
    dots, stripes, shifts = (table[~table["gene"].isin(left_out)] for table in tables)
    return {
        "dots": pack_table(dots, ["gene", "condition", "axis", "stripe", *MEASURES]),
        "stripes": pack_table(stripes.drop(columns="symbol")),
        "shifts": pack_table(shifts.drop(columns="symbol").assign(found=shifts["fdr"] <= FDR)),
        "leftOut": list(left_out),
        "fdr": FDR,
    }


def _pack_comparisons(atlas: DatasetAtlas, summary: pd.DataFrame) -> Json:
    """Pack the summary and, aligned with its rows, each comparison's maps and pictures."""
    differences = _against_control(atlas, atlas.required(Comparison.differences))
    shape = len(summary), len(atlas.patterns.locations)
    significant = differences["significant"].to_numpy(float).reshape(shape)
    changes = differences["pattern_difference"].to_numpy(float).reshape(shape)
    return {
        "rows": pack_table(summary),
        "pictures": _comparison_pictures(atlas, summary),
        "significant": [np.flatnonzero(row).tolist() for row in significant],
        "percent": [
            None if np.isnan(row).any() else (100 * row).round().astype(int).tolist()
            for row in changes
        ],
    }


def _comparison_pictures(atlas: DatasetAtlas, summary: pd.DataFrame) -> list[Json | None]:
    """Return pictures for each row of the summary. Past the budget, the largest p go without."""
    embryos_of_gene = scored_embryos(_result(atlas, Comparison))
    profiles = atlas.required(Profiles.genes).groupby("gene")
    rows = summary[summary["gene"].isin(embryos_of_gene)].sort_values("p", kind="stable")
    packed: dict[Any, Json] = {}
    bytes_left = PICTURE_BYTES_PER_VALUE * atlas.budget.values
    for index, row in rows.to_dict("index").items():
        gene, conditions = row["gene"], [str(atlas.run.control), row["condition"]]
        embryos = embryos_of_gene[gene]
        pictures = _mean_maps(compared_embryos(embryos, row), conditions, row["change"])
        pictures |= _example_embryos(embryos, embryos.rows["score"].to_numpy(float), conditions)
        pictures["profiles"] = []
        if gene in profiles.groups:
            pictures["profiles"] = _profiles(profiles.get_group(gene), conditions)
        bytes_left -= len(json.dumps(pictures))
        if bytes_left < 0:
            atlas.omitted.append(f"the pictures of {len(rows) - len(packed):,} comparisons")
            break
        packed[index] = pictures
    return [packed.get(index) for index in summary.index]


def _mean_maps(embryos: GeneEmbryos, conditions: list[str], kind_of_change: str) -> Json:
    """Pack the mean maps of the control and the condition, in that order, and their difference."""
    pictures = embryos.pictures
    is_drawn = seen(pictures) & embryos.are(*conditions)
    groups = [pictures[is_drawn & embryos.are(condition)] for condition in conditions]
    maps: Json = {
        "counts": [len(group) for group in groups],
        "means": [pack_picture(group.mean(axis=0)) if len(group) else None for group in groups],
        "unsure": int((embryos.rows["unsure_of"][is_drawn] != "").sum()),
    }
    if all(maps["counts"]):
        is_mutant = embryos.are(conditions[1])[is_drawn]
        change, reach = pattern_change(pictures[is_drawn], is_mutant, kind_of_change)
        maps |= {"difference": pack_picture(change), "reach": reach}
    return maps


def _example_embryos(embryos: GeneEmbryos, scores: Floats, conditions: list[str]) -> Json:
    """Pack every embryo's score, and pictures of typical controls and of abnormal embryos."""
    pictures = embryos.pictures

    def pack_embryos(chosen: Integers) -> list[Json]:
        rows = embryos.rows.loc[chosen, ["embryo_id", "unsure_of"]].to_dict("records")
        return [
            {**row, "score": float(scores[index]), "picture": pack_picture(pictures[index])}
            for index, row in zip(chosen, rows, strict=True)
        ]

    typical, abnormal = typical_and_abnormal(embryos, scores, *conditions)
    is_scored = np.isfinite(scores)
    return {
        "scores": [scores[embryos.are(condition) & is_scored].tolist() for condition in conditions],
        "typical": pack_embryos(typical),
        "abnormal": pack_embryos(abnormal),
    }


def _profiles(table: pd.DataFrame, conditions: list[str]) -> list[Json]:
    """Pack one gene's mean profile along each axis, in each of the two conditions."""
    table = table[table["condition"].isin(conditions) & table["axis"].isin(["AP", "DV"])]
    return [
        {
            "axis": axis,
            "condition": condition,
            "embryos": int(own["n_embryos"].max()),
            "points": pack_table(own, ["percent", "mean", "sd"]),
        }
        for (axis, condition), own in table.dropna(subset="mean").groupby(["axis", "condition"])
    ]


def pack_picture(values: Floats) -> Json | None:
    """Pack a (down, along) map, or the values of the locations, into a byte each.

    The bytes span the range from `low` to `high`. A picture without any value gives None.
    """
    is_known = np.isfinite(values)
    if not is_known.any():
        return None
    low, high = float(values[is_known].min()), float(values[is_known].max())
    span = high - low if high > low else 1
    levels = np.where(is_known, np.round((NO_VALUE - 1) * (values - low) / span), NO_VALUE)
    text = base64.b64encode(levels.astype(np.uint8).tobytes()).decode()
    return {"shape": values.shape, "low": low, "high": high, "levels": text}


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    if not atlas.has(Comparison.summary):
        return
    comparison = _result(atlas, Comparison)
    # Where ages are adjusted for, it does not matter that one group looks older.
    if not comparison.overview["adjusted_for"].str.contains(r"\bage\b").any():
        images = dataset_listing(atlas.run.images, atlas.name)
        for condition, clause in age_differences(images, atlas.run.control).items():
            yield f"{condition}: {clause}."
    alpha = atlas.run.provenance["config"]["conditions"]["alpha"]
    yield from answers(_result(atlas, Boundaries), comparison, alpha)


def methods(atlas: DatasetAtlas) -> Json | None:
    def has_values(table: ResultTable, column: str) -> bool:
        rows = atlas.table(table)
        return rows is not None and column in rows and bool(rows[column].notna().any())

    steps = {
        "boundaries": has_values(Boundaries.stripes, "peak"),
        "shifts": has_values(Boundaries.shifts, "p"),
        "conditions": has_values(Comparison.summary, "condition"),
        "patterns": has_values(Comparison.summary, "p"),
        "levels": has_values(Comparison.summary, "level_ratio"),
        "abnormal": has_values(Comparison.summary, "penetrance"),
    }
    if not any(steps.values()):
        return None
    overview = atlas.table(Comparison.overview)
    adjusted = "" if overview is None else next(iter(overview["adjusted_for"]), "")
    return steps | {
        "adjusted": adjusted,
        "batches": any(dataset_listing(atlas.run.images, atlas.name)["batch"]),
    }


CONDITIONS = Section(
    heading="Conditions",
    assets=Path(__file__).with_name("atlas_data"),
    has_run=lambda atlas: atlas.has(Boundaries.stripes),
    findings=findings,
    methods=methods,
    content=content,
    leads=True,
)
