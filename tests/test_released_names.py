"""The names that the manual of version 0.1 showed keep working."""

import numpy as np
from PIL import Image

from embryomap import measure_image
from embryomap.cocluster.consensus import find_consensus, fit_consensus, fit_restarts
from embryomap.cocluster.em import normalise
from embryomap.demo.design import MODULES
from embryomap.demo.files import render_embryo
from embryomap.mesh.warp import interior_response
from embryomap.mesh.meshing import mesh_ellipse
from embryomap.mesh.warp import ElasticMesh
from embryomap.network.glasso import solve_path
from embryomap.network.graph import edges_of
from embryomap.network.kernel import bag_kernel, kernel_matrix, process


def test_its_example_finds_its_two_groups(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Six synthetic embryos stand in for your files.
    rng = np.random.default_rng(0)
    paths = [f"embryo{n}.png" for n in range(6)]
    for path, name in zip(paths, ["anterior"] * 3 + ["ventral"] * 3, strict=True):
        Image.fromarray(render_embryo(MODULES[name], rng)).save(path)

    # Outline, warp and measure: a row for each image.
    template = mesh_ellipse(aspect=2.5, count=311)
    mesh = ElasticMesh(template, interior_response(template))
    matrix = np.array([measure_image(path, mesh, flip="none").values for path in paths], float)

    # Two co-clusters, from a consensus of restarts.
    data = normalise(matrix)
    restarts = fit_restarts(data, k=2, restarts=5, seed=0, max_steps=300, tolerance=3e-5)
    consensus = find_consensus([restart.locations for restart in restarts])
    image_clusters = fit_consensus(data, consensus).images.argmax(axis=1)

    # The network, with each image as a gene of its own.
    genes = np.arange(len(matrix))
    kernel = bag_kernel(process(matrix, genes, "above_tissue"), genes, ["mean"])
    (solution,) = solve_path(kernel_matrix(kernel.factor), [0.7])
    edges = edges_of(solution.precision)
    assert list(image_clusters == image_clusters[0]) == [True] * 3 + [False] * 3
    assert len(edges) == 6
    assert list(edges.first // 3) == list(edges.second // 3)
