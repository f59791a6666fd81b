from _job import job

from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_patterns
from embryomap.network.fitting import select_network
from embryomap.network.selected import read_kernel, read_sweep
from embryomap.network.tables import Network

patterns = read_patterns(job.input, job.params.control).of_control()
kernel, sweep = read_kernel(job.input.kernel), read_sweep(job.input.networks)
anatomy = read_annotations([job.input.anatomy], job.params.stage) if job.input.anatomy else None
_, tables = select_network(patterns, kernel, sweep, anatomy, **job.params.settings)
Network(tables).write(job.output)
