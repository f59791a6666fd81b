from _job import job

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.matrix import read_traces
from embryomap.io.results.outlines import read_findings
from embryomap.measure.figures import band_figure, example_keys
from embryomap.measure.sources import kept_in, rows_of
from embryomap.measure.stains import usable_stains
from embryomap.patterns import Banding
from embryomap.plotting.canvas import save

traces, settings = read_traces(job.input.traces), job.params.settings
keys = example_keys(traces)
rows = [row for row in rows_of(job.params.rows) if row.image in {key[0] for key in keys}]
findings, review = read_findings(job.input.outlines), IMAGES.read(job.input.review)
stains = [
    s for s in usable_stains(rows, findings, settings["measure"], review) if s.row.key in keys
]
banding = Banding(**job.params.banding | {"band": traces.band})
stacks, read = StackSettings(**job.params.stacks), kept_in(job.input.pictures)
save(band_figure(stains, banding, stacks, read, f"{settings['title']}: bands"), job.output)
