"""One image from file to matrix row, outside the workflow."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from embryomap.arrays import Floats
from embryomap.errors import InputError, UnusableImageError
from embryomap.imaging.embryo import Rejection
from embryomap.imaging.stage import Suggestion
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.mesh import read_mesh
from embryomap.io.sheets.labels import SPELLINGS, parse_flip, parse_statement, parse_view
from embryomap.measure.orienting import Orientation, orient_embryos
from embryomap.measure.outlining import outline_file
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import Row
from embryomap.measure.staging import suggestion_for
from embryomap.measure.stains import Stain, join_rows
from embryomap.mesh.cells import triangle_cells
from embryomap.mesh.meshing import mesh_ellipse
from embryomap.mesh.template import TYPICAL_ASPECT
from embryomap.mesh.warp import ElasticMesh, interior_response

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Measured:
    """`values` has a median for each triangle of `mesh`."""

    stain: Stain
    values: Floats
    orientation: Orientation
    mesh: ElasticMesh
    stacks: StackSettings

    @property
    def stage(self) -> Suggestion | None:
        """With `stage`, `confidence` and `bdgp_range`; None where the model abstains."""
        return suggestion_for(self.stain.embryo, self.stain.row.view)

    def plot(self) -> "Figure":
        """The image under its mesh, beside the pattern that was read from it."""
        from embryomap.measure.figures import MeshedEmbryo, mesh_figure
        from embryomap.plotting.embryo import marked  # Slow to import.

        picture, template = self.stain.row.picture(self.stacks), self.mesh.template
        vertices = picture.from_file(self.stain.warp(self.mesh).vertices)
        name = marked(Path(self.stain.row.image).name, self.orientation.unsure_of)
        embryo = MeshedEmbryo(name, picture.for_display(), vertices, self.values)
        return mesh_figure([embryo], template.triangles, triangle_cells(template), "Measured")


def measure_image(
    path: str | Path,
    mesh: ElasticMesh | int | str | Path = 311,
    *,
    channel: str | int = "",
    scene: str | int = "",
    kind: str = "auto",
    dye: str = "auto",
    flip: str = "",
    anterior: str = "auto",
    dorsal: str = "auto",
    view: str = "",
    mask: str | Path = "",
    measure: str = "auto",
    stacks: StackSettings | None = None,
) -> Measured:
    """Outline, orient and measure an image. The keywords are the sheet's columns.

    `mesh` is a count of triangles, or the mesh.json of a run whose columns the values should have.
    Raises UnusableImageError with the reason that images.tsv would give.
    """
    for file in filter(None, (path, mask)):
        if not Path(file).is_file():
            raise InputError(f'No file "{file}".')
    if (given_flip := parse_flip(flip)) is None:
        raise InputError(f'The flip "{flip}" is not one of none, AP, DV and AP_DV.')
    stated = _stated(kind=kind, dye=dye, anterior=anterior, dorsal=dorsal)
    stated |= {"flip": given_flip, "view": parse_view(view)}
    row = Row(str(path), str(path), str(scene), str(channel), str(mask), **stated)
    stacks, mesh = stacks or StackSettings(), _elastic(mesh)
    found = outline_file(row.path, row.mask_path, stacks, row.scene, row.kind)
    (stain,) = join_rows([row], {row.embryo_id: found}, measure)
    if isinstance(stain, Rejection):
        raise UnusableImageError(stain.reason)
    orientation = orient_embryos([stain])[row.embryo_id]
    stain = replace(stain, flip=orientation.flip)
    for values in measure_chunk([stain], mesh, stacks)["values"]:
        return Measured(stain, values, orientation, mesh, stacks)
    raise UnusableImageError("folded mesh: the outline is too irregular to carry the mesh")


def _stated(**texts: str) -> dict[str, str]:
    stated = {}
    for name, text in texts.items():
        if (value := parse_statement(name, text)) is None:
            raise InputError(f'The {name} "{text}" is not one of {", ".join(SPELLINGS[name])}.')
        stated[name] = value
    return stated


def _elastic(mesh: ElasticMesh | int | str | Path) -> ElasticMesh:
    if isinstance(mesh, ElasticMesh):
        return mesh
    if isinstance(mesh, int):
        return _typical(mesh)
    template = read_mesh(mesh)
    return ElasticMesh(template, interior_response(template))


@cache
def _typical(triangles: int) -> ElasticMesh:
    template = mesh_ellipse(TYPICAL_ASPECT, triangles)
    return ElasticMesh(template, interior_response(template))
