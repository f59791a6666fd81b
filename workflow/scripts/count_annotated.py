import pandas as pd
from _job import job

from embryomap.enrichment.coverage import coverage_table
from embryomap.io.results.tables import write_table

table = coverage_table(pd.DataFrame(job.params.rows), dict(job.input.items()), job.params.files)
write_table(table, job.output[0])
