"""report.html: the atlas, as one file that needs no server.

What became of a run's images, for the atlas's methods.

Every row of the study, its picture, and the corrections that the run has read.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from embryomap.atlas.section import (
    Budget,
    DatasetAtlas,
    Json,
    Place,
    Sentence,
    as_script_text,
    pack_table,
)
from embryomap.io.results.folder import Run
from embryomap.io.results.images import (
    AP_PROFILES,
    CONTRADICTED,
    EVERYTHING,
    FAR_FROM_STAGE,
    UNSURE,
)
from embryomap.io.results.outlines import read_thumbnails
from embryomap.io.sheets.labels import dataset_title, embryo_name
from embryomap.measure.listing import image_summary

MOST_REASONS = 6


def image_facts(images: pd.DataFrame) -> Json:
    """Counts of rows. A matrix has no measures, and no orientations."""
    images = images.reindex(
        columns=["status", "reason", "measure", "orientation", "used_for"], fill_value=""
    )
    used, rejected = (images[images["status"] == status] for status in ("ok", "rejected"))
    reasons = rejected["reason"].str.partition(":")[0] if len(rejected) else rejected["reason"]
    counts = reasons.str.rstrip(".").value_counts()
    rest = {"other reasons": counts[MOST_REASONS:].sum()} if len(counts) > MOST_REASONS else {}
    unsure = used["used_for"][used["orientation"] == UNSURE]
    return {
        "used": len(used),
        "rejected": len(rejected),
        "reasons": counts[:MOST_REASONS].to_dict() | rest,
        "measures": sorted(set(used["measure"]) - {""}),
        "orientations": used["orientation"].value_counts().to_dict(),
        "corrected": sum(map(bool, used.get("corrected", ()))),
        "as_mounted": sum(unsure == EVERYTHING),
        "profiles_only": sum(unsure == AP_PROFILES),
    }


NAMING = ["image", "scene", "channel", "gene", "symbol", "condition", "dataset", "stage"]
FATE = ["status", "reason"]
REVIEWED = [
    *("corrected", "doubt", "flip", "orientation", "unsure_of", "oriented_by", "used_for"),
    *("confidence_ap", "confidence_dv", "suggested_stage", "stage_confidence"),
]


def quality_content(
    run: Run, thumbnails: Sequence[str], corrections: Mapping[str, Any], omitted: list[str]
) -> Json:
    """`corrections` is from `corrections_for_atlas`, and empty for a matrix."""
    rows = run.images.reindex(columns=NAMING + FATE + REVIEWED * bool(thumbnails), fill_value="")
    rows = rows.assign(
        is_contradicted=rows["reason"].str.contains(CONTRADICTED).astype(int),
        is_misstaged=rows["reason"].str.contains(FAR_FROM_STAGE).astype(int),
        **corrections.get("rows", {}),
    )
    pictures = read_thumbnails(thumbnails)
    count = len(set(map(embryo_name, rows["image"], rows["scene"])))
    if thumbnails and len(pictures) < count:
        omitted.append(f"Quality lists all {count:,} embryos, with pictures of {len(pictures):,}.")
    return {
        "columns": {name: _coded(rows[name]) for name in rows},
        "pictures": pictures,
        "corrections": corrections.get("file"),
    }


def _coded(column: pd.Series) -> Json:
    """Each distinct value once, since most columns have few."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    packed = pack_table(pd.DataFrame({"value": values})) or {}
    return {"values": [value for (value,) in packed["rows"]], "codes": codes.tolist()}


ASSETS = Path(__file__).with_name("page_data")
FIRST_SCRIPTS = ("dom", "state", "data", "download", "table", "embryo", "widgets")
LAST_SCRIPTS = ("search", "genes", "paint", "corrections", "specimen", "quality", "main")
"""They share one scope, with the analyses' scripts between them."""
MOST_VALUES, MOST_EDGES = 7_000_000, 400_000


def render_page(
    run: Run, parts: Sequence[ModuleType], thumbnails: Sequence[str], corrections: Mapping[str, Any]
) -> str:
    """`parts` are the analyses' `atlas` modules."""
    accepted = run.images["dataset"][run.images["status"] == "ok"].value_counts()
    atlases = []
    for name, labels in run.datasets.items():
        share = accepted.get(name, 0) / max(accepted.sum(), 1)
        budget = Budget(int(share * MOST_VALUES), int(share * MOST_EDGES))
        atlases.append(DatasetAtlas(run, name, dataset_title(*labels, run.is_synthetic), budget))
    omitted = [f"Only {run.grids[0]} is shown, not {', '.join(run.grids[1:])}."] * (
        len(run.grids) > 1
    )
    datasets = [_content(atlas, parts) for atlas in atlases]
    content = {
        "control": run.control or "",
        "names": pack_table(run.gene_names, ["given", "gene", "symbol", "annotation_id"]),
        "datasets": datasets,
        "quality": quality_content(run, thumbnails, corrections, omitted),
    }
    omitted += [f"{atlas.title}: {'; '.join(atlas.omitted)}." for atlas in atlases if atlas.omitted]
    folders = [Path(str(part.__file__).removesuffix(".py") + "_data") for part in parts]
    templates = Environment(
        loader=FileSystemLoader([ASSETS, *{folder.parents[1] for folder in folders}]),
        autoescape=True,
        undefined=StrictUndefined,
    )
    leading = [part for part in parts if getattr(part, "LEADS", False)]
    others = [part for part in parts if part not in leading]
    return templates.get_template("page.html").render(
        synthetic=run.is_synthetic,
        summary=image_summary(run.images, run.control),
        images=image_facts(run.images),
        names=run.gene_names["status"].value_counts().to_dict(),
        answers=[(a, found) for a in atlases if (found := _findings(a, leading))],
        findings=[(a, accepted.get(a.name, 0), _findings(a, others)) for a in atlases],
        address=_address,
        omitted=omitted,
        run=run,
        methods=_methods(atlases, parts, folders),
        config=run.provenance["config"],
        content=as_script_text(content),
        style=_style(folders),
        script=_script(folders),
    )


def _content(atlas: DatasetAtlas, parts: Sequence[ModuleType]) -> Json:
    return atlas.content() | {key: v for part in parts for key, v in part.content(atlas).items()}


def _findings(atlas: DatasetAtlas, parts: Sequence[ModuleType]) -> dict[str, list[Sentence]]:
    """Sentences under headings. A heading that does not apply is left out."""
    found = {part.HEADING: list(map(Sentence, part.findings(atlas))) for part in parts}
    return {heading: sentences for heading, sentences in found.items() if sentences}


def _address(atlas: DatasetAtlas, place: Place) -> str:
    keys = {key: value for key, value in place.items() if key != "view"}
    return f"#{place['view']}?{urlencode({'dataset': atlas.name} | keys)}"


def _methods(
    atlases: Sequence[DatasetAtlas], parts: Sequence[ModuleType], folders: Sequence[Path]
) -> dict[str, list[Json]]:
    """The templates' folder of each analysis that ran, and its facts for each dataset."""
    ran = {
        f"{folder.parent.name}/{folder.name}": [
            facts | {"where": f" ({atlas.title})" * (len(atlases) > 1)}
            for atlas in atlases
            if (facts := part.methods(atlas))
        ]
        for part, folder in zip(parts, folders, strict=True)
    }
    return {folder: facts for folder, facts in ran.items() if facts}


def _style(folders: Sequence[Path]) -> str:
    base = ASSETS / "style.css"
    own = {path for folder in (ASSETS, *folders) for path in folder.rglob("*.css")} - {base}
    return "\n".join(path.read_text(encoding="utf-8") for path in (base, *sorted(own)))


def _script(folders: Sequence[Path]) -> str:
    first, last = ([ASSETS / f"script/{n}.js" for n in ns] for ns in (FIRST_SCRIPTS, LAST_SCRIPTS))
    own = [path for folder in folders for path in sorted(folder.glob("*.js"))]
    return "\n".join(path.read_text(encoding="utf-8") for path in (*first, *own, *last))
