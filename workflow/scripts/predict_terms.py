from _job import job

from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.images import IMAGES
from embryomap.io.results.matrix import read_patterns
from embryomap.reference.predicting import (
    borrow_terms,
    learn_terms,
    unstained_rows,
    write_predictor,
)

patterns, source = read_patterns(job.input, job.params.control), job.params.source
anatomy = read_annotations(job.input.anatomy, job.params.stage)
predictor, found = learn_terms(patterns.of_control(), anatomy, job.params.seed)
write_predictor(predictor, job.output.model)
if "term_model" in source:
    unstained = unstained_rows(patterns, IMAGES.read(job.input.images[0]))
    found.sources |= borrow_terms(patterns, unstained, source)
found.write(job.output)
