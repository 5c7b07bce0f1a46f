"""Reads words that are marked as spans of a text, as annotation tools keep them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from rayal.errors import RowError
from rayal.formats.format import CannotCarryError
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence
from rayal.text.stretches import Stretch, placed

LABEL = "word"
CUT = "cut word"
"""Marks the piece of a word that the edge of a stretch cuts."""
MarkedSpan = tuple[int, int]
_REMEDY = "Correct the marks in the annotation tool, and export again"


def from_spans(text: str, spans: Iterable[MarkedSpan]) -> Sentence:
    """Gives the labels in which each span is a word.

    Unmarked white space is a token. Other unmarked text is unknown, since nobody said that it is one word.
    """
    gaps = bytearray([BREAK]) * max(len(text) - 1, 0)
    covered = 0
    for start, end in sorted(set(spans)):
        if not _is_inside(text, start, end):
            raise RowError(f"the span {start}-{end} is not inside the text", _REMEDY)
        if start < covered:
            raise RowError(f"two spans overlap at character {start + 1}", _REMEDY)
        _label_unmarked(gaps, text, covered, start)
        _label_word(gaps, text, start, end)
        covered = end
    _label_unmarked(gaps, text, covered, len(text))
    return Sentence(text, bytes(gaps))


def _is_inside(text: str, start: object, end: object) -> bool:
    return type(start) is int and type(end) is int and 0 <= start < end <= len(text)


def _label_unmarked(gaps: bytearray, text: str, start: int, end: int) -> None:
    for gap in range(start, end - 1):
        spaces_beside = text[gap].isspace() + text[gap + 1].isspace()
        gaps[gap] = (UNKNOWN, BREAK, NO_BREAK)[spaces_beside]


def _label_word(gaps: bytearray, text: str, start: int, end: int) -> None:
    """White space at a span's edge is a token of its own, since a span is easily dragged over the next space."""
    gaps[start : end - 1] = bytes([NO_BREAK]) * (end - 1 - start)
    word = text[start:end].strip()
    if not word:
        return
    word_start = text.index(word, start)
    for gap in (word_start - 1, word_start + len(word) - 1):
        if start <= gap < end - 1:
            gaps[gap] = BREAK


def as_spans(sentence: Sentence) -> Sentence:
    """Gives the sentence back, unless its spans would be read as other words."""
    if any(token.strip() not in ("", token) for token in sentence.tokens):
        raise CannotCarryError("a word starts or ends with white space")
    return sentence


def from_stretch(text: str, stretch: Stretch, spans: Mapping[MarkedSpan, bool], edge: int) -> Sentence:
    """Reads the spans of a stretch, each of which says whether it is a `CUT` word. An unmarked edge is unknown."""
    part = text[stretch[0] : stretch[1]]

    def edge_at(place: int, letter: str) -> int:
        are_cut = [is_cut for span, is_cut in spans.items() if place in span]
        if any(are_cut):
            return NO_BREAK
        is_marked = bool(are_cut) or letter.isspace()
        return edge if is_marked else UNKNOWN

    return placed(text, stretch, from_spans(part, spans).gaps, (edge_at(0, part[:1]), edge_at(len(part), part[-1:])))


def utf16_offsets(text: str) -> list[int]:
    """Lists where each code point starts, and the text ends, in UTF-16 units."""
    return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))


def from_utf16(text: str, spans: Sequence[MarkedSpan]) -> list[MarkedSpan]:
    places = {offset: index for index, offset in enumerate(utf16_offsets(text))}
    if not all(start in places and end in places for start, end in spans):
        raise RowError("a span runs outside the text or cuts a character in two", _REMEDY)
    return [(places[start], places[end]) for start, end in spans]
