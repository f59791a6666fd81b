"""All stages of a run as one AnnData."""

import anndata
import numpy as np
import pandas as pd
import pytest

from embryomap.errors import InputError
from embryomap.io.results.anndata import join_stages, to_anndata
from embryomap.mesh.cells import triangle_cells
from embryomap.mesh.meshing import mesh_ellipse, standard_mesh
from embryomap.patterns import Patterns

STAGES = {"early": "4-6", "late": "13-16"}


def stages_on(early, late):
    """In each stage, eve is a location's place along the egg, and sna its place across."""
    parts = {}
    for name, template in {"early": early, "late": late}.items():
        cells, genes = triangle_cells(template), ["eve", "sna"]
        rows = pd.DataFrame({"image": [f"{name}1", f"{name}2"], "gene": genes, "symbol": genes})
        patterns = Patterns.from_rows(
            rows.assign(condition=""), cells.names, cells.centres.T, cells
        )
        domains = {"domain": pd.DataFrame({"location": cells.names, "cluster": 1})}
        modules = pd.DataFrame({"gene": ["eve"], "cluster": [1]}) if name == "late" else None
        parts[name] = to_anndata(patterns, cells, domains=domains, modules=modules)
    return parts


def test_stages_of_different_shapes_join_at_the_same_places(tmp_path):
    joined = join_stages(stages_on(standard_mesh(60, 2.2), standard_mesh(60, 2.8)), STAGES)
    joined.write_h5ad(tmp_path / "all.h5ad")
    data = anndata.read_h5ad(tmp_path / "all.h5ad")
    assert list(data.var_names) == ["early:eve", "early:sna", "late:eve", "late:sna"]
    assert list(data.var["stage"]) == ["4-6", "4-6", "13-16", "13-16"]
    assert list(data.obs) == ["x", "y", "early:domain", "late:domain"]
    assert np.allclose(data.X, data.obs[["x", "y", "x", "y"]])
    assert len(data.uns["embryos"]) == 4


def test_stages_with_meshes_of_their_own_are_refused():
    with pytest.raises(InputError, match="early and late have different triangles"):
        join_stages(stages_on(mesh_ellipse(2.2, 60), mesh_ellipse(2.8, 60)), STAGES)
