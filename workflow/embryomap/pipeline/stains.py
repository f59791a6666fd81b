"""Join a sheet's rows to their embryos: which channel, measure and flip each one takes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import FLUORESCENT, find_channel
from embryomap.imaging.orientation import GIVEN, Orientation, orient
from embryomap.imaging.stain import measure_for
from embryomap.mesh.warp import ElasticMesh, Warp, warp
from embryomap.store.arrays import read_arrays
from embryomap.store.mesh import read_mesh

Rows = Mapping[str, Sequence[str]]
"""The sheet's columns image, channel, path, flip and view."""


@dataclass(frozen=True)
class Stain:
    """A row that can be measured."""

    image: str
    channel: str
    path: str
    embryo: Embryo
    channel_index: int
    measure: str
    orientation: Orientation

    @property
    def flip(self) -> str:
        return self.orientation.flip

    def warp(self, mesh: ElasticMesh) -> Warp:
        return warp(mesh, self.embryo.outline, self.embryo.ellipse, self.flip)


def join_rows(
    rows: Rows, findings: Mapping[str, Finding], measure: str = "auto"
) -> Iterator[Stain | Rejection]:
    """One result for each row."""
    row_count = Counter(rows["image"])
    columns = (rows[name] for name in ("image", "channel", "path", "flip", "view"))
    for image, channel, path, flip, view in zip(*columns, strict=True):
        embryo = findings[image]
        if isinstance(embryo, Rejection):
            yield embryo
            continue
        try:
            index = find_channel(embryo.kind, channel, row_count[image] == 1)
            own_measure = measure_for(embryo.kind.name, measure)
            yield Stain(
                image, channel, path, embryo, index, own_measure, orientation_of(embryo, flip, view)
            )
        except UnusableImageError as error:
            yield Rejection(str(error), embryo.outline, embryo.kind.name)


def orientation_of(embryo: Embryo, flip: str, view: str) -> Orientation:
    """A given flip always wins."""
    if flip:
        return Orientation(flip, GIVEN)
    return orient(embryo.flip_probabilities, view, by_shape=embryo.kind.name == FLUORESCENT)


def usable_stains(
    rows: Rows, findings: Mapping[str, Finding], measure: str = "auto"
) -> list[Stain]:
    return [row for row in join_rows(rows, findings, measure) if isinstance(row, Stain)]


def read_elastic_mesh(mesh: str, response: str) -> ElasticMesh:
    return ElasticMesh(read_mesh(mesh), read_arrays(response)["response"])
