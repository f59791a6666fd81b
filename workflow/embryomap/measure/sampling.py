"""From outlined images to rows of the matrix, and their traces.

One stain's profiles and map, from its pixels.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from embryomap.arrays import Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.bands import SAMPLE_SPACING, Egg, find_tips, is_hollow
from embryomap.imaging.kinds import FLUORESCENT
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.sources import Reader
from embryomap.measure.stains import Expression, Stain, expression_of
from embryomap.mesh.ellipse import MIRRORS
from embryomap.mesh.sampling import triangle_medians
from embryomap.mesh.warp import ElasticMesh
from embryomap.patterns import AUTO, MIDLINE, PLACES, Banding
from embryomap.progress import progress

MAP_SHAPE = 40, 200


def egg_of(picture: Picture, stain: Stain, expression: Expression) -> Egg:
    """In the pixels of the expression's box."""
    ellipse, reduction = stain.embryo.ellipse, picture.reduction
    scale = np.multiply(MIRRORS[stain.flip], reduction.sum() / 2)
    outline = ellipse.level(stain.embryo.outline) / scale
    frame = picture.from_file(ellipse.unlevel(np.array([[scale[0], 0], [0, scale[1]], [0, 0]])))
    frame[:2] -= frame[2]
    tips = float(outline[:, 0].min()), float(outline[:, 0].max())
    if stain.embryo.outlined_from != "mask":
        tips = find_tips(picture.pixels, outline, frame)
    frame[2] -= expression.corner
    return Egg(outline, frame, tips, expression.rim)


def trace_stain(
    picture: Picture, stain: Stain, expression: Expression, banding: Banding
) -> dict[str, Any]:
    """Every band that its dataset may take, since only the whole dataset can choose."""
    egg, amount = egg_of(picture, stain, expression), expression.amount
    share = banding.width / 100
    girdle = egg.columns(max(round(share * egg.length / SAMPLE_SPACING), 1), share)
    pixel_size = (stain.embryo.pixel_size or np.nan) * picture.reduction.sum() / 2
    traced: dict[str, Any] = {
        MIDLINE: egg.along(amount, egg.midline(PLACES, share)),
        "DV": egg.read(amount, girdle, PLACES, 1).mean(axis=1),
        "length_um": egg.length * pixel_size,
        "height_um": egg.height * pixel_size,
        "is_section": False,
    }
    dorsal = ventral = traced[MIDLINE]
    may_be_section = banding.band == AUTO and stain.embryo.kind.name == FLUORESCENT
    if may_be_section or banding.band not in (AUTO, MIDLINE):
        dorsal, ventral = egg.cortex(amount, PLACES, banding.cortex_width / 100)
        hollow = is_hollow(dorsal, ventral, traced[MIDLINE])
        traced["is_section"] = expression.has_membrane or hollow
    if banding.keeps_maps:
        rows, columns = MAP_SHAPE
        traced["map"] = egg.read(amount, egg.columns(columns), rows, egg.length / columns)
    return traced | {"dorsal": dorsal, "ventral": ventral}


PIXELS_PER_TRIANGLE, SIDES = 50, (400, 800, 1600)
TRACING_TRIANGLES = 311
"""Whatever the mesh, profiles are read from the pixels that serve the default one."""


def side_for(stain: Stain, triangles: int) -> int:
    """Decoding takes most of the time, so a large file is read only as finely as the mesh needs."""
    area = np.pi * stain.embryo.ellipse.major * stain.embryo.ellipse.minor
    reduction = np.sqrt(area / (PIXELS_PER_TRIANGLE * triangles))
    return next((side for side in SIDES if side * reduction >= max(stain.embryo.size)), SIDES[-1])


def measure_chunk(
    stains: Sequence[Stain],
    mesh: ElasticMesh,
    stacks: StackSettings,
    read: Reader = read_picture,
    banding: Banding | None = None,
) -> dict[str, list[Any]]:
    """Columns that describe each row, its values and, with `banding`, its traces."""
    read = lru_cache(maxsize=2)(read)  # Channels share a file.
    measured: dict[str, list[Any]] = defaultdict(list, image=[])
    for stain in progress(stains, "Medians", len(stains)):
        try:
            vertices = stain.warp(mesh).vertices
        except UnusableImageError:
            continue  # images.tsv gives the reason.
        row = {
            "image": stain.row.image,
            "scene": stain.row.scene,
            "channel": stain.row.channel,
            "seen_dye": stain.seen_dye,
            "kind": stain.embryo.kind.name,
            "measure": stain.measure,
            "camera_range": stain.embryo.camera.top,
            "range_is_assumed": stain.embryo.camera.is_assumed,
        } | _readings(stain, mesh, vertices, partial(stain.row.picture, stacks, read=read), banding)
        for name, value in row.items():
            measured[name].append(value)
    return measured


def _readings(
    stain: Stain,
    mesh: ElasticMesh,
    vertices: Points,
    picture_at: Callable[[int], Picture],
    banding: Banding | None,
) -> dict[str, Any]:
    """Each triangle's median, given the warped vertices in the file's pixels, and the traces."""
    triangles = mesh.template.triangles
    picture = picture_at(side := side_for(stain, len(triangles)))
    expression = expression_of(picture, stain)
    vertices = picture.from_file(vertices) - expression.corner
    medians = triangle_medians(expression.amount, expression.usable, vertices, triangles)
    readings = {"values": medians.astype(np.float32)}
    if banding is None:
        return readings
    if (tracing_side := side_for(stain, TRACING_TRIANGLES)) != side:
        expression = expression_of(picture := picture_at(tracing_side), stain)
    return readings | trace_stain(picture, stain, expression, banding)
