"""Turns sentences, or a batch, into the bytes of any format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rayal.errors import bad_file
from rayal.formats import FORMATS, archives
from rayal.formats.format import Format
from rayal.formats.record import CannotCarryError
from rayal.text.sentence import Sentence

if TYPE_CHECKING:
    import pyarrow as pa

_REMEDY = "Write JSONL or Parquet, which hold anything"


def labels_file(name: str, kind: str, sentences: Sequence[Sentence]) -> bytes:
    """Gives the bytes of a file of labels, compressed as its name says."""
    format = FORMATS[kind]
    try:
        return archives.packed(name, format.write_labels(sentences))
    except CannotCarryError as error:
        raise bad_file(name, f"{kind} cannot hold {_first_refused(format, sentences)}: {error}", _REMEDY) from None


def _first_refused(format: Format, sentences: Sequence[Sentence]) -> str:
    for number, sentence in enumerate(sentences if format.unit == "line" else (), 1):  # a table names its own row
        try:
            format.write_labels([sentence])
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
        raise bad_file(name, f"{kind} cannot hold the batch: {error}", f"{_REMEDY}, or set --max-length") from None
