from _job import job

from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_patterns
from embryomap.reference.predicting import predict_terms, write_predictor

patterns = read_patterns(job.input, job.params.control)
anatomy = read_annotations(job.input.anatomy, job.params.stage)
predictor, found = predict_terms(patterns, anatomy, job.params.source, job.params.seed)
write_predictor(predictor, job.output.model)
found.write(job.output)
