import gc
from dataclasses import replace

from _job import job

from embryomap import find_boundaries
from embryomap.io.results.matrix import read_patterns
from embryomap.measure.profiles import traces_of
from embryomap.phenotypes.boundary_figures import boundary_pages
from embryomap.phenotypes.profile_figures import heat_map_pages, profile_pages
from embryomap.phenotypes.profiles import coarsened, write_embryo_profiles, write_gene_profiles
from embryomap.plotting.canvas import save_pages

gc.freeze()  # Each page is collected once it is saved, which need not search the libraries.
control, title = job.params.control, job.params.title
patterns = read_patterns(job.input, control)
traces = traces_of(patterns)

tabled = traces if job.params.is_fine else coarsened(traces)
write_embryo_profiles(tabled, job.output.profile_embryos)
write_gene_profiles(tabled, job.output.profile_genes)
drawn = traces, control, job.params.profiles["genes_drawn"], f"{title}: profiles"
save_pages(profile_pages(*drawn), *job.output.profile_figure)
save_pages(heat_map_pages(*drawn), *job.output.heat_maps)

found = find_boundaries(patterns, stripes=job.params.stripes, **job.params.design)
found.write(job.output)
found.origin = replace(found.origin, title=title, view=job.params.view)
save_pages(boundary_pages(found, **job.params.settings), *job.output.figure)
