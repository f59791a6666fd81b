from _job import job

from embryomap.io.results.matrix import read_traces
from embryomap.phenotypes.profile_figures import heat_map_pages, profile_pages
from embryomap.phenotypes.profiles import (
    coarsened,
    write_embryo_profiles,
    write_gene_profiles,
)
from embryomap.plotting.canvas import save_pages

traces = read_traces(job.input.traces)
tabled = traces if job.params.is_fine else coarsened(traces)
write_embryo_profiles(tabled, job.output.embryos)
write_gene_profiles(tabled, job.output.genes)
drawn = job.params.control, job.params.settings["genes_drawn"], f"{job.params.title}: profiles"
save_pages(profile_pages(traces, *drawn), *job.output.figure)
save_pages(heat_map_pages(traces, *drawn), *job.output.heat_maps)
