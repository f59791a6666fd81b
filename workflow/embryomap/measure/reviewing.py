"""Review a dataset: accept or reject each stain, orient its embryo, and score how doubtful it is.

Outlining judges each picture by itself. The review can also judge an embryo against the others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from embryomap.embryos import EMBRYO_ID, OK, REJECTED
from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.quality import second_corner
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import REVIEW_COLUMNS
from embryomap.io.sheets.samples import SHEET_KEY
from embryomap.measure.copies import appearance_of, find_copies
from embryomap.measure.memory import Memory
from embryomap.measure.orienting import Guides, Orientation, orient_embryos
from embryomap.measure.sources import Key, Row, centre_of, for_each_embryo
from embryomap.measure.staging import stage_remark, suggestion_for
from embryomap.measure.stains import Stain, channel_label, join_rows
from embryomap.mesh.ellipse import fit_ellipse
from embryomap.mesh.warp import SMOOTHING_STEPS, ElasticMesh
from embryomap.study.plan import EMBRYOS_TO_JUDGE_MOUNTING

FEWEST_PEERS = 3  # An embryo is odd only beside at least this many that agree with each other.
# Embryos of another kind are rejected if there is one, or up to this fraction of the dataset.
# More of them are a mixture, which the user must resolve.
MAX_ODD_FRACTION = 0.1
ALIKE_RATIO = 1.35  # Eggs at one magnification differ by less than this, in area and in aspect.
ODD_AREA_RATIO = 1.6  # An outline that is this much larger or smaller than usual is doubtful.
MAX_SECOND_CORNER = 45  # In degrees. An outline with two sharper corners is no whole egg.

NAMING = [*SHEET_KEY, EMBRYO_ID, "picture_id", "dataset", "corrected"]  # As the Row has them.
Verdict = dict[str, object]  # A stain's cells under REVIEW_COLUMNS.


@dataclass(frozen=True)
class Objection:
    """How an embryo is unlike its dataset. If it is not rejected for that, it is doubtful."""

    reason: str
    rejects: bool


def review(
    rows: Sequence[Row],
    dataset: str,
    findings: Mapping[str, Finding],
    meshes: Mapping[str, ElasticMesh],
    measure: str,
    guides: Guides,
    stacks: StackSettings | None = None,
    memory: Memory | None = None,
) -> pd.DataFrame:
    """Return a row for each stain of the dataset, with its sheet row, `embryo_id` and verdict.

    `rows` may include those of other datasets. They may hold the twin of a copy, and they help to
    tell how the embryos were mounted if this dataset has few. `meshes` are by the name of their
    grid.
    """
    rows = for_each_embryo(rows, findings)
    own = [row for row in rows if row.dataset == dataset]
    is_small = len({row.embryo_id for row in own}) < EMBRYOS_TO_JUDGE_MOUNTING
    pooled = rows if is_small else own
    joined = dict(zip(pooled, join_rows(pooled, findings, measure), strict=True))
    usable = [row for row in rows if not isinstance(joined.get(row), Rejection)]
    copies = find_copies(usable, findings, stacks or StackSettings(), memory or Memory())

    stains = [s for s in joined.values() if isinstance(s, Stain) and s.row.key not in copies]
    objected = _objections_by_dataset(stains)
    objected |= {key: Objection(reason, rejects=True) for key, reason in copies.items()}
    rejected = {key for key, objection in objected.items() if objection.rejects}
    orientations = orient_embryos([s for s in stains if s.row.key not in rejected], guides)
    verdicts = []
    for row in own:
        found = joined[row]
        if isinstance(found, Rejection):
            verdict = _rejected(found.reason, found.kind)
        elif row.key in rejected:
            verdict = _rejected(objected[row.key].reason, found.embryo.kind.name)
        else:
            verdict = _verdict(found, orientations[row.embryo_id], objected.get(row.key), meshes)
        names = {name: getattr(row, name) for name in NAMING}
        verdicts.append(names | _outline_facts(findings[row.embryo_id]) | verdict)
    return pd.DataFrame(verdicts, columns=[*NAMING, "appearance", *REVIEW_COLUMNS])


def _outline_facts(finding: Finding) -> Verdict:
    """Return what is known of an outline, whatever becomes of its stains."""
    facts: Verdict = dict(zip(("centre_x", "centre_y"), centre_of(finding) or (), strict=False))
    if finding.scores is None or finding.outline is None:
        return facts
    if isinstance(finding, Embryo):
        ellipse, facts["outlined_from"] = finding.ellipse, finding.outlined_from
        facts["suggested_view"] = finding.pose.view
    else:
        ellipse = fit_ellipse(finding.outline)
    return (facts | vars(finding.scores)) | {
        "tilt": round(ellipse.tilt, 1) + 0.0,  # Adding zero turns -0.0 into 0.0.
        "length": round(2 * ellipse.major),
    }


def _rejected(reason: str, kind: str) -> Verdict:
    return {"status": REJECTED, "reason": reason, "kind": kind}


def _verdict(
    stain: Stain,
    orientation: Orientation,
    objection: Objection | None,
    meshes: Mapping[str, ElasticMesh],
) -> Verdict:
    """Judge a stain that has got this far. It must still carry the mesh of at least one grid."""
    stain = replace(stain, flip=orientation.flip)
    embryo = stain.embryo
    smoothings, failures = [], {}
    for grid, mesh in meshes.items():
        try:
            smoothings.append(stain.warp(mesh).smoothing)
        except UnusableImageError as error:
            failures[grid] = str(error)
    if not smoothings:
        return _rejected(list(failures.values())[-1], embryo.kind.name)

    suggestion = suggestion_for(embryo, stain.row.view)
    misstaged = stage_remark(suggestion, stain.row.stage)
    remarks = [
        orientation.remark,
        *(f"left out of {grid}: {why}" for grid, why in failures.items()),
        objection.reason if objection else "",
        misstaged,
    ]
    doubts = [embryo.scores.doubt, max(smoothings) / SMOOTHING_STEPS[-1]]
    if objection or misstaged:
        doubts.append(1)
    channel = channel_label(embryo.kind, stain.channel_index)
    return {
        "appearance": appearance_of(embryo),
        "status": OK if orientation.used_for else REJECTED,
        "reason": "; ".join(filter(None, remarks)),
        "doubt": round(float(max(doubts)), 3),
        "mesh_smoothing": max(smoothings),
        "flip": orientation.flip,
        "orientation": orientation.source,
        "confidence_ap": orientation.confidence_ap,
        "confidence_dv": orientation.confidence_dv,
        "unsure_of": orientation.unsure_of,
        "oriented_by": orientation.oriented_by,
        "used_for": orientation.used_for,
        "kind": embryo.kind.name,
        "measure": stain.measure,
        "dye": stain.dye,
        "measured_channel": f"{channel} above grey" if stain.is_on_grey else channel,
        "camera_range": embryo.camera.top,
        "length_um": embryo.length_um,
        "projection": embryo.projection,
        "gamma": embryo.gamma if embryo.kind.is_transmitted else "",
        "saturated": round(max(embryo.saturated[plane] for plane in stain.planes), 4),
        "suggested_stage": suggestion.stage if suggestion else None,
        "stage_confidence": suggestion.confidence if suggestion else None,
    }


def _objections_by_dataset(stains: Sequence[Stain]) -> dict[Key, Objection]:
    datasets = defaultdict(list)
    for stain in stains:
        datasets[stain.row.dataset].append(stain)
    return {key: found for peers in datasets.values() for key, found in objections(peers).items()}


def objections(stains: Sequence[Stain]) -> dict[Key, Objection]:
    """Find the stains whose embryos are unlike the others of one dataset, in outline or in kind."""
    one_of_each = {stain.row.embryo_id: stain for stain in stains}
    found = dict(_odd_outlines({name: stain.embryo for name, stain in one_of_each.items()}))
    for name, objection in _odd_kinds(one_of_each):
        if objection.rejects or name not in found:
            found[name] = objection
    return {s.row.key: found[s.row.embryo_id] for s in stains if s.row.embryo_id in found}


def _odd_kinds(stains: Mapping[str, Stain]) -> Iterator[tuple[str, Objection]]:
    """Object to embryos of a rarer kind. Reject them if they are few and on another scale."""
    kinds = Counter(stain.embryo.kind.name for stain in stains.values())
    if len(kinds) < 2:
        return
    usual, count = kinds.most_common(1)[0]
    measures = {stain.measure for stain in stains.values() if stain.embryo.kind.name == usual}
    on_another_scale = sum(stain.measure not in measures for stain in stains.values())
    are_few = count >= FEWEST_PEERS and on_another_scale <= max(1, MAX_ODD_FRACTION * len(stains))
    for name, stain in stains.items():
        kind = stain.embryo.kind.name
        if kinds[kind] < count:
            reason = (
                f"unlike its dataset: it is {kind}, and {count} of {len(stains)} embryos are "
                f"{usual}; if it was misjudged, state its kind"
            )
            yield name, Objection(reason, are_few and stain.measure not in measures)


def _odd_outlines(embryos: Mapping[str, Embryo]) -> Iterator[tuple[str, Objection]]:
    """Object to outlines of an unusual size or shape.

    Either alone is only a doubt, since the magnification may differ. An outline is rejected if it
    is both small and misshapen, in a kind of image where unstained tissue may not show at all.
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
            not 1 / ALIKE_RATIO < embryo.ellipse.aspect / usual_aspect < ALIKE_RATIO
            or second_corner(embryo.outline) > MAX_SECOND_CORNER
        )
        faults = []
        if not 1 / ODD_AREA_RATIO < area < ODD_AREA_RATIO:
            faults.append(f"has {area:.0%} of their area")
        if is_misshapen:
            faults.append("has another shape")
        if faults:
            reason = (
                f"unlike the other embryos: its outline {' and '.join(faults)}; "
                "if it holds only the stained part, or a neighbour too, give a mask"
            )
            yield name, Objection(reason, is_misshapen and area < 1 / ODD_AREA_RATIO)


def _relative_areas(embryos: Mapping[str, Embryo]) -> dict[str, float]:
    """Return each area as a ratio to the median among pictures of the same size.

    Pictures of a size whose embryos do not mostly agree on an area are left out.
    """
    by_size: dict[tuple[int, ...], dict[str, float]] = defaultdict(dict)
    for name, embryo in embryos.items():
        by_size[tuple(sorted(embryo.size))][name] = embryo.ellipse.major * embryo.ellipse.minor
    relative: dict[str, float] = {}
    for areas in by_size.values():
        ratios = np.array(list(areas.values())) / np.median(list(areas.values()))
        alike = np.count_nonzero(np.abs(np.log(ratios)) < np.log(ALIKE_RATIO))
        if alike >= max(FEWEST_PEERS, 2 / 3 * len(areas)):
            relative |= zip(areas, ratios.tolist(), strict=True)
    return relative
