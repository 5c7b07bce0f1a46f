"""What the arms' draws cost: the text that must be bought, and the text that the campaign has already asked for.

Each arm draws as if it were alone. So it may draw a row, or a stretch of one, that overlaps what the other arm has
drawn, in this round or earlier. No text is bought twice: the arm *claims* that part, and buys only the rest.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap, zip_longest
from typing import NamedTuple

from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RoundRow, sentence_of
from rayal.pipeline.selection import Selection
from rayal.text.stretches import Stretch, stretch_id, stretch_in, uncovered


class Ask(NamedTuple):
    """A row of the pool that an arm has drawn, or a stretch of one."""

    text: str
    domain: str | None
    stretch: Stretch | None

    @property
    def extent(self) -> Stretch:
        """The part of the row that is wanted."""
        return self.stretch or (0, len(self.text))


class _Claim(NamedTuple):
    """An arm's claim to one issued part of a row. Arms whose claims are equal share a row of the batch."""

    text: str
    part: Stretch
    """What annotators are, or were, asked about."""
    claimed: Stretch
    """How much of that the arm drew."""
    continues: bool
    """Whether an earlier part holds the start of the same draw."""


def asks_of(selection: Selection) -> list[Ask]:
    """Return a selection's rows, best first."""
    texts = selection.table["text"].to_pylist()
    return list(starmap(Ask, zip_longest(texts, selection.domains, selection.stretches or ())))


def claimed_rows(drawn: Mapping[Arm, Sequence[Ask]], ledger: Ledger) -> list[RoundRow]:
    """Return a round's rows: one for each part of each draw, marked `issued` if it has to be bought."""
    asked_parts = _parts_asked_for(ledger)
    answered_parts = _parts_answered_unissued(ledger)
    rows: dict[_Claim, RoundRow] = {}
    # Whole rows go first, since a stretch can be credited from a row without cutting the row up.
    for arm in sorted(drawn, key=lambda arm: any(ask.stretch for ask in drawn[arm])):
        for ask in drawn[arm]:
            new_parts = _parts_to_buy(ask, asked_parts[ask.text], answered_parts[ask.text])
            asked_parts[ask.text] += new_parts
            for claim in _claims_of(ask, asked_parts[ask.text]):
                if claim not in rows:
                    rows[claim] = _row_for(claim, ask, is_new=claim.part in new_parts)
                rows[claim]["arms"].append(arm)
    return list(rows.values())


def _parts_asked_for(ledger: Ledger) -> defaultdict[str, list[Stretch]]:
    """Return, by their row's text, the parts that earlier rounds issued."""
    parts = defaultdict[str, list[Stretch]](list)
    for entry in ledger.bought.values():
        if entry.state != "released":
            parts[entry.text].append(entry.extent)
    return parts


def _parts_answered_unissued(ledger: Ledger) -> defaultdict[str, list[Stretch]]:
    """Return, by their row's text, the parts that have answers from a batch that the log has no record of."""
    parts = defaultdict[str, list[Stretch]](list)
    for identity, entry in ledger.unissued.items():
        is_plain_row = identity == sentence_of(identity)  # and no check, dispute or request to relabel
        if is_plain_row and any(answer.counts for answer in entry.answers):
            parts[entry.text].append(stretch_in(identity) or entry.extent)
    return parts


def _parts_to_buy(ask: Ask, asked: list[Stretch], answered: list[Stretch]) -> list[Stretch]:
    """Return the parts of a draw that nobody has been asked about.

    A part that was `answered` before a backup was restored is issued just as it was then, so that its answers fill it.
    """
    new_parts = list[Stretch]()
    for part in answered:
        if _overlap(part, ask.extent) and uncovered(part, asked + new_parts) == [part]:
            new_parts.append(part)
    for start, end in uncovered(ask.extent, asked + new_parts):
        if (start, end) == ask.extent or _is_worth_asking(ask.text[start:end]):
            new_parts.append((start, end))
    return new_parts


def _is_worth_asking(leftover: str) -> bool:
    """Say whether the text between two stretches has a gap of its own. A space or one letter has only their edges."""
    return len(leftover) > 1 and not leftover.isspace()


def _claims_of(ask: Ask, asked: list[Stretch]) -> Iterator[_Claim]:
    """Yield a claim to each asked part that the draw overlaps, from left to right."""
    start, end = ask.extent
    for place, part in enumerate(sorted(part for part in asked if _overlap(part, ask.extent))):
        claimed = max(start, part[0]), min(end, part[1])
        yield _Claim(ask.text, part, claimed, continues=place > 0)


def _row_for(claim: _Claim, ask: Ask, is_new: bool) -> RoundRow:
    row = RoundRow(text=ask.text, domain=ask.domain, arms=[], issued=is_new, suggestion=None, stretch=None)
    is_whole_row = claim.part == (0, len(ask.text))
    if not is_whole_row:
        row["id"] = stretch_id(ask.text, claim.part)
    if not is_whole_row or (ask.stretch and is_new):
        row["stretch"] = claim.part
    if claim.claimed != claim.part:
        row["claimed"] = claim.claimed
    if claim.continues:
        row["continues"] = True
    return row


def _overlap(first: Stretch, second: Stretch) -> bool:
    return first[0] < second[1] and second[0] < first[1]
