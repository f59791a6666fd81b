from _job import job

import pandas as pd

from embryomap.io.results.images import IMAGES
from embryomap.io.results.matrix import write_patterns, write_traces
from embryomap.io.results.mesh import read_mesh
from embryomap.io.results.tables import read_arrays, write_table
from embryomap.measure.gathering import gather
from embryomap.measure.listing import list_images
from embryomap.measure.profiles import traces_of

listing = list_images(pd.DataFrame(job.params.rows, dtype=object), [IMAGES.read(job.input.review)])
chunks, locations = map(read_arrays, job.input.chunks), read_mesh(job.input.mesh).location_names
patterns = gather(listing, chunks, locations, job.wildcards.dataset, **job.params.settings)
write_table(listing, job.output.stains)
write_patterns(patterns, job.output)
write_traces(traces_of(patterns), job.output.traces)
