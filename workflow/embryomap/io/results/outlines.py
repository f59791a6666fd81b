"""The files about outlines: what outlining found, and outlines.geojson."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Points
from embryomap.embryos import EMBRYO_ID, OK
from embryomap.imaging.anatomy import Pose
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import Kind
from embryomap.imaging.picture import CameraRange
from embryomap.imaging.quality import Scores
from embryomap.imaging.stage import Suggestion
from embryomap.imaging.standard_view import CoarseEmbryoImage
from embryomap.io.results.tables import read_arrays, write_arrays
from embryomap.mesh.ellipse import Ellipse


def write_findings(findings: Mapping[str, Finding], path: str) -> None:
    """Write what was found in a chunk, by `embryo_id`.

    The outlines and the coarse images are stored as arrays, since several jobs read the file and
    would otherwise parse them from text. The rest is JSON.
    """
    outlines = [found.outline for found in findings.values() if found.outline is not None]
    planes = []  # A (pixels, light) pair for each channel of each embryo.
    for found in findings.values():
        if isinstance(found, Embryo):
            planes += list(np.moveaxis(np.stack([found.sketch.pixels, found.sketch.light]), 3, 0))
    records = {
        name: vars(found) | {"outline": found.outline is not None, "sketch": None}
        for name, found in findings.items()
    }
    text = json.dumps(records, default=_to_json)
    write_arrays(
        path, records=text.encode(), outlines=outlines, sketches=np.array(planes, np.float16)
    )


def read_findings(paths: Iterable[str]) -> dict[str, Finding]:
    """Read the findings of some chunks, sorted by `embryo_id` so that chunking changes nothing."""
    findings = {}
    for stored in map(read_arrays, paths):
        outlines, planes = iter(stored["outlines"]), iter(stored["sketches"].astype(np.float32))
        for name, record in json.loads(stored["records"].item()).items():
            outline = next(outlines) if record["outline"] else None
            findings[name] = _finding(record, outline, planes)
    return dict(sorted(findings.items()))


def _to_json(part: Any) -> Any:
    return part.tolist() if isinstance(part, np.ndarray | np.generic) else vars(part)


def _finding(record: dict[str, Any], outline: Points | None, planes: Iterator[Floats]) -> Finding:
    """Rebuild one finding. An embryo takes the next of `planes` for each of its channels."""
    if "reason" in record:
        scores = Scores(**record["scores"]) if record.get("scores") else None
        return Rejection(record["reason"], outline, record["kind"], scores)
    kind: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in record["kind"].items()
    }
    parts: dict[str, Any] = {
        "outline": outline,
        "ellipse": Ellipse(**record["ellipse"]),
        "scores": Scores(**record["scores"]),
        "kind": Kind(**kind),
        "camera": CameraRange(**record["camera"]),
        "stage": Suggestion(**record["stage"]) if record["stage"] else None,
        "pose": Pose(**record["pose"]),
        "light": np.array(record["light"]),
        "sketch": CoarseEmbryoImage(*np.stack([next(planes) for _ in kind["channels"]], axis=3)),
    }
    return Embryo(**record | parts)


def write_geojson(review: pd.DataFrame, findings: Mapping[str, Finding], path: str) -> None:
    """Write the outline of each embryo that the review accepts, in the pixels of its file."""
    accepted = review[review["status"] == OK].drop_duplicates(EMBRYO_ID)
    features = []
    for name, image, scene in accepted[[EMBRYO_ID, "image", "scene"]].to_numpy():
        properties = {"image": image, "scene": scene, EMBRYO_ID: name}
        if not scene:
            del properties["scene"]
        ring = np.asarray(findings[name].outline).tolist()
        polygon = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
        features.append({"type": "Feature", "properties": properties, "geometry": polygon})
    Path(path).write_text(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")
