"""Failures that users can act on. They are shown without a traceback."""

from collections.abc import Sequence

MOST_PROBLEMS_SHOWN = 100


class InputError(Exception):
    """The config or a user's file is wrong, and the run must stop."""


class UnusableImageError(Exception):
    """One image cannot be mapped. It becomes a rejected row with this message as its reason."""


def raise_problems(problems: Sequence[str]) -> None:
    """Report all of a file's problems at once, if it has any."""
    if problems:
        hidden = len(problems) - MOST_PROBLEMS_SHOWN
        more = [f"... and {hidden} more."] if hidden > 0 else []
        raise InputError("\n".join([*problems[:MOST_PROBLEMS_SHOWN], *more]))
