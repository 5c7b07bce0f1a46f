"""Check items: sentences with known labels, hidden in a team's batch."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import cycle, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.labels.answer import GIVEN, LEAD, voter_of
from rayal.campaign.labels.entry import Entry, edge_gaps
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow
from rayal.campaign.labels.updates import shown_stretch, suggestion_for
from rayal.campaign.labels.votes import votes_of
from rayal.campaign.team.shares import shuffled
from rayal.models.segmenter import Segmenter, predict
from rayal.text.cuts import flipped
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import Stretch, part_of, row_of, stretch_id


class _Proof(IntEnum):
    """Why a label is fit to mark a check. The better proof comes first."""

    SETTLED = 0
    """It was given or ruled, or two people agree on it."""
    CUT_BY_ONE = 1
    """One person cut it with no suggestion, so there was nothing to overlook."""
    CORRECTED_BY_ONE = 2
    """One person changed its suggestion, and so read it."""


class _Check(NamedTuple):
    """A label that marks a check, and the stretch that it is of, if it is not of the whole row."""

    label: Sentence
    stretch: Stretch | None


def check_rows(
    ledger: Ledger,
    people: Sequence[str],
    count: int,
    batch: str,
    suggester: Segmenter | None,
    beside: Sequence[BatchRow] = (),
) -> list[BatchRow]:
    """Give each person `count` checks that they have not seen. As far as that allows, everyone gets the same ones.

    They are stretches, of the same lengths, if all the rows that they stand `beside` are.
    """
    if not (people and count):
        return []
    candidates = _candidates(ledger, batch)
    takers: dict[_Check, list[str]] = {}
    for person in people:
        for check in _checks_for(person, candidates, count):
            takers.setdefault(check, []).append(person)
    labels = [check.label for check in takers]
    lengths = _stretch_lengths(beside)
    rows = [_row_of(check, annotators, next(lengths)) for check, annotators in takers.items()]
    if suggester:
        predictions = predict(suggester.model, [label.text for label in labels])
        for row, label, (_, logits) in zip(rows, labels, predictions, strict=True):
            row["suggestion"] = suggestion_for(row, _with_one_mistake(label, logits, shown_stretch(row)))
    return rows


def _stretch_lengths(rows: Sequence[BatchRow]) -> Iterator[int | None]:
    """Return the lengths of the rows' stretches, over and over, or only None unless every row is a stretch."""
    stretches = [stretch for row in rows if (stretch := row.get("stretch"))]
    if not rows or len(stretches) < len(rows):
        return repeat(None)
    return cycle(end - start for start, end in stretches)


def _row_of(check: _Check, annotators: list[str], length: int | None) -> BatchRow:
    """Return the check as a row of a batch. A whole sentence is cut down to a stretch of any given length."""
    row = BatchRow(text=check.label.text, suggestion=None, annotators=annotators)
    stretch = check.stretch
    if length and not stretch:
        stretch = _middle_words(check.label, length)
    if stretch:
        row["stretch"] = stretch
        row["id"] = stretch_id(row["text"], stretch)
    return row


def _candidates(ledger: Ledger, batch: str) -> list[Entry]:
    """Return the training sentences that can be checks and have not been, the best proven first."""
    used = set(map(row_of, ledger.checks))
    entries = ledger.bought | ledger.parts["seed"]
    proofs = {
        identity: proof
        for identity, entry in entries.items()
        if row_of(identity) not in used and (proof := _proof_of(entry, ledger.guideline)) is not None
    }
    rows = [BatchRow(text=entries[identity].text, suggestion=None, id=identity) for identity in proofs]
    rows = sorted(shuffled(rows, f"{batch} checks"), key=lambda row: proofs[row["id"]])
    return list(_usable([entries[row["id"]] for row in rows], ledger))


def _proof_of(entry: Entry, guideline: int) -> _Proof | None:
    """Return why the entry's label can mark a check, or None if it cannot."""
    winner = entry.winner
    label = entry.label
    if winner is None or label is None:
        return None
    if winner.guideline < guideline or not _is_whole_words(label, entry.extent):
        return None
    votes, _ = votes_of(entry.answers)
    agreeing_votes = sum(vote.gaps == label.gaps for vote in votes)
    if winner.voter in (GIVEN, LEAD) or agreeing_votes > 1:
        return _Proof.SETTLED
    suggestion = entry.issue and entry.issue.suggestion
    if not suggestion:
        return _Proof.CUT_BY_ONE
    return _Proof.CORRECTED_BY_ONE if label.gaps != suggestion else None


def _is_whole_words(label: Sentence, extent: Stretch) -> bool:
    """Say whether the label knows every gap of this part, and has a break at both of its edges."""
    edges = [label.gaps[gap] for gap in edge_gaps(extent, len(label.gaps))]
    return not part_of(label, extent).is_partial and all(edge == BREAK for edge in edges)


def _usable(entries: Sequence[Entry], ledger: Ledger) -> Iterator[Entry]:
    """Leave out the copies of validation and test sentences, and the sentences that have nothing to decide."""
    held_out = [entry.text for part in ("validation", "test") for entry in ledger.parts[part].values()]
    barred_keys = set(folded_keys(Packed.of(held_out)).tolist())
    texts = Packed.of([entry.text for entry in entries])
    shown = Packed.of([entry.text[slice(*entry.extent)] for entry in entries])
    for entry, key, is_trivial in zip(entries, folded_keys(texts).tolist(), shown.undecidable(), strict=True):
        if key not in barred_keys and not is_trivial:
            yield entry


def _checks_for(person: str, candidates: Sequence[Entry], count: int) -> list[_Check]:
    """Return the longer half of twice `count` sentences that the person has not seen. A short one says little."""
    voter = voter_of(person)
    unseen: list[Entry] = []
    for entry in candidates:
        has_seen = voter in entry.awaited or any(answer.voter == voter for answer in entry.answers)
        if not has_seen:
            unseen.append(entry)
        if len(unseen) == 2 * count:
            break
    longest = sorted(unseen, key=lambda entry: -entry.shown)[:count]
    return [_Check(entry.label, entry.stretch) for entry in longest if entry.label]


def _with_one_mistake(label: Sentence, logits: NDArray[np.float32], asked: Stretch) -> Sentence:
    """Turn over the gap that the model is least sure of, which is the kind of mistake that it really makes.

    A gap where the model contradicts the label is passed over, since there the label may be the one that is wrong.
    """
    start, end = asked
    is_break = np.frombuffer(label.gaps, np.uint8) == BREAK
    sureness = np.where(is_break == (logits > 0), np.abs(logits), np.inf)
    return flipped(label, [start + int(sureness[start : end - 1].argmin())])


def _middle_words(label: Sentence, length: int) -> Stretch:
    """Return the fewest whole words in the label's middle that cover this many code points, and at least four."""
    length = max(length, 4)
    start = max((len(label.text) - length) // 2, 0)
    spans = [span for span in label.spans if span[1] > start and span[0] < start + length]
    return spans[0][0], spans[-1][1]
