import gc
from dataclasses import replace

from _job import job

from embryomap import compare_conditions, find_boundaries
from embryomap.io.results.matrix import read_patterns
from embryomap.phenotypes.ages import age_column
from embryomap.phenotypes.boundary_figures import age_pages
from embryomap.phenotypes.comparison_figures import abnormal_pages, condition_pages
from embryomap.phenotypes.tables import MIN_SCREEN_CONDITIONS
from embryomap.plotting.canvas import save_pages

gc.freeze()  # Each page is collected once it is saved, which need not search the libraries.
params = job.params
patterns = read_patterns(job.input, params.control)
# Only the figure against age and a screen's ranks need the shifts. They are found again here, so
# that this job need not wait for the boundaries' figures.
boundaries = None
if age_column(patterns.listing) or patterns.listing["condition"].nunique() >= MIN_SCREEN_CONDITIONS:
    boundaries = find_boundaries(patterns, stripes=params.stripes, **params.design)
comparison = compare_conditions(patterns, boundaries=boundaries, **params.design, **params.settings)
comparison.write(job.output)
comparison.origin = replace(comparison.origin, title=params.title, view=params.view)
save_pages(condition_pages(comparison), *job.output.figure)
save_pages(abnormal_pages(comparison), *job.output.abnormal)
save_pages(age_pages(boundaries, comparison), *job.output.ages)
