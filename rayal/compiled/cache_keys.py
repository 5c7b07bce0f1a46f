"""The keys under which a kernel's machine code is stored.

numba builds into a kernel the helpers that it calls and the values of the constants that it names. The
key follows those same names, wherever they lead, so it changes when the machine code would. Comments,
line numbers, times of change, the install's path and the rest of the kernel's file play no part.
"""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from inspect import CO_OPTIMIZED
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}  # their versions stand for their code

HELPERS: set[Callable[..., Any]] = set()
"""The plain functions that kernels may call. Like a kernel, each counts without the rest of its file."""


def code_key(kernel: Any) -> str:
    """Return a digest of the kernel and of all that it draws on."""
    return _digest([numba.__version__, np.__version__, *_Description().of(kernel)])


def variant_key(signature: Iterable[Any], processor: object) -> str:
    """Return a digest of what tells one compilation of a kernel from another: the types and the processor."""
    type_classes = _Description().of(list(map(type, signature)))
    return _digest([signature, *type_classes, *_named_tuples(signature), processor, numba.config.BOUNDSCHECK])


def _digest(parts: list[object]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _named_tuples(types: Iterable[Any]) -> Iterator[object]:
    """numba's name for a named tuple's type leaves out its module and its fields."""
    for kind in types:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class, kind.fields
        if isinstance(kind, numba.types.BaseTuple):
            yield from _named_tuples(kind.types)


def _is_library(module: str | None) -> bool:
    return (module or "builtins").partition(".")[0] in _LIBRARIES


class _Description:
    """Lists a value and all that it refers to, in plain values that are the same in every process."""

    def __init__(self) -> None:
        self._seen: dict[object, int] = {}

    def of(self, value: Any, attributes: Sequence[str] = ()) -> Iterator[object]:
        """Describe the value. Of a module, only the given attributes count."""
        if is_jitted(value):
            yield sorted(value.targetoptions.items()), value.locals
            yield from self._function(value.py_func)
        elif isinstance(value, FunctionType) and value in HELPERS:
            yield from self._function(value)
        elif isinstance(value, ModuleType):
            yield value.__name__
            if not _is_library(value.__name__) and self._is_new((value, *attributes)):
                yield from self._named(vars(value), attributes)
        elif isinstance(value, FunctionType | type):
            yield value.__module__, value.__qualname__
            if not _is_library(value.__module__):
                yield from self._whole_file(value.__module__)
                yield from self._function(value) if isinstance(value, FunctionType) else self._class(value)
        elif hasattr(value, "__wrapped__"):  # an intrinsic, for one
            yield from self.of(value.__wrapped__)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, dict):
            yield from self.of(list(value.items()))
        elif isinstance(value, tuple | list | set | frozenset):
            yield type(value), getattr(value, "_fields", len(value))
            for member in value if isinstance(value, tuple | list) else sorted(value, key=repr):
                yield from self.of(member, attributes)
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames, value.co_freevars
            yield value.co_argcount, value.co_kwonlyargcount, value.co_flags | CO_OPTIMIZED  # a profiler clears it
            yield from self.of(value.co_consts)
        else:
            yield repr(value)  # one that shows an address costs a compilation in each process, never a wrong result
            yield from self.of(type(value))

    def _is_new(self, item: object) -> bool:
        is_new = item not in self._seen
        self._seen.setdefault(item, len(self._seen))
        return is_new

    def _function(self, function: FunctionType) -> Iterator[object]:
        if not self._is_new(function):
            yield self._seen[function]
        else:
            yield function.__module__, function.__qualname__
            names = sorted(_names_in(function.__code__))
            enclosed = []
            for cell in function.__closure__ or ():
                with suppress(ValueError):  # the variable has no value yet
                    enclosed.append(cell.cell_contents)
            yield from self.of([function.__code__, function.__defaults__, function.__kwdefaults__, enclosed], names)
            yield from self._named(function.__globals__, names)

    def _class(self, kind: type) -> Iterator[object]:
        if self._is_new(kind):
            methods = [member for member in vars(kind).values() if isinstance(member, FunctionType)]
            yield from self.of([*kind.__bases__, *methods])

    def _named(self, namespace: dict[str, Any], names: Sequence[str]) -> Iterator[object]:
        for name in names:
            if name in namespace:
                yield name
                yield from self.of(namespace[name], names)

    def _whole_file(self, name: str) -> Iterator[object]:
        """An intrinsic, an overload or a type relies on what its file registers with numba, which no name leads to."""
        module = sys.modules.get(name)
        if module and self._is_new(module):
            if path := getattr(module, "__file__", None):
                yield hashlib.sha256(Path(path).read_bytes()).digest()
            for member in list(vars(module).values()):
                if isinstance(member, FunctionType | type) and member.__module__ == name:
                    yield from self.of(member)


def _names_in(code: CodeType) -> set[str]:
    """Return the globals and attributes that the code names, with those of the functions defined inside it."""
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
