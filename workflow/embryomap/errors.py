"""Failures that users can act on. They are shown without a traceback."""

from collections.abc import Sequence

MOST_PROBLEMS_SHOWN = 100


class InputError(Exception):
    """The config or a user's file is wrong, and the run must stop."""


class UnusableImageError(Exception):
    """One image cannot be mapped. It becomes a rejected row with this message as its reason."""


def raise_problems(problems: Sequence[str]) -> None:
    """Raise one InputError that lists all of a file's problems, if it has any."""
    if not problems:
        return
    lines = list(problems[:MOST_PROBLEMS_SHOWN])
    if len(problems) > len(lines):
        lines.append(f"... and {len(problems) - len(lines)} more.")
    raise InputError("\n".join(lines))
