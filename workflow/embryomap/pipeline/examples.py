"""Sample embryos, to show the mesh at work."""

from collections.abc import Sequence

from embryomap.figures.meshes import MeshedEmbryo
from embryomap.inputs.images import read_picture
from embryomap.inputs.rasters import StackSettings
from embryomap.mesh.warp import ElasticMesh
from embryomap.patterns import Patterns
from embryomap.pipeline.stains import Stain

EXAMPLES = 8


def meshed_examples(
    patterns: Patterns, stains: Sequence[Stain], mesh: ElasticMesh, stacks: StackSettings
) -> list[MeshedEmbryo]:
    chosen = patterns.most_distinct(EXAMPLES)
    stain_of = {(stain.image, stain.channel): stain for stain in stains}
    examples = []
    for row, values in zip(chosen.rows.to_dict("records"), chosen.values, strict=True):
        stain = stain_of[row["image"], row["channel"]]
        picture = read_picture(stain.path, stacks)
        vertices = picture.from_file(stain.warp(mesh).vertices)
        examples.append(MeshedEmbryo(row["symbol"], picture.for_display(), vertices, values))
    return examples
