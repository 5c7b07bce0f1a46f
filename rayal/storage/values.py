"""Turns a task's inputs into a hash, and its result into bytes and back. Only data is stored, never a pickle."""

import dataclasses
import hashlib
import inspect
import json
import marshal
import sys
from collections import Counter
from contextlib import suppress
from enum import Enum
from functools import cache, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from pydantic import BaseModel

_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Counter)}


def digest(value: object) -> str:
    """Hashes strings, numbers, settings and lists of them.

    Campaigns and simulations store these hashes and compare them across releases, so they must never change.
    """
    return hashlib.sha256(json.dumps(_digested(value)).encode()).hexdigest()


def _digested(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", [_digested(item) for item in value]]
    if isinstance(value, BaseModel):
        return ["settings", value.model_dump_json()]
    raise TypeError(f"a {type(value).__name__} has no lasting digest")


def cache_key(value: object) -> str:
    """Hashes a task's inputs. The hash may change between releases, which costs only a miss."""
    encoder = _Encoder(for_key=True)
    hashed = hashlib.sha256(json.dumps(encoder.tree(value)).encode())
    for buffer in encoder.buffers:
        hashed.update(buffer)
    return hashed.hexdigest()


def encode(value: object) -> bytes:
    """Gives bytes that `decode` turns back into the value, with its types, or else raises a TypeError."""
    encoder = _Encoder(for_key=False)
    tree = encoder.tree(value)
    head = json.dumps([tree, [len(buffer) for buffer in encoder.buffers]]).encode()
    return b"".join([head, b"\n", *encoder.buffers])


def decode(data: bytes) -> Any:
    """Gives back the value that `encode` was given."""
    at = data.index(b"\n") + 1
    tree, sizes = json.loads(data[:at])
    buffers = []
    for size in sizes:
        buffers.append(data[at : at + size])
        at += size
    return _value(tree, buffers)


@dataclasses.dataclass
class _Encoder:
    """Writes a value as JSON in which each container is a list that starts with its kind. Arrays go to `buffers`."""

    for_key: bool
    """A key is never read back, so it may be made of types that could not be rebuilt."""
    buffers: list[bytes | memoryview] = dataclasses.field(default_factory=list)

    def tree(self, value: Any) -> object:
        kind = type(value)
        if value is None or kind in (str, int, float, bool):
            return value
        if isinstance(value, np.generic):
            return ["scalar", self.tree(np.asarray(value))]
        if isinstance(value, np.ndarray):
            index = self._kept(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            return ["array", index, self.tree(dtype_to_descr(value.dtype)), value.shape]
        if instance := self._instance_tree(value):
            return instance
        if kind in (list, tuple):
            return [kind.__name__, [self.tree(item) for item in value]]
        if kind in (set, frozenset):
            return [kind.__name__, [self.tree(item) for item in sorted(value, key=repr)]]
        if kind in _MAPPINGS.values() or (self.for_key and isinstance(value, dict)):
            return [kind.__name__, [[self.tree(key), self.tree(item)] for key, item in value.items()]]
        if kind is bytes:
            return ["bytes", value.hex()]
        if kind is range:
            return ["range", value.start, value.stop, value.step]
        if isinstance(value, pa.Schema):
            return ["schema", self._kept(value.serialize().to_pybytes())]
        if isinstance(value, pa.Table):
            return ["table", self._kept(self._table_bytes(value))]
        raise TypeError(f"a {kind.__name__} is not among the kinds of data that the cache holds")

    def _instance_tree(self, value: Any) -> list[object] | None:
        """Gives the tree of a value that is rebuilt by the name of its class, or None for any other."""
        kind = type(value)
        if isinstance(value, Enum):
            return ["enum", *self._place(kind), self.tree(value.value)]
        if isinstance(value, BaseModel):
            fields = self._fields(dict(value))
            return ["model", *self._place(kind), fields, [] if self.for_key else sorted(value.model_fields_set)]
        if dataclasses.is_dataclass(kind):
            fields = self._fields({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
            return ["dataclass", *self._place(kind), fields]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return ["namedtuple", *self._place(kind), [self.tree(item) for item in value]]
        return None

    def _table_bytes(self, table: pa.Table) -> bytes:
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression=None if self.for_key else "zstd")
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        return sink.getvalue().to_pybytes()

    def _fields(self, values: dict[str, object]) -> dict[str, object]:
        return {name: self.tree(value) for name, value in values.items()}

    def _kept(self, buffer: bytes | memoryview) -> int:
        """Sets a buffer aside, and gives its index."""
        self.buffers.append(buffer)
        return len(self.buffers) - 1

    def _place(self, kind: type) -> tuple[str, str]:
        """Gives a class's module and name. A key adds a hash of its code, so an edited strategy reuses no result."""
        if not self.for_key and _find_class(kind.__module__, kind.__qualname__) is not kind:
            raise TypeError(f"{kind.__qualname__} could not be found again: define it at the top of a module")
        return kind.__module__, kind.__qualname__ + (_code_of(kind) if self.for_key else "")


@cache
def _code_of(kind: type) -> str:
    """Gives a hash of the source of a class and of its ancestors."""
    hashed = hashlib.sha256()
    for ancestor in kind.__mro__:
        with suppress(TypeError, OSError):  # a built-in class has no file, and nor has one that was typed at a prompt
            hashed.update(Path(inspect.getfile(ancestor)).read_bytes())
        if ancestor.__module__ == "__main__":
            for method in filter(inspect.isfunction, vars(ancestor).values()):
                hashed.update(marshal.dumps(method.__code__, 2))
    return hashed.hexdigest()


def _find_class(module: str, name: str) -> Any:
    """Gives the class that stored data names, or None.

    Stored data can make rayal import only its own modules. A task's other classes are loaded with its function.
    """
    home = import_module(module) if module.startswith("rayal.") else sys.modules.get(module)
    named = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), home)
    return named if isinstance(named, type) else None


def _value(tree: Any, buffers: list[bytes]) -> Any:
    if not isinstance(tree, list):
        return tree
    match tree:
        case [kind, items] if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](_value(item, buffers) for item in items)
        case [kind, pairs] if kind in _MAPPINGS:
            return _MAPPINGS[kind]({_value(key, buffers): _value(item, buffers) for key, item in pairs})
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case ["range", start, stop, step]:
            return range(start, stop, step)
        case ["scalar", array]:
            return _value(array, buffers)[()]
        case ["array", index, layout, shape]:
            return np.frombuffer(buffers[index], descr_to_dtype(_value(layout, buffers))).reshape(shape).copy()
        case ["schema", index]:
            return pa.ipc.read_schema(pa.py_buffer(buffers[index]))
        case ["table", index]:
            return pa.ipc.open_stream(buffers[index]).read_all()
        case [kind, str(module), str(name), *contents] if stored_class := _find_class(module, name):
            return _instance(stored_class, [kind, *contents], buffers)
    raise ValueError(f"a stored {tree[0]} cannot be read")


def _instance(kind: Any, tree: list[Any], buffers: list[bytes]) -> Any:
    """Rebuilds an instance of a named class, which must be of the sort that the data says it is."""
    match tree:
        case ["enum", value] if issubclass(kind, Enum):
            return kind(_value(value, buffers))
        case ["namedtuple", items] if issubclass(kind, tuple):
            return kind(*(_value(item, buffers) for item in items))
        case ["model", fields, set_fields] if issubclass(kind, BaseModel):
            values = {name: _value(item, buffers) for name, item in fields.items()}
            return kind.model_construct(set(set_fields), **values)
        case ["dataclass", fields] if dataclasses.is_dataclass(kind):
            values = {name: _value(item, buffers) for name, item in fields.items()}
            later = {field.name: values.pop(field.name) for field in dataclasses.fields(kind) if not field.init}
            instance = kind(**values)  # type: ignore[operator]
            for name, value in later.items():
                object.__setattr__(instance, name, value)
            return instance
    raise ValueError(f"{kind.__name__} is no longer a {tree[0]}")
