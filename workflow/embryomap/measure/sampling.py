"""Read each stain from its pixels: a median in each triangle of the mesh, and its traces."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np

from embryomap.arrays import Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.anatomy import SYMMETRIC_VIEWS
from embryomap.imaging.bands import SAMPLE_SPACING, Egg, find_tips, is_hollow
from embryomap.imaging.kinds import FLUORESCENT
from embryomap.imaging.picture import Picture
from embryomap.imaging.stain import brightness
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.memory import Memory, digest_of
from embryomap.measure.stains import Expression, Stain, expression_of
from embryomap.mesh.ellipse import MIRRORS
from embryomap.mesh.sampling import triangle_medians
from embryomap.mesh.warp import ElasticMesh
from embryomap.patterns import AUTO, MIDLINE, PLACES, Banding
from embryomap.progress import progress

MAP_SHAPE = 40, 200  # Rows from dorsal to ventral, and columns from tip to tip.
LIT_RIM = 0.25  # A channel lights the whole rim if its dimmest part has this share of its peak.
PIXELS_PER_TRIANGLE = 50  # A picture is read finely enough to give each median this many pixels.
READING_SIDES = (400, 800, 1600)  # It is reduced to one of these longest sides.
TRACING_TRIANGLES = 311  # On any mesh, traces are read from the pixels that serve the default one.


def measure_chunk(
    stains: Sequence[Stain],
    mesh: ElasticMesh,
    stacks: StackSettings,
    memory: Memory | None = None,
    banding: Banding | None = None,
) -> dict[str, list[Any]]:
    """Measure some stains, and return columns with an entry for each that carries the mesh.

    The columns name each stain and say how it was measured. `values` has its triangles' medians.
    With `banding`, the columns of `trace_stain` follow.
    """
    memory = memory or Memory()
    shared = digest_of((astuple(mesh), stacks, banding))
    measured: dict[str, list[Any]] = defaultdict(list, embryo_id=[])
    for stain in progress(stains, "Medians", len(stains)):
        picture_at = partial(stain.picture, stacks, read=memory.read)
        work = partial(_measured, stain, mesh, picture_at, banding)
        for name, value in memory.recall([stain.row], (stain, shared), work).items():
            measured[name].append(value)
    return measured


def _measured(
    stain: Stain, mesh: ElasticMesh, picture_at: Callable[[int], Picture], banding: Banding | None
) -> dict[str, Any]:
    """Return one stain's entries, or none if it cannot carry the mesh."""
    try:
        vertices = stain.warp(mesh).vertices
    except UnusableImageError:
        return {}  # The review meets the same fault, and gives its reason in images.tsv.
    description = {
        "embryo_id": stain.row.embryo_id,
        "image": stain.row.image,
        "channel": stain.row.channel,
        "seen_dye": stain.seen_dye,
        "is_on_grey": stain.is_on_grey,
        "lacks_its_colour": stain.lacks_its_colour,
        "kind": stain.embryo.kind.name,
        "measure": stain.measure,
        "camera_range": stain.embryo.camera.top,
        "range_is_assumed": stain.embryo.camera.is_assumed,
    }
    return description | _read_stain(stain, mesh, vertices, picture_at, banding)


def _read_stain(
    stain: Stain,
    mesh: ElasticMesh,
    vertices: Points,
    picture_at: Callable[[int], Picture],
    banding: Banding | None,
) -> dict[str, Any]:
    """Return the `values` and any traces, given the warped vertices in the file's pixels."""
    triangles = mesh.template.triangles
    side = side_for(stain, len(triangles))
    picture = picture_at(side)
    expression = expression_of(picture, stain)
    vertices = picture.from_file(vertices) - expression.corner
    medians = triangle_medians(expression.amount, expression.usable, vertices, triangles)
    readings = {"values": medians.astype(np.float32)}
    if banding is None:
        return readings
    tracing_side = side_for(stain, TRACING_TRIANGLES)
    if tracing_side != side:
        picture = picture_at(tracing_side)
        expression = expression_of(picture, stain)
    return readings | trace_stain(picture, stain, expression, banding)


def side_for(stain: Stain, triangles: int) -> int:
    """Return the longest side at which to read a stain's picture, for a mesh of this size.

    Decoding takes most of the time, so a large file is read only as finely as the mesh needs. A
    picture of many embryos is decoded once for all, so each may as well keep its own pixels.
    """
    if stain.row.number:
        return READING_SIDES[-1]
    area = np.pi * stain.embryo.ellipse.major * stain.embryo.ellipse.minor
    allowed_reduction = np.sqrt(area / (PIXELS_PER_TRIANGLE * triangles))
    for side in READING_SIDES:
        if side * allowed_reduction >= max(stain.embryo.size):
            return side
    return READING_SIDES[-1]


def trace_stain(
    picture: Picture, stain: Stain, expression: Expression, banding: Banding
) -> dict[str, Any]:
    """Return a stain's profiles, any map, its egg's size, and whether it looks like a section.

    The AP profile is read along the `midline` and the `dorsal` and `ventral` cortex, since only
    the whole dataset can choose among them. Where the cortex cannot be chosen, the midline's
    profile stands in for it.
    """
    egg, amount = egg_of(picture, stain, expression), expression.amount
    share = banding.width / 100
    girdle = egg.columns(max(round(share * egg.length / SAMPLE_SPACING), 1), share)
    pixel_size = (stain.embryo.pixel_size or np.nan) * picture.reduction.sum() / 2
    midline = egg.along(amount, egg.midline(PLACES, share))
    traced: dict[str, Any] = {
        MIDLINE: midline,
        "dorsal": midline,
        "ventral": midline,
        "DV": egg.read(amount, girdle, PLACES, 1).mean(axis=1),
        "length_um": egg.length * pixel_size,
        "height_um": egg.height * pixel_size,
        "is_section": False,
    }
    may_be_section = banding.band == AUTO and stain.embryo.kind.name == FLUORESCENT
    if may_be_section or banding.band not in (AUTO, MIDLINE):
        dorsal, ventral = egg.cortex(amount, PLACES, banding.cortex_width / 100)
        is_section = expression.has_membrane or (
            is_hollow(dorsal, ventral, midline) and not _is_whole_mount(stain)
        )
        traced |= {"dorsal": dorsal, "ventral": ventral, "is_section": is_section}
    if banding.keeps_maps:
        rows, columns = MAP_SHAPE
        traced["map"] = egg.read(amount, egg.columns(columns), rows, egg.length / columns)
    return traced


def _is_whole_mount(stain: Stain) -> bool:
    """Return whether a stain with bright edges lies on a whole embryo, and not in a section.

    A channel that lights the whole rim shows the tissue, which is hollow in a section. If none
    does, an embryo that is seen from above or below simply has its stain on its flanks.
    """
    sketch = stain.embryo.sketch
    glow = brightness(sketch.pixels, sketch.light)[..., list(stain.embryo.kind.glowing)]
    rim = np.concatenate([glow[0], glow[-1], glow[:, 0], glow[:, -1]])
    evenness = np.percentile(rim, 10, axis=0) / (np.percentile(glow, 95, axis=(0, 1)) + 1e-9)
    if not any(evenness > LIT_RIM):
        return stain.row.view in SYMMETRIC_VIEWS
    tissue = glow[..., evenness.argmax()]
    return not is_hollow(tissue[0], tissue[-1], np.median(tissue[2:-2], axis=0))


def egg_of(picture: Picture, stain: Stain, expression: Expression) -> Egg:
    """Return the egg's own coordinates, anterior left and dorsal up, in the expression's box."""
    ellipse = stain.embryo.ellipse
    # One step of the egg's coordinates is this many of the file's pixels, negative if mirrored.
    scale = np.multiply(MIRRORS[stain.flip], picture.reduction.sum() / 2)
    outline = ellipse.level(stain.embryo.outline) / scale
    # The frame's rows are a step along the egg, a step down it, and its centre, in the picture.
    frame = picture.from_file(ellipse.unlevel(np.array([[scale[0], 0], [0, scale[1]], [0, 0]])))
    frame[:2] -= frame[2]
    if stain.embryo.outlined_from == "mask":  # The user's own outline is taken as it is.
        tips = float(outline[:, 0].min()), float(outline[:, 0].max())
    else:
        tips = find_tips(picture.pixels, outline, frame)
    frame[2] -= expression.corner
    return Egg(outline, frame, tips, expression.rim)
