"""Progress of long steps, as lines that parallel jobs and log files can share."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

SECONDS_BETWEEN_LINES = 15
Item = TypeVar("Item")

log = logging.getLogger(__name__)


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Quick steps stay silent."""
    started = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - shown >= SECONDS_BETWEEN_LINES:
            shown, line = now, f"{label}: {done:,} of {total:,} after {now - started:.0f} s"
            log.info(line)
            print(line, file=sys.stderr, flush=True)
