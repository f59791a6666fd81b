"""The one way in which the library compiles a function."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with numba, cached on disk. Sums may be reordered, so that loops vectorise."""
    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:
        # Neither the library's folder nor the user's cache can be written to.
        return cast(Function, jit(cache=False)(function))
