"""What the atlas shows of every study, whichever analyses ran: its patterns and its embryos."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from embryomap.annotations import restrict
from embryomap.atlas.section import DatasetAtlas, Json, json_value, pack_patterns, pack_table
from embryomap.atlas.thumbnails import read_thumbnails
from embryomap.embryos import OK, REJECTED
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.folder import Run
from embryomap.io.results.images import (
    ANOTHER_VIEW,
    AP_PROFILES,
    AUTOMATIC,
    CONTRADICTED,
    EVERYTHING,
    FAR_FROM_STAGE,
    GIVEN,
    UNSURE,
)
from embryomap.io.sheets.labels import bdgp_stage
from embryomap.tissue import tissue_level

MAX_REASONS = 6  # Rarer reasons for a rejection are counted together.
ANNOTATIONS = "work/annotations/"
# A gene's page lists so many terms of a source. In GO a gene also has every ancestor of its terms.
MAX_ANATOMY_TERMS = 50
MAX_OTHER_TERMS = 6

STAIN_COLUMNS = ["gene", "embryo_id", "channel", "condition", "n_images", "unsure_of"]
# Quality shows these columns of images.tsv for every study, and the next ones for pictures.
QUALITY_COLUMNS = [
    *("embryo_id", "image", "scene", "channel", "gene", "symbol", "condition", "dataset", "stage"),
    *("status", "reason"),
]
PICTURE_COLUMNS = [
    *("corrected", "doubt", "flip", "orientation", "unsure_of", "oriented_by", "used_for"),
    *("confidence_ap", "confidence_dv", "suggested_stage", "stage_confidence", "measured_channel"),
    *("view", "suggested_view"),
]


def dataset_content(atlas: DatasetAtlas) -> Json:
    """Return a dataset's locations, genes and stains, as the script data.js reads them."""
    patterns = atlas.patterns
    cells, control = patterns.cells, patterns.of_control()
    rows = patterns.rows
    return {
        "name": atlas.name,
        "title": atlas.title,
        "view": patterns.view,
        "aspect": cells.aspect,
        "hasPositions": cells.placed,
        "unsureEmbryos": rows["embryo_id"][rows["unsure_of"] != ""].nunique(),
        "centres": cells.centres.round(4).tolist(),
        "polygons": [polygon.round(4).tolist() for polygon in cells.polygons],
        "genes": patterns.genes,
        "symbols": [patterns.symbols[gene] for gene in patterns.genes],
        "tissue": tissue_level(control.values, control.gene_of_row).round(5).tolist(),
        "stains": _stains(atlas),
        "curated": _curated_terms(atlas),
    }


def _curated_terms(atlas: DatasetAtlas) -> list[Json]:
    """Pack each gene's terms from each source, those that the fewest genes carry first."""
    run = atlas.run
    paths = [str(run.path(name)) for name in sorted(run.files) if name.startswith(ANNOTATIONS)]
    packed = []
    for source in read_annotations(paths, bdgp_stage(atlas.patterns.stage)):
        own = restrict(source, atlas.patterns.genes)
        carriers = pd.Series(source.incidence.sum(axis=0), source.terms)[own.terms].to_numpy()
        listed = MAX_ANATOMY_TERMS if source.stage else MAX_OTHER_TERMS
        numbers: dict[str, int] = {}
        rows = []
        for gene, terms in enumerate(np.split(own.incidence.indices, own.incidence.indptr[1:-1])):
            rarest = sorted(terms, key=lambda term: (carriers[term], term))[:listed]
            shown = [numbers.setdefault(own.term_names[term], len(numbers)) for term in rarest]
            rows.append([gene, shown, len(terms) - len(shown)])
        genes = {"columns": ["gene", "terms", "more"], "rows": rows}
        packed.append({"source": source.source, "names": list(numbers), "genes": genes})
    return packed


def _stains(atlas: DatasetAtlas) -> Json:
    """Pack every stain's pattern or, past the budget, each gene's mean in each condition."""
    rows, values = atlas.patterns.rows.assign(n_images=1), atlas.patterns.values
    if values.size > atlas.budget.values:
        unsure = rows.groupby(["gene", "condition"])["unsure_of"].max()
        rows, values = atlas.patterns.means_by_condition()
        rows = rows.join(unsure, on=["gene", "condition"]).assign(embryo_id="", channel="")
        atlas.omitted.append("the patterns of single stains; genes show their means")
    # A gene without its mean cannot be searched for, so means may take twice the budget.
    max_patterns = 2 * atlas.budget.values // values.shape[1]
    if len(values) > max_patterns:
        strongest = np.sort(np.argsort(-values.std(axis=1))[:max_patterns])
        atlas.omitted.append(f"all but the {max_patterns:,} strongest of {len(values):,} patterns")
        rows, values = rows.iloc[strongest], values[strongest]
    rows = rows.assign(gene=atlas.gene_numbers(rows["gene"]))
    return {"rows": pack_table(rows, STAIN_COLUMNS), **pack_patterns(values)}


def quality_content(
    run: Run, thumbnails: Sequence[str], corrections: Mapping[str, Any], omitted: list[str]
) -> Json:
    """Return every row of images.tsv, the embryos' pictures, and the corrections that were read.

    If some embryos have no picture, a sentence that says so is added to `omitted`.
    """
    has_pictures = "orientation" in run.images  # The rows of a matrix are never oriented.
    columns = QUALITY_COLUMNS + PICTURE_COLUMNS if has_pictures else QUALITY_COLUMNS
    rows = run.images.reindex(columns=columns, fill_value="")
    rows = rows.assign(
        is_contradicted=rows["reason"].str.contains(CONTRADICTED).astype(int),
        is_misstaged=rows["reason"].str.contains(FAR_FROM_STAGE).astype(int),
        is_other_view=rows["reason"].str.contains(ANOTHER_VIEW).astype(int),
        **corrections.get("rows", {}),
    )
    pictures = read_thumbnails(thumbnails)
    embryos = rows["embryo_id"].nunique()
    shown = sum("embryo" in picture for picture in pictures)
    if has_pictures and shown < embryos:
        omitted.append(f"Quality has pictures of {shown:,} of its {embryos:,} embryos.")
    return {
        "columns": {name: _pack_column(rows[name]) for name in rows},
        "pictures": pictures,
        "corrections": corrections.get("file"),
    }


def _pack_column(column: pd.Series) -> Json:
    """Store each distinct value once, and a code for each row. Most columns have few values."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return {"values": [json_value(value) for value in values], "codes": codes.tolist()}


def image_facts(images: pd.DataFrame) -> Json:
    """Count the stains and embryos of images.tsv, for the findings and the methods.

    A study of a matrix has no measures and no orientations.
    """
    columns = ["embryo_id", "status", "reason", "measure", "orientation", "oriented_by"]
    columns += ["used_for", "corrected"]
    images = images.reindex(columns=columns, fill_value="")
    used = images[images["status"] == OK]
    rejected = images[images["status"] == REJECTED]
    is_unsure = used["orientation"] == UNSURE
    is_other_view = used["reason"].str.contains(ANOTHER_VIEW)
    is_by_eye = used["corrected"].str.contains("flip")

    def embryos_where(condition: pd.Series) -> int:
        return used["embryo_id"][condition].nunique()

    return {
        "used_stains": len(used),
        "used_embryos": used["embryo_id"].nunique(),
        "rejected_stains": len(rejected),
        "reasons": _count_reasons(rejected["reason"]),
        "measures": sorted(set(used["measure"]) - {""}),
        "given": embryos_where((used["orientation"] == GIVEN) & ~is_by_eye),
        "oriented_by_eye": embryos_where(is_by_eye),
        "excluded_by_eye": rejected["corrected"].str.contains("exclude").sum(),
        "inferred": embryos_where(used["orientation"] == AUTOMATIC),
        "by_markers": embryos_where(used["oriented_by"].str.contains("markers")),
        "by_reference": embryos_where(used["oriented_by"].str.contains("reference")),
        "as_mounted": embryos_where(is_unsure & (used["used_for"] == EVERYTHING)),
        "profiles_only": embryos_where(
            is_unsure & (used["used_for"] == AP_PROFILES) & ~is_other_view
        ),
        "other_view": embryos_where(is_other_view),
    }


def _count_reasons(reasons: pd.Series) -> dict[Any, int]:
    """Count reasons by their words before any colon, since what follows differs between stains."""
    counts = reasons.map(lambda reason: reason.partition(":")[0].rstrip(".")).value_counts()
    common = counts.iloc[:MAX_REASONS].to_dict()
    if len(counts) > MAX_REASONS:
        common["other reasons"] = counts.iloc[MAX_REASONS:].sum()
    return common
