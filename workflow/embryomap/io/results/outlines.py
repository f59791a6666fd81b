"""The outlines of a batch, and outlines.geojson.

thumbnails.json: pictures for the atlas, the most urgent first.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import Kind
from embryomap.imaging.picture import CameraRange
from embryomap.imaging.quality import Scores
from embryomap.imaging.stage import Suggestion
from embryomap.imaging.standard_view import CoarseEmbryoImage
from embryomap.io.results.tables import read_arrays, write_arrays
from embryomap.mesh.ellipse import Ellipse


def write_findings(findings: Mapping[str, Finding], path: str) -> None:
    """The outlines are one array, since six jobs would otherwise parse them from text."""
    outlines = [found.outline for found in findings.values() if found.outline is not None]
    sketches = [found.sketch for found in findings.values() if isinstance(found, Embryo)]
    planes = [plane for s in sketches for plane in np.moveaxis(np.stack([s.pixels, s.light]), 3, 0)]
    records = {
        image: vars(found) | {"outline": found.outline is not None, "sketch": None}
        for image, found in findings.items()
    }
    text = json.dumps(
        records, default=lambda part: getattr(part, "__dict__", None) or part.tolist()
    )
    write_arrays(
        path, records=text.encode(), outlines=outlines, sketches=np.array(planes, np.float16)
    )


def read_findings(paths: Iterable[str]) -> dict[str, Finding]:
    """By embryo, in an order that does not depend on the batches."""
    findings = {}
    for stored in map(read_arrays, paths):
        outlines, planes = iter(stored["outlines"]), iter(stored["sketches"].astype(np.float32))
        for image, record in json.loads(stored["records"].item()).items():
            outline = next(outlines) if record["outline"] else None
            findings[image] = _finding(record, outline, planes)
    return dict(sorted(findings.items()))


def write_geojson(embryos: Mapping[tuple[str, str], Embryo], path: str) -> None:
    """The embryos are keyed by image and scene."""
    features = [
        {
            "type": "Feature",
            "properties": {"image": image} | ({"scene": scene} if scene else {}),
            "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
        }
        for (image, scene), embryo in embryos.items()
        for ring in [embryo.outline.tolist()]
    ]
    Path(path).write_text(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")


def _finding(record: dict[str, Any], outline: Points | None, planes: Iterator[Floats]) -> Finding:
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
        "camera": CameraRange(**record["camera"]),
        "stage": (stage := record.get("stage")) and Suggestion(**stage),
        "light": np.array(record["light"]),
        "sketch": CoarseEmbryoImage(*np.stack([next(planes) for _ in kind["channels"]], axis=3)),
    }
    return Embryo(**record | parts)


MOST_BYTES = 8_000_000
"""Of all the pictures in an atlas."""


class Thumbnail(TypedDict):
    """`jpeg` is in base64, and `outline` holds the points of an SVG polygon."""

    embryo: str
    jpeg: str
    size: list[int]
    outline: str
    is_level: bool


def write_thumbnails(thumbnails: Iterable[Thumbnail], path: str) -> None:
    Path(path).write_text(json.dumps(list(_within_budget(thumbnails))))


def read_thumbnails(paths: Iterable[str]) -> list[Thumbnail]:
    """From each file in turn, so that what one leaves of its share goes to the others."""
    lists = [json.loads(Path(path).read_bytes()) for path in paths]
    return list(_within_budget(filter(None, chain(*zip_longest(*lists)))))


def _within_budget(thumbnails: Iterable[Thumbnail]) -> Iterator[Thumbnail]:
    spent = 0
    for thumbnail in thumbnails:
        if (spent := spent + len(json.dumps(thumbnail))) > MOST_BYTES:
            return
        yield thumbnail
