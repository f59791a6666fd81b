import pandas as pd
from _job import job

from embryomap.io.results.images import IMAGES
from embryomap.io.results.tables import write_table
from embryomap.measure.listing import list_images

reviews = [IMAGES.read(path) for path in job.input]
write_table(list_images(pd.DataFrame(job.params.rows, dtype=object), reviews), job.output[0])
