"""Turns sentences, or a batch, into the bytes of any format."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from rayal.errors import bad_file
from rayal.formats import FORMATS
from rayal.formats.format import CannotCarryError
from rayal.formats.text.layouts import DESCRIPTIONS, layout_of, padded_separator
from rayal.io import archives
from rayal.messages.advice import Setting
from rayal.text.sentence import Sentence

if TYPE_CHECKING:
    import pyarrow as pa

_REMEDY = "Write JSONL or Parquet, which hold anything"
_IN_PARTS = (*DESCRIPTIONS, "jsonl", "doccano")  # two such files, joined, are one
_PART = 10_000


def labels_file(name: str, kind: str, sentences: Iterable[Sentence], was: Sequence[str] = ()) -> bytes:
    """Gives the bytes of a file of labels, compressed as its name says. `was` is a column, if the format has any."""
    format = FORMATS[kind]
    assert format.write_labels, "the caller has chosen among `label_formats`"
    out = io.BytesIO()
    written = 0
    for part in _parts(sentences, _PART if kind in _IN_PARTS else None):
        earlier_labels = was[written : written + len(part)]
        try:
            if earlier_labels and format.write_marked:
                data = format.write_marked(part, earlier_labels)
            else:
                data = format.write_labels(part)
            if kind == "spaces" and not written:
                _check_not_mistaken(data)
        except CannotCarryError as error:
            which = _first_refused(format.write_labels, part, written) if format.unit == "line" else "a sentence"
            raise bad_file(name, f"{kind} cannot hold {which}: {error}", _REMEDY) from None
        out.write(data)
        written += len(part)
    return archives.packed(name, out.getvalue())


def _parts(sentences: Iterable[Sentence], size: int | None) -> Iterator[list[Sentence]]:
    """Yields the sentences in lists of this size. The first may be empty, since an empty table still has a header."""
    remaining = iter(sentences)
    yield list(islice(remaining, size))
    while part := list(islice(remaining, size)):
        yield part


def _check_not_mistaken(data: bytes) -> None:
    """Refuses words between spaces that would read back otherwise. They have no escapes for a pipe or a slash."""
    lines = data.decode().split("\n")
    if sign := padded_separator(lines):
        raise CannotCarryError(f"its `{sign}` would be taken for what separates the words")
    if (layout := layout_of(lines)) and layout.format != "spaces":
        raise CannotCarryError(f"it would be read back as {DESCRIPTIONS[layout.format]}")


def _first_refused(write: Callable[[Sequence[Sentence]], bytes], sentences: Sequence[Sentence], before: int) -> str:
    """Names the first sentence that cannot be written by itself. `before` sentences came before these."""
    for number, sentence in enumerate(sentences, before + 1):
        try:
            write([sentence])
        except CannotCarryError:
            return f"sentence {number} ({sentence.text[:30]!r})"
    return "a sentence"


def batch_files(name: str, kind: str, table: pa.Table) -> dict[str, bytes]:
    """Gives the files that belong beside a batch and then the batch itself, each under its name."""
    format = FORMATS[kind]
    if format.write_batch is None:
        raise bad_file(name, f"{kind} cannot hold a batch", _REMEDY)
    try:
        beside = {name + suffix: write(table) for suffix, write in format.beside_batch.items()}
        return beside | {name: archives.packed(name, format.write_batch(table))}
    except CannotCarryError as error:
        raise bad_file(
            name, f"{kind} cannot hold the batch: {error}", (f"{_REMEDY}, or set ", Setting("max_length"))
        ) from None
