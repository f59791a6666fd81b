"""The atlas's section on where a study's genes fall among a reference's genes and domains."""

from collections.abc import Iterator
from pathlib import Path

from embryomap.atlas.section import (
    DatasetAtlas,
    Json,
    Section,
    Sentence,
    link,
    pack_patterns,
    pack_table,
)
from embryomap.embryos import counted
from embryomap.reference.placing import NOT_MEASURED, read_excerpt
from embryomap.reference.tables import EXCERPT, PLACEMENT

BUDGET_SHARE = 0.25  # The reference's patterns may take this share of the dataset's budget.
TOP_RANKS = 10  # A pattern finds its own gene if the reference's copy ranks this high.


def content(atlas: DatasetAtlas) -> Json:
    rows = pack_table(atlas.required(PLACEMENT))
    return {"placement": {"rows": rows, "reference": _pack_reference(atlas)}}


def _pack_reference(atlas: DatasetAtlas) -> Json | None:
    """Pack the reference's map and the genes that were matched, if it has a dataset that fits."""
    about, patterns = read_excerpt(atlas.work_file(EXCERPT))
    if about is None:
        return None
    kept = patterns[: int(BUDGET_SHARE * atlas.budget.values) // patterns.shape[1]]
    if len(kept) < len(patterns):
        atlas.omitted.append(f"the patterns of {len(patterns) - len(kept):,} reference genes")
    return about | pack_patterns(kept)


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    placed = atlas.required(PLACEMENT)
    is_absent = placed["reason"] == NOT_MEASURED
    if is_absent.any():
        absent = link(counted(is_absent.sum(), "pattern"), "placement")
        yield Sentence(
            absent, " could not be placed, for want of an image that was measured whole."
        )
    placed = placed[~is_absent]
    if placed.empty:
        return
    first = placed.iloc[0]  # What a row says of the reference is the same in all rows.
    if not any(placed["reference_dataset"]):
        yield first["reason"]
        return
    yield Sentence(
        link(f"{placed['match'].sum()} of {len(placed)} patterns", "placement"),
        " match a gene of the reference better than unrelated patterns do. ",
        "Only those are given its domains and terms. ",
        f"The reference is {first['reference_dataset']}, ",
        f"with {first['reference_genes']:,.0f} genes.",
    )
    ranks = placed["own_rank"].dropna()
    if len(ranks):
        chance = len(ranks) * min(1, TOP_RANKS / first["reference_genes"])
        yield (
            f"For {(ranks <= TOP_RANKS).sum()} of {counted(len(ranks), 'pattern')}, the same gene "
            f"of the reference is in the top {TOP_RANKS}; chance alone would give {chance:.1f}."
        )


def methods(atlas: DatasetAtlas) -> Json | None:
    placed = atlas.required(PLACEMENT)
    about, _ = read_excerpt(atlas.work_file(EXCERPT))
    if about is None or not any(placed["reference_dataset"]):
        return None
    facts = {"genes": int(placed["reference_genes"].iloc[0]), "k": len(about["names"])}
    return facts | {key: about[key] for key in ("title", "credit", "bdgp")}


PLACEMENT_IN_REFERENCE = Section(
    heading="Reference",
    assets=Path(__file__).with_name("placement_atlas_data"),
    has_run=lambda atlas: atlas.has(PLACEMENT),
    findings=findings,
    methods=methods,
    content=content,
)
