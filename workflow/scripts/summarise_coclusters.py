import pandas as pd
from _job import job

from embryomap.cocluster.choosing import count_enriched, summarise
from embryomap.cocluster.figures import choice_figure
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.tables import TermsOfMaps
from embryomap.io.results.tables import write_table
from embryomap.plotting.canvas import save

fits = [Domains.fit.read(path) for path in job.input.fits]
summary = summarise(fits, **job.params.settings)
write_table(summary, job.output.table)
enriched = pd.DataFrame()
if job.input.get("null"):
    enriched = count_enriched(TermsOfMaps(job.input).null)
    write_table(enriched, job.output.enriched[0])
save(choice_figure(summary, enriched, f"{job.params.title}: maps beside tiles"), job.output.figure)
