from _job import job

from embryomap.cocluster.naming import describe_domains
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.tables import TermsOfMaps
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_gene_means
from embryomap.io.results.result import Origin
from embryomap.io.results.tables import read_table
from embryomap.plotting.canvas import save

means = read_gene_means(job.input, job.params.control, job.params.view)
sources = read_annotations(job.input.annotations, job.params.stage)
named = describe_domains(Domains(job.input), means, sources)
named.write(job.output)

unsure_of = list(read_table(job.input.unsure, ["unsure_of"])["unsure_of"])
origin = Origin(job.params.title, means.cells, unsure_of=unsure_of, view=job.params.view)
found = Domains(dict(job.input.items()) | named.sources, origin)
save(found.plot(), job.output.map)
save(found.plot(stability=True), job.output.stability)

if job.input.get("terms"):
    terms = TermsOfMaps(job.input, origin).of_k(int(job.wildcards.k))
    terms.write(job.output)
    save(terms.plot(), job.output.terms_figure)
