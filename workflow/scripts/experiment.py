from importlib import import_module
from pathlib import Path

import pandas as pd
from _job import job

from embryomap.io.results.tables import write_table
from embryomap.plotting.canvas import notice, save
from embryomap.reproduce.evidence import Evidence, NotPossibleError

settings = job.params.settings
experiment = import_module(f"embryomap.reproduce.{settings['module']}")
evidence, obstacle = Evidence(dict(job.input.items()), settings), ""
try:
    table = experiment.measure(evidence)
    figure = experiment.draw(table, evidence, settings["title"])
except NotPossibleError as error:
    obstacle = str(error)
    table, figure = pd.DataFrame({"reason": [obstacle]}), notice(settings["title"], obstacle)
write_table(table, job.output.table)
save(figure, job.output.figure)
Path(job.output.note).write_text(obstacle, encoding="utf-8")
