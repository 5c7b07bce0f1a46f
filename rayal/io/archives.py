"""Opens compressed files, zip and tar, with a limit on what they may unpack to."""

import io
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from rayal.errors import InputError, bad_file
from rayal.io import signatures
from rayal.io.compression import codec_named, codec_of, inner_name
from rayal.io.unpacked import (
    BLOCK,
    DAMAGE,
    Allowance,
    Compressed,
    Unpacked,
    damaged,
    too_large,
    try_unpacking,
    undamaged,
)
from rayal.storage import files
from rayal.storage.urls import join, own_link

__all__ = ["DAMAGE", "check_size", "damaged", "head_of", "inner_name", "members", "packed"]

MAX_BYTES = 512 << 20
"""A file of labels may hold this much, unpacked. So may a pool's source, however far it shrank."""

MAX_RATIO = 200
"""No real text shrinks this many times."""

ANY_LABELS = 16 << 20
"""Labels are held in memory, at many times their size, so only this much of them may have shrunk past MAX_RATIO."""

ANY_RATIO = 32 << 20
"""A table may expand to this much however small its file is. Past that, `MAX_RATIO` holds."""

HEAD = 32 << 10
_MOST_LAYERS = 4
_IN_MEMORY = 32 << 20
_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype"}  # xlsx and ods are zips too
_READ_BY_SEEKING = (signatures.PARQUET, signatures.ARROW_FILE, signatures.ARROW_STREAM, *signatures.ZIP)

Members = Iterator[tuple[str, IO[bytes]]]


def members(name: str, stream: IO[bytes], streaming: bool = False) -> Members:
    """Yields the files inside an archive, or else the file itself. Each must be read before the next is asked for.

    With `streaming`, the limit is that of a pool's source, and a member that is text may not be seekable.
    """
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    limit = pool_limit(size) if streaming else min(MAX_BYTES, max(ANY_LABELS, MAX_RATIO * size))
    check_size(name, size, limit)
    return _Opener(Allowance(name, limit), streaming).members(name, stream, 0)


def pool_limit(size: int) -> int:
    """Gives what a pool's file or source of this size may unpack to."""
    return max(MAX_BYTES, MAX_RATIO * size)


def head_of(stream: IO[bytes]) -> bytes:
    """Gives the first bytes of a file or a member, and leaves them to be read."""
    if isinstance(stream, io.BufferedReader) and not stream.seekable():
        return stream.peek(HEAD)[:HEAD]
    head = stream.read(HEAD)
    stream.seek(0)
    return head


class _Opener:
    """Takes the layers off one file."""

    def __init__(self, allowance: Allowance, streaming: bool) -> None:
        self._allowance, self._streaming = allowance, streaming

    def members(self, name: str, stream: IO[bytes], layer: int) -> Members:
        if layer > _MOST_LAYERS:
            raise bad_file(name, f"it is packed more than the limit of {_MOST_LAYERS} times over", "Unpack it first")
        head = head_of(stream)
        signatures.check_readable(name, head)
        if _is_tar(head):
            yield from self._tar(name, stream, layer)
            return
        codec = codec_of(head)
        must_seek = codec or not self._streaming or head.startswith(_READ_BY_SEEKING)
        with _seekable(name, stream, bool(must_seek)) as whole:
            if codec:
                try_unpacking(name, whole, codec, self._allowance, layer, whole=not self._streaming)
                yield from self._inside(name, codec.open(Compressed(name, whole)), layer)
            elif _is_zip(own_link(name), head, whole):
                yield from self._zip(name, whole, layer)
            else:
                yield name, whole

    def _inside(self, name: str, decoder: IO[bytes], layer: int) -> Members:
        return self.members(name, io.BufferedReader(Unpacked(name, decoder, self._allowance, layer), HEAD), layer + 1)

    def _zip(self, name: str, stream: IO[bytes], layer: int) -> Members:
        with undamaged(name), zipfile.ZipFile(stream) as archive:
            self._allowance.check(layer, sum(member.file_size for member in archive.infolist()))
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                if not member.filename.endswith("/") and not _is_hidden(member.filename):
                    with archive.open(member) as inner:
                        yield from self._inside(join(name, member.filename), inner, layer)

    def _tar(self, name: str, stream: IO[bytes], layer: int) -> Members:
        with undamaged(name), tarfile.open(fileobj=stream, mode="r|", tarinfo=_Header, errors="replace") as archive:
            for member in archive:
                self._allowance.check(layer, member.size)
                if member.isfile() and not _is_hidden(member.name) and (inner := archive.extractfile(member)):
                    yield from self._inside(join(name, member.name.removeprefix("./")), inner, layer)
            while rest := stream.read(BLOCK):  # a codec's checksum comes last
                if rest.strip(b"\0"):
                    raise tarfile.ReadError("there is more after the end of the tar")


class _Header(tarfile.TarInfo):
    """A tar's header. Left alone, tarfile takes one that is damaged or missing for the end of the archive."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_Header":
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError("the tar is damaged or cut short") from None


@contextmanager
def _seekable(name: str, stream: IO[bytes], needed: bool) -> Iterator[IO[bytes]]:
    """Gives a stream that can seek, if that is needed. It is a copy, since seeking in a decoder would unpack again."""
    if stream.seekable() or not needed:
        yield stream
        return
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as copy:
        with files.writing(f"{name}, unpacked in {tempfile.gettempdir()}"):
            shutil.copyfileobj(stream, copy, BLOCK)
        copy.seek(0)
        yield copy


def _is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return head[257:263] in (b"ustar\0", b"ustar ") and b"\0\0\0" in head[:257]
    return True


def _is_zip(name: str, head: bytes, stream: IO[bytes]) -> bool:
    """Says whether a file is a zip of other files. A workbook is a zip too, but is read as one document."""
    if name.lower().endswith(".zip"):
        return True
    if not head.startswith(signatures.ZIP):
        return False
    try:
        with zipfile.ZipFile(stream) as archive:
            return _OF_A_DOCUMENT.isdisjoint(archive.namelist())
    except (*DAMAGE, OSError, NotImplementedError, ValueError):  # a damaged workbook is for its own reader to describe
        return not name.lower().endswith((".xlsx", ".xlsm", ".ods"))
    finally:
        stream.seek(0)


def _is_hidden(member: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in member.split("/") if part not in (".", ".."))


def check_size(name: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise too_large(name, limit)


def packed(name: str, data: bytes) -> bytes:
    """Compress as the name's last suffix says."""
    if name.lower().endswith(".zip"):
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as archive:
            archive.writestr(zipfile.ZipInfo(name.rsplit("/", 1)[-1][:-4]), data, zipfile.ZIP_DEFLATED)
        return out.getvalue()
    return codec.compress(data) if (codec := codec_named(name)) else data


def expansion_limit(size: int, streaming: bool = False) -> int:
    """Gives the bytes that a file of this size may expand to. `streaming` gives the limit for a pool."""
    return max(MAX_BYTES, MAX_RATIO * size) if streaming else min(MAX_BYTES, max(ANY_RATIO, MAX_RATIO * size))


def expands_too_far(name: str, limit: int) -> InputError:
    cause = f"unpacked, it is larger than the limit of {limit >> 20:,} MiB for a file of its size"
    return bad_file(name, cause, "Remove its repeated rows, or split it into smaller files")
