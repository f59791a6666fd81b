import sys
from pathlib import Path

import pandas as pd
from _job import job

from embryomap.io.results.tables import write_table

notes = {
    (p.parents[1].name, p.stem): p.read_text(encoding="utf-8") for p in map(Path, job.input.notes)
}
rows = [("", "simulation", "")] + [
    (dataset, name, obstacle or notes[dataset, name])
    for dataset in job.params.plan["datasets"]
    for name, obstacle in job.params.plan["obstacles"].items()
]
table = pd.DataFrame(rows, columns=["dataset", "experiment", "reason"])
table.insert(2, "status", ["skipped" if reason else "done" for reason in table["reason"]])
write_table(table, job.output[0])
for dataset, name, _, reason in table[table["status"] == "skipped"].to_numpy():
    print(f"Skipped {name} for {dataset}. {reason}", file=sys.stderr)
