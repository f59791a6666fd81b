from _job import job

from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.network.fitting import place_table
from embryomap.network.selected import read_selected

network, patterns = read_selected(job.input), read_patterns(job.input, job.params.control)
write_table(place_table(network, patterns.of_control(), **job.params.settings), job.output.places)
