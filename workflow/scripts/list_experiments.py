import sys
from pathlib import Path

from _job import job

import pandas as pd

from embryomap.io.results.tables import write_table
from embryomap.reproduce.catalogue import list_experiments

outcomes: dict[str, dict[str, str]] = {}
for note in map(Path, job.input.notes):  # Such as work/4-6_lateral/reproduce/hubs.txt.
    outcomes.setdefault(note.parents[1].name, {})[note.stem] = note.read_text(encoding="utf-8")
rows = list_experiments(job.params.obstacles, outcomes)
write_table(pd.DataFrame(rows), job.output[0])
for row in rows:
    if row["reason"]:
        print(f"Skipped {row['experiment']} for {row['dataset']}. {row['reason']}", file=sys.stderr)
