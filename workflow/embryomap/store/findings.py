"""The outlines of a batch, the verdict on their orientation, and outlines.geojson."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from embryomap.arrays import Points
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import Kind
from embryomap.imaging.quality import Scores
from embryomap.mesh.ellipse import Ellipse
from embryomap.store.arrays import read_arrays, write_arrays


def write_findings(findings: Mapping[str, Finding], path: str) -> None:
    """The outlines are one array, since six jobs would otherwise parse them from text."""
    outlines = [found.outline for found in findings.values() if found.outline is not None]
    records = {
        image: vars(found) | {"outline": found.outline is not None}
        for image, found in findings.items()
    }
    text = json.dumps(
        records, default=lambda part: getattr(part, "__dict__", None) or part.tolist()
    )
    write_arrays(path, records=text.encode(), outlines=outlines)


def read_findings(paths: Iterable[str]) -> dict[str, Finding]:
    """By image, in an order that does not depend on the batches."""
    findings = {}
    for stored in map(read_arrays, paths):
        outlines = iter(stored["outlines"])
        for image, record in json.loads(stored["records"].item()).items():
            findings[image] = _finding(record, next(outlines) if record["outline"] else None)
    return dict(sorted(findings.items()))


def write_geojson(embryos: Mapping[str, Embryo], path: str) -> None:
    features = [
        {
            "type": "Feature",
            "properties": {"image": image},
            "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
        }
        for image, embryo in embryos.items()
        for ring in [embryo.outline.tolist()]
    ]
    Path(path).write_text(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")


def write_verdict(at_random: bool, path: str) -> None:
    Path(path).write_text(json.dumps({"at_random": at_random}))


def read_verdict(paths: Iterable[str]) -> bool:
    """Whether the embryos lie at random. Where every flip is given, there is no verdict."""
    return any(json.loads(Path(path).read_bytes())["at_random"] for path in paths)


def _finding(record: dict[str, Any], outline: Points | None) -> Finding:
    if "reason" in record:
        return Rejection(record["reason"], outline, record["kind"])
    kind: dict[str, Any] = {
        key: value if key == "name" else tuple(value) for key, value in record["kind"].items()
    }
    parts: dict[str, Any] = {
        "outline": outline,
        "ellipse": Ellipse(**record["ellipse"]),
        "scores": Scores(**record["scores"]),
        "kind": Kind(**kind),
        "light": np.array(record["light"]),
    }
    return Embryo(**record | parts)
