"""Decide what became of each row of a dataset."""

from collections.abc import Mapping

import pandas as pd

from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.mesh.warp import ElasticMesh, warp


def review(
    rows: pd.DataFrame, findings: Mapping[str, Finding], meshes: Mapping[str, ElasticMesh]
) -> pd.DataFrame:
    verdicts = [
        _verdict(findings[image], flip or "none", meshes)
        for image, flip in zip(rows["image"], rows["flip"], strict=True)
    ]
    return rows[["image", "channel"]].join(pd.DataFrame(verdicts))


def accepted_embryos(table: pd.DataFrame, findings: Mapping[str, Finding]) -> dict[str, Embryo]:
    accepted = table["image"][table["status"] == "ok"]
    return {image: found for image in accepted if isinstance(found := findings[image], Embryo)}


def _verdict(finding: Finding, flip: str, meshes: Mapping[str, ElasticMesh]) -> dict[str, object]:
    if isinstance(finding, Rejection):
        return {"status": "rejected", "reason": finding.reason}
    smoothing, failures = [], {}
    for grid, mesh in meshes.items():
        try:
            smoothing.append(warp(mesh, finding.outline, finding.ellipse, flip).smoothing)
        except UnusableImageError as error:
            failures[grid] = str(error)
    if not smoothing:
        return {"status": "rejected", "reason": failures.popitem()[1]}
    reason = "; ".join(f"left out of {grid}: {why}" for grid, why in failures.items())
    return {"status": "ok", "reason": reason, "mesh_smoothing": max(smoothing)}
