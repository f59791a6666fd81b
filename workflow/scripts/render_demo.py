from pathlib import Path

from _job import job

from embryomap.demo.files import write_demo

write_demo(Path(job.output.sheet).parent, job.params.settings["seed"])
