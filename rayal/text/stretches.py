"""A stretch is the part of a row, as a half-open range of code points, that an annotator is shown and asked about.

Its edges are the gaps just before and after it. They are breaks unless the annotator says otherwise.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import product

from rayal.text.alignment import realign
from rayal.text.ids import sentence_id
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence

Stretch = tuple[int, int]
Edges = tuple[int, int]

ID = r"s[0-9a-f]{32}(?:_(\d{1,7})_(\d{1,7}))?"
"""Matches the id of a sentence, or of a stretch: its row's id, its start and its end."""
_EDGE_MARKS = {"~": NO_BREAK, "～": NO_BREAK, "?": UNKNOWN, "？": UNKNOWN}
_UNKNOWN = bytes([UNKNOWN])


def stretch_id(text: str, stretch: Stretch | None) -> str:
    """Return the id of a stretch. One that is the whole row has the row's own."""
    if not stretch or tuple(stretch) == (0, len(text)):
        return sentence_id(text)
    start, end = stretch
    return f"{sentence_id(text)}_{start}_{end}"


def stretch_in(identity: str | None) -> Stretch | None:
    """Return the stretch that an id names, whatever stands before it."""
    named = re.search(f"{ID}$", (identity or "").lower())
    return (int(named[1]), int(named[2])) if named and named[1] else None


def row_of(identity: str) -> str:
    """Return the id of the whole row that an id is about."""
    return identity.rpartition("-")[2].partition("_")[0]


def usual_edge(identity: str | None) -> int:
    """Return what an answer under this id says of an edge that it does not mark.

    A ruling leaves the edges to the votes, and the stretches of release 0.1.0 could end inside a word.
    """
    return BREAK if stretch_in(identity) and not (identity or "").lower().startswith("d-") else UNKNOWN


def part_of(sentence: Sentence, stretch: Stretch) -> Sentence:
    start, end = stretch
    return Sentence(sentence.text[start:end], sentence.gaps[start : end - 1])


def placed(text: str, stretch: Stretch, gaps: bytes, edges: Edges) -> Sentence:
    """Turn a stretch's inner gaps and its edges into partial labels of the whole text."""
    start, end = stretch
    padded = _UNKNOWN * start + bytes(edges[:1]) + gaps + bytes(edges[1:]) + _UNKNOWN * (len(text) - end)
    return Sentence(text, padded[1:-1])


def only(sentence: Sentence, stretch: Stretch) -> Sentence:
    """Return the labels of a stretch and its edges, with every other gap unknown."""
    padded = _UNKNOWN + sentence.gaps + _UNKNOWN
    return placed(sentence.text, stretch, part_of(sentence, stretch).gaps, (padded[stretch[0]], padded[stretch[1]]))


def within(text: str, stretch: Stretch, labels: Sentence, edge: int = UNKNOWN) -> Sentence | None:
    """Turn a stretch's labels into partial labels of the whole text, or None if they are for other characters.

    A `~` typed at either end says that the edge cuts a word, and a `?` that it may.
    """
    typed = labels.text
    # A mark may also be the text's own character, so each end is tried as text first.
    starts = [(0, edge)]
    ends = [(len(typed), edge)]
    first_sign = typed.lstrip()[:1]
    last_sign = typed.rstrip()[-1:]
    if first_sign in _EDGE_MARKS:
        starts.append((typed.index(first_sign) + 1, _EDGE_MARKS[first_sign]))
    if last_sign in _EDGE_MARKS:
        ends.append((typed.rindex(last_sign), _EDGE_MARKS[last_sign]))
    asked_text = text[stretch[0] : stretch[1]]
    for (start, before), (end, after) in product(starts, ends):
        if start < end and (aligned := realign(part_of(labels, (start, end)), asked_text)):
            return placed(text, stretch, aligned.gaps, (before, after))
    return None


def alone(labels: Sentence, length: int) -> Sentence:
    """Return the labels of a stretch whose row is not at hand, without any word that an edge mark says is cut."""
    spans = labels.spans
    extra = len(labels.text) - length  # the number of marks that were typed
    for side in (0, -1):
        if extra > 0 and len(spans) > 1 and labels.text[side] in _EDGE_MARKS:
            extra -= 1
            start, end = spans.pop(side)
            if end - start == 1 and len(spans) > 1:  # the mark was typed as a word of its own
                spans.pop(side)
    return part_of(labels, (spans[0][0], spans[-1][1])) if spans else labels


def merged(labels: Sequence[Sentence]) -> Sentence:
    """Make one label of several for the same text. A gap on which they differ is unknown."""
    if len(labels) == 1:
        return labels[0]
    gaps = bytearray(labels[0].gaps)
    differing = []
    for label in labels[1:]:
        for start, end in known_stretches(label):
            for at in range(start, end - 1):
                if gaps[at] not in (UNKNOWN, label.gaps[at]):
                    differing.append(at)
                gaps[at] = label.gaps[at]
    for at in differing:
        gaps[at] = UNKNOWN
    return Sentence(labels[0].text, bytes(gaps))


def known_stretches(label: Sentence) -> list[Stretch]:
    """List the longest stretches whose inner gaps are all known."""
    return [(run.start(), run.end() + 1) for run in re.finditer(b"[\0\1]+", label.gaps)]


def uncovered(stretch: Stretch, others: Iterable[Stretch]) -> list[Stretch]:
    """List the parts of a stretch that lie in none of the others."""
    at, end = stretch
    parts = []
    for start, stop in [*sorted(others), (end, end)]:
        if at < min(start, end):
            parts.append((at, min(start, end)))
        at = max(at, stop)
    return parts


def stretch_columns(text: str, stretch: Stretch, shows_row: bool = False) -> dict[str, str | int]:
    """Return the columns in which a batch shows a stretch. The rest of the row is left out unless `shows_row`."""
    start, end = stretch
    if shows_row:
        before = text[:start]
        after = text[end:]
    else:
        before = "…" if start > 0 else ""
        after = "…" if end < len(text) else ""
    shown = f"{before}【{text[start:end]}】{after}"
    return {"in_context": shown, "stretch": text[start:end], "stretch_start": start, "stretch_end": end}
