from _job import job

from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.tables import write_table
from embryomap.network.fitting import agreement_table
from embryomap.network.selected import read_selected, read_sweep

network = read_selected(job.input)
anatomy = read_annotations([job.input.anatomy], job.params.settings["stage"])
table = agreement_table(network.kernel, read_sweep(job.input.networks).networks, anatomy)
write_table(table.assign(selected=table["lambda"] == network.penalty), job.output[0])
