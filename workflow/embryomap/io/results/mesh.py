"""Write and read mesh.json, which lets a later study use exactly the same template."""

import json
import re
from pathlib import Path

import numpy as np

from embryomap.errors import InputError
from embryomap.limits import MOST_LOCATIONS
from embryomap.mesh.template import Template

FORMAT = "embryomap-mesh"
VERSION = 1
MESH_GRIDS = r"(?:mesh|zhang|frise)\d+"  # The names of all grids but that of a user's matrix.


def write_mesh(template: Template, grid: str, path: str | Path) -> None:
    """Store a template, with the name of the grid that it was made for, such as mesh311."""
    content = {
        "format": FORMAT,
        "version": VERSION,
        "grid": grid,
        "boundary_count": template.boundary_count,
        "radial": template.radial,
        "vertices": template.vertices.tolist(),
        "triangles": template.triangles.tolist(),
    }
    Path(path).write_text(json.dumps(content) + "\n")


def read_mesh(path: str | Path) -> Template:
    """Read the template in a mesh.json."""
    return read_named_mesh(path)[1]


def read_named_mesh(path: str | Path) -> tuple[str, Template]:
    """Return the name of the grid and the template in a mesh.json, after checking them."""
    try:
        content = json.loads(Path(path).read_bytes())
        if (content["format"], content["version"]) != (FORMAT, VERSION):
            raise ValueError(f"it is {content['format']} version {content['version']}")
        vertices = np.array(content["vertices"], float).reshape(-1, 2)
        triangles = np.array(content["triangles"], np.int64).reshape(-1, 3)
        template = Template(vertices, triangles, int(content["boundary_count"]), content["radial"])
        if len(triangles) > MOST_LOCATIONS:
            raise ValueError(f"the limit is {MOST_LOCATIONS:,} triangles")
        # Euler's formula gives the number of triangles that tile a disc with these vertices.
        expected = 2 * len(vertices) - template.boundary_count - 2
        if len(triangles) != expected or not np.all(template.areas > 0):
            raise ValueError("its triangles do not tile its boundary")
        if not re.fullmatch(MESH_GRIDS, content["grid"]):
            raise ValueError("its grid has no valid name")
        return content["grid"], template
    except (OSError, ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise InputError(f"{path}: not a mesh.json that this version reads ({error}).") from None
