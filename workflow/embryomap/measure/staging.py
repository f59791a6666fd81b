"""The stages of `stage: auto`, which decide the datasets and so are needed before any job.

Where a suggested stage holds, and what it says of a stated one.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from embryomap import __version__
from embryomap.checksums import replace_text, short_digest
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.stage import STAGES, Suggestion
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import FAR_FROM_STAGE
from embryomap.io.sheets.labels import stage_span
from embryomap.measure.outlining import outline_file

STAGED_VIEWS = ("", "lateral")
UNLIKELY = 0.02
"""An embryo is flagged if it has less chance than this of being within one stage of its own."""


def suggestion_for(embryo: Embryo, view: str) -> Suggestion | None:
    """None for what the model has not learnt, which is any view but the lateral."""
    return embryo.stage if view in STAGED_VIEWS else None


def stage_remark(suggestion: Suggestion | None, stated: str) -> str:
    if suggestion is None or (span := stage_span(stated)) is None or span[0] > STAGES[-1]:
        return ""
    if suggestion.chance_of(span[0] - 1, max(span[1], STAGES[0]) + 1) >= UNLIKELY:
        return ""
    return f"{FAR_FROM_STAGE}: it looks like stage {suggestion.stage}"


LEAST_RANGE_CONFIDENCE = 0.5


def suggest_ranges(
    rows: pd.DataFrame, stacks: dict[str, Any], checksum: Callable[[str], str], memory: Path
) -> list[tuple[str, str]]:
    """Each row's BDGP range, or the reason why it has none.

    `memory` keeps the answers, so that an image is read again only if it, the settings or the
    version have changed.
    """
    known: dict[str, tuple[str, str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(memory.read_bytes())
    recipe, keys, before = [__version__, stacks], [], len(known)
    columns = rows[["path", "mask_path", "scene", "kind", "view"]]
    for path, mask, scene, kind, view in columns.to_numpy():
        stated = [recipe, checksum(path), mask and checksum(mask), scene, kind, view]
        keys.append(key := short_digest(json.dumps(stated).encode()))
        if key not in known:
            found = outline_file(path, mask, StackSettings(**stacks), scene, kind)
            known[key] = _range_or_reason(found, view)
    if len(known) > before:
        memory.parent.mkdir(parents=True, exist_ok=True)
        replace_text(memory, json.dumps({key: known[key] for key in sorted(keys)}))
    return [(known[key][0], known[key][1]) for key in keys]


def _range_or_reason(found: Finding, view: str) -> tuple[str, str]:
    if isinstance(found, Rejection):
        return "", found.reason
    if not found.kind.is_transmitted:
        why = f"none is suggested for {found.kind.name} images"
    elif found.stage is None:
        why = "the embryo is too small to tell"
    elif (suggestion := suggestion_for(found, view)) is None:
        why = f'none is suggested for the view "{view}"'
    elif suggestion.range_confidence < LEAST_RANGE_CONFIDENCE:
        why = f"it may be {suggestion.bdgp_range}, but that is unsure"
    else:
        return suggestion.bdgp_range, ""
    return "", f"no stage: {why}; state its stage"
