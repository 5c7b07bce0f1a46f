"""A stretch is the part of a sentence, as a half-open range of code points, whose inner gaps are to be labelled."""

from rayal.text.alignment import realign
from rayal.text.sentence import UNKNOWN, Sentence

Stretch = tuple[int, int]


def part_of(sentence: Sentence, stretch: Stretch) -> Sentence:
    start, end = stretch
    return Sentence(sentence.text[start:end], sentence.gaps[start : end - 1])


def within(text: str, stretch: Stretch, labels: Sentence) -> Sentence | None:
    """Turn a stretch's labels into partial labels of the whole text, or None if they are for other characters."""
    start, end = stretch
    if (aligned := realign(labels, text[start:end])) is None:
        return None
    unknown = bytes([UNKNOWN])
    return Sentence(text, unknown * start + aligned.gaps + unknown * (len(text) - end))


def stretch_columns(text: str, stretch: Stretch) -> dict[str, str | int]:
    """Return the columns in which a batch shows a stretch."""
    start, end = stretch
    shown = f"{text[:start]}【{text[start:end]}】{text[end:]}"
    return {"in_context": shown, "stretch": text[start:end], "stretch_start": start, "stretch_end": end}
