"""The time to warp 1,000 triangles onto a 320x128 embryo, and to take their medians."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skfem
from skfem.models.elasticity import linear_elasticity
from skimage.draw import polygon

from benchmarks.common import elastic_mesh, seconds
from embryomap.arrays import Floats, Points
from embryomap.imaging.embryo import Embryo
from embryomap.io.microscopes.images import read_picture
from embryomap.measure.outlining import outline_file
from embryomap.mesh.sampling import interior_pixels, triangle_medians
from embryomap.mesh.template import Template
from embryomap.mesh.warp import LAME_LAMBDA, LAME_MU, warp


def run(data: Path) -> Iterator[str]:
    mesh = elastic_mesh(1000)
    template = mesh.template
    cases = [
        (embryo, np.ascontiguousarray(read_picture(path).pixels[..., 0]))
        for path in sorted(data.glob("flyexpress-colour/images/*"))[::8]
        if isinstance(embryo := outline_file(str(path)), Embryo)
    ]

    def ours(embryo: Embryo, image: Floats) -> Floats:
        vertices = warp(mesh, embryo.outline, embryo.ellipse, "none").vertices
        usable = interior_pixels(embryo.outline, image.shape, 0)
        return triangle_medians(image, usable, vertices, template.triangles)

    # The peer is handed its boundary, which ours has to find within the time.
    boundaries = [
        warp(mesh, e.outline, e.ellipse, "none").vertices[: template.boundary_count]
        for e, _ in cases
    ]
    pairs = list(zip(boundaries, cases, strict=True))
    our_time = seconds(lambda: [ours(*case) for case in cases], 9) / len(cases)
    peer_time = seconds(lambda: [_peer(template, b, image) for b, (_, image) in pairs], 3) / len(
        cases
    )
    likeness = min(np.corrcoef(ours(*case), _peer(template, b, case[1]))[0, 1] for b, case in pairs)
    yield (
        f"ours {our_time * 1e3:.2f} ms, scikit-fem with skimage {peer_time * 1e3:.1f} ms: "
        f"{peer_time / our_time:.0f}x faster (rows correlate at least {likeness:.3f})"
    )


def _peer(template: Template, boundary: Points, image: Floats) -> Floats:
    mesh = skfem.MeshTri(template.vertices.T.copy(), template.triangles.T.copy())
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP1()))
    stiffness = linear_elasticity(LAME_LAMBDA, LAME_MU).assemble(basis)
    fixed, displacement = basis.nodal_dofs[:, : len(boundary)], basis.zeros()
    displacement[fixed] = (boundary - template.boundary).T
    solved = skfem.solve(*skfem.condense(stiffness, x=displacement, D=fixed.ravel()))
    corners = (template.vertices + solved[basis.nodal_dofs].T)[template.triangles]
    return np.array([np.median(image[polygon(c[:, 1], c[:, 0], image.shape)]) for c in corners])
