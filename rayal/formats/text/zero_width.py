"""Reads words between zero-width spaces, as is usual for Khmer and Lao. A real space is text, and a token."""

import re
from collections.abc import Iterator

from rayal.errors import RowError
from rayal.formats.format import Format, Record
from rayal.formats.text.line_ids import without_ids
from rayal.io.source import Source, check_decoded
from rayal.text.sentence import Sentence

SEPARATOR = "\u200b"
_TOKEN = re.compile(rf"\s+|[^\s{SEPARATOR}]+")


def read(source: Source) -> Iterator[Record]:
    for number, line in enumerate(without_ids(source.bare_lines()), 1):
        try:
            if tokens := _TOKEN.findall(check_decoded(line).strip()):
                yield Record(number, labels=Sentence.from_tokens(tokens))
        except RowError as problem:
            yield Record(number, problem=problem)


FORMAT = Format(extensions=(), read=read)
