"""From outlined images to rows of the matrix."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from embryomap.arrays import Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.imaging.stain import darkness
from embryomap.inputs.images import read_picture
from embryomap.mesh.sampling import interior_pixels, triangle_medians
from embryomap.mesh.warp import ElasticMesh, warp
from embryomap.store.arrays import read_arrays
from embryomap.store.mesh import read_mesh

RIM = 1.5
"""Pixels inside the outline that still hold some of the background."""


def measure_embryo(path: str, embryo: Embryo, flip: str, mesh: ElasticMesh) -> Floats:
    vertices = warp(mesh, embryo.outline, embryo.ellipse, flip or "none").vertices
    picture = read_picture(path)
    usable = interior_pixels(picture.from_file(embryo.outline), picture.pixels.shape, RIM)
    stain = darkness(picture.pixels)
    return triangle_medians(stain, usable, picture.from_file(vertices), mesh.template.triangles)


def measure_batch(
    rows: Mapping[str, Sequence[str]], findings: Mapping[str, Finding], mesh: ElasticMesh
) -> dict[str, list[Any]]:
    """Images, channels and values of the rows that can be mapped. images.tsv explains the rest."""
    measured: dict[str, list[Any]] = {"images": [], "channels": [], "values": []}
    columns = (rows[name] for name in ("image", "channel", "path", "flip"))
    for image, channel, path, flip in zip(*columns, strict=True):
        if isinstance(embryo := findings[image], Embryo):
            with suppress(UnusableImageError):
                measured["values"].append(measure_embryo(path, embryo, flip, mesh))
                measured["images"].append(image)
                measured["channels"].append(channel)
    return measured


def read_elastic_mesh(mesh: str, response: str) -> ElasticMesh:
    return ElasticMesh(read_mesh(mesh), read_arrays(response)["response"])
