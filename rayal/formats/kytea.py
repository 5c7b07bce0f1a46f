"""Reads and writes KyTea's partial annotation.

Between two characters, `|` is a break, `-` none, and a space or `?` unknown.

KyTea puts a backslash before a character that is also a marker, and Vaporetto reads by
position. A line is tried KyTea's way first, which is also how it is written.
"""

import re
from collections.abc import Iterable, Iterator

from rayal.formats.format import Format
from rayal.formats.record import CannotCarryError, Record, RowError
from rayal.formats.source import Source, check_decoded
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence

_GAPS = {"-": NO_BREAK, "|": BREAK, " ": UNKNOWN, "?": UNKNOWN}
_MARKERS = "-|?"
_TAGS = r"(?:/(?:\\.|[^|\\ ?-])*)?"  # a word's part of speech or reading, which we do not keep
_ESCAPED = re.compile(rf"(\\.|[^\\]){_TAGS}([-| ?](?=.)|\Z)", re.DOTALL)


def from_kytea(line: str) -> Sentence:
    characters: list[str] = []
    gaps: list[int] = []
    at = 0
    while found := _ESCAPED.match(line, at):
        characters.append(found[1][-1])
        at = found.end()
        if not found[2]:
            return Sentence("".join(characters), bytes(gaps))
        gaps.append(_GAPS[found[2]])
    if len(line) % 2 and not line[1::2].strip("|- ?"):
        return Sentence(line[::2], bytes(_GAPS[marker] for marker in line[1::2]))
    if line != line.rstrip():
        return from_kytea(line.rstrip())
    raise RowError(f"near character {at + 1}, a `|`, `-`, `?` or space is missing or extra", "Put one in every gap")


def to_kytea(sentence: Sentence) -> str:
    characters = (f"\\{c}" if c in "|- ?/&\\" or c.isspace() or c == "\ufeff" else c for c in sentence.text)
    return "".join(map(str.__add__, characters, [*(_MARKERS[gap] for gap in sentence.gaps), ""]))


def read(source: Source) -> Iterator[Record]:
    for number, line in source.numbered():
        try:
            yield Record(number, labels=from_kytea(check_decoded(line)))
        except RowError as problem:
            yield Record(number, problem=problem)


def write(sentences: Iterable[Sentence]) -> bytes:
    return "".join(map(_line, sentences)).encode()


def _line(sentence: Sentence) -> str:
    if "\n" in sentence.text or "\r" in sentence.text:
        raise CannotCarryError("it has a line break")
    return to_kytea(sentence) + "\n"


FORMAT = Format(extensions=(".kytea", ".part"), read=read, write_labels=write)
