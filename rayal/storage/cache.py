"""Intermediate results. Losing one costs only time, so one that is missing or damaged is just a miss."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rayal.environment import in_job
from rayal.errors import InputError, RayalError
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


@contextmanager
def working(out: str | None, work: str | None) -> Iterator[Cache | None]:
    """The cache of one job: the `work` folder, which stays, or else a hidden one beside the output.

    That one outlives only a run that was killed or failed, for the next to resume from.
    """
    if work is not None:
        files.check_output(files.join(work, "probe"), overwrite=True)
    if work is not None or out is None:
        yield Cache(work) if work else None
        return
    folder, _, name = files.absolute(out).rpartition("/")
    cache = Cache(files.join(folder, f".{name[:200]}.work"))
    try:
        yield cache
    except (InputError, KeyboardInterrupt) as stop:
        if isinstance(stop, InputError) or not in_job():  # a stopped job is usually submitted again
            files.remove_folder(cache.url)
        raise
    files.remove_folder(cache.url)
