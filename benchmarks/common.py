"""What the benchmarks share."""

import time
from collections.abc import Callable
from pathlib import Path

from embryomap.arrays import Floats
from embryomap.io.sheets.matrix import GivenMatrix, read_given_matrix
from embryomap.measure.one_image import measure_image
from embryomap.mesh.meshing import standard_mesh
from embryomap.mesh.warp import ElasticMesh, interior_response


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """Return the shortest time of several runs, which leaves out compilation and other noise."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def elastic_mesh(triangles: int) -> ElasticMesh:
    template = standard_mesh(triangles)
    return ElasticMesh(template, interior_response(template))


def wu2016(data: Path) -> GivenMatrix:
    return read_given_matrix(f"{data}/wu2016/values.tsv.gz", f"{data}/wu2016/locations.tsv")


def matrix_row(path: Path, mesh: ElasticMesh) -> Floats:
    return measure_image(str(path), mesh, flip="none").values
