from _job import job

from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.network.fitting import agreement_table, choose_network, edge_support, place_table
from embryomap.network.selected import read_selected, read_sweep
from embryomap.settings import penalty_for

settings, sweep = job.params.choice, read_sweep(job.input.networks)
penalty = penalty_for(len(sweep.crowding), settings["penalty"])
table = choose_network(sweep, settings["lambda"], job.params.edges_per_gene[penalty])
write_table(table, job.output.sweep)

network, patterns = (
    read_selected(dict(job.input.items(), sweep=job.output.sweep)),
    read_patterns(job.input, job.params.control),
)
support = edge_support(network, patterns.of_control(), **job.params.settings)
write_table(network.edge_table().assign(support=support), job.output.edges)

write_table(
    place_table(network, patterns.of_control(), job.params.settings["features"]), job.output.places
)

if job.input.anatomy:
    anatomy = read_annotations([job.input.anatomy], job.params.stage)
    table = agreement_table(network.kernel, read_sweep(job.input.networks).networks, anatomy)
    write_table(table.assign(selected=table["lambda"] == network.penalty), job.output.agreement)
