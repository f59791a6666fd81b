import pandas as pd
from _job import job

from embryomap.io.results.tables import write_table

write_table(pd.DataFrame(job.params.rows), job.output[0])
