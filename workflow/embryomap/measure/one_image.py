"""Measure one image by the workflow's own steps, from Python."""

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
from embryomap.mesh.meshing import standard_mesh
from embryomap.mesh.warp import ElasticMesh, interior_response
from embryomap.settings import ImagingSettings, MeshSettings, OrientationSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_TRIANGLES = MeshSettings.triangles[0]


@dataclass(frozen=True)
class Measured:
    """One stain as it was measured. `values` has a median for each triangle of `mesh`."""

    stain: Stain
    values: Floats
    orientation: Orientation
    mesh: ElasticMesh
    stacks: StackSettings

    @property
    def stage(self) -> Suggestion | None:
        """The suggested `stage`, `confidence` and `bdgp_range`, or None if the model abstains."""
        return suggestion_for(self.stain.embryo, self.stain.row.view)

    def plot(self) -> "Figure":
        """Draw the image under its mesh, beside the pattern that was read from it."""
        from embryomap.measure.figures import MeshedEmbryo, mesh_figure  # Slow to import.
        from embryomap.plotting.embryo import marked

        picture, template = self.stain.row.picture(self.stacks), self.mesh.template
        vertices = picture.from_file(self.stain.warp(self.mesh).vertices)
        name = marked(Path(self.stain.row.image).name, self.orientation.unsure_of)
        embryo = MeshedEmbryo(name, picture.for_display(), vertices, self.values)
        return mesh_figure([embryo], template.triangles, triangle_cells(template), "Measured")


def measure_image(
    path: str | Path,
    mesh: ElasticMesh | int | str | Path = DEFAULT_TRIANGLES,
    *,
    channel: str | int = "",
    scene: str | int = "",
    kind: str = ImagingSettings.kind,
    dye: str = ImagingSettings.dye,
    flip: str = "",
    anterior: str = OrientationSettings.anterior,
    dorsal: str = OrientationSettings.dorsal,
    view: str = "",
    mask: str | Path = "",
    measure: str = ImagingSettings.measure,
    stacks: StackSettings | None = None,
) -> Measured:
    """Outline, orient and measure the embryo in one image.

    Parameters
    ----------
    path
        The image, in any format that the workflow reads.
    mesh
        A count of triangles, or the mesh.json of a run whose columns the values should have.
    channel, scene, kind, dye, flip, anterior, dorsal, view, mask
        These mean what the sample sheet's columns of the same names mean. See docs/inputs.md.
    measure
        `stain` or `darkness`, in place of the measure that suits the kind of image.
    stacks
        How to read a stack: its projection, what its pages are, and the camera's bits.

    Returns
    -------
    Measured
        The `values` of the triangles, the `orientation`, the suggested `stage`, and `plot()`.

    Raises
    ------
    UnusableImageError
        If the image cannot be measured, with the reason that images.tsv would give.

    Examples
    --------
    >>> measured = em.measure_image("eve_3.czi", channel="red", anterior="left")
    >>> measured.plot().savefig("eve_3.png")
    """
    for file in filter(None, (path, mask)):
        if not Path(file).is_file():
            raise InputError(f'No file "{file}".')
    given_flip = parse_flip(flip)
    if given_flip is None:
        raise InputError(f'The flip "{flip}" is not one of none, AP, DV and AP_DV.')
    row = Row(
        image=str(path),
        path=str(path),
        scene=str(scene),
        channel=str(channel),
        mask_path=str(mask),
        kind=_stated("kind", kind),
        dye=_stated("dye", dye),
        flip=given_flip,
        anterior=_stated("anterior", anterior),
        dorsal=_stated("dorsal", dorsal),
        view=parse_view(view),
    )
    stacks, mesh = stacks or StackSettings(), _elastic_mesh(mesh)

    found = outline_file(row.path, row.mask_path, stacks, row.scene, row.kind)
    (stain,) = join_rows([row], {row.embryo_id: found}, measure)
    if isinstance(stain, Rejection):
        raise UnusableImageError(stain.reason)
    orientation = orient_embryos([stain])[row.embryo_id]
    stain = replace(stain, flip=orientation.flip)
    values = measure_chunk([stain], mesh, stacks)["values"]
    if not values:
        raise UnusableImageError("folded mesh: the outline is too irregular to carry the mesh")
    return Measured(stain, values[0], orientation, mesh, stacks)


def _stated(column: str, text: str) -> str:
    value = parse_statement(column, text)
    if value is None:
        raise InputError(f'The {column} "{text}" is not one of {", ".join(SPELLINGS[column])}.')
    return value


def _elastic_mesh(mesh: ElasticMesh | int | str | Path) -> ElasticMesh:
    if isinstance(mesh, ElasticMesh):
        return mesh
    if isinstance(mesh, int):
        return _typical_mesh(mesh)
    template = read_mesh(mesh)
    return ElasticMesh(template, interior_response(template))


@cache
def _typical_mesh(triangles: int) -> ElasticMesh:
    template = standard_mesh(triangles)
    return ElasticMesh(template, interior_response(template))
