from dataclasses import replace

from _job import job

from embryomap import find_boundaries
from embryomap.io.results.images import dataset_listing, read_images, with_listing
from embryomap.io.results.matrix import read_patterns
from embryomap.phenotypes.boundary_figures import boundary_pages
from embryomap.plotting.canvas import save_pages

listing = dataset_listing(read_images(job.input.images), job.wildcards.dataset)
patterns = with_listing(read_patterns(job.input, job.params.control), listing)
found = find_boundaries(patterns, stripes=job.params.stripes)
found.write(job.output)
found.origin = replace(found.origin, title=job.params.title)
save_pages(boundary_pages(found, **job.params.settings), *job.output.figure)
