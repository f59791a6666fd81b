"""Give a job that reads images its memory, and save that when the job ends."""

import atexit

from _job import job, workspace

from embryomap.measure.memory import Memory

memory = Memory(workspace.memory, "-".join([job.rule, *job.wildcards]), job.params.planned)
atexit.register(memory.save)
