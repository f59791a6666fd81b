"""Report the progress of long steps in whole lines, which suit parallel jobs and log files."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

SECONDS_BETWEEN_LINES = 15  # A step that ends sooner prints nothing.
Item = TypeVar("Item")

log = logging.getLogger(__name__)


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items, and say now and then how many of the total are done."""
    started = last_shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last_shown >= SECONDS_BETWEEN_LINES:
            last_shown = now
            line = f"{label}: {done:,} of {total:,} after {now - started:.0f} s"
            log.info(line)
            print(line, file=sys.stderr, flush=True)
