from _job import job

import pandas as pd

from embryomap.io.results.matrix import read_patterns, write_cells, write_patterns, write_traces
from embryomap.io.results.tables import write_table
from embryomap.io.sheets.matrix import read_given_matrix
from embryomap.measure.given_matrix import take_rows
from embryomap.measure.listing import list_images
from embryomap.measure.profiles import traces_of
from embryomap.patterns import Banding
from embryomap.plotting.canvas import save
from embryomap.plotting.embryo import plot_patterns

samples, files = pd.DataFrame(job.params.rows, dtype=object), job.params.settings["files"]
given = read_given_matrix(files["values"], files["locations"], files["positions"])
patterns = take_rows(samples, given)
write_table(list_images(samples, []), job.output.stains)
write_patterns(patterns, job.output)
write_traces(traces_of(patterns, Banding(**job.params.banding)), job.output.traces)
write_cells(patterns.cells, job.output.locations, job.output.cells)

written = read_patterns(job.output, job.params.control)
save(plot_patterns(written, (), job.params.title), job.output.figure)
