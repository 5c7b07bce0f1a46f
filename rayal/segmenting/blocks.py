"""Reads lines of text a block at a time, as UTF-8 whatever their encoding, and without a string for each."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from typing import IO

import numpy as np

from rayal.io.source import Source
from rayal.io.unpacked import Unpacked
from rayal.text.packed import Utf8
from rayal.text.sentence import MAX_CODE_POINTS

BLOCK_BYTES = 1 << 20
MOST_BYTES = 4 * MAX_CODE_POINTS
"""A line with more bytes than this is too long to use, so only its start is kept."""


def is_pipe(stream: IO[bytes]) -> bool:
    """Says whether reading may have to wait for a writer, as on a pipe or a terminal."""
    return isinstance(stream, io.BufferedReader) and not stream.seekable() and not isinstance(stream.raw, Unpacked)


def line_blocks(source: Source) -> Iterator[Utf8]:
    """Yields the lines that `Source.lines` would, without their ends. On a pipe, each comes as soon as it is whole."""
    rest = b""
    after_return = False  # the LF of a CRLF may come in the next chunk
    for chunk in _as_utf8(source):
        data = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r") if chunk else after_return
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if end := data.rfind(b"\n") + 1:
            yield _lines(rest + data[:end])
            rest = data[end:]
        elif len(rest) <= MOST_BYTES + len(codecs.BOM_UTF8):
            rest += data
    if rest.removeprefix(codecs.BOM_UTF8):
        yield _lines(rest + b"\n")


def _lines(block: bytes) -> Utf8:
    if codecs.BOM_UTF8[:1] in block:  # joined files have a mark at the start of each part
        block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    data = np.frombuffer(block, np.uint8)
    is_text = data != ord("\n")
    ends = np.flatnonzero(~is_text)
    return Utf8(data[is_text], np.concatenate([[0], ends - np.arange(len(ends))]))


def _as_utf8(source: Source) -> Iterator[bytes]:
    """Yields the source as UTF-8. Bytes that do not decode stay invalid, so that their line can be named."""
    stream = source.stream
    read = stream.read1 if isinstance(stream, io.BufferedReader) and is_pipe(stream) else stream.read
    chunks = iter(lambda: read(BLOCK_BYTES), b"")
    head = b""
    for chunk in chunks:
        head += chunk
        if b"\n" in chunk or b"\r" in chunk or len(head) >= BLOCK_BYTES:
            break
    encoding = "utf-8" if not source.encoding and _is_plainly_utf8(head) else source.encoding_of(head)
    if encoding in ("utf-8", "utf-8-sig"):
        yield from chain([head], chunks)
        return
    for text in codecs.iterdecode(chain([head], chunks), encoding, "rayal-mark"):
        yield text.encode(errors="surrogatepass")


def _is_plainly_utf8(head: bytes) -> bool:
    """Says whether the start of a stream is UTF-8, without guessing.

    The first line on a pipe is too little to guess from, and it may stop in the middle of a character.
    """
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head, final=b"\n" not in head and len(head) < BLOCK_BYTES)
    except UnicodeDecodeError:
        return False
    return b"\0" not in head and b"\x0e" not in head  # with these, it may be UTF-16
