from _job import job

from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.network.fitting import sweep_network
from embryomap.network.selected import write_kernel, write_sweep

patterns = read_patterns(job.input, job.params.control).of_control()
kernel, sweep, dropped = sweep_network(patterns, **job.params.settings)
write_kernel(kernel, job.output.kernel)
write_sweep(sweep, job.output.networks)
write_table(dropped, job.output.dropped)
