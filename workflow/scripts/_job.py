"""Gives each script its Snakemake job, with a log file and plain error messages."""

import atexit
import gc
import logging
import sys
from types import TracebackType
from typing import Any

from embryomap.errors import InputError
from embryomap.study.lock import join_lock

job: Any = sys.modules["__main__"].snakemake
join_lock()

# Searching the libraries for cycles, as they load and again at exit, slows every job's start.
# Figures are cycles, so the search is only made rarer.
gc.set_threshold(100_000, 1, 1)
atexit.register(gc.freeze)

logging.basicConfig(filename=job.log[0], filemode="w", format="%(asctime)s %(message)s", force=True)
logging.getLogger("embryomap").setLevel(logging.INFO)
logging.getLogger("embryomap").info("Started %s %s", job.rule, dict(job.wildcards))
logging.captureWarnings(True)


def report_failure(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    if isinstance(error, InputError):
        logging.error(error)
        print(f"\nError: {error}\n", file=sys.stderr)
    else:
        logging.error("The job failed.", exc_info=(kind, error, trace))
        sys.__excepthook__(kind, error, trace)


sys.excepthook = report_failure
