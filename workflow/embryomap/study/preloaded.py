"""What a warm start loads, and does once, on behalf of every job."""

import gc
import io
from importlib import import_module

gc.disable()
for name in (
    "pandas",
    "scipy.ndimage",
    "scipy.sparse.csgraph",
    "embryomap.io.results.folder",
    "embryomap.measure.reviewing",
    "scipy.special",
    "snakemake.logging",
):
    import_module(name)
# The first figure loads fonts and backends, and the first compiled call most of numba.
figure = import_module("embryomap.plotting.canvas").notice("Warm", "start")
for image_format in ("png", "pdf"):
    figure.savefig(io.BytesIO(), format=image_format)
import_module("embryomap.mesh.sampling").median(import_module("numpy").ones(1, "float32"))
gc.freeze()
gc.enable()
