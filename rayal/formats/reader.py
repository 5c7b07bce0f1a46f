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
    found = without_notes(name, _members(name, stream))
    return brat.paired(name, found, may_open=not is_delivery)  # a delivery is stored, so it must stand alone


def _members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """brat's spans must come before their texts. A zip's members are sorted so, but a tar must be read twice."""
    if not _TAR.search(name):
        yield from archives.members(name, stream)
        return
    yield from (one for one in archives.members(name, stream) if brat.text_beside(one[0]))
    yield from (one for one in archives.members(name, stream) if not brat.text_beside(one[0]))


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
            if understood is not None and (file := Understood.of(member, kind, records)).sentences:
                understood.append(file)
            yield member, records if errors is None else _well_signed(member, records, errors)
        except InputError as error:
            if errors is None:
                raise
            errors.append(str(error))


def _well_signed(name: str, records: list[Record], errors: list[str]) -> list[Record]:
    """A delivery's answers are stored under their annotators' names, so a name that is not text spoils its rows."""
    problem = RowError("the annotator's name holds half a character, as of a cut emoji", "Correct the name")
    spoilt = [record.line for record in records if not record.problem and not is_decoded(record.annotator or "")]
    if spoilt:
        errors.append(str(bad_file(name, problem.cause, problem.remedy, spoilt[0])))
    return [one if one.problem or is_decoded(one.annotator or "") else replace(one, problem=problem) for one in records]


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
