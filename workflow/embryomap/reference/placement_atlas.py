"""Placement's part of the atlas."""

from collections.abc import Iterator

from embryomap.atlas.section import DatasetAtlas, Json, Sentence, link, pack_patterns, pack_table
from embryomap.reference.placing import read_excerpt
from embryomap.reference.tables import EXCERPT, PLACEMENT

HEADING = "Reference"
BUDGET_PARTS = 4


def content(atlas: DatasetAtlas) -> Json:
    if (placed := atlas.table(PLACEMENT)) is None:
        return {"placement": None}
    return {"placement": {"rows": pack_table(placed), "reference": _reference(atlas)}}


def _reference(atlas: DatasetAtlas) -> Json | None:
    about, patterns = read_excerpt(atlas.work_file(EXCERPT))
    if about is None:
        return None
    kept = patterns[: atlas.budget.values // BUDGET_PARTS // patterns.shape[1]]
    if len(kept) < len(patterns):
        atlas.omitted.append(f"the patterns of {len(patterns) - len(kept):,} reference genes")
    return about | pack_patterns(kept) | {"name": atlas.run.provenance["config"]["reference"]}


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    if (placed := atlas.table(PLACEMENT)) is None or placed.empty:
        return
    if not any(placed["reference_dataset"]):
        yield placed["reason"].iloc[0]
        return
    ranks, row = placed["own_rank"].dropna(), placed.iloc[0]
    yield f"The reference is {row['reference_dataset']}, with {row['reference_genes']:,} genes."
    yield Sentence(
        link(f"{placed['match'].sum()} of {len(placed)} patterns", "placement"),
        " match one of them better than unrelated patterns do.",
    )
    if row["terms_note"]:
        yield row["terms_note"]
    if len(ranks):
        chance = len(ranks) * min(1, 10 / row["reference_genes"])
        yield (
            f"{(ranks <= 10).sum()} of {len(ranks)} patterns find their own gene in its top 10; "
            f"chance alone would give {chance:.1f}."
        )


def methods(atlas: DatasetAtlas) -> Json | None:
    if (placed := atlas.table(PLACEMENT)) is None or not any(placed["reference_dataset"]):
        return None
    about, _ = read_excerpt(atlas.work_file(EXCERPT))
    assert about is not None
    facts = {"genes": int(placed["reference_genes"].iloc[0]), "k": len(about["names"])}
    return facts | {key: about[key] for key in ("title", "credit", "bdgp")}
