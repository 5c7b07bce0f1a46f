"""Reads the ORCHID corpus, in which a number and the sentence's text come before its words, one a line."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rayal.errors import RowError
from rayal.formats.format import Record
from rayal.io.source import check_decoded
from rayal.text.sentence import Sentence

_NUMBER = re.compile(r"#\d+")
_END = "//"
_NAMED = {
    "space": " ", "exclamation": "!", "quotation": '"', "number": "#", "dollar": "$", "percent": "%", "ampersand": "&",
    "apostrophe": "'", "left_parenthesis": "(", "right_parenthesis": ")", "asterisk": "*", "plus": "+", "comma": ",",
    "minus": "-", "full_stop": ".", "slash": "/", "colon": ":", "semi_colon": ";", "less_than": "<", "equal": "=",
    "greater_than": ">", "question_mark": "?", "at_mark": "@", "left_square_bracket": "[", "right_square_bracket": "]",
    "circumflex_accent": "^", "low_line": "_", "left_curly_bracket": "{", "right_curly_bracket": "}", "tilde": "~",
}  # fmt: skip
_NAME = re.compile(f"<({'|'.join(_NAMED)})>")


def spelt_out(word: str) -> str:
    """Puts back the signs that ORCHID writes by name, such as `<space>`."""
    return _NAME.sub(lambda name: _NAMED[name[1]], word) if "<" in word else word


def is_orchid(head: Sequence[str]) -> bool:
    lines = [line.strip() for line in head if line.strip()]
    has_text = any(line.endswith(_END) and line != _END for line in lines)
    return has_text and any(map(_NUMBER.fullmatch, lines)) and (_END in lines or lines[0].startswith("%"))


def records(lines: Iterable[str]) -> Iterator[Record]:
    """Yields each sentence, which is a line `#number`, its text up to `//`, its words, and a line `//`."""
    start = 0
    in_text = False
    words: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if _NUMBER.fullmatch(line):
            if words:
                yield _record(start, words)
            start, in_text, words = number, True, []
        elif in_text:
            in_text = not line.endswith(_END)
        elif line == _END:
            if words:
                yield _record(start, words)
            start, words = 0, []
        elif line and (start or not line.startswith(("%", "#"))):
            words.append((number, line))
    if words:
        yield _record(start, words)


def _record(start: int, lines: Sequence[tuple[int, str]]) -> Record:
    words = []
    for number, line in lines:
        try:
            if not (word := check_decoded(line).rpartition("/")[0]):
                raise RowError(f"{line[:30]!r} is not a word and its tag", "Write it as word/TAG")
        except RowError as problem:
            return Record(number, problem=problem)
        words.append(spelt_out(word))
    return Record(start or lines[0][0], labels=Sentence.from_tokens(words))
