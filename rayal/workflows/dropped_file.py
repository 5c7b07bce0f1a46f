"""The file of dropped rows that `select` writes on request."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from rayal.errors import bad_file
from rayal.formats import FORMATS
from rayal.formats.format import CannotCarryError
from rayal.formats.names import format_of
from rayal.io import archives
from rayal.pipeline.selection import Selection

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DroppedFile:
    """Where the dropped rows go, and the writer of the format that its name stands for."""

    url: str
    write: Callable[[pa.Table], bytes]

    @classmethod
    def named(cls, url: str) -> "DroppedFile":
        """Refuse a name that does not stand for a table."""
        kind = format_of(url)
        write = FORMATS[kind].write_table if kind else None
        if write is None:
            endings = ", ".join(format.extensions[0] for format in FORMATS.values() if format.write_table)
            raise bad_file(url, "the dropped rows are a table", f"End the name with one of {endings}")
        return cls(url, write)

    def contents(self, chosen: Selection) -> bytes:
        """Return the file's bytes, and warn if it lists only a sample of the rows."""
        assert chosen.dropped is not None
        for reason, listed in Counter(chosen.dropped["reason"].to_pylist()).items():
            total = chosen.facts["left_out"][reason]
            if listed < total:
                log.warning("%s", f"{self.url} lists a sample of {listed:,} of the {total:,} rows dropped as {reason}")
        try:
            return archives.packed(self.url, self.write(chosen.dropped))
        except CannotCarryError as error:
            remedy = "Write JSONL or Parquet, which hold anything"
            raise bad_file(self.url, f"this format cannot hold the dropped rows: {error}", remedy) from None
