"""How kernels are compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import ir
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S", bound=np.generic)

_KERNEL_PACKAGES = ("text", "stats", "selection", "models")

# numba would make its file names relative, which fails once the working directory is gone. Where Ray's nodes
# share a disk, each one that joins a job deletes that directory, and unpacks it again.
ir.Loc._get_path = lambda place: place.filename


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
    """numba's cache, mended. These are its private names, so pyproject.toml holds numba to one release."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba would import its whole compiler here: half a second in every process
        self._open(signature, context.codegen())
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        self._open(signature, result.codegen)
        with suppress(OSError):  # a full disk costs only the next run's time
            self._save_overload(signature, result)
            for path in Path(self.cache_path).glob("*.nb[ic]"):
                if _sources_digest() not in path.name:
                    path.unlink(missing_ok=True)

    def _open(self, signature: Any, processor: Any) -> None:
        """A file's name says all that its code depends on.

        With numba's numbered files, workers that compile at once could file one's code under the other's
        name. It would also keep a kernel whose helper in another file has changed.
        """
        variant = hashlib.sha256(f"{signature} {processor.magic_tuple()}".encode()).hexdigest()[:12]
        name = f"{self._impl.filename_base}.{_sources_digest()}.{variant}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, None)


@cache
def _sources_digest() -> str:
    root = Path(__file__).parent
    paths = [Path(__file__), *(path for name in _KERNEL_PACKAGES for path in sorted((root / name).rglob("*.py")))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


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
