from _job import job

from embryomap.cocluster.choosing import count_enriched, summarise
from embryomap.cocluster.figures import choice_figure
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.tables import DomainTerms
from embryomap.io.results.tables import write_table
from embryomap.plotting.canvas import save

fits = [Domains.fit.read(path) for path in job.input.fits]
summary = summarise(fits, **job.params.settings)
# There is a null table for each fit or, without annotations, none at all.
nulls = zip(fits, job.input.nulls, strict=False)
enriched = count_enriched({fit["k"][0]: DomainTerms.null.read(path) for fit, path in nulls})
write_table(summary, job.output.table)
for path in job.output.enriched:
    write_table(enriched, path)
save(choice_figure(summary, enriched, f"{job.params.title}: maps beside tiles"), job.output.figure)
