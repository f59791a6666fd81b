import gc
from dataclasses import replace

from _job import job

from embryomap import compare_conditions
from embryomap.io.results.matrix import read_patterns
from embryomap.phenotypes.age_figures import age_pages
from embryomap.phenotypes.comparison_figures import abnormal_pages, condition_pages
from embryomap.phenotypes.tables import Boundaries
from embryomap.plotting.canvas import save_pages

gc.freeze()  # Each page is collected once it is saved, which need not search the libraries.
params = job.params
patterns = read_patterns(job.input, params.control)
boundaries = Boundaries({key: job.input[f"found_{key}"] for key in Boundaries.tables()})
comparison = compare_conditions(patterns, boundaries=boundaries, **params.design, **params.settings)
comparison.write(job.output)
comparison.origin = replace(comparison.origin, title=params.title, view=params.view)
save_pages(condition_pages(comparison), *job.output.figure)
save_pages(abnormal_pages(comparison), *job.output.abnormal)
save_pages(age_pages(boundaries, comparison), *job.output.ages)
