from _job import job, workspace

import pandas as pd

from embryomap.embryos import embryo_table
from embryomap.io.results.images import IMAGES
from embryomap.io.results.tables import write_table
from embryomap.measure.listing import (
    image_summary,
    list_images,
    refuse_if_nothing_is_usable,
    refuse_unnoticed_copies,
)

reviews = [IMAGES.read(path) for path in job.input.reviews]
samples = pd.DataFrame(job.params.rows, dtype=object)
if job.params.has_own_images:
    refuse_unnoticed_copies(samples, reviews)
images = list_images(samples, reviews)
refuse_if_nothing_is_usable(images)
write_table(images, job.output.images)
write_table(embryo_table(images).reset_index(), job.output.embryos)
write_table(pd.DataFrame(job.params.gene_names), job.output.gene_names)
workspace.announce("1-counts", [image_summary(images, job.params.control)])
