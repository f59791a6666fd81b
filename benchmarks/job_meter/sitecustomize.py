"""Note what each job of a benchmark's run has cost. Python loads this at the start of a process."""

import atexit
import json
import os
import re
import sys
import time
from pathlib import Path

IMAGE_SUFFIXES = (".jpg", ".png", ".tif")
opened: set[str] = set()


def note_opening(event: str, arguments: tuple[object, ...]) -> None:
    if event == "open" and (path := str(arguments[0])).endswith(IMAGE_SUFFIXES):
        opened.add(os.path.abspath(path))


def note_job() -> None:
    if job := getattr(sys.modules["__main__"], "snakemake", None):
        # getrusage would give the peak of Snakemake, which a job inherits.
        (peak_kb,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        cost = {
            "rule": job.rule,
            "core_seconds": time.process_time(),
            "peak_mb": int(peak_kb) / 1000,
            "mem_mb": job.resources.mem_mb,
            "images": [path for path in opened if not path.startswith(os.getcwd())],
        }
        with open("jobs.jsonl", "a") as jobs:
            jobs.write(json.dumps(cost) + "\n")


if ".snakemake/scripts" in sys.orig_argv[-1]:
    atexit.register(note_job)
    if os.getenv("NOTE_IMAGES"):  # The hook slows a job, so it is only set where they are counted.
        sys.addaudithook(note_opening)
