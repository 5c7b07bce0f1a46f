"""The decorators that turn a function into a kernel, and the arrays that kernels take."""

import inspect
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from rayal.compiled.cache_keys import HELPERS
from rayal.runtime.tables import aligned_copy

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S", bound=np.generic)

# The releases on which tests/test_compiled.py has passed. pyproject.toml allows the same ones.
_IS_TRIED = (0, 62) <= numba.version_info.short <= (0, 68)

if _IS_TRIED:
    from rayal.compiled import internals
else:
    logging.getLogger(__name__).warning(
        "rayal has not been tried with numba %s, so every run compiles its kernels again. "
        "`pip install 'numba>=0.62,<0.69'` avoids the wait.",
        numba.__version__,
    )

NO_REFERENCE_COUNTS = internals.NO_REFERENCE_COUNTS if _IS_TRIED else {}


def kernel(function: F) -> F:
    """Compile the function on first use, and keep the machine code on disk where any folder is writable.

    Fast-math stays off: it lets a result depend on the processor and on where a sentence
    falls in a vector, and the same input must give the same batch.
    """
    return _compile(function)


def inner(function: F) -> F:
    """Make a kernel that allocates nothing. It counts no references, and is inlined into the kernels that call it."""
    return _compile(function, forceinline=True, **NO_REFERENCE_COUNTS)


def entry(function: F) -> F:
    """Make a kernel that allocates nothing, and that calls plain functions, which must be defined before it."""
    allow_in_kernels(*_plain_functions_in(function))
    return _compile(function, **NO_REFERENCE_COUNTS)


def c_entry(function: F) -> F:
    """Make an `entry` whose `address_of` can be taken."""
    allow_in_kernels(*_plain_functions_in(function))
    options = dict.fromkeys(internals.NO_C_FUNCTION, False) if _IS_TRIED else {}
    return _compile(function, **NO_REFERENCE_COUNTS, **options)


def allow_in_kernels(*functions: Callable[..., Any]) -> None:
    """Let kernels call these plain functions, which allocate nothing, and the plain functions that those call."""
    options = {"pipeline_class": internals.HelperCompiler} if _IS_TRIED else {}
    for function in functions:
        if function not in HELPERS:
            HELPERS.add(function)
            register_jitable(error_model="numpy", **NO_REFERENCE_COUNTS, **options)(function)
            allow_in_kernels(*_plain_functions_in(function))


def _plain_functions_in(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    named = map(function.__globals__.get, function.__code__.co_names)
    return [value for value in named if inspect.isfunction(value)]


def _compile(function: F, **options: bool) -> F:
    defaults = {"pipeline_class": internals.KernelCompiler, **internals.NO_C_FUNCTION} if _IS_TRIED else {}
    compiled = numba.njit(nogil=True, error_model="numpy", **(defaults | options))(function)
    if _IS_TRIED:  # numba's own `cache=True` is no substitute: it misses an edit to a helper in another file
        internals.keep_on_disk(compiled)
    return cast(F, compiled)


def address_of(compiled: Any, signature: Any) -> int:
    """Return the address at which a kernel can be called as a C function."""
    compiled.compile(signature)
    return numba.types.CompileResultWAP(compiled.overloads[signature]).address


def aligned(array: NDArray[S], writable: bool = False) -> NDArray[S]:
    """Return a copy that starts on a cache line, so that no row of eight floats straddles two."""
    copy = aligned_copy(array)
    return copy if writable else read_only(copy)


def read_only(array: NDArray[S]) -> NDArray[S]:
    """Return a view for a kernel. Ray hands out read-only arrays, and numba compiles again for writable ones."""
    view = array.view()
    view.flags.writeable = False
    return view
