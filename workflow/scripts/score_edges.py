from _job import job

from embryomap.pipeline.edge_agreement import agreement_table
from embryomap.pipeline.network_tables import read_selected
from embryomap.store.annotations import read_annotations
from embryomap.store.network import read_sweep
from embryomap.store.tables import write_table

network = read_selected(job.input.kernel, job.input.networks, job.input.sweep)
anatomy = read_annotations(job.input.anatomy, job.params.settings["stage"])
table = agreement_table(network.kernel, read_sweep(job.input.networks).networks, anatomy)
write_table(table.assign(selected=table["lambda"] == network.penalty), job.output[0])
