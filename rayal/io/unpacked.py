"""Streams the bytes that come out of an archive, and holds them to a limit."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from rayal.errors import InputError, bad_file, brief
from rayal.io.compression import Codec, ZstdError
from rayal.storage import files

BLOCK = 1 << 20
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, ZstdError, zipfile.BadZipFile, tarfile.TarError)

_ENOUGH_TO_JUDGE = 8 << 20
_ORDINARY_START = 2 << 20


@dataclass
class Allowance:
    """What one file may unpack to. Each layer, as of a tar inside gzip, may come to this much in all."""

    name: str
    limit: int
    spent: Counter[int] = field(default_factory=Counter)

    def check(self, layer: int, size: int) -> None:
        if self.spent[layer] + size > self.limit:
            raise too_large(self.name, self.limit)


class Unpacked(io.RawIOBase):
    """A decoder's output. Reading it raises InputError at damage, and at the limit."""

    def __init__(self, name: str, decoder: IO[bytes], allowance: Allowance, layer: int) -> None:
        self._name, self._decoder, self._allowance, self._layer = name, decoder, allowance, layer

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with undamaged(self._name):
            data = self._decoder.read(len(buffer))
        self._allowance.check(self._layer, len(data))
        self._allowance.spent[self._layer] += len(data)
        buffer[: len(data)] = data
        return len(data)


class Compressed(io.RawIOBase):
    """A decoder's input. A failure of the storage is not taken for damage, and closing this leaves the file open."""

    def __init__(self, name: str, stream: IO[bytes], step: int = BLOCK) -> None:
        self._name, self._stream, self._step = name, stream, step

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with files.reading(self._name):
            data = self._stream.read(min(len(buffer), self._step))
        buffer[: len(data)] = data
        return len(data)


def try_unpacking(name: str, stream: IO[bytes], codec: Codec, allowance: Allowance, layer: int, whole: bool) -> None:
    """Unpacks a file to nowhere, so that one past the limit is refused before any work is done on it.

    Reaching the limit would take bzip2 many seconds, so the file is judged by how fast it has grown so far.
    Without `whole`, a large file is let through once its start has proved ordinary.
    """
    size = stream.seek(0, io.SEEK_END)
    total = 0
    stream.seek(0)
    with undamaged(name):
        decoder = codec.open(Compressed(name, stream, step=max(size >> 10, 16)))  # so that `tell` is close
        while (block := decoder.read(BLOCK)) and (whole or stream.tell() < _ORDINARY_START + (size >> 10)):
            total += len(block)
            projected = total * size // stream.tell() if total >= _ENOUGH_TO_JUDGE else total
            allowance.check(layer, projected)
    stream.seek(0)


@contextmanager
def undamaged(name: str) -> Iterator[None]:
    """Turns what a decoder raises into a message."""
    try:
        yield
    except (*DAMAGE, OSError, NotImplementedError, RuntimeError, ValueError) as error:
        if isinstance(error, ConnectionError | TimeoutError):
            raise
        raise damaged(name, error) from None


def damaged(name: str, error: BaseException) -> InputError:
    return bad_file(name, f"it cannot be unpacked ({brief(error)})", "Copy it again, with no password")


def too_large(name: str, limit: int) -> InputError:
    cause = f"unpacked, it is larger than the limit of {limit >> 20:,} MiB"
    return bad_file(name, cause, "Split it into smaller files")
