"""Reads a file of any format into records."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from rayal.errors import InputError, RowError, bad_file
from rayal.formats import FORMATS
from rayal.formats.choice import chosen_format
from rayal.formats.datasets import is_beside_the_data
from rayal.formats.file_summary import Understood
from rayal.formats.format import Record
from rayal.formats.text.layouts import DESCRIPTIONS
from rayal.formats.tools import brat
from rayal.io import archives
from rayal.io.source import Source, is_decoded

_TAR = re.compile(r"\.(?:tar(?:\.\w+)?|t[gxb]z2?)$", re.IGNORECASE)
_OF_LINES = (*DESCRIPTIONS, "csv", "tsv", "jsonl", "doccano")


MAX_SENTENCES = 5_000_000
"""A file of labels may hold this many sentences, since each takes some 200 bytes of memory however short it is."""

_BLOCK = 1 << 20


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about a file that its name and bytes do not settle."""

    format: str | None = None
    encoding: str | None = None
    skip_corrupt: bool | None = None
    """Bad sentences are left out and listed. It is None for a command that does not offer this."""
    is_output: bool = False
    """The file is a segmenter's output, which may cut in any way."""

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise InputError(f"--label-format cannot be {self.format!r}: it should be one of {', '.join(FORMATS)}.")

    def vouches_for(self, kind: str) -> bool:
        """Says whether a file of this format may be single words. Naming a separator says nothing for lines without."""
        return kind == self.format and kind not in ("spaces", "zero-width", "tagged", "conll")


def without_notes(name: str, members: Iterable[tuple[str, IO[bytes]]]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yields the file itself, or those of an archive's members that may hold data."""
    for member, inner in members:
        if member == name or not is_beside_the_data(member, partial(archives.head_of, inner)):
            yield member, inner


def data_members(name: str, stream: IO[bytes], is_delivery: bool = False) -> Iterator[tuple[str, IO[bytes]]]:
    """Yields the file itself, or those of an archive's files that may hold labels."""
    members = without_notes(name, _members(name, stream))
    return brat.paired(name, members, may_open=not is_delivery)  # a delivery is stored, so it must stand alone


def _members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yields an archive's members, with brat's spans before their texts.

    A zip's members are sorted by name, which does that. A tar can only be read in its own order, so it is read twice.
    """
    if not _TAR.search(name):
        yield from archives.members(name, stream)
        return
    for wants_spans in (True, False):
        for member, inner in archives.members(name, stream):
            if bool(brat.text_beside(member)) == wants_spans:
                yield member, inner


def read_file(
    name: str,
    stream: IO[bytes],
    read_options: ReadOptions,
    errors: list[str] | None = None,
    understood: list[Understood] | None = None,
) -> Iterator[tuple[str, list[Record]]]:
    """Yields the records of a file, or of each file in an archive. One that fails is noted in `errors`, if given."""
    for member, inner in data_members(name, stream, is_delivery=errors is not None):
        try:
            kind, unread = records_in(member, inner, read_options)
            records = list(unread)
            if understood is not None:
                summary = Understood.of(member, kind, records)
                if summary.sentences:
                    understood.append(summary)
            yield member, records if errors is None else _well_signed(member, records, errors)
        except InputError as error:
            if errors is None:
                raise
            errors.append(str(error))


def _well_signed(name: str, records: list[Record], errors: list[str]) -> list[Record]:
    """Gives the records, with a problem on each whose annotator's name is not text, and so could not be stored."""
    problem = RowError("the annotator's name holds half a character, as of a cut emoji", "Correct the name")

    def is_badly_signed(record: Record) -> bool:
        return not record.problem and not is_decoded(record.annotator or "")

    if first_bad := next(filter(is_badly_signed, records), None):
        errors.append(str(bad_file(name, problem.cause, problem.remedy, first_bad.line)))
    return [replace(record, problem=problem) if is_badly_signed(record) else record for record in records]


def records_in(name: str, stream: IO[bytes], read_options: ReadOptions) -> tuple[str, Iterator[Record]]:
    """Gives the format of a file that is no archive, and its records, which are read as they are asked for."""
    source = Source(name, stream, read_options.encoding)
    with _unpacking(name):
        kind = chosen_format(source, read_options.format)
        if kind in _OF_LINES:
            check_sentences(name, stream, in_blocks=kind in ("conll", "conllu"))

    def records() -> Iterator[Record]:
        with _unpacking(name):
            yield from FORMATS[kind].read(source)

    return kind, records()


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except archives.DAMAGE as error:
        raise archives.damaged(name, error) from None


def check_sentences(name: str, stream: IO[bytes], in_blocks: bool) -> None:
    """Refuses a file with too many sentences, without decoding it, and leaves the stream at its start.

    A sentence is a line that is not blank or, with `in_blocks`, a run of lines up to a blank one or `EOS`.
    """
    line_ends = block_ends = 0
    while data := stream.read(_BLOCK):
        data = _with_plain_line_ends(data)
        line_ends += data.count(b"\n")
        block_ends += data.count(b"\n\n")
        if in_blocks:
            block_ends += data.count(b"\nEOS\n")
        sentences = block_ends if in_blocks else line_ends - block_ends
        if sentences > MAX_SENTENCES:
            cause = f"it has more sentences than the limit of {MAX_SENTENCES:,} for one file"
            raise bad_file(name, cause, "Use a part of it")
    stream.seek(0)


def _with_plain_line_ends(data: bytes) -> bytes:
    """Turns CRLF and CR into LF, and drops the zero bytes of UTF-16."""
    if b"\n" in data:
        return data.translate(None, b"\0\r")
    return data.replace(b"\0", b"").replace(b"\r", b"\n")
