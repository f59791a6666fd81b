"""One image from file to matrix row, outside the workflow."""

from dataclasses import dataclass

from embryomap.arrays import Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Rejection
from embryomap.inputs.rasters import StackSettings
from embryomap.mesh.warp import ElasticMesh
from embryomap.pipeline.measuring import measure_batch
from embryomap.pipeline.outlining import outline_file
from embryomap.pipeline.stains import Stain, join_rows


@dataclass(frozen=True)
class Measured:
    stain: Stain
    values: Floats


def pattern_of_file(
    path: str,
    mesh: ElasticMesh,
    *,
    channel: str = "",
    flip: str = "",
    view: str = "",
    measure: str = "auto",
    stacks: StackSettings | None = None,
) -> Measured:
    """Raises UnusableImageError with the reason that images.tsv would give."""
    rows = {"image": [path], "channel": [channel], "path": [path], "flip": [flip], "view": [view]}
    (stain,) = join_rows(rows, {path: outline_file(path, stacks=stacks)}, measure)
    if isinstance(stain, Rejection):
        raise UnusableImageError(stain.reason)
    for values in measure_batch([stain], mesh, stacks or StackSettings())["values"]:
        return Measured(stain, values)
    raise UnusableImageError("folded mesh: the outline is too irregular to carry the mesh")
