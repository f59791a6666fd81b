"""Give each script its Snakemake job, with a log file and plain error messages."""

import atexit
import gc
import logging
import os
import sys
import threading
import time
from contextlib import ExitStack
from types import TracebackType
from typing import Any

from embryomap.checksums import Checksums
from embryomap.errors import InputError
from embryomap.study.workspace import Workspace

job: Any = sys.modules["__main__"].snakemake
workspace = Workspace.from_stamp(job.input.guard[0])
log = logging.getLogger("embryomap")


def record_outputs() -> None:
    workspace.record(filter(os.path.isfile, job.output))


def report_failure(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """Show a fault in the user's input as a message, and any other with its traceback."""
    atexit.unregister(record_outputs)
    # The logger plugin takes a job that ends without these words for one that was killed.
    log.error("The job failed.", exc_info=(kind, error, trace))
    if isinstance(error, InputError):
        print(f"\nError: {error}\n", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)


def stop_reading(reading: ExitStack) -> None:
    """Fail the job if a user's file changed under it, so that Snakemake discards its outputs."""
    try:
        reading.close()
    except InputError as error:
        report_failure(InputError, error, None)
        sys.stderr.flush()
        os._exit(1)  # An exception could no longer change the exit code.


def end_with_snakemake(parent: int) -> None:
    """Stop if Snakemake is killed, or this job could overwrite the next run's files."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


logging.basicConfig(filename=job.log[0], filemode="w", format="%(asctime)s %(message)s", force=True)
logging.captureWarnings(True)
log.setLevel(logging.INFO)
log.info("The job started. It is %s %s", job.rule, dict(job.wildcards))
sys.excepthook = report_failure
threading.Thread(target=end_with_snakemake, args=[os.getppid()], daemon=True).start()

# Python's search for reference cycles slows the loading of large libraries, and the exit.
# Figures are cycles, so the search is only made rarer.
gc.set_threshold(100_000, 1, 1)
atexit.register(gc.freeze)

workspace.claim_for_job(job.config)
atexit.register(record_outputs)

# Every rule that reads files of the user's names them in the param `planned`.
if planned := job.params.get("planned"):
    reading, checksums = ExitStack(), Checksums(workspace.records / "checksums.json")
    reading.enter_context(planned.reading(checksums))
    # Planning does not keep the checksum of a file that has only just been written. This job does,
    # so that later jobs need not read the file to check it.
    checksums.save()
    atexit.register(stop_reading, reading)
