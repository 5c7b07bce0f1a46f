"""Whether a sentence is in dispute, what the lead is offered for it, and what a file for the lead rules on."""

import re
from collections.abc import Sequence

from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.entry import Entry, labels_of
from rayal.campaign.labels.votes import by_gap, winner_of
from rayal.text.sentence import BREAK, UNKNOWN, Sentence
from rayal.text.stretches import part_of

_LETTERS = "abcdefghjklmnpqrstuvwxyzABC"
"""Each stands for three gaps. No spreadsheet takes letters for a number, and no change of a word's cut touches them."""
_WAS = re.compile(rf"([{_LETTERS}]*)_(\d{{1,16}})")


def disputed_label(entry: Entry) -> Answer | None:
    """The label that counting at each gap gives, if that leaves a gap for the lead to settle."""
    if (label := entry.winner) is None:
        return None
    label = by_gap(entry.answers) if label.ballot and len(entry.answers) > 1 else label
    return label if entry.unsettled(label) else None


def offered(entry: Entry, label: Answer) -> Sentence:
    """The asked part of a label, as a suggestion. An unknown gap takes the model's cut, or breaks beside a space."""
    text = entry.text
    guesses = (entry.issue and entry.issue.suggestion) or bytes([UNKNOWN]) * (len(text) - 1)
    gaps = (
        gap if gap != UNKNOWN else guess if guess != UNKNOWN else text[at].isspace() != text[at + 1].isspace()
        for at, (gap, guess) in enumerate(zip(label.gaps or b"", guesses, strict=True))
    )
    return part_of(Sentence(text, bytes(gaps)), entry.asked)


def is_offer(entry: Entry, labels: Sentence) -> bool:
    """Whether these labels are just what `rayal disputes` suggests for the sentence."""
    winner = disputed_label(entry) and entry.winner
    return winner is not None and part_of(labels, entry.asked) == offered(entry, winner)


def with_tied_edges(entry: Entry, ruling: bytes) -> bytes:
    """A ruling that does not mark a disputed edge of a stretch says that it is a break, as any answer does."""
    (start, end), label = entry.asked, disputed_label(entry)
    edges = {start - 1, end - 1} & {*entry.unsettled(label)} if label else set()
    return bytes(BREAK if at in edges and gap == UNKNOWN else gap for at, gap in enumerate(ruling))


def was_of(entries: Sequence[Entry], gaps: bytes) -> str:
    """The `was` of a row for the lead: its label's gaps, and when the lead last ruled on it.

    `entries` are its sentence's, or its stretches'. With it, a file rules only on what the lead changed in it.
    """
    padded = gaps + bytes(-len(gaps) % 3)
    letters = (_LETTERS[9 * padded[at] + 3 * padded[at + 1] + padded[at + 2]] for at in range(0, len(padded), 3))
    return f"{''.join(letters)}_{max((time for time, _ in _rulings(entries)), default=0)}"


def ruled(entries: Sequence[Entry], given: bytes, was: str) -> bytes:
    """Today's label with the lead's changes, less those that this row has made once already."""
    if not (found := _WAS.fullmatch(was)) or len(found[1]) != (len(given) + 2) // 3:
        return given
    then = [_LETTERS.index(letter) // step % 3 for letter in found[1] for step in (9, 3, 1)]
    since = [gaps for time, gaps in _rulings(entries) if time > int(found[2])]
    changed = {at for at, gap in enumerate(given) if gap not in (then[at], UNKNOWN)}
    changed -= {at for at in changed for gaps in since if gaps[at] == given[at]}
    if not (now := labels_of(entries)):
        return given if changed else bytes([UNKNOWN]) * len(given)
    return bytes(given[at] if at in changed else gap for at, gap in enumerate(now[0].gaps))


def earlier_labels(entry: Entry) -> set[bytes | None]:
    """Every label that the entry has had."""
    answers = [answer._replace(retracted=False) for answer in entry.answers]
    return {label.gaps for count in range(len(answers)) if (label := winner_of(answers[: count + 1]))}


def _rulings(entries: Sequence[Entry]) -> list[tuple[int, bytes]]:
    answers = (answer for entry in entries for answer in entry.answers if answer.voter == LEAD and answer.counts)
    return [(int(answer.time * 1000), answer.gaps) for answer in answers if answer.gaps]
