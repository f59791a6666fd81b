from _job import job

from embryomap.io.results.tables import write_table
from embryomap.network.fitting import module_table
from embryomap.network.selected import read_selected

modules = module_table(read_selected(job.input), job.params.settings["modules"])
write_table(modules, job.output.modules)
