"""Failures that users can act on. They are shown without a traceback."""

import re
from collections import defaultdict
from collections.abc import Sequence

MOST_PROBLEMS_SHOWN = 100
MOST_ALIKE_SHOWN = 5  # A mistake that is made more often than this is reported once.
MOST_LINES_LISTED = 10
LINE = re.compile(r", line (\d+)")
PARTICULARS = re.compile(r'"[^"]*"|-?\d[\d.,]*')  # The cells and numbers that a message quotes.


class InputError(Exception):
    """The config or a user's file is wrong, and the run must stop."""


class UnusableImageError(Exception):
    """One image cannot be mapped. It becomes a rejected row with this message as its reason."""


def raise_problems(problems: Sequence[str]) -> None:
    """Raise one InputError that lists all of a file's problems, if it has any."""
    if not problems:
        return
    messages = _without_repeats(problems)
    lines = messages[:MOST_PROBLEMS_SHOWN]
    if len(messages) > len(lines):
        lines.append(f"... and {len(messages) - len(lines)} more.")
    raise InputError("\n".join(lines))


def _without_repeats(problems: Sequence[str]) -> list[str]:
    """Keep the first message of a mistake that repeats, so that it cannot hide the other ones."""
    kinds = [PARTICULARS.sub("", problem) for problem in problems]
    of_kind = defaultdict(list)
    for problem, kind in zip(problems, kinds, strict=True):
        of_kind[kind].append(problem)
    messages, summarised = [], set()
    for problem, kind in zip(problems, kinds, strict=True):
        if len(of_kind[kind]) <= MOST_ALIKE_SHOWN:
            messages.append(problem)
        elif kind not in summarised:
            summarised.add(kind)
            messages.append(f"{problem} {_repeats(of_kind[kind][1:])}")
    return messages


def _repeats(problems: Sequence[str]) -> str:
    lines = list(dict.fromkeys(found[1] for text in problems if (found := LINE.search(text))))
    if len(lines) > MOST_LINES_LISTED:
        lines[MOST_LINES_LISTED - 1 : -1] = ["..."]
    where = f" (line{'s' if len(lines) > 1 else ''} {', '.join(lines)})" if lines else ""
    return f"The same goes for {len(problems):,} more{where}."
