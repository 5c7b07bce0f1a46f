"""A task's inputs as a hash, and its result as bytes. Only data is stored: never a pickle."""

import dataclasses
import hashlib
import json
from collections import Counter
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.format import dtype_to_descr
from pydantic import BaseModel


def digest(value: Any) -> str:
    buffers: list[Any] = []
    hashed = hashlib.sha256(json.dumps(_tree(value, buffers)).encode())
    for buffer in buffers:
        hashed.update(buffer)
    return hashed.hexdigest()


def encode(value: Any) -> bytes:
    buffers: list[Any] = []
    tree = _tree(value, buffers)
    head = json.dumps([tree, [len(buffer) for buffer in buffers]]).encode()
    return b"".join([head, b"\n", *buffers])


def decode(data: bytes) -> Any:
    at = data.index(b"\n") + 1
    tree, sizes = json.loads(data[:at])
    buffers = []
    for size in sizes:
        buffers.append(data[at : at + size])
        at += size
    return _value(tree, buffers)


def _tree(value: Any, buffers: list[Any]) -> Any:
    """The value as JSON, each container a list that starts with its kind. Arrays go to `buffers`."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, range):
        return ["range", value.start, value.stop]
    if isinstance(value, list | tuple):
        return [type(value).__name__, [_tree(item, buffers) for item in value]]
    if isinstance(value, dict):
        return [type(value).__name__, [[_tree(key, buffers), _tree(item, buffers)] for key, item in value.items()]]
    if isinstance(value, np.ndarray):
        buffers.append(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        return ["array", len(buffers) - 1, dtype_to_descr(value.dtype), value.shape]
    if isinstance(value, pa.Schema):
        return ["schema", [f"{field.name}:{field.type}" for field in value]]
    if isinstance(value, pa.Table):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, value.schema) as writer:
            writer.write_table(value)
        buffers.append(sink.getvalue().to_pybytes())
        return ["table", len(buffers) - 1]
    if isinstance(value, BaseModel):
        return ["settings", value.model_dump_json()]
    fields = {field.name: _tree(getattr(value, field.name), buffers) for field in dataclasses.fields(value)}
    return ["dataclass", type(value).__module__, type(value).__name__, fields]


def _value(tree: Any, buffers: list[bytes]) -> Any:
    match tree:
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case ["list" | "tuple" as kind, items]:
            return (list if kind == "list" else tuple)(_value(item, buffers) for item in items)
        case ["dict" | "Counter" as kind, pairs]:
            mapping = {_value(key, buffers): _value(item, buffers) for key, item in pairs}
            return mapping if kind == "dict" else Counter(mapping)
        case ["array", index, layout, shape]:
            dtype = np.dtype(layout if isinstance(layout, str) else [tuple(field) for field in layout])
            return np.frombuffer(buffers[index], dtype).reshape(shape).copy()
        case ["table", index]:
            return pa.ipc.open_stream(buffers[index]).read_all()
        case ["dataclass", str(module), name, fields] if module.startswith("rayal."):
            if isinstance(kind := getattr(import_module(module), name), type) and dataclasses.is_dataclass(kind):
                return kind(**{key: _value(item, buffers) for key, item in fields.items()})
    if isinstance(tree, list):
        raise ValueError(f"a stored {tree[0]} cannot be read")
    return tree
