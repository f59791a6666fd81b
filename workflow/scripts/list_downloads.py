from _job import job

import pandas as pd

from embryomap.io.results.tables import read_table, write_table

receipts = [read_table(path, ["address", "path", "sha256"]) for path in job.input.receipts]
write_table(pd.concat(receipts).sort_values("address"), job.output[0])
