from dataclasses import replace

from _job import job

from embryomap import find_boundaries
from embryomap.io.results.images import dataset_listing, read_images, with_listing
from embryomap.io.results.matrix import read_patterns, read_traces
from embryomap.phenotypes.boundary_figures import boundary_pages
from embryomap.phenotypes.profile_figures import heat_map_pages, profile_pages
from embryomap.phenotypes.profiles import (
    coarsened,
    write_embryo_profiles,
    write_gene_profiles,
)
from embryomap.plotting.canvas import save_pages

listing = dataset_listing(read_images(job.input.images), job.wildcards.dataset)
patterns = with_listing(read_patterns(job.input, job.params.control), listing)
found = find_boundaries(patterns, stripes=job.params.stripes)
found.write(job.output)
found.origin = replace(found.origin, title=job.params.title)
save_pages(boundary_pages(found, **job.params.settings), *job.output.figure)

traces = read_traces(job.input.traces)
tabled = traces if job.params.is_fine else coarsened(traces)
write_embryo_profiles(tabled, job.output.profile_embryos)
write_gene_profiles(tabled, job.output.profile_genes)
drawn = job.params.control, job.params.profiles["genes_drawn"], f"{job.params.title}: profiles"
save_pages(profile_pages(traces, *drawn), *job.output.profile_figure)
save_pages(heat_map_pages(traces, *drawn), *job.output.heat_maps)
