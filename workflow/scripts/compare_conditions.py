from dataclasses import replace

from _job import job

from embryomap import compare_conditions
from embryomap.io.results.matrix import read_patterns
from embryomap.phenotypes.comparison_figures import abnormal_pages, condition_pages
from embryomap.plotting.canvas import save_pages

patterns = read_patterns(job.input, job.params.control)
comparison = compare_conditions(patterns, **job.params.settings)
comparison.write(job.output)
comparison.origin = replace(comparison.origin, title=job.params.title)
save_pages(condition_pages(comparison), *job.output.figure)
save_pages(abnormal_pages(comparison), *job.output.abnormal)
