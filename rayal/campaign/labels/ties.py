"""Whether a sentence is in dispute, what the lead is offered for it, and what a file for the lead rules on.

Each row that is written for the lead has a `was` column, which encodes the label of that moment. When the row comes
back, it rules only on the gaps that the lead changed, so an old file reverts no later correction.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.entry import Entry, edge_gaps, labels_of
from rayal.campaign.labels.votes import overlaid
from rayal.text.sentence import BREAK, UNKNOWN, Sentence
from rayal.text.stretches import part_of

_LETTERS = "abcdefghjklmnpqrstuvwxyzABC"
"""Each stands for three gaps. No spreadsheet takes letters for a number, and no change of a word's cut touches them."""
_WAS = re.compile(rf"([{_LETTERS}]*)_(\d{{1,16}})")


class _Snapshot(NamedTuple):
    """A label at some moment, and the time in milliseconds of the latest ruling by then, or 0."""

    gaps: bytes
    ruled_at: int


def disputed_label(entry: Entry) -> Answer | None:
    """Return the entry's label, if it leaves a gap for the lead to settle."""
    label = entry.winner
    return label if label and entry.unsettled(label) else None


def offered(entry: Entry, label: Answer) -> Sentence:
    """Return the asked part of a label, as a suggestion.

    An unknown gap takes the model's cut. Without one, it is a break only beside a space.
    """
    text = entry.text
    guesses = bytes(text[at].isspace() != text[at + 1].isspace() for at in range(len(text) - 1))
    if entry.issue and entry.issue.suggestion:
        guesses = overlaid(guesses, entry.issue.suggestion)
    return part_of(Sentence(text, overlaid(guesses, label.gaps or b"")), entry.asked)


def is_offer(entry: Entry, labels: Sentence) -> bool:
    """Whether these labels are just what `rayal disputes` suggests for the sentence."""
    disputed = disputed_label(entry)
    return disputed is not None and part_of(labels, entry.asked) == offered(entry, disputed)


def with_tied_edges(entry: Entry, ruling: bytes) -> bytes:
    """Return the ruling with a break at each disputed edge of a stretch that it does not mark, as in any answer."""
    if (disputed := disputed_label(entry)) is None:
        return ruling
    tied_edges = set(edge_gaps(entry.asked, len(ruling))) & set(entry.unsettled(disputed))
    return bytes(BREAK if at in tied_edges and gap == UNKNOWN else gap for at, gap in enumerate(ruling))


def was_of(entries: Sequence[Entry], gaps: bytes) -> str:
    """Return the `was` of a row with this label. `entries` are its sentence's, or its stretches'."""
    padded = gaps + bytes(-len(gaps) % 3)
    letters = (_LETTERS[9 * padded[at] + 3 * padded[at + 1] + padded[at + 2]] for at in range(0, len(padded), 3))
    ruled_at = max((ruling.ruled_at for ruling in _rulings(entries)), default=0)
    return f"{''.join(letters)}_{ruled_at}"


def _decoded(was: str, gap_count: int) -> _Snapshot | None:
    """Return what `was_of` encoded, or None if this is no `was` of a label with so many gaps."""
    parts = _WAS.fullmatch(was)
    if not parts or len(parts[1]) != (gap_count + 2) // 3:
        return None
    gaps = bytes(_LETTERS.index(letter) // digit % 3 for letter in parts[1] for digit in (9, 3, 1))
    return _Snapshot(gaps, int(parts[2]))


def ruled(entries: Sequence[Entry], returned: bytes, was: str) -> bytes:
    """Return today's label with the changes that the lead made in a row. With no `was`, the whole row is a change.

    A change that a later ruling has made already is left out, since the row may be coming in for the second time.
    """
    if (written := _decoded(was, len(returned))) is None:
        return returned
    changed = {at for at, gap in enumerate(returned) if gap not in (written.gaps[at], UNKNOWN)}
    for ruling in _rulings(entries):
        if ruling.ruled_at > written.ruled_at:
            changed = {at for at in changed if ruling.gaps[at] != returned[at]}
    if not (labels := labels_of(entries)):
        return returned if changed else bytes([UNKNOWN]) * len(returned)
    return bytes(returned[at] if at in changed else gap for at, gap in enumerate(labels[0].gaps))


def earlier_labels(entry: Entry) -> set[bytes | None]:
    """Return every label that the entry has had."""
    answers = [answer._replace(retracted=False) for answer in entry.answers]
    past_entries = (replace(entry, answers=answers[: count + 1]) for count in range(len(answers)))
    return {label.gaps for past in past_entries if (label := past.winner)}


def _rulings(entries: Sequence[Entry]) -> list[_Snapshot]:
    answers = (answer for entry in entries for answer in entry.answers if answer.voter == LEAD and answer.counts)
    return [_Snapshot(answer.gaps, int(answer.time * 1000)) for answer in answers if answer.gaps]
