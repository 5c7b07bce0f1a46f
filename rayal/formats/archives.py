"""Reads and writes gzip, xz and zip, with a limit on what they may unpack to."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from rayal.errors import InputError, bad_file, brief
from rayal.storage.urls import join, own_link

MAX_BYTES = 512 << 20
"""A file of labels may hold this much, unpacked."""

MAX_RATIO = 200
"""A pool's source may unpack to more than MAX_BYTES, unless it shrank more than any real text does."""

SUFFIXES = (".gz", ".xz", ".zip")
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)


def inner_name(name: str) -> str:
    own = own_link(name)
    return own[:-3] if own.lower().endswith((".gz", ".xz")) else own


def members(name: str, stream: IO[bytes], streaming: bool = False) -> Iterator[tuple[str, IO[bytes]]]:
    """Yields the files inside an archive, or else the file itself."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    limit = max(MAX_BYTES, MAX_RATIO * size) if streaming else MAX_BYTES
    own = own_link(name)
    try:
        if own.lower().endswith(".zip"):
            check_zip(name, stream, limit)
            with zipfile.ZipFile(stream) as archive:
                for member in sorted(archive.namelist()):
                    if not member.endswith("/") and not any(
                        part.startswith((".", "__MACOSX", "~$")) for part in member.split("/")
                    ):
                        with archive.open(member) as inner:
                            yield from members(join(name, member), _not_nested(name, member, inner), streaming)
        elif own != inner_name(name):
            unpacked: IO[bytes] = gzip.open(stream) if own.lower().endswith(".gz") else lzma.open(stream)  # type: ignore[assignment]  # noqa: SIM115
            total = 0
            # A dry run costs no memory, and for a pool it ends as soon as the ratio is seen to be ordinary.
            while (block := unpacked.read(1 << 20)) and not (streaming and stream.tell() * MAX_RATIO > MAX_BYTES):
                if (total := total + len(block)) > MAX_BYTES:
                    raise _too_large(name, MAX_BYTES)
            unpacked.seek(0)
            yield name, unpacked
        else:
            check_size(name, size, limit)
            yield name, stream
    except (*DAMAGE, NotImplementedError, RuntimeError, ValueError) as error:
        raise damaged(name, error) from None


def _not_nested(name: str, member: str, stream: IO[bytes]) -> IO[bytes]:
    if member.lower().endswith(".zip"):
        raise bad_file(name, f"it holds another zip, {member}", "Unpack it first")
    return stream


def check_zip(name: str, stream: IO[bytes], limit: int = MAX_BYTES) -> None:
    """zipfile never gives more of a member than its stated size, so the stated sizes are a true bound."""
    with zipfile.ZipFile(stream) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()), limit)


def check_size(name: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise _too_large(name, limit)


def damaged(name: str, error: BaseException) -> InputError:
    return bad_file(name, f"it cannot be unpacked ({brief(error)})", "Copy it again, with no password")


def _too_large(name: str, limit: int) -> InputError:
    return bad_file(
        name, f"unpacked, it is larger than the limit of {limit >> 20:,} MiB", "Split it into smaller files"
    )


def packed(name: str, data: bytes) -> bytes:
    """Compress as the name's last suffix says."""
    if name.lower().endswith(".zip"):
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as archive:
            archive.writestr(zipfile.ZipInfo(name.rsplit("/", 1)[-1][:-4]), data, zipfile.ZIP_DEFLATED)
        return out.getvalue()
    if name.lower().endswith(".gz"):
        return gzip.compress(data, mtime=0)
    return lzma.compress(data) if name.lower().endswith(".xz") else data
