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
    """Unmarked whitespace is a token. Other unmarked text is unknown: nobody said that it is one word."""
    gaps = bytearray([BREAK]) * max(len(text) - 1, 0)
    done = 0
    for start, end in [*sorted(set(spans)), (len(text), len(text) + 1)]:
        if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(text) + (start == len(text)):
            raise RowError(f"the span {start}-{end} is not inside the text", _REMEDY)
        if start < done:
            raise RowError(f"two spans overlap at character {start + 1}", _REMEDY)
        for at in range(done, start - 1):
            left, right = text[at].isspace(), text[at + 1].isspace()
            gaps[at] = NO_BREAK if left and right else BREAK if left or right else UNKNOWN
        gaps[start : end - 1] = bytes(end - 1 - start)
        if word := text[start:end].strip():  # a span is easily dragged over the space beside its word
            first = text.index(word, start)
            for at in {first - 1, first + len(word) - 1} & {*range(start, end - 1)}:
                gaps[at] = BREAK
        done = end
    return Sentence(text, bytes(gaps))


def as_spans(sentence: Sentence) -> Sentence:
    """Gives the sentence back, unless its spans would be read as other words."""
    if any(token.strip() not in ("", token) for token in sentence.tokens):
        raise CannotCarryError("a word starts or ends with white space")
    return sentence


def from_stretch(text: str, stretch: Stretch, spans: Mapping[MarkedSpan, bool], edge: int) -> Sentence:
    """Reads the spans of a stretch, each of which says whether it is a `CUT` word. An unmarked edge is unknown."""
    part = text[stretch[0] : stretch[1]]

    def edge_at(place: int, letter: str) -> int:
        cut = [is_cut for span, is_cut in spans.items() if place in span]
        return NO_BREAK if any(cut) else edge if cut or letter.isspace() else UNKNOWN

    return placed(text, stretch, from_spans(part, spans).gaps, (edge_at(0, part[:1]), edge_at(len(part), part[-1:])))


def utf16_offsets(text: str) -> list[int]:
    """Lists where each code point starts, and the text ends, in UTF-16 units."""
    return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))


def from_utf16(text: str, spans: Sequence[MarkedSpan]) -> list[MarkedSpan]:
    places = {offset: index for index, offset in enumerate(utf16_offsets(text))}
    if not all(start in places and end in places for start, end in spans):
        raise RowError("a span runs outside the text or cuts a character in two", _REMEDY)
    return [(places[start], places[end]) for start, end in spans]
