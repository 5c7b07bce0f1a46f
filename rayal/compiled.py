"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S", bound=np.generic)


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code on disk where any folder is writable.

    Fast-math stays off: it lets a result depend on the processor and on where a sentence
    falls in a vector, and the same input must give the same batch.

    numba notices edits to a kernel's own file only. After editing a helper that kernels in
    other files call, run `make clean`.
    """
    return _compiled(function)


def inner(function: F) -> F:
    """A kernel that allocates nothing. It counts no references, and is inlined into the kernels that call it."""
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled(function: F, **options: bool) -> F:
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    except RuntimeError:  # a read-only install, run by a user with no home
        return cast(F, numba.njit(nogil=True, error_model="numpy", **options)(function))


def aligned(array: NDArray[S]) -> NDArray[S]:
    """A read-only copy that starts on a cache line, so that no row of eight floats straddles two."""
    room = np.empty(array.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return read_only(copy)


def read_only(array: NDArray[S]) -> NDArray[S]:
    """A view to pass to a kernel. Ray hands out read-only arrays, and numba compiles again for writable ones."""
    view = array.view()
    view.flags.writeable = False
    return view
