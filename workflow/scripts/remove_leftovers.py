import sys

from _job import job, workspace

removed = workspace.remove_leftovers(job.params.current["paths"])
print(f"Removed {removed} left-over files.", file=sys.stderr)
