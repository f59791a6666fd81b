"""Decide what became of each row of a dataset, and score it."""

from collections.abc import Mapping

import pandas as pd

from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.orientation import AUTOMATIC, UNSURE, lie_at_random
from embryomap.mesh.warp import SMOOTHING_STEPS, ElasticMesh
from embryomap.pipeline.stains import Rows, Stain, join_rows, orientation_of
from embryomap.store.tables import REVIEW_COLUMNS

AT_RANDOM = "orientation unsure: this study's embryos lie at random; give the flip in the sheet"


def review(
    rows: Rows,
    findings: Mapping[str, Finding],
    meshes: Mapping[str, ElasticMesh],
    measure: str,
    at_random: bool,
) -> pd.DataFrame:
    verdicts = [_verdict(row, meshes) for row in join_rows(rows, findings, measure)]
    keys = pd.DataFrame({name: rows[name] for name in ("image", "channel")})
    table = keys.join(pd.DataFrame(verdicts, columns=REVIEW_COLUMNS))
    if at_random:
        table.loc[table["orientation"] == UNSURE, ["status", "reason"]] = "rejected", AT_RANDOM
    return table


def embryos_lie_at_random(rows: Rows, findings: Mapping[str, Finding]) -> bool:
    """Judged by the sure calls among the embryos that have no given flip."""
    columns = zip(rows["image"], rows["flip"], rows["view"], strict=True)
    calls = {
        image: orientation_of(embryo, flip, view)
        for image, flip, view in columns
        if isinstance(embryo := findings[image], Embryo)
    }
    return lie_at_random([call.flip for call in calls.values() if call.source == AUTOMATIC])


def accepted_embryos(table: pd.DataFrame, findings: Mapping[str, Finding]) -> dict[str, Embryo]:
    accepted = table["image"][table["status"] == "ok"]
    return {image: found for image in accepted if isinstance(found := findings[image], Embryo)}


def _verdict(row: Stain | Rejection, meshes: Mapping[str, ElasticMesh]) -> dict[str, object]:
    if isinstance(row, Rejection):
        return {"status": "rejected", "reason": row.reason, "kind": row.kind}
    embryo, smoothings, failures = row.embryo, [], {}
    for grid, mesh in meshes.items():
        try:
            smoothings.append(row.warp(mesh).smoothing)
        except UnusableImageError as error:
            failures[grid] = str(error)
    if not smoothings:
        return {"status": "rejected", "reason": failures.popitem()[1], "kind": embryo.kind.name}
    return vars(embryo.scores) | {
        "status": "ok",
        "reason": "; ".join(f"left out of {grid}: {why}" for grid, why in failures.items()),
        "kind": embryo.kind.name,
        "measure": row.measure,
        "projection": embryo.projection,
        "outlined_from": embryo.outlined_from,
        "tilt": round(embryo.ellipse.tilt, 1) + 0.0,
        "flip": row.flip,
        "orientation": row.orientation.source,
        "confidence_ap": row.orientation.confidence_ap,
        "confidence_dv": row.orientation.confidence_dv,
        "doubt": round(max(embryo.scores.doubt, max(smoothings) / SMOOTHING_STEPS[-1]), 3),
        "length": round(2 * embryo.ellipse.major),
        "saturated": round(embryo.saturated[row.channel_index], 4),
        "mesh_smoothing": max(smoothings),
    }
