"""Refuses a file with more sentences than can be held in memory, before any of them is parsed."""

from typing import IO

from rayal.errors import bad_file

MAX_SENTENCES = 5_000_000
"""A file of labels may hold this many sentences, since each takes some 200 bytes of memory however short it is."""

_BLOCK = 1 << 20


def check_sentences(name: str, stream: IO[bytes], in_blocks: bool) -> None:
    """Counts the lines, or with `in_blocks` the blank lines, and leaves the stream at its start."""
    lines = blanks = 0
    for block in iter(lambda: stream.read(_BLOCK), b""):
        block = block.translate(None, b"\0\r") if b"\n" in block else block.replace(b"\0", b"").replace(b"\r", b"\n")
        lines, blanks = lines + block.count(b"\n"), blanks + block.count(b"\n\n")
        blanks += block.count(b"\nEOS\n") if in_blocks else 0
        if (blanks if in_blocks else lines - blanks) > MAX_SENTENCES:
            cause = f"it has more sentences than the limit of {MAX_SENTENCES:,} for one file"
            raise bad_file(name, cause, "Use a part of it")
    stream.seek(0)
