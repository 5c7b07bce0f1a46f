"""Reads and writes words between spaces, as is usual for Chinese and Japanese.

No extension stands for this format, because in Thai a space is text.
"""

import re
from collections.abc import Iterable, Iterator

from rayal.errors import RowError
from rayal.formats.format import CannotCarryError, Format, Record, whole
from rayal.formats.text.line_ids import without_ids
from rayal.io.source import Source, check_decoded
from rayal.text.sentence import Sentence


def read(source: Source) -> Iterator[Record]:
    for number, line in enumerate(without_ids(source.bare_lines()), 1):
        try:
            if tokens := check_decoded(line).split():
                yield Record(number, labels=Sentence.from_tokens(tokens))
        except RowError as problem:
            yield Record(number, problem=problem)


def write(sentences: Iterable[Sentence]) -> bytes:
    return "".join(map(_line, sentences)).encode()


def _line(sentence: Sentence) -> str:
    if re.search("\\s|^\ufeff", sentence.text):
        raise CannotCarryError("it has spaces of its own")
    return " ".join(whole(sentence).tokens) + "\n"


FORMAT = Format(extensions=(), read=read, write_labels=write)
