"""Reads and writes KyTea's partial annotation.

Between two characters, `|` is a break, `-` none, and a space or `?` unknown.

KyTea puts a backslash before a character that is also a marker, and Vaporetto reads by
position. A line is tried KyTea's way first, which is also how it is written.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from rayal.errors import RowError
from rayal.formats.format import CannotCarryError, Format, Record
from rayal.io.source import Source, check_decoded
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence

_GAPS = {"-": NO_BREAK, "|": BREAK, " ": UNKNOWN, "?": UNKNOWN}
_MARKERS = "-|?"
# A word's part of speech or reading, which we do not keep. A hyphen in it is no gap, since the word has ended.
_TAGS = r"(?:/(?:\\.|[^|\\ ?])*)?"
_ESCAPED = re.compile(rf"(\\.|[^\\]){_TAGS}([-| ?](?=.)|\Z)", re.DOTALL)


def from_kytea(line: str) -> Sentence:
    characters: list[str] = []
    gaps: list[int] = []
    at = 0
    while match := _ESCAPED.match(line, at):
        character, marker = match.groups()
        characters.append(character[-1])
        at = match.end()
        if not marker:
            return Sentence("".join(characters), bytes(gaps))
        gaps.append(_GAPS[marker])
    markers_alternate = len(line) % 2 == 1 and not line[1::2].strip("|- ?")
    if markers_alternate:
        return Sentence(line[::2], bytes(_GAPS[marker] for marker in line[1::2]))
    if line != line.rstrip():
        return from_kytea(line.rstrip())
    raise RowError(f"near character {at + 1}, a `|`, `-`, `?` or space is missing or extra", "Put one in every gap")


def looks_like(line: str) -> bool:
    labels = _record(0, line).labels if len(line) > 4 and "-" in line else None
    return labels is not None and NO_BREAK in labels.gaps


def can_read(lines: Sequence[str]) -> bool:
    """Says whether at least half of the lines that are not blank are in this notation."""
    full = [line for line in lines if line.strip()]
    return 2 * sum(not _record(0, line).problem for line in full) >= len(full)


def to_kytea(sentence: Sentence) -> str:
    characters = (f"\\{c}" if c in "|- ?/&\\" or c.isspace() or c == "\ufeff" else c for c in sentence.text)
    return "".join(map(str.__add__, characters, [*(_MARKERS[gap] for gap in sentence.gaps), ""]))


def read(source: Source) -> Iterator[Record]:
    return (_record(number, line) for number, line in source.numbered())


def _record(number: int, line: str) -> Record:
    try:
        return Record(number, labels=from_kytea(check_decoded(line)))
    except RowError as problem:
        return Record(number, problem=problem)


def write(sentences: Iterable[Sentence]) -> bytes:
    return "".join(map(_line, sentences)).encode()


def _line(sentence: Sentence) -> str:
    if "\n" in sentence.text or "\r" in sentence.text:
        raise CannotCarryError("it has a line break")
    return to_kytea(sentence) + "\n"


FORMAT = Format(extensions=(".kytea", ".part"), read=read, write_labels=write)
