"""Reads a file of any format into records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

from rayal.errors import InputError, bad_file
from rayal.formats import FORMATS, archives
from rayal.formats.names import MANIFEST, format_of
from rayal.formats.record import Record, RowError
from rayal.formats.source import Source, is_decoded
from rayal.storage.urls import own_link


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about a file that its name and bytes do not settle."""

    format: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise InputError(f"--label-format cannot be {self.format!r}: it should be one of {', '.join(FORMATS)}.")


def is_beside_the_data(name: str) -> bool:
    """Says whether a file found in a folder or a zip is only there to describe the others."""
    base = own_link(name).rsplit("/", 1)[-1].lower()
    is_note = base.split(".")[0] in ("readme", "license", "licence")
    beside_a_batch = [suffix for format in FORMATS.values() for suffix in format.beside_batch]
    return is_note or base.endswith((MANIFEST, *beside_a_batch, ".md", ".ini", "thumbs.db"))


def read_file(
    name: str, stream: IO[bytes], read_options: ReadOptions, errors: list[str] | None = None
) -> Iterator[tuple[str, list[Record]]]:
    """Yields the records of a file, or of each file in an archive. One that fails is noted in `errors`, if given."""
    for member, inner in archives.members(name, stream):
        try:
            if member == name or not is_beside_the_data(member):
                records = _read_member(member, inner, read_options)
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


def _read_member(name: str, stream: IO[bytes], read_options: ReadOptions) -> list[Record]:
    if (kind := read_options.format or format_of(name)) is None:
        remedy = f"Rename it, or pass --label-format with one of {', '.join(FORMATS)}"
        raise bad_file(name, "its name does not say what format it is in", remedy)
    source = Source(name, stream, read_options.encoding, format_stated=read_options.format is not None)
    try:
        return list(FORMATS[kind].read(source))
    except archives.DAMAGE as error:
        raise archives.damaged(name, error) from None
