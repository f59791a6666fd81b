from _job import job

from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_patterns
from embryomap.reference.predicting import predict_terms, write_predictor
from embryomap.reference.tables import PLACEMENT

patterns = read_patterns(job.input, job.params.control)
anatomy = read_annotations(job.input.anatomy, job.params.stage)
placed = PLACEMENT.read(job.input.placement[0]) if job.input.placement else None
predictor, found = predict_terms(patterns, anatomy, job.params.source, placed, job.params.seed)
write_predictor(predictor, job.output.model)
found.write(job.output)
