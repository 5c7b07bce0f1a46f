"""Reads JSON a value at a time, within limits on how deep and how large one value may be."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rayal.errors import RowError, bad_file
from rayal.io.source import Source

MAX_DEPTH = 100
MAX_ENTRY = 64_000_000
"""One value may have this many characters."""
MAX_PARTS = 3_000_000
"""One value may have this many commas and opening brackets, each of which can stand for an object in memory."""

_BLOCK = 1 << 20
_LONGEST_WORD = 16  # an error this near the end of a block may be only `-Infinity` or an escape, cut in two
_DECODER = json.JSONDecoder(strict=False)
_NOT_BETWEEN = re.compile("[^ \t\r\n,\ufeff]")
_TOO_DEEP = f"its JSON is nested deeper than the limit of {MAX_DEPTH} levels", "Remove the field that is nested so deep"
_TOO_LARGE = (
    f"one entry is larger than the limit of {MAX_ENTRY:,} characters or {MAX_PARTS:,} values",
    "Give each sentence an entry of its own",
)


def line_value(line: str) -> Any:
    """Gives the value on one line of JSONL."""
    try:
        _check_size(line)
        value = _DECODER.decode(line)
        return _shallow(value) if line.count("{") + line.count("[") > MAX_DEPTH else value
    except RecursionError:
        raise RowError(*_TOO_DEEP) from None
    except ValueError as error:
        raise RowError(_not_json(error), "Put one whole JSON object on each line") from None


def document_values(name: str, pieces: Iterable[str], line: int = 1) -> Iterator[tuple[int, Any]]:
    """Yields the entries of arrays, or values that follow one another, each with the line that it starts on."""
    window = _Window(pieces, line)
    try:
        in_array = False
        while (first := window.next_character()) or in_array:
            if first == ("]" if in_array else "["):
                in_array = not in_array
                window.move_to(window.at + 1)
            else:
                yield window.line, window.value()
    except RecursionError:
        raise bad_file(name, *_TOO_DEEP, window.line) from None
    except RowError as problem:
        raise bad_file(name, problem.cause, problem.remedy, window.line) from None
    except ValueError as error:
        window.move_to(getattr(error, "pos", window.at))
        raise bad_file(name, _not_json(error), "Export or copy it again", window.line) from None


class _Window:
    """The part of a file that is being read."""

    def __init__(self, pieces: Iterable[str], line: int) -> None:
        self.pieces = iter(pieces)
        self.text = ""
        self.at = 0
        self.line = line

    def move_to(self, place: int) -> None:
        self.line += self.text.count("\n", self.at, place)
        self.at = place

    def next_character(self) -> str:
        """Moves to the next character that is not between values, and gives it. At the end it gives nothing."""
        while not (character := _NOT_BETWEEN.search(self.text, self.at)):
            self.move_to(len(self.text))
            if not self._read_more():
                return ""
        self.move_to(character.start())
        return character[0]

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self.text) - _LONGEST_WORD or error.msg.startswith("Unterminated string")
                if not is_cut or not self._read_more():
                    raise
                _check_size(self.text)
            else:
                _shallow(value)
                self.move_to(end)
                return value

    def _read_more(self) -> bool:
        """Drops what has been read, and adds more. A long value grows by half, so it is parsed only a few times."""
        more = []
        wanted = max(_BLOCK, (len(self.text) - self.at) // 2)
        while wanted > 0 and (piece := next(self.pieces, None)) is not None:
            more.append(piece)
            wanted -= len(piece)
        if more:
            self.text = "".join([self.text[self.at :], *more])
            self.at = 0
        return bool(more)


def blocks_of(source: Source) -> Iterator[str]:
    """Yields a file's text. An export may be one line of any length, so it cannot be read by lines."""
    data = source.stream.read(_BLOCK)
    characters = codecs.getincrementaldecoder(source.encoding_of(data))("rayal-mark")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    while data:
        yield decoder.decode(data)
        data = source.stream.read(_BLOCK)
    yield decoder.decode(b"", final=True)


def _check_size(text: str) -> None:
    if len(text) > MAX_PARTS and (len(text) > MAX_ENTRY or sum(map(text.count, ",[{")) > MAX_PARTS):
        raise RowError(*_TOO_LARGE)


def _shallow(value: Any) -> Any:
    """Gives the value back, unless it is too deep."""
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(MAX_DEPTH):
        contents = (container.values() if isinstance(container, dict) else container for container in level)
        level = [item for items in contents for item in items if type(item) in (list, dict)]
        if not level:
            return value
    raise RowError(*_TOO_DEEP)


def _not_json(error: ValueError) -> str:
    return f"this is not JSON ({getattr(error, 'msg', 'a number is too long')})"
