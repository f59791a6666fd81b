"""The decorator with which the library compiles its inner loops."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function with numba, and keep the machine code on disk for later jobs.

    The compiler may reorder sums, so that loops can use vector instructions.
    """
    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:
        # Neither the library's folder nor the user's cache can be written to.
        return cast(Function, jit(cache=False)(function))
