from _job import job

from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.network.fitting import build_kernel
from embryomap.network.selected import write_kernel

patterns = read_patterns(job.input, job.params.control).of_control()
kernel, dropped = build_kernel(patterns, **job.params.settings)
write_kernel(kernel, job.output.kernel)
write_table(dropped, job.output.dropped)
