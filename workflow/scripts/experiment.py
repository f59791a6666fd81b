from pathlib import Path

from _job import job

from embryomap.io.results.tables import write_table
from embryomap.plotting.canvas import save
from embryomap.reproduce.evidence import Evidence
from embryomap.reproduce.experiments import run_experiment

settings = job.params.settings
evidence = Evidence(dict(job.input.items()), settings)
outcome = run_experiment(settings["experiment"], evidence, settings["title"])
write_table(outcome.table, job.output.table)
save(outcome.figure, job.output.figure)
Path(job.output.note).write_text(outcome.reason, encoding="utf-8")
