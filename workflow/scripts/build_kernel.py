from _job import job

from embryomap.pipeline.network_fit import build_kernel
from embryomap.store.matrix import read_matrix
from embryomap.store.network import write_kernel
from embryomap.store.tables import write_table

settings = job.params.settings
patterns = read_matrix(job.input.matrix).of_control(settings["control"])
kernel, dropped = build_kernel(patterns, settings["features"], settings["statistics"])
write_kernel(kernel, job.output.kernel)
write_table(dropped, job.output.dropped)
