"""From outlined images to rows of the matrix."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.kinds import FLUORESCENT
from embryomap.imaging.lighting import surface
from embryomap.imaging.picture import Picture
from embryomap.imaging.stain import STAIN, blue_stain, brightness, darkness
from embryomap.inputs.images import read_picture
from embryomap.inputs.rasters import StackSettings
from embryomap.mesh.sampling import interior_pixels, triangle_medians
from embryomap.mesh.warp import ElasticMesh
from embryomap.pipeline.stains import Stain
from embryomap.progress import progress

PIXELS_PER_TRIANGLE, SIDES = 50, (400, 800, 1600)
RIM_PIXELS, RIM_SHARE = 1.5, 0.04
"""The band inside the outline that background leaks into: the wider of some pixels, and a
share of the minor semi-axis."""


def expression_image(picture: Picture, stain: Stain) -> tuple[Floats, Booleans, Integers]:
    """For the box around the embryo: expression, which pixels to use, and its top left corner."""
    embryo, outline = stain.embryo, picture.from_file(stain.embryo.outline)
    left, top = corner = np.maximum(outline.min(axis=0), 0).astype(int)
    right, bottom = outline.max(axis=0).astype(int) + 2
    box = np.s_[top:bottom, left:right]
    pixels, light = picture.pixels[box], surface(embryo.light, picture.pixels.shape, 1)[box]
    rim = max(RIM_PIXELS, RIM_SHARE * embryo.ellipse.minor / picture.reduction.mean())
    usable = interior_pixels(outline - corner, pixels.shape, rim)
    if embryo.kind.name == FLUORESCENT:
        amount = brightness(pixels[..., stain.channel_index], light[..., stain.channel_index])
    else:
        amount = (
            blue_stain(pixels, light, usable) if stain.measure == STAIN else darkness(pixels, light)
        )
    return np.ascontiguousarray(amount, np.float32), usable, corner


def measure_stain(picture: Picture, stain: Stain, mesh: ElasticMesh, vertices: Points) -> Floats:
    """Each triangle's median, given the warped vertices in the file's pixels."""
    amount, usable, corner = expression_image(picture, stain)
    return triangle_medians(
        amount, usable, picture.from_file(vertices) - corner, mesh.template.triangles
    )


def _side_for(stain: Stain, mesh: ElasticMesh) -> int:
    """Decoding takes most of the time, so a large file is read only as finely as the mesh needs."""
    area = np.pi * stain.embryo.ellipse.major * stain.embryo.ellipse.minor
    reduction = np.sqrt(area / (PIXELS_PER_TRIANGLE * len(mesh.template.triangles)))
    return next((side for side in SIDES if side * reduction >= max(stain.embryo.size)), SIDES[-1])


def measure_batch(
    stains: Sequence[Stain], mesh: ElasticMesh, stacks: StackSettings
) -> dict[str, list[Any]]:
    """Columns that describe each row, and its values."""
    read = lru_cache(maxsize=1)(partial(read_picture, stacks=stacks))  # Channels share a file.
    measured: dict[str, list[Any]] = defaultdict(list, image=[])
    for stain in progress(stains, "Medians", len(stains)):
        try:
            vertices = stain.warp(mesh).vertices
        except UnusableImageError:
            continue  # images.tsv gives the reason.
        row = {
            "image": stain.image,
            "channel": stain.channel,
            "kind": stain.embryo.kind.name,
            "measure": stain.measure,
            "orientation": stain.orientation.source,
            "depth": stain.embryo.depth,
            "values": measure_stain(
                read(stain.path, longest_side=_side_for(stain, mesh)), stain, mesh, vertices
            ).astype(np.float32),
        }
        for name, value in row.items():
            measured[name].append(value)
    return measured
