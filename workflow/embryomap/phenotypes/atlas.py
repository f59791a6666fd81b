"""The conditions' section of the atlas: each comparison with the control, and each gene's stripes.

A study without conditions has only the stripes, which appear on the genes' pages.
"""

from collections.abc import Iterator
from pathlib import Path

from embryomap.atlas.section import DatasetAtlas, Json, Section
from embryomap.io.results.images import dataset_listing
from embryomap.io.results.result import ResultTable
from embryomap.measure.listing import age_differences
from embryomap.phenotypes.atlas_content import content
from embryomap.phenotypes.findings import answers
from embryomap.phenotypes.tables import Boundaries, Comparison


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    if not atlas.has(Comparison.summary):
        return
    comparison = atlas.result(Comparison)
    # Where ages are adjusted for, it does not matter that one group looks older.
    if not comparison.overview["adjusted_for"].str.contains(r"\bage\b").any():
        images = dataset_listing(atlas.run.images, atlas.name)
        for condition, clause in age_differences(images, atlas.run.control).items():
            yield f"{condition}: {clause}."
    alpha = atlas.run.provenance["config"]["conditions"]["alpha"]
    yield from answers(atlas.result(Boundaries), comparison, alpha)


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
