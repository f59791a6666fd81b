from _job import job

from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.network.fitting import build_kernel, sweep_lambdas
from embryomap.network.selected import read_kernel, write_kernel, write_sweep
from embryomap.settings import penalty_for

patterns = read_patterns(job.input, job.params.control).of_control()
kernel, dropped = build_kernel(patterns, **job.params.kernel)
write_kernel(kernel, job.output.kernel)
write_table(dropped, job.output.dropped)

factor = read_kernel(job.output.kernel).factor
penalty = penalty_for(len(factor), job.params.penalty)
sweep = sweep_lambdas(factor, job.params.lambdas[penalty], penalty=penalty, **job.params.settings)
write_sweep(sweep, job.output.networks)
