"""What the suggested stages are used for: to fill in `stage: auto`, and to check a stated stage.

Stages decide the datasets, so those of `auto` are found while the run is planned, before any job.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from embryomap import __version__
from embryomap.checksums import PlannedFiles, replace_text, short_digest
from embryomap.imaging.anatomy import DORSAL_OR_VENTRAL
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.stage import STAGES, Suggestion
from embryomap.io.microscopes.images import files_of
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import FAR_FROM_STAGE
from embryomap.io.sheets.labels import stage_span
from embryomap.measure.channel_files import find_embryos
from embryomap.measure.sources import for_each_embryo, rows_of

STAGED_VIEWS = ("", "lateral")  # The model has learnt no other view.
LAST_BLASTODERM_STAGE = 5  # Until gastrulation, an embryo shows its age from any side.
# A stated stage is flagged if the embryo has less than this chance of being within one stage of it.
MIN_CHANCE_OF_STATED_STAGE = 0.02
LEAST_RANGE_CONFIDENCE = 0.5  # With less, `stage: auto` gives the row no range.
STAGING_COLUMNS = (
    "image", "path", "outline_from", "outline_path", "mask_path", "scene", "kind", "take", "view",
)  # fmt: skip


def suggestion_for(embryo: Embryo, view: str) -> Suggestion | None:
    """Return the embryo's suggested stage, if it has one and the model knows its view."""
    if embryo.stage is None or view not in STAGED_VIEWS:
        return None
    is_from_above = not view and embryo.pose.view == DORSAL_OR_VENTRAL
    return None if is_from_above and embryo.stage.stage > LAST_BLASTODERM_STAGE else embryo.stage


def stage_remark(suggestion: Suggestion | None, stated: str) -> str:
    """Return a remark if the stated stage is unlikely, and otherwise an empty text."""
    span = stage_span(stated)
    if suggestion is None or span is None or span[0] > STAGES[-1]:
        return ""
    first, last = span[0], max(span[1], STAGES[0])
    if suggestion.chance_of(first - 1, last + 1) >= MIN_CHANCE_OF_STATED_STAGE:
        return ""
    return f"{FAR_FROM_STAGE}: it looks like stage {suggestion.stage}"


def suggest_ranges(
    rows: pd.DataFrame, stacks: dict[str, Any], checksum: Callable[[str], str], memory: Path
) -> list[dict[int, tuple[str, str]]]:
    """Return, for each row, the BDGP range of each of its embryos and the reason why it has none.

    One of the two is empty. The file `memory` keeps the answers, so that an image is read again
    only if it, the settings or the version have changed.
    """
    known: dict[str, list[tuple[int, str, str]]] = {}
    with suppress(OSError, ValueError):  # Without a readable file, every image is read.
        known = json.loads(memory.read_bytes())
    remembered = len(known)
    keys = []
    for row in rows_of(rows.reindex(columns=STAGING_COLUMNS, fill_value="").to_dict("list")):
        row = row.outlined
        files = files_of(row.path, row.scene) + (files_of(row.mask_path) if row.mask_path else [])
        planned = PlannedFiles({file: checksum(file) for file in files})
        reading = [stacks, row.scene, row.kind, row.take, row.view]
        key = short_digest(json.dumps([__version__, *planned.checksums.values(), reading]).encode())
        keys.append(key)
        if key not in known:
            with planned.reading():
                findings = find_embryos([row], StackSettings(**stacks))
            known[key] = [
                (own.number, *_range_or_reason(findings[own.embryo_id], row.view))
                for own in for_each_embryo([row], findings)
            ]
    if len(known) > remembered:
        replace_text(memory, json.dumps({key: known[key] for key in sorted(keys)}))
    return [{number: (stage, why) for number, stage, why in known[key]} for key in keys]


def _range_or_reason(found: Finding, view: str) -> tuple[str, str]:
    if isinstance(found, Rejection):
        return "", found.reason
    suggestion = suggestion_for(found, view)
    if not found.kind.is_transmitted:
        why = f"none is suggested for {found.kind.name} images"
    elif found.stage is None:
        why = "the embryo is too small to tell"
    elif suggestion is None:
        why = f'none is suggested for the view "{view or found.pose.view}"'
    elif suggestion.range_confidence < LEAST_RANGE_CONFIDENCE:
        why = f"it may be {suggestion.bdgp_range}, but that is unsure"
    else:
        return suggestion.bdgp_range, ""
    return "", f"no stage: {why}; state its stage"
