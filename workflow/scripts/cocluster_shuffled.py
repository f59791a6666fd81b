from _job import job

from embryomap.cocluster.fitting import shuffled_domains
from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table

patterns = read_patterns(job.input, job.params.control)
write_table(shuffled_domains(patterns, int(job.wildcards.k), **job.params.settings), job.output[0])
