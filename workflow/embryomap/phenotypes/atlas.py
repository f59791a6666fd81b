"""The conditions' part of the atlas.

The maps, profiles and embryos that the atlas shows of each comparison.
"""

import base64
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers
from embryomap.atlas.section import DatasetAtlas, Json, pack_table
from embryomap.io.results.images import dataset_listing
from embryomap.io.results.result import ResultTable
from embryomap.measure.listing import age_differences
from embryomap.phenotypes.comparison_figures import (
    pattern_change,
    pictures_of,
    typical_and_abnormal,
)
from embryomap.phenotypes.findings import FDR, answers
from embryomap.phenotypes.groups import Embryos, embryos_by_gene
from embryomap.phenotypes.shifts import MEASURES
from embryomap.phenotypes.tables import Boundaries, Comparison, Profiles
from embryomap.phenotypes.traits import seen
from embryomap.plotting.canvas import condition_colours

UNKNOWN = 255
"""The byte of a place without a value. Those below it are levels."""
BYTES_PER_VALUE = 0.7
"""Of the dataset's budget: together the pictures take up to 5 MB."""


def comparison_pictures(atlas: DatasetAtlas, summary: pd.DataFrame) -> list[Json | None]:
    """For each row of the summary. Past the budget, those with the largest p have none."""
    genes, control = dict(embryos_by_gene(atlas.patterns)), str(atlas.run.control)
    scores = atlas.required(Comparison.embryos).groupby("gene")["score"]
    profiles = atlas.required(Profiles.genes).groupby("gene")
    rows = summary[summary["gene"].isin(genes)].sort_values("p", kind="stable")
    packed: dict[Any, Json] = {}
    room = BYTES_PER_VALUE * atlas.budget.values
    for index, row in rows.to_dict("index").items():
        gene, names = row["gene"], [control, row["condition"]]
        found = _maps(genes[gene], names, row["change"])
        found |= _embryos(genes[gene], scores.get_group(gene).to_numpy(float), names)
        found |= {
            "profiles": _profiles(profiles.get_group(gene), names)
            if gene in profiles.groups
            else []
        }
        if (room := room - len(json.dumps(found))) < 0:
            atlas.omitted.append(f"the pictures of {len(rows) - len(packed):,} comparisons")
            break
        packed[index] = found
    return [packed.get(index) for index in summary.index]


def pack_picture(values: Floats) -> Json | None:
    """A byte for each value, from `low` to `high`. A map has two sides to its `shape`."""
    if not (known := np.isfinite(values)).any():
        return None
    low, high = float(values[known].min()), float(values[known].max())
    levels = np.where(known, np.round((UNKNOWN - 1) * (values - low) / (high - low or 1)), UNKNOWN)
    text = base64.b64encode(levels.astype(np.uint8).tobytes()).decode()
    return {"shape": values.shape, "low": low, "high": high, "levels": text}


def _maps(embryos: Embryos, names: list[str], kind: str) -> Json:
    """The control's and the condition's mean, and their difference."""
    pictures = pictures_of(embryos)
    drawn = seen(pictures) & embryos.are(*names)
    groups = [pictures[drawn & embryos.are(name)] for name in names]
    found: Json = {
        "counts": list(map(len, groups)),
        "means": [pack_picture(group.mean(axis=0)) if len(group) else None for group in groups],
        "unsure": int((embryos.rows["unsure_of"][drawn] != "").sum()),
    }
    if all(map(len, groups)):
        change, reach = pattern_change(pictures[drawn], embryos.are(names[1])[drawn], kind)
        found |= {"difference": pack_picture(change), "reach": reach}
    return found


def _embryos(embryos: Embryos, scores: Floats, names: list[str]) -> Json:
    pictures = pictures_of(embryos)

    def tiles(chosen: Integers) -> list[Json]:
        rows = embryos.rows.loc[chosen, ["image", "scene", "unsure_of"]].to_dict("records")
        return [
            {**row, "score": float(scores[n]), "picture": pack_picture(pictures[n])}
            for n, row in zip(chosen, rows, strict=True)
        ]

    typical, abnormal = typical_and_abnormal(embryos, scores, *names)
    return {
        "scores": [scores[embryos.are(name) & np.isfinite(scores)].tolist() for name in names],
        "typical": tiles(typical),
        "abnormal": tiles(abnormal),
    }


def _profiles(table: pd.DataFrame, names: list[str]) -> list[Json]:
    table = table[table["condition"].isin(names) & table["axis"].isin(["AP", "DV"])]
    return [
        {
            "axis": axis,
            "condition": condition,
            "n": int(own["n_embryos"].max()),
            "points": pack_table(own, ["percent", "mean", "sd"]),
        }
        for (axis, condition), own in table.dropna(subset="mean").groupby(["axis", "condition"])
    ]


HEADING = "Conditions"
VALUES_PER_ROW = 120
"""What a row of boundaries costs of the budget: together they take up to 3 MB."""
LEADS = True


def content(atlas: DatasetAtlas) -> Json:
    summary, control = atlas.table(Comparison.summary), atlas.run.control or ""
    conditions = [control, *([] if summary is None else summary["condition"])]
    return {
        "conditionColours": list(condition_colours(conditions, control).items()),
        "conditions": None if summary is None else _conditions(atlas, summary),
        "boundaries": _boundaries(atlas),
    }


def _boundaries(atlas: DatasetAtlas) -> Json:
    """Past the budget whole genes are left out, and those with a tested shift last."""
    result = atlas.result(Boundaries)
    dots, stripes, shifts = result.boundaries, result.stripes, result.shifts
    sizes = pd.concat([dots["gene"], stripes["gene"], shifts["gene"]]).value_counts().sort_index()
    least_p = shifts.groupby("gene")["p"].min().reindex(sizes.index)
    sizes = sizes[least_p.sort_values(kind="stable").index]
    cut = sizes.index[sizes.cumsum() > atlas.budget.values // VALUES_PER_ROW]
    if len(cut):
        atlas.omitted.append(f"the boundaries of {len(cut):,} genes")
    dots, stripes, shifts = (table[~table["gene"].isin(cut)] for table in (dots, stripes, shifts))
    return {
        "dots": pack_table(dots, ["gene", "condition", "axis", "stripe", *MEASURES]),
        "stripes": pack_table(stripes.drop(columns="symbol")),
        "shifts": pack_table(shifts.drop(columns="symbol").assign(found=shifts["fdr"] <= FDR)),
        "cut": list(cut),
        "fdr": FDR,
    }


def _conditions(atlas: DatasetAtlas, summary: pd.DataFrame) -> Json:
    differences = atlas.required(Comparison.differences)
    significant, change = (
        differences[name].to_numpy(float).reshape(len(summary), len(atlas.patterns.locations))
        for name in ("significant", "pattern_difference")
    )
    return {
        "rows": pack_table(summary),
        "pictures": comparison_pictures(atlas, summary),
        "significant": [np.flatnonzero(row).tolist() for row in significant],
        "percent": [
            None if np.isnan(row).any() else (100 * row).round().astype(int).tolist()
            for row in change
        ],
    }


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    if atlas.table(Comparison.summary) is not None:
        alpha = atlas.run.provenance["config"]["conditions"]["alpha"]
        images = dataset_listing(atlas.run.images, atlas.name)
        for condition, clause in age_differences(images, atlas.run.control).items():
            yield f"{condition}: {clause}."
        yield from answers(atlas.result(Boundaries), atlas.result(Comparison), alpha)


def methods(atlas: DatasetAtlas) -> Json | None:
    def has(table: ResultTable, column: str) -> bool:
        """Whether any row has a value there."""
        rows = atlas.table(table)
        return rows is not None and column in rows and bool(rows[column].notna().any())

    facts = {
        "boundaries": has(Boundaries.stripes, "peak"),
        "shifts": has(Boundaries.shifts, "p"),
        "conditions": has(Comparison.summary, "condition"),
        "patterns": has(Comparison.summary, "p"),
        "levels": has(Comparison.summary, "level_ratio"),
        "abnormal": has(Comparison.summary, "penetrance"),
    }
    batches = dataset_listing(atlas.run.images, atlas.name)["batch"]
    return facts | {"batches": any(batches)} if any(facts.values()) else None
