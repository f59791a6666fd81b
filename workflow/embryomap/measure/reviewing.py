"""Decide what became of each row of a dataset, and score it.

Judge each row against the rest of its dataset.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.quality import second_corner
from embryomap.io.results.images import REVIEW_COLUMNS
from embryomap.io.sheets.labels import embryo_name
from embryomap.io.sheets.samples import SHEET_KEY
from embryomap.measure.orienting import Guides, Orientation, orient_embryos
from embryomap.measure.sources import Key, Row
from embryomap.measure.staging import stage_remark, suggestion_for
from embryomap.measure.stains import Stain, channel_label, join_rows
from embryomap.mesh.warp import SMOOTHING_STEPS, ElasticMesh

FEWEST_PEERS = 3
ODD_SHARE = 0.1
"""More than one embryo and more than this share are a mixture, which is the user's to resolve."""
ALIKE = 1.35
"""Eggs at one magnification differ by less than this factor, in area and in aspect."""
ODD_AREA = 1.6
CORNER = 45


@dataclass(frozen=True)
class Objection:
    """A row that is not rejected for it is still shown first, as doubtful."""

    reason: str
    rejects: bool


def objections(stains: Sequence[Stain]) -> dict[Key, Objection]:
    embryos = {stain.row.embryo_id: stain.embryo for stain in stains}
    found = dict(_odd_outlines(embryos))
    for name, objection in _odd_kinds({stain.row.embryo_id: stain for stain in stains}):
        if objection.rejects or name not in found:
            found[name] = objection
    return {
        stain.row.key: found[stain.row.embryo_id]
        for stain in stains
        if stain.row.embryo_id in found
    }


def _odd_kinds(stains: Mapping[str, Stain]) -> Iterator[tuple[str, Objection]]:
    kinds = Counter(stain.embryo.kind.name for stain in stains.values())
    if len(kinds) < 2:
        return
    usual, count = kinds.most_common(1)[0]
    measures = {stain.measure for stain in stains.values() if stain.embryo.kind.name == usual}
    apart = sum(stain.measure not in measures for stain in stains.values())
    are_few = count >= FEWEST_PEERS and apart <= max(1, ODD_SHARE * len(stains))
    for name, stain in stains.items():
        if kinds[kind := stain.embryo.kind.name] < count:
            reason = (
                f"unlike its dataset: it is {kind}, and {count} of {len(stains)} embryos are "
                f"{usual}; if it was misjudged, state its kind"
            )
            yield name, Objection(reason, are_few and stain.measure not in measures)


def _odd_outlines(embryos: Mapping[str, Embryo]) -> Iterator[tuple[str, Objection]]:
    """Sizes compare only in frames of one size, and even there the magnification may differ.

    So size or shape alone is a doubt. Only both reject, and only where no tissue need show.
    """
    if len(embryos) <= FEWEST_PEERS:
        return
    usual_aspect = float(np.median([embryo.ellipse.aspect for embryo in embryos.values()]))
    areas = _relative_areas(embryos)
    for name, embryo in embryos.items():
        if embryo.outlined_from != "photograph":
            continue
        area = areas.get(name, 1)
        is_misshapen = not embryo.kind.is_transmitted and (
            not 1 / ALIKE < embryo.ellipse.aspect / usual_aspect < ALIKE
            or second_corner(embryo.outline) > CORNER
        )
        faults = [f"has {area:.0%} of their area"] * (not 1 / ODD_AREA < area < ODD_AREA)
        faults += ["has another shape"] * is_misshapen
        if faults:
            reason = (
                f"unlike the other embryos: its outline {' and '.join(faults)}; "
                "if it holds only the stained part, or a neighbour too, give a mask"
            )
            yield name, Objection(reason, is_misshapen and area < 1 / ODD_AREA)


def _relative_areas(embryos: Mapping[str, Embryo]) -> dict[str, float]:
    """Against the median of the frames of the same size, where most of those agree on one."""
    frames: dict[tuple[int, ...], dict[str, float]] = defaultdict(dict)
    for name, embryo in embryos.items():
        frames[tuple(sorted(embryo.size))][name] = embryo.ellipse.major * embryo.ellipse.minor
    relative: dict[str, float] = {}
    for areas in frames.values():
        ratios = np.array(list(areas.values())) / np.median(list(areas.values()))
        alike = np.count_nonzero(np.abs(np.log(ratios)) < np.log(ALIKE))
        if alike >= max(FEWEST_PEERS, 2 / 3 * len(areas)):
            relative |= zip(areas, ratios.tolist(), strict=True)
    return relative


Verdict = dict[str, object]


def review(
    rows: Sequence[Row],
    dataset: str,
    findings: Mapping[str, Finding],
    meshes: Mapping[str, ElasticMesh],
    measure: str,
    guides: Guides,
) -> pd.DataFrame:
    """The rows of other datasets only help to tell how the embryos were mounted."""
    joined = dict(zip(rows, join_rows(rows, findings, measure), strict=True))
    stains = [stain for stain in joined.values() if isinstance(stain, Stain)]
    objected = _objections_by_dataset(stains)
    rejected = {key for key, objection in objected.items() if objection.rejects}
    orientations = orient_embryos([s for s in stains if s.row.key not in rejected], guides)
    verdicts = []
    for row, found in joined.items():
        if row.dataset != dataset:
            continue
        if isinstance(found, Rejection):
            verdict = _rejected(found.reason, found.kind)
        elif row.key in rejected:
            verdict = _rejected(objected[row.key].reason, found.embryo.kind.name)
        else:
            verdict = _verdict(found, orientations[row.embryo_id], objected.get(row.key), meshes)
        verdicts.append(dict(zip(SHEET_KEY, row.key, strict=True)) | verdict)
    return pd.DataFrame(verdicts, columns=[*SHEET_KEY, *REVIEW_COLUMNS])


def accepted_embryos(
    table: pd.DataFrame, findings: Mapping[str, Finding]
) -> dict[tuple[str, str], Embryo]:
    accepted = table[table["status"] == "ok"][["image", "scene"]].itertuples(index=False, name=None)
    return {
        key: found for key in accepted if isinstance(found := findings[embryo_name(*key)], Embryo)
    }


def _objections_by_dataset(stains: Sequence[Stain]) -> dict[Key, Objection]:
    datasets = defaultdict(list)
    for stain in stains:
        datasets[stain.row.dataset].append(stain)
    return {key: found for peers in datasets.values() for key, found in objections(peers).items()}


def _rejected(reason: str, kind: str) -> Verdict:
    return {"status": "rejected", "reason": reason, "kind": kind}


def _verdict(
    stain: Stain,
    orientation: Orientation,
    objection: Objection | None,
    meshes: Mapping[str, ElasticMesh],
) -> Verdict:
    stain = replace(stain, flip=orientation.flip)
    embryo, smoothings, failures = stain.embryo, [], {}
    for grid, mesh in meshes.items():
        try:
            smoothings.append(stain.warp(mesh).smoothing)
        except UnusableImageError as error:
            failures[grid] = str(error)
    if not smoothings:
        return _rejected(failures.popitem()[1], embryo.kind.name)
    remarks = [orientation.remark] * bool(orientation.remark)
    remarks += [f"left out of {grid}: {why}" for grid, why in failures.items()]
    remarks += [objection.reason] if objection else []
    misstaged = stage_remark(suggestion_for(embryo, stain.row.view), stain.row.stage)
    remarks += [misstaged] * bool(misstaged)
    is_flagged = bool(objection or misstaged)
    doubt = max(embryo.scores.doubt, max(smoothings) / SMOOTHING_STEPS[-1], is_flagged)
    return (
        vars(embryo.scores)
        | {
            "status": "ok" if orientation.used_for else "rejected",
            "reason": "; ".join(remarks),
            "flip": orientation.flip,
            "orientation": orientation.source,
            "confidence_ap": orientation.confidence_ap,
            "confidence_dv": orientation.confidence_dv,
            "unsure_of": orientation.unsure_of,
            "oriented_by": orientation.oriented_by,
            "used_for": orientation.used_for,
            "doubt": round(float(doubt), 3),
            "mesh_smoothing": max(smoothings),
        }
        | _description(stain)
    )


def _description(stain: Stain) -> Verdict:
    embryo = stain.embryo
    suggestion = suggestion_for(embryo, stain.row.view)
    return {
        "kind": embryo.kind.name,
        "measure": stain.measure,
        "dye": stain.dye,
        "measured_channel": channel_label(embryo.kind, stain.channel_index),
        "camera_range": embryo.camera.top,
        "length_um": embryo.length_um,
        "projection": embryo.projection,
        "outlined_from": embryo.outlined_from,
        "tilt": round(embryo.ellipse.tilt, 1) + 0.0,
        "length": round(2 * embryo.ellipse.major),
        "saturated": round(embryo.saturated[stain.channel_index], 4),
        "suggested_stage": suggestion and suggestion.stage,
        "stage_confidence": suggestion and suggestion.confidence,
    }
