"""A logger plugin for Snakemake, which keeps the terminal short enough to read.

The default profile chooses it with `logger: embryomap`. It prints each rule's message once, and
every warning and error. Snakemake's own log file stays complete, and a dry run or `--verbose`
prints all that Snakemake would.
"""

import logging
import sys
import time
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

SECONDS_BETWEEN_COUNTS = 60
JOB_FAILED = "The job failed."  # A job that ends with an exception writes this to its log.
JOB_STARTED = "The job started."
# Snakemake marks these lines with no event, so they are known by their first words.
ROUTINE_LINES = (
    "Activating conda environment",
    "Assuming unrestricted shared filesystem",
    "Building DAG of jobs",
    "Complete log",
    "Conda environments: ignored",
    "DAG of jobs will be updated",
    "Elapsed time",
    "Select jobs to execute",
    "Touching output file",
    "Updating checkpoint dependencies",
    "Using shell",
    "host:",
)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = False  # Snakemake's own filter applies, so --quiet keeps its meaning.
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self._shown: set[str] = set()
        self._last_shown_at = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        settings = self.common_settings
        text = self.format(record) if settings.dryrun or settings.verbose else self._brief(record)
        if text and text != "None":
            print(text, file=sys.stdout if settings.stdout else sys.stderr, flush=True)
            self._last_shown_at = time.monotonic()

    def _brief(self, record: logging.LogRecord) -> str:
        details = vars(record)
        event = details.get("event")
        if event == LogEvent.JOB_ERROR:
            return _failure(details)
        if record.levelno >= logging.WARNING or event == LogEvent.SHELLCMD:
            return self.format(record)
        if event == LogEvent.JOB_INFO:
            return self._step(details)
        if event == LogEvent.PROGRESS:
            is_due = time.monotonic() - self._last_shown_at > SECONDS_BETWEEN_COUNTS
            return self.format(record) if is_due else ""
        if event is None and not record.getMessage().startswith(ROUTINE_LINES):
            return self.format(record)
        return ""

    def _step(self, job: dict[str, Any]) -> str:
        """Say what a job does, unless an earlier job has said the same or it is only a target."""
        if not job["rule_msg"] and not job["output"]:
            return ""
        text: str = job["rule_msg"] or f"Running the rule {job['rule_name']}"
        if text in self._shown:
            return ""
        self._shown.add(text)
        return text


def _failure(job: dict[str, Any]) -> str:
    """Say which job failed and where to read more, without the lists of its inputs and outputs."""
    logs = [Path(path) for path in job["log"]]
    lines = [f"Error in rule {job['rule_name']}."]
    if logs and logs[0].is_file():
        log = logs[0].read_text(encoding="utf-8", errors="replace")
        if JOB_STARTED in log and JOB_FAILED not in log:
            lines.append(
                "The job was killed before it could finish. Most often it ran out of memory or, "
                "on a cluster, out of time. Run again with fewer --cores, or with --set-resources."
            )
    if job["rule_msg"]:
        lines.append(job["rule_msg"])
    lines += [f"Its log is {path}." for path in logs]
    return "\n".join(lines)
