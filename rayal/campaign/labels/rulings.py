"""A file that was written for the lead rules only on what the lead changed in it.

Each of its rows says, in `was`, what the label was then and when the lead had last ruled on it.
"""

import re
from collections.abc import Sequence

from rayal.campaign.labels.answer import LEAD
from rayal.campaign.labels.entry import Entry, labels_of
from rayal.campaign.labels.votes import winner_of
from rayal.text.sentence import UNKNOWN

_LETTERS = "abcdefghjklmnpqrstuvwxyzABC"
"""Each stands for three gaps. No spreadsheet takes letters for a number, and no change of a word's cut touches them."""
_WAS = re.compile(rf"([{_LETTERS}]*)_(\d{{1,16}})")


def was_of(entries: Sequence[Entry], gaps: bytes) -> str:
    """The `was` of a row whose label has these gaps. `entries` are its sentence's, or its stretches'."""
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
