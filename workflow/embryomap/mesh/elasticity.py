"""Linear elasticity on the template: how the interior follows the boundary."""

import numpy as np
from scipy.sparse.linalg import splu
from skfem import Basis, ElementTriP1, ElementVector, MeshTri
from skfem.models.elasticity import linear_elasticity

from embryomap.arrays import Floats
from embryomap.mesh.template import Template

# Plane stress at Poisson ratio 0.25. Only the ratio of the two constants matters.
LAME_LAMBDA, LAME_MU = 2.0, 3.0


def interior_response(template: Template) -> Floats:
    """The (2 interior, 2 boundary) map between displacements, each flattened as x0, y0, x1, ...

    Every embryo shares the stiffness matrix, so it is factorised once.
    """
    mesh = MeshTri(template.vertices.T.copy(), template.triangles.T.copy())
    basis = Basis(mesh, ElementVector(ElementTriP1()))
    stiffness = linear_elasticity(LAME_LAMBDA, LAME_MU).assemble(basis).tocsr()
    fixed, free = np.split(basis.nodal_dofs.T.ravel(), [2 * template.boundary_count])
    return splu(stiffness[free][:, free].tocsc()).solve(-stiffness[free][:, fixed].toarray())
