"""How the engine's functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# The engine allocates nothing, so it needs no reference counts. There is no `fastmath`, which would let
# two compilations of one source round differently, and a stored run would then not replay.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
KERNEL_OPTIONS = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Let compiled code call `function`. It is compiled along with the first kernel that does."""
    register_jitable(**OPTIONS)(function)
    return function


def inlined(function: Function) -> Function:
    """Like `compiled`, for the few that run in every event and gain from it. Each makes compiling slower."""
    register_jitable(**OPTIONS, forceinline=True)(function)
    return function
