"""Carry labels over to a text that differs only in its whitespace."""

from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence

_INVISIBLE = "\u200b\ufeff"  # editors drop and add these as freely as spaces


def is_spacing(character: str) -> bool:
    return character.isspace() or character in _INVISIBLE


def without_spacing(text: str) -> str:
    return "".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def realign(labels: Sentence, text: str) -> Sentence | None:
    """Return the labels as they fall on `text`, or None if more than whitespace differs."""
    if labels.text == text:
        return labels
    if without_spacing(labels.text) != without_spacing(text):
        return None
    theirs, ours = ([-1, *(i for i, c in enumerate(t) if not is_spacing(c)), len(t)] for t in (labels.text, text))
    source = bytes([BREAK]) + labels.gaps + bytes([BREAK])  # entry i + 1 is the gap after character i
    gaps = bytearray()
    for index in range(len(ours) - 1):
        between, spaces = source[theirs[index] + 1 : theirs[index + 1] + 1], ours[index + 1] - ours[index] - 1
        if len(between) == spaces + 1:
            gaps += between
            continue
        # A space typed where the text has none is someone separating two words.
        typed = not spaces and labels.text[theirs[index] + 1 : theirs[index + 1]].strip(_INVISIBLE)
        gap = BREAK if BREAK in between or typed else UNKNOWN if UNKNOWN in between else NO_BREAK
        gaps += bytes([gap, *[NO_BREAK] * (spaces - 1), gap] if spaces else [gap])
    return Sentence(text, bytes(gaps[1:-1]))
