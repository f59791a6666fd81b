import sys

from _job import job

from embryomap.study.leftovers import remove_files

names = job.params.files["names"]
remove_files(names)
print(f"Removed {len(names)} left-over files.", file=sys.stderr)
