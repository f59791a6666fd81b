from _job import job

from embryomap.io.results.matrix import read_patterns
from embryomap.plotting.canvas import save
from embryomap.plotting.embryo import plot_patterns

save(plot_patterns(read_patterns(job.input, job.params.control), (), job.params.title), job.output)
