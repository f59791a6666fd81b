from _job import job, workspace

import pandas as pd

from embryomap.enrichment.coverage import coverage_table, coverage_warnings
from embryomap.io.results.tables import write_table

table = coverage_table(
    pd.DataFrame(job.params.rows),
    {kind: job.input.get(kind) for kind in job.params.files},
    job.params.files,
)
write_table(table, job.output[0])
workspace.announce("2-annotations", coverage_warnings(table))
