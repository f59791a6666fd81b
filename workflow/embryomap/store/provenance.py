"""provenance.json: what a run was made from."""

import json
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from embryomap import __version__

LIBRARIES = (
    *("snakemake", "numpy", "scipy", "pandas", "numba", "scikit-image", "scikit-fem"),
    *("scikit-learn", "triangle", "goatools", "networkx", "pillow", "tifffile", "matplotlib"),
)


def write_provenance(config: Mapping[str, Any], checksums: Mapping[str, str], path: str) -> None:
    versions = {"embryomap": __version__, "python": platform.python_version()}
    versions |= {name: metadata.version(name) for name in LIBRARIES}
    content = {"versions": versions, "config": config, "sha256": checksums}
    Path(path).write_text(json.dumps(content, indent=1) + "\n")
