import pandas as pd
from _job import job

from embryomap.cocluster.choice import suggest_k
from embryomap.figures.canvas import save
from embryomap.figures.domains import choice_figure
from embryomap.store.tables import read_table, write_table

summary = pd.concat(map(read_table, job.input), ignore_index=True)
suggested = suggest_k(summary.set_index("k")["stability"].dropna().to_dict())
summary.insert(1, "suggested", summary["k"] == suggested)
write_table(summary, job.output.table)
save(
    choice_figure(summary, f"{job.params.settings['title']}: fit and stability"), job.output.figure
)
