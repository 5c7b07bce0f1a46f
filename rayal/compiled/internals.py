"""All that rayal uses of numba's private names. It is imported only with a release that has been tried.

numba's public cache misses an edit to a helper or a constant in another file. Its numbered files
also let workers that compile at once file one's code under the other's name.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from numba.core import ir
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from rayal.cancellation import stop_if_asked
from rayal.compiled.cache_keys import code_key, variant_key

NO_REFERENCE_COUNTS = {"_nrt": False}
NO_C_FUNCTION = {"no_cfunc_wrapper": True}  # which would take a tenth of the time of compiling


def keep_on_disk(kernel: Any) -> None:
    """Give the kernel a cache, unless no folder is writable, as in a read-only install for a user with no home."""
    if is_jitted(kernel):  # NUMBA_DISABLE_JIT leaves it a plain function
        with suppress(RuntimeError):
            kernel._cache = _KernelCache(kernel)


@contextmanager
def _absolute_source_paths() -> Iterator[None]:
    """Stop numba from making its sources' paths relative, which fails once the working directory is gone.

    Where Ray's nodes share a disk, each one that joins a job deletes that directory, and unpacks it again.
    """
    original = ir.Loc._get_path
    ir.Loc._get_path = lambda place: place.filename
    try:
        yield
    finally:
        ir.Loc._get_path = original


class KernelCompiler(Compiler):
    """numba's usual compiler, made independent of the working directory.

    numba compiles one function at a time, under a lock. So the change reaches only rayal's kernels and what they call.
    """

    def compile_extra(self, function: Any) -> Any:
        with _absolute_source_paths():
            return super().compile_extra(function)


class HelperCompiler(KernelCompiler):
    """Turns a function into LLVM's IR and no further, for the kernels that call it to take in.

    numba would optimise it and make its machine code, and then do that again in each caller, and in each caller's.
    """

    def __init__(self, typing_context: Any, target_context: Any, _library: Any, *others: Any) -> None:
        library = _UncompiledLibrary(target_context.codegen(), "helper")
        super().__init__(typing_context, target_context, library, *others)


class _UncompiledLibrary(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda _name, _environment: None)

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _KernelCache(FunctionCache):
    """numba's cache, with files whose names say all that their code depends on."""

    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel
        module = Path(kernel.py_func.__code__.co_filename).stem
        self._stem = f"{module}.{kernel.py_func.__name__}.{sys.implementation.cache_tag}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        stop_if_asked()  # a first run compiles one kernel after another
        rtsys.initialize(context)  # numba would import its whole compiler here: half a second in every process
        with suppress(OSError):
            self._open(signature, context.codegen())
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's time
            current_prefix = self._open(signature, result.codegen)
            self._save_overload(signature, result)
            self._remove_outdated(current_prefix)

    def _remove_outdated(self, current_prefix: str) -> None:
        is_from_factory = "." in self._kernel.py_func.__qualname__
        if is_from_factory:  # such kernels share one name, so the other files may be in use
            return
        for path in Path(self.cache_path).glob(f"{self._stem}.*.nb[ic]"):
            if not path.name.startswith(current_prefix):
                path.unlink(missing_ok=True)

    def _open(self, signature: Any, processor: Any) -> str:
        """Point the cache at one variant's file, and return how the names of all up-to-date files begin."""
        current = f"{self._stem}.{code_key(self._kernel)}"
        variant = variant_key(signature, processor.magic_tuple())
        self._cache_file = IndexDataCacheFile(self.cache_path, f"{current}.{variant}", None)
        return current
