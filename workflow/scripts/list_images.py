import pandas as pd
from _job import job, workspace

from embryomap.io.results.images import IMAGES
from embryomap.io.results.tables import write_table
from embryomap.measure.listing import image_summary, list_images

reviews = [IMAGES.read(path) for path in job.input.reviews]
images = list_images(pd.DataFrame(job.params.rows, dtype=object), reviews)
write_table(images, job.output.images)

write_table(pd.DataFrame(job.params.gene_names), job.output.gene_names)
workspace.announce("1-counts", [image_summary(IMAGES.read(job.output.images), job.params.control)])
