"""Reads Arrow's own files, such as Hugging Face's `save_to_disk` and Feather write, as a pool's source."""

import io
import re
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from rayal.errors import bad_file, brief
from rayal.formats.format import Rows
from rayal.formats.tables.columns import column_name
from rayal.io import archives, signatures
from rayal.io.source import Source

_AT_ONCE = 64
_BLOCK = 8 << 20
_FRAME = re.compile(rb'\0\0(?:\(\xb5/\xfd|\x04"M\x18)')  # the top of a buffer's length, then zstd's or lz4's signature


def arrow_rows(source: Source) -> Rows:
    """Yields each row of an Arrow file, with its number."""
    try:
        runs = (batch[at : at + _AT_ONCE] for batch in _batches(source) for at in range(0, len(batch), _AT_ONCE))
        for number, row in enumerate((row for run in runs for row in run.to_pylist()), 1):
            yield number, {column_name(name): value for name, value in row.items()}
    except (pa.ArrowException, OSError, ValueError, OverflowError, MemoryError) as error:  # the last, of a wrong length
        raise bad_file(source.name, f"this Arrow file is damaged ({brief(error)})", "Copy it again") from None


def _batches(source: Source) -> Iterator[pa.RecordBatch]:
    stream = source.stream
    limit = archives.pool_limit(stream.seek(0, io.SEEK_END))
    total = 0
    archives.check_size(source.name, _stated_size(stream), limit)
    if archives.head_of(stream).startswith(signatures.ARROW_FILE):
        file = pa.ipc.open_file(stream)
        batches = map(file.get_batch, range(file.num_record_batches))
    else:
        batches = iter(pa.ipc.open_stream(stream))
    for batch in batches:
        batch.validate(full=True)  # Arrow trusts a file's offsets, and would crash on wrong ones
        total += len(batch) + sum(map(_repeated_size, batch.columns))
        archives.check_size(source.name, total, limit)
        yield batch


def _stated_size(stream: IO[bytes]) -> int:
    """Adds up the lengths that stand before the compressed buffers, since Arrow unpacks a batch with no limit."""
    total = stream.seek(0)
    while block := stream.read(_BLOCK):
        starts = (frame.start() - 6 for frame in _FRAME.finditer(block))
        total += sum(int.from_bytes(block[at : at + 8], "little") for at in starts if at >= 0 and at % 8 == 0)
    stream.seek(0)
    return total


def _repeated_size(column: pa.Array) -> int:
    """Gives the bytes that a column takes up once the strings in its dictionary are written out."""
    if not isinstance(column, pa.DictionaryArray) or column.dictionary.type not in (pa.string(), pa.large_string()):
        return 0
    return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
