from _job import job

from embryomap.figures.canvas import notice, save
from embryomap.figures.network import degree_figure, network_figure, sweep_figure
from embryomap.store.tables import read_table

title = job.params.settings["title"]
tables = {name: read_table(path) for name, path in job.input.items()}
summary = tables["summary"].iloc[0]
if summary["reason"]:
    for paths in (job.output.sweep, job.output.degrees, job.output.network):
        save(notice(f"{title}: no network", summary["reason"]), paths)
else:
    at = f"at lambda {summary['lambda']:g}"
    save(sweep_figure(tables["sweep"], f"{title}: edges against lambda"), job.output.sweep)
    save(degree_figure(tables["degrees"], summary, f"{title}: degrees {at}"), job.output.degrees)
    save(
        network_figure(tables["genes"], tables["edges"], f"{title}: modules {at}"),
        job.output.network,
    )
