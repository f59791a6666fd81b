from _job import job

from embryomap import fit_domains
from embryomap.io.results.matrix import read_patterns

patterns = read_patterns(job.input, job.params.control)
fit_domains(patterns, int(job.wildcards.k), **job.params.settings).write(job.output)
