from _job import job

from embryomap.pipeline.network_sweep import sweep_lambdas
from embryomap.store.network import read_kernel, write_sweep

factor = read_kernel(job.input.kernel).factor
write_sweep(sweep_lambdas(factor, **job.params.settings), job.output.networks)
