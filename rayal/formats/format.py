"""What a file format declares about itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pyarrow as pa

    from rayal.formats.columns import Rows
    from rayal.formats.record import Record
    from rayal.formats.source import Source
    from rayal.text.sentence import Sentence


@dataclass(frozen=True, kw_only=True)
class Format:
    """A way to keep sentences in a file.

    Checking a campaign's settings loads its format, so a format's file imports a heavy library only inside the
    functions that use it. A writer raises `CannotCarryError` for a sentence that the format cannot hold.
    """

    extensions: tuple[str, ...]
    """The endings, in lower case, of the file names that stand for this format. The first is the one written."""
    read: Callable[[Source], Iterable[Record]]
    """Gives a record for each row of a file. A bad row is a record with a `problem`."""
    write_labels: Callable[[Sequence[Sentence]], bytes] | None = None
    """Gives a file that `read` turns back into exactly these sentences. It is None if the format is only read."""
    write_marked: Callable[[Sequence[Sentence], Sequence[str]], bytes] | None = None
    """Is `write_labels` with a `was` column. It is None if the format has no free columns."""
    write_batch: Callable[[pa.Table], bytes] | None = None
    """Gives the file that annotators work in. It is None if the format is for labels only."""
    batch_has_ids: bool = True
    """Says whether a batch's rows keep their ids, without which an unchanged label cannot be confirmed."""
    beside_batch: Mapping[str, Callable[[pa.Table], bytes]] = field(default_factory=dict)
    """Maps the suffix that is added to a batch's name to the writer of the file that goes under that name."""
    write_table: Callable[[pa.Table], bytes] | None = None
    """Gives a file that holds any table as it is. It is None if the format has no free columns."""
    pool_rows: Callable[[Source, str], Rows] | None = None
    """Gives a file's unlabelled rows, with the text under the given column name, if it can be a pool's source."""
    unit: Literal["line", "row"] = "line"
    """Is the word that messages use for a place in such a file."""
