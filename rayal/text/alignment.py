"""Carry labels over to a text that differs only in its whitespace, and in a `?` typed at each unsure gap."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence

_INVISIBLE = "\u200b\ufeff"  # editors drop and add these as freely as spaces
_QUERIES = "?？"
_QUERIED = 3  # a gap that is on its way to being unknown, whatever was typed beside its `?`


def is_spacing(character: str) -> bool:
    return character.isspace() or character in _INVISIBLE


def without_spacing(text: str) -> str:
    return "".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def letters_of(text: str) -> str:
    """Return the part of a text that is the same in every answer to it: all but whitespace and question marks."""
    return without_spacing(text).replace("?", "").replace("？", "")


def realign(labels: Sentence, text: str) -> Sentence | None:
    """Return the labels as they fall on `text`, or None if they are for another text.

    Whitespace may differ. A question mark that `text` does not have stands for an unknown gap.
    """
    if labels.text == text:
        return labels
    if without_spacing(labels.text) != without_spacing(text):
        unqueried = _without_queries(labels, text)
        if unqueried is None:
            return None
        labels = unqueried
    typed_gaps = _padded_gaps(labels)
    gaps = bytearray()
    for (start, end), (text_start, text_end) in zip(
        _runs(labels.text, is_spacing), _runs(text, is_spacing), strict=True
    ):
        if end - start == text_end - text_start:
            gaps += typed_gaps[start : end + 1]
        else:
            gaps += _gaps_of_other_spacing(labels.text[start:end], typed_gaps[start : end + 1], text_end - text_start)
    return Sentence(text, bytes(gaps[1:-1]).replace(bytes([_QUERIED]), bytes([UNKNOWN])))


class _Run(NamedTuple):
    """What stands between two letters that the labels and the text share, or before the first, or after the last."""

    typed: str
    """What the labels have there."""
    typed_gaps: bytes
    """The labels' gaps from the one letter to the other, which are one more than the characters of `typed`."""
    original: str
    """What the text has there."""
    next_letter: str
    is_at_an_end: bool


def _padded_gaps(labels: Sentence) -> bytes:
    """Return the gaps with a break at each end, so that entry i is the gap before character i."""
    return bytes([BREAK]) + labels.gaps + bytes([BREAK])


def _runs_between_letters(labels: Sentence, text: str) -> Iterator[_Run]:
    """Yield the runs of spacing and question marks. The two texts must be the same apart from those."""

    def is_filler(character: str) -> bool:
        return is_spacing(character) or character in _QUERIES

    typed_gaps = _padded_gaps(labels)
    for (start, end), (text_start, text_end) in zip(_runs(labels.text, is_filler), _runs(text, is_filler), strict=True):
        yield _Run(
            typed=labels.text[start:end],
            typed_gaps=typed_gaps[start : end + 1],
            original=text[text_start:text_end],
            next_letter=labels.text[end : end + 1],
            is_at_an_end=text_start == 0 or text_end == len(text),
        )


def _runs(text: str, is_filler: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
    """Return the start and end of the fillers before, between and after the other characters. Most runs are empty."""
    letters = [place for place, character in enumerate(text) if not is_filler(character)]
    return zip([0, *(place + 1 for place in letters)], [*letters, len(text)], strict=True)


def _gaps_of_other_spacing(typed: str, typed_gaps: bytes, spaces: int) -> bytes:
    """Return the gaps between two letters, where the text has so many spaces and the labels have more or fewer."""
    # A space typed where the text has none is someone separating two words.
    has_added_space = not spaces and typed.strip(_INVISIBLE)
    if _QUERIED in typed_gaps:
        gap = UNKNOWN
    elif BREAK in typed_gaps or has_added_space:
        gap = BREAK
    elif UNKNOWN in typed_gaps:
        gap = UNKNOWN
    else:
        gap = NO_BREAK
    if not spaces:
        return bytes([gap])
    return bytes([gap, *[NO_BREAK] * (spaces - 1), gap])


def _without_queries(labels: Sentence, text: str) -> Sentence | None:
    """Take out the question marks that were added between two letters, and mark their gaps as queried."""
    if letters_of(labels.text) != letters_of(text):
        return None
    pieces = []
    gaps = bytearray()
    for run in _runs_between_letters(labels, text):
        mended = _run_without_queries(run)
        if mended is None:
            return None
        pieces.append(mended.typed + run.next_letter)
        gaps += mended.typed_gaps
    return Sentence("".join(pieces), bytes(gaps[1:-1]))


def _run_without_queries(run: _Run) -> _Run | None:
    """Return the run without its added question marks, or None if they cannot stand for a gap."""
    typed_queries = without_spacing(run.typed)
    original_queries = without_spacing(run.original)
    if typed_queries == original_queries:
        return run
    if original_queries:  # nothing tells which question mark was added, so every gap here is queried
        if len(typed_queries) <= len(original_queries):
            return None
        return run._replace(typed=run.original, typed_gaps=bytes([_QUERIED]) * (len(run.original) + 1))
    if run.is_at_an_end and not run.original:  # there is no gap here to ask about
        return None
    gaps = bytearray(run.typed_gaps[:1])
    for character, gap_after in zip(run.typed, run.typed_gaps[1:], strict=True):
        if character in _QUERIES:
            gaps[-1] = _QUERIED
        else:
            gaps.append(gap_after)
    return run._replace(typed="".join(filter(is_spacing, run.typed)), typed_gaps=bytes(gaps))
