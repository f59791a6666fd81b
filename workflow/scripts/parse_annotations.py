from _job import job

from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.gene_ontology import read_gene_ontology
from embryomap.io.annotations.gene_sets import read_gene_sets, read_transcription_factors
from embryomap.io.annotations.sources import write_annotations

files = job.params.files
ids = read_gene_ids(files["gene_ids"])
match job.wildcards.kind:
    case "gaf":
        sources = read_gene_ontology(files["ontology"], files["gaf"], ids)
    case "anatomy":
        sources = read_anatomy(files["anatomy"], ids)
    case "gene_sets":
        sources = read_gene_sets(files["gene_sets"], ids)
    case "transcription_factors":
        sources = read_transcription_factors(files["transcription_factors"], ids)
write_annotations(sources, job.output[0])
