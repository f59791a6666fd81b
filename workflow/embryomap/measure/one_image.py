"""Measure one image by the workflow's own steps, from Python."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from embryomap.arrays import Floats
from embryomap.errors import InputError, UnusableImageError
from embryomap.imaging.embryo import Rejection
from embryomap.imaging.stage import Suggestion
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.mesh import read_mesh
from embryomap.io.sheets.labels import SPELLINGS, parse_flip, parse_statement, parse_view
from embryomap.measure.channel_files import find_embryos
from embryomap.measure.memory import Memory
from embryomap.measure.orienting import Orientation, orient_embryos
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import Row, for_each_embryo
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
    memory: Memory = field(repr=False)  # The embryos of a picture share one.

    @property
    def stage(self) -> Suggestion | None:
        """The suggested `stage`, `confidence` and `bdgp_range`, or None if the model abstains."""
        return suggestion_for(self.stain.embryo, self.stain.row.view)

    @property
    def view(self) -> str:
        """The suggested view: "lateral", "dorsal or ventral", or "" if the model abstains."""
        return self.stain.embryo.pose.view

    def plot(self) -> "Figure":
        """Draw the image under its mesh, beside the pattern that was read from it."""
        from embryomap.measure.figures import MeshedEmbryo, mesh_figure  # Slow to import.
        from embryomap.plotting.embryo import marked

        picture, template = (
            self.stain.picture(self.stacks, read=self.memory.read),
            self.mesh.template,
        )
        vertices = picture.from_file(self.stain.warp(self.mesh).vertices)
        name = marked(Path(self.stain.row.embryo_id).name, self.orientation.unsure_of)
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
    outline_from: str | Path = "",
    take: str = ImagingSettings.take,
    embryo: int | None = None,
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
    channel, scene, kind, dye, flip, anterior, dorsal, view, mask, outline_from, take
        These mean what the sample sheet's columns of the same names mean. See docs/inputs.md.
    embryo
        The number of one embryo, from 1, in a picture of several. `measure_embryos` gives all.
    measure
        `stain` or `darkness`, in place of the measure that suits the kind of image.
    stacks
        How to read a stack: its projection, what its pages are, and the camera's bits.

    Returns
    -------
    Measured
        The `values` of the triangles, the `orientation`, the suggested `stage` and `view`, and
        `plot()`.

    Raises
    ------
    UnusableImageError
        If the image cannot be measured, with the reason that images.tsv would give.

    Examples
    --------
    >>> measured = em.measure_image("eve_3.czi", channel="red", anterior="left")
    >>> measured.plot().savefig("eve_3.png")
    """
    reading: dict[str, Any] = {
        "channel": channel, "scene": scene, "kind": kind, "dye": dye, "flip": flip, "take": take,
        "anterior": anterior, "dorsal": dorsal, "view": view, "mask": mask,
        "outline_from": outline_from, "measure": measure, "stacks": stacks,
    }  # fmt: skip
    outcomes = list(measure_each(path, mesh, **reading).values())
    if embryo is None and len(outcomes) > 1:
        raise UnusableImageError(
            f"several embryos: the picture holds {len(outcomes)}; give the number of one as "
            "`embryo`, or call measure_embryos"
        )
    if embryo is not None and not 1 <= embryo <= len(outcomes):
        raise InputError(f'"{path}" has no embryo {embryo}, since it holds {len(outcomes)}.')
    outcome = outcomes[(embryo or 1) - 1]
    if isinstance(outcome, Rejection):
        raise UnusableImageError(outcome.reason)
    return outcome


def measure_embryos(
    path: str | Path, mesh: ElasticMesh | int | str | Path = DEFAULT_TRIANGLES, **reading: Any
) -> dict[int, Measured]:
    """Outline, orient and measure every whole embryo in one image, such as that of a slide.

    Parameters
    ----------
    path, mesh, **reading
        As in `measure_image`.

    Returns
    -------
    dict
        Each embryo that could be measured, by the number that a run would give it, from 1.

    Raises
    ------
    UnusableImageError
        If none can be measured, with the reason for the first.

    Examples
    --------
    >>> embryos = em.measure_embryos("slide.png")
    >>> {number: measured.stage for number, measured in embryos.items()}
    """
    outcomes = dict(enumerate(measure_each(path, mesh, **reading).values(), 1))
    measured = {number: own for number, own in outcomes.items() if isinstance(own, Measured)}
    if not measured and isinstance(outcomes[1], Rejection):
        raise UnusableImageError(outcomes[1].reason)
    return measured


def measure_each(
    path: str | Path,
    mesh: ElasticMesh | int | str | Path = DEFAULT_TRIANGLES,
    *,
    measure: str = ImagingSettings.measure,
    stacks: StackSettings | None = None,
    **columns: Any,
) -> dict[int, Measured | Rejection]:
    """Return what became of each embryo in a picture, by its `Row.number`.

    The embryos are oriented together, as the replicates of a gene are.
    """
    row = _row(path, **columns)
    stacks, mesh = stacks or StackSettings(), _elastic_mesh(mesh)
    memory = Memory()
    findings = find_embryos([row], stacks, memory)
    rows = for_each_embryo([row], findings)
    joined = list(join_rows(rows, findings, measure))
    orientations = orient_embryos([stain for stain in joined if isinstance(stain, Stain)])

    def outcome(stain: Stain | Rejection) -> Measured | Rejection:
        if isinstance(stain, Rejection):
            return stain
        orientation = orientations[stain.row.embryo_id]
        stain = replace(stain, flip=orientation.flip)
        values = measure_chunk([stain], mesh, stacks, memory)["values"]
        if not values:
            return Rejection("folded mesh: the outline is too irregular to carry the mesh")
        return Measured(stain, values[0], orientation, mesh, stacks, memory)

    return {own.number: outcome(stain) for own, stain in zip(rows, joined, strict=True)}


def _row(
    path: str | Path,
    *,
    channel: str | int = "",
    scene: str | int = "",
    flip: str = "",
    view: str = "",
    mask: str | Path = "",
    outline_from: str | Path = "",
    **statements: str,
) -> Row:
    """Check what was said of an image, and return it as a row of a sheet."""
    for file in filter(None, (path, mask, outline_from)):
        if not Path(file).exists():
            raise InputError(f'No file "{file}".')
    given_flip = parse_flip(flip)
    if given_flip is None:
        raise InputError(f'The flip "{flip}" is not one of none, AP, DV and AP_DV.')
    if unknown := statements.keys() - SPELLINGS.keys():
        raise TypeError(f"There is no keyword {min(unknown)!r}. See measure_image.")
    stated: dict[str, Any] = {name: _stated(name, text) for name, text in statements.items()}
    return Row(
        image=str(path),
        path=str(path),
        scene=str(scene),
        channel=str(channel),
        mask_path=str(mask),
        outline_from=str(outline_from),
        outline_path=str(outline_from),
        flip=given_flip,
        view=parse_view(view),
        **stated,
    )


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
