from _job import job

from embryomap.network.fitting import sweep_lambdas
from embryomap.network.selected import read_kernel, write_sweep
from embryomap.settings import penalty_for

factor = read_kernel(job.input.kernel).factor
penalty = penalty_for(len(factor), job.params.penalty)
sweep = sweep_lambdas(factor, job.params.lambdas[penalty], penalty=penalty, **job.params.settings)
write_sweep(sweep, job.output.networks)
