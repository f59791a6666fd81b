"""Sample embryos, to show the mesh at work."""

from collections.abc import Mapping

import pandas as pd

from embryomap.figures.meshes import MeshedEmbryo
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.inputs.images import read_picture
from embryomap.mesh.warp import ElasticMesh, warp
from embryomap.patterns import Patterns

EXAMPLES = 8


def meshed_examples(
    patterns: Patterns, rows: pd.DataFrame, findings: Mapping[str, Finding], mesh: ElasticMesh
) -> list[MeshedEmbryo]:
    chosen = patterns.most_distinct(EXAMPLES)
    described = chosen.rows.merge(rows, "left", ["image", "channel"]).to_dict("records")
    examples = []
    for row, values in zip(described, chosen.values, strict=True):
        embryo, picture = findings[row["image"]], read_picture(row["path"])
        assert isinstance(embryo, Embryo)
        vertices = warp(mesh, embryo.outline, embryo.ellipse, row["flip"] or "none").vertices
        examples.append(
            MeshedEmbryo(row["symbol"], picture.pixels, picture.from_file(vertices), values)
        )
    return examples
