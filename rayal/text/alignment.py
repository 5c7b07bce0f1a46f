"""Carry labels over to a text that differs only in its whitespace, and in a `?` typed at each unsure gap."""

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
        if (unqueried := _without_queries(labels, text)) is None:
            return None
        labels = unqueried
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
        gap = UNKNOWN if _QUERIED in between else gap
        gaps += bytes([gap, *[NO_BREAK] * (spaces - 1), gap] if spaces else [gap])
    return Sentence(text, bytes(gaps[1:-1]).replace(bytes([_QUERIED]), bytes([UNKNOWN])))


def _without_queries(labels: Sentence, text: str) -> Sentence | None:
    """Take out the question marks that were added between two letters. One at either end is at no gap."""
    if letters_of(labels.text) != letters_of(text):
        return None
    theirs, ours = (
        [-1, *(i for i, c in enumerate(t) if not is_spacing(c) and c not in _QUERIES), len(t)]
        for t in (labels.text, text)
    )
    source, pieces, gaps = bytes([BREAK]) + labels.gaps + bytes([BREAK]), [], bytearray()
    for index in range(len(ours) - 1):
        start, end = theirs[index] + 1, theirs[index + 1]
        typed, own, between = labels.text[start:end], text[ours[index] + 1 : ours[index + 1]], source[start : end + 1]
        if without_spacing(typed) == without_spacing(own):
            gaps += between
        elif without_spacing(own):  # the text has a question mark here too, and nothing tells which one was added
            if len(without_spacing(typed)) <= len(without_spacing(own)):
                return None
            gaps += bytes([_QUERIED]) * (len(typed := own) + 1)
        elif not own and index in (0, len(ours) - 2):
            return None
        else:
            gaps.append(between[0])
            for character, gap in zip(typed, between[1:], strict=True):
                gaps[-1:] = [_QUERIED] if character in _QUERIES else [gaps[-1], gap]
            typed = "".join(filter(is_spacing, typed))
        pieces.append(typed + labels.text[end : end + 1])
    return Sentence("".join(pieces), bytes(gaps[1:-1]))
