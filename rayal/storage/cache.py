"""Keeps intermediate results. Losing one costs only time, so one that is missing or damaged is just a miss."""

import hashlib
import logging
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rayal.environment import in_job
from rayal.errors import InputError, RayalError, brief
from rayal.storage import files, folders, values
from rayal.storage.outputs import check_output

log = logging.getLogger(__name__)

_MISS = object()
_UNREADABLE = (ValueError, TypeError, KeyError, ImportError)
_MAGIC = b"rayal-cache-1\n"
_BODY = len(_MAGIC) + 32
_AT_ONCE = 16  # requests to an object store: one at a time, they would set the pace of a large cluster


@dataclass(frozen=True)
class Cache:
    """A folder of results, each in a file that is named by its key and carries its own checksum."""

    url: str

    def found(self, keys: Sequence[str]) -> Iterator[tuple[int, Any]]:
        """Yields each stored value with the index of its key."""
        names: Container[str] = set(keys)
        if len(keys) > 1:  # one listing is quicker than several misses
            with suppress(RayalError):
                names = set(self.names())
        present = [index for index, key in enumerate(keys) if key in names]
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            for first in range(0, len(present), _AT_ONCE):
                batch = present[first : first + _AT_ONCE]
                stored = threads.map(self._get, (keys[index] for index in batch))
                yield from ((index, value) for index, value in zip(batch, stored, strict=True) if value is not _MISS)

    def names(self) -> list[str]:
        """Return the key of every stored value."""
        return [name for name in folders.names(self.url) if not name.startswith(".")]

    def remove(self, keys: Iterable[str]) -> None:
        files.remove_all([files.join(self.url, key) for key in keys])

    @contextmanager
    def storing(self) -> Iterator[Callable[[str, Any], None]]:
        """Gives a function that stores a value in the background. All are written by the end of the block.

        A value that could not be read back is refused, since otherwise its step would run again every time, unnoticed.
        """
        writes: deque[Future[None]] = deque()

        def put(key: str, value: Any) -> None:
            try:
                plain = values.encode(value)
                if not writes:  # a step's results are alike, so the first is tried for them all
                    values.decode(plain)
            except _UNREADABLE as error:
                remedy = "Make the task return plain data, arrays, dataclasses, named tuples or pydantic models"
                raise RayalError(f"The result {key[:40]} cannot be cached ({brief(error)}). {remedy}.") from error
            while writes and (writes[0].done() or len(writes) >= _AT_ONCE):
                writes.popleft().result()
            writes.append(threads.submit(self._put, key, plain))

        with ThreadPoolExecutor(_AT_ONCE) as threads:
            yield put
        for write in writes:
            write.result()

    def _get(self, key: str) -> Any:
        url = files.join(self.url, key)
        try:
            data = files.read(url)
        except RayalError:
            return _MISS
        if not is_intact(data):
            return _MISS
        size = int.from_bytes(data[_BODY : _BODY + 8], "little")
        try:
            return values.decode(pa.decompress(data[_BODY + 8 :], size, "lz4", asbytes=True))
        except _UNREADABLE as error:  # its class has changed since it was written
            log.warning("%s cannot be read (%s), so its task runs again", url, brief(error))
            return _MISS

    def _put(self, key: str, plain: bytes) -> None:
        body = len(plain).to_bytes(8, "little") + pa.compress(plain, "lz4", asbytes=True)
        files.write(files.join(self.url, key), _MAGIC + hashlib.sha256(body).digest() + body)


def is_intact(data: bytes) -> bool:
    """Says whether a cached file still matches its checksum."""
    return data[:_BODY] == _MAGIC + hashlib.sha256(data[_BODY:]).digest()


@contextmanager
def working(out: str | None, work: str | None) -> Iterator[Cache | None]:
    """Gives the cache of one job: the `work` folder, which stays, or else a hidden one beside the output.

    The hidden one is removed on success, on bad input and on Ctrl-C. After a kill or any other failure it stays, so
    that the same command resumes from it.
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
    except BaseException as stop:
        if is_given_up(stop):
            folders.remove_folder(cache.url)
        raise
    folders.remove_folder(cache.url)


def is_given_up(stop: BaseException) -> bool:
    """Says whether work that ended so will not be resumed. A job that was stopped is usually submitted again."""
    return isinstance(stop, InputError) or (isinstance(stop, KeyboardInterrupt) and not in_job())
