"""Says how far a compressed table, which is a workbook or a Parquet file, may expand."""

from rayal.errors import InputError, bad_file
from rayal.formats.archives import MAX_BYTES, MAX_RATIO

ANY_RATIO = 32 << 20
"""A table may expand to this much however small its file is. Past that, `MAX_RATIO` holds."""


def expansion_limit(size: int, streaming: bool = False) -> int:
    """Gives the bytes that a file of this size may expand to. `streaming` gives the limit for a pool."""
    return max(MAX_BYTES, MAX_RATIO * size) if streaming else min(MAX_BYTES, max(ANY_RATIO, MAX_RATIO * size))


def expands_too_far(name: str, limit: int) -> InputError:
    cause = f"unpacked, it is larger than the limit of {limit >> 20:,} MiB for a file of its size"
    return bad_file(name, cause, "Remove its repeated rows, or split it into smaller files")
