"""How kernels are compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S", bound=np.generic)

_KERNEL_PACKAGES = ("text", "selection", "models")


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code on disk where any folder is writable.

    Fast-math stays off: it lets a result depend on the processor and on where a sentence
    falls in a vector, and the same input must give the same batch.
    """
    return _compiled(function)


def inner(function: F) -> F:
    """A kernel that allocates nothing. It counts no references, and is inlined into the kernels that call it."""
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled(function: F, **options: bool) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # a read-only install, run by a user with no home
        compiled._cache = _KernelCache(function)
    return cast(F, compiled)


class _KernelCache(FunctionCache):
    """numba's cache, mended twice. These are its private names, so pyproject.toml holds numba to one release."""

    def __init__(self, function: Callable[..., Any]) -> None:
        """numba watches only a kernel's own file, and would keep the old code of a helper from another."""
        super().__init__(function)
        self._cache_file._source_stamp = _sources_digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import its whole compiler, which is half a second in every process."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _sources_digest() -> str:
    root = Path(__file__).parent
    paths = [Path(__file__), *(path for name in _KERNEL_PACKAGES for path in sorted((root / name).glob("*.py")))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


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
