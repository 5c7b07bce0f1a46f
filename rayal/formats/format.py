"""Defines what a format declares about itself, what every reader yields, and what a writer raises."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from rayal.errors import RowError
from rayal.text.sentence import Sentence
from rayal.text.stretches import stretch_in

if TYPE_CHECKING:
    import pyarrow as pa

    from rayal.io.source import Source


Row = Mapping[str, Any]
"""A row of a user's table, which may have any columns."""


Rows = Iterator[tuple[int, Row | RowError]]
"""Yields each row's line in its file, and its values under headings that `column_name` has tidied."""


@dataclass(frozen=True, slots=True)
class Record:
    """One row of a file, and whatever it says about a sentence."""

    line: int
    text: str | None = None
    """The row's text, where it is given apart from the labels."""
    labels: Sentence | None = None
    id: str | None = None
    suggestion: Sentence | None = None
    """What a model proposed. Never a label by itself."""
    mark: Literal["ok", "skip"] | None = None
    annotator: str | None = None
    domain: str | None = None
    comment: str | None = None
    typed: str | None = None
    """The row's `segmented` cell, as it stands."""
    mends: str | None = None
    """For a row of a rejects file, the name of the file that it was rejected from."""
    seconds: float | None = None
    """How long the annotator worked on the row."""
    answered_at: int | None = None
    """When the annotator's page accepted the row, in milliseconds since 1970. It is the answer's name."""
    replaces: tuple[int, ...] | None = None
    """The `answered_at` of each earlier answer to the row that the page knew of."""
    issue: str | None = None
    """The batch that the row was sent out in and, after a slash, the person whom it was given to."""
    was: str | None = None
    """For a row that was written for the lead, the label that the campaign had then."""
    was_held: bool = False
    """Whether it is a row of a rejects file that was only held for the lead."""
    stretch: tuple[int, int] | None = None
    """The part of `text` that the row asks about, if it says so."""
    lists_words: bool = False
    """Whether the labels were a list of words, which says that a lone one is meant as a word."""
    prefilled: bool = False
    """The tool would export a suggestion as these labels even if nobody had looked at it."""
    problem: RowError | None = None
    """This is set when this row alone is bad. Training refuses the file; a delivery rejects just the row."""


class CannotCarryError(Exception):
    """A writer was given a sentence that its format has no way to hold."""


def whole(sentence: Sentence) -> Sentence:
    """Gives the sentence back, unless it has unknown gaps, which the calling format cannot hold."""
    if sentence.is_partial:
        raise CannotCarryError("it is only partly labelled")
    return sentence


def check_stretches_stand_alone(table: pa.Table) -> None:
    """Refuses, for a format that shows a stretch without its row, a batch whose stretches need their rows.

    Release 0.1.0 issued such stretches. Their ids do not say where they lie.
    """
    rows = table.select(["id", "text", "stretch"]).to_pylist() if "stretch" in table.column_names else []
    to_annotate = (row for row in rows if not row["id"].startswith("d-"))  # the lead may settle a dispute in any format
    if any(row["stretch"] != row["text"] and not stretch_in(row["id"]) for row in to_annotate):
        raise CannotCarryError("it has stretches from release 0.1.0, which must be shown within their rows")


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
