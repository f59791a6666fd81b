from _job import job
from _memory import memory

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.outlines import read_findings
from embryomap.measure.figures import draw_measuring
from embryomap.measure.sources import rows_of
from embryomap.measure.stains import read_elastic_mesh
from embryomap.patterns import Banding
from embryomap.plotting.canvas import save
from embryomap.plotting.embryo import plot_patterns

patterns = read_patterns(job.input, job.params.control)
save(plot_patterns(patterns, (), job.params.settings["title"]), job.output.patterns)
mesh_figure, band_figure = draw_measuring(
    patterns,
    rows_of(job.params.rows),
    read_findings(job.input.outlines),
    IMAGES.read(job.input.review),
    read_elastic_mesh(job.input.mesh, job.input.response),
    banding=Banding(**job.params.banding),
    stacks=StackSettings(**job.params.stacks),
    read=memory.read,
    **job.params.settings,
)
save(mesh_figure, job.output.mesh)
save(band_figure, job.output.bands)
