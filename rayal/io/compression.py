"""The codecs that a file may be compressed with, each known by its first bytes."""

import bz2
import gzip
import lzma
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from rayal.storage.urls import own_link

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LONGEST_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # what `zstd --long=31` asks for

ZstdError = zstd.ZstdError


@dataclass(frozen=True)
class Codec:
    """A way to compress one file."""

    suffixes: tuple[str, ...]
    signature: bytes
    """A regular expression that matches the start of such a file."""
    open: Callable[[Any], Any]
    """Gives a stream of the bytes that the given stream unpacks to."""
    compress: Callable[[bytes], bytes]


def _open_lz4(stream: IO[bytes]) -> Any:
    import pyarrow as pa  # `rayal status` imports this file, and must start quickly

    return pa.CompressedInputStream(stream, "lz4")


def _compress_lz4(data: bytes) -> bytes:
    import pyarrow as pa

    return bytes(pa.compress(data, "lz4", asbytes=True))


CODECS = (
    Codec((".gz", ".gzip"), rb"\x1f\x8b\x08", gzip.open, partial(gzip.compress, mtime=0)),
    Codec((".bz2", ".bzip2"), rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", bz2.open, bz2.compress),
    Codec((".xz",), rb"\xfd7zXZ\x00", lzma.open, lzma.compress),
    Codec(
        (".lzma",), rb"\]\x00\x00..(?:\xff{8}|.{5}\x00{3})", lzma.open, partial(lzma.compress, format=lzma.FORMAT_ALONE)
    ),
    Codec(
        (".zst", ".zstd"),
        rb"\(\xb5/\xfd|[P-_]\*M\x18",  # pzstd starts with a frame that is to be skipped
        partial(zstd.open, options=_LONGEST_WINDOW),
        zstd.compress,
    ),
    Codec((".lz4",), rb'\x04"M\x18', _open_lz4, _compress_lz4),
)


def codec_of(head: bytes) -> Codec | None:
    """Gives the codec of the file that starts with these bytes. Names lie: a browser may unpack what it downloads."""
    return next((codec for codec in CODECS if re.match(codec.signature, head, re.DOTALL)), None)


def codec_named(name: str) -> Codec | None:
    """Gives the codec that the name's last suffix stands for."""
    return next((codec for codec in CODECS if name.lower().endswith(codec.suffixes)), None)


def inner_name(name: str) -> str:
    """Takes off the suffixes of codecs."""
    name = own_link(name)
    while codec_named(name):
        name = name.rpartition(".")[0]
    return name
