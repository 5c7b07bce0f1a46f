"""Intermediate results. Losing one costs only time, so one that is missing or damaged is just a miss."""

import hashlib
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rayal.errors import RayalError
from rayal.storage import files, values

_MAGIC = b"rayal-cache-1\n"
_BODY = len(_MAGIC) + 32


@dataclass(frozen=True)
class Cache:
    url: str

    def get(self, key: str) -> Any:
        try:
            data = files.read(files.join(self.url, key))
            if not is_intact(data):
                return None
            size = int.from_bytes(data[_BODY : _BODY + 8], "little")
            return values.decode(pa.decompress(data[_BODY + 8 :], size, "lz4", asbytes=True))
        except (RayalError, ValueError, TypeError, AttributeError, ImportError):
            return None

    def put(self, key: str, value: Any) -> None:
        plain = values.encode(value)
        body = len(plain).to_bytes(8, "little") + pa.compress(plain, "lz4", asbytes=True)
        files.write(files.join(self.url, key), _MAGIC + hashlib.sha256(body).digest() + body)


def is_intact(data: bytes) -> bool:
    return data[:_BODY] == _MAGIC + hashlib.sha256(data[_BODY:]).digest()
