"""Intermediate results. Losing one costs only time, so one that is missing or damaged is just a miss."""

import hashlib
from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rayal.environment import in_job
from rayal.errors import InputError, RayalError
from rayal.storage import files, folders, values
from rayal.storage.outputs import check_output

_MAGIC = b"rayal-cache-1\n"
_BODY = len(_MAGIC) + 32
_AT_ONCE = 16  # requests to an object store: one at a time, they would set the pace of a large cluster


@dataclass(frozen=True)
class Cache:
    url: str

    def found(self, keys: Sequence[str]) -> Iterator[tuple[int, Any]]:
        """Each stored value, with the index of its key."""
        names: Container[str] = set(keys)
        if len(keys) > _AT_ONCE:  # one listing is quicker than so many misses
            with suppress(RayalError):
                names = folders.listing(self.url)
        present = [index for index, key in enumerate(keys) if key in names]
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            for first in range(0, len(present), _AT_ONCE):
                some = present[first : first + _AT_ONCE]
                stored = threads.map(self._get, (keys[index] for index in some))
                yield from ((index, value) for index, value in zip(some, stored, strict=True) if value is not None)

    @contextmanager
    def storing(self) -> Iterator[Callable[[str, Any], None]]:
        """Gives a function that stores a value in the background. All are written by the end of the block."""
        writes: deque[Future[None]] = deque()

        def put(key: str, value: Any) -> None:
            while writes and (writes[0].done() or len(writes) >= _AT_ONCE):
                writes.popleft().result()
            writes.append(threads.submit(self._put, key, values.encode(value)))

        with ThreadPoolExecutor(_AT_ONCE) as threads:
            yield put
        for write in writes:
            write.result()

    def _get(self, key: str) -> Any:
        try:
            data = files.read(files.join(self.url, key))
            if not is_intact(data):
                return None
            size = int.from_bytes(data[_BODY : _BODY + 8], "little")
            return values.decode(pa.decompress(data[_BODY + 8 :], size, "lz4", asbytes=True))
        except (RayalError, ValueError, TypeError, AttributeError, ImportError):
            return None

    def _put(self, key: str, plain: bytes) -> None:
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
        check_output(files.join(work, "probe"), overwrite=True)
    if work is not None or out is None:
        yield Cache(work) if work else None
        return
    folder, _, name = files.absolute(out).rpartition("/")
    cache = Cache(files.join(folder, f".{name[:200]}.work"))
    try:
        yield cache
    except (InputError, KeyboardInterrupt) as stop:
        if isinstance(stop, InputError) or not in_job():  # a stopped job is usually submitted again
            folders.remove_folder(cache.url)
        raise
    folders.remove_folder(cache.url)
