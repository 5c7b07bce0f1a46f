"""Check items: sentences with known labels, hidden in a team's batch."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.labels.answer import GIVEN, LEAD, voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.recording import shown_stretch, suggestion_for
from rayal.campaign.labels.rows import BatchRow
from rayal.campaign.labels.votes import votes_of
from rayal.campaign.team.sharing import shuffled
from rayal.models.segmenter import Segmenter, predict
from rayal.text.cuts import flipped
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import Stretch, row_of, stretch_id


class _Proof(IntEnum):
    """Why a label is fit to mark a check. The better proof comes first."""

    SETTLED = 0
    """It was given or ruled, or two people agree on it."""
    CUT_BY_ONE = 1
    """One person cut it with no suggestion, so there was nothing to overlook."""
    CORRECTED_BY_ONE = 2
    """One person changed its suggestion, and so read it."""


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
    takers: dict[Sentence, list[str]] = {}
    for person in people:
        for label in _checks_for(person, candidates, count):
            takers.setdefault(label, []).append(person)
    labels = list(takers)
    rows = [BatchRow(text=label.text, suggestion=None, annotators=takers[label]) for label in labels]
    stretches = [row.get("stretch") for row in beside]
    if stretches and all(stretches):
        lengths = (end - start for start, end in cycle(filter(None, stretches)))
        for row, label, length in zip(rows, labels, lengths, strict=False):
            row["stretch"] = _middle_words(label, length)
            row["id"] = stretch_id(label.text, row["stretch"])
    if suggester:
        predictions = predict(suggester.model, [label.text for label in labels])
        for row, label, (_, logits) in zip(rows, labels, predictions, strict=True):
            row["suggestion"] = suggestion_for(row, _with_one_mistake(label, logits, shown_stretch(row)))
    return rows


def _candidates(ledger: Ledger, batch: str) -> list[Entry]:
    """Return the training sentences that can be checks and have not been, the best proven first."""
    used = set(map(row_of, ledger.checks))
    entries = ledger.bought | ledger.parts["seed"]
    proofs = {
        identity: proof
        for identity, entry in entries.items()
        if identity not in used and (proof := _proof_of(entry, ledger.guideline)) is not None
    }
    rows = [BatchRow(text=entries[identity].text, suggestion=None, id=identity) for identity in proofs]
    rows = sorted(shuffled(rows, f"{batch} checks"), key=lambda row: proofs[row["id"]])
    return list(_usable([entries[row["id"]] for row in rows], ledger))


def _proof_of(entry: Entry, guideline: int) -> _Proof | None:
    winner, label = entry.winner, entry.label
    if entry.stretch or winner is None or label is None or label.is_partial or winner.guideline < guideline:
        return None
    agreeing_votes = sum(vote.gaps == label.gaps for vote in votes_of(entry.answers)[0])
    if winner.voter in (GIVEN, LEAD) or agreeing_votes > 1:
        return _Proof.SETTLED
    suggestion = entry.issue and entry.issue.suggestion
    if not suggestion:
        return _Proof.CUT_BY_ONE
    return _Proof.CORRECTED_BY_ONE if label.gaps != suggestion else None


def _usable(entries: Sequence[Entry], ledger: Ledger) -> Iterator[Entry]:
    """Leave out the copies of validation and test sentences, and the sentences that have nothing to decide."""
    held_out = [entry.text for part in ("validation", "test") for entry in ledger.parts[part].values()]
    barred_keys = set(folded_keys(Packed.of(held_out)).tolist())
    texts = Packed.of([entry.text for entry in entries])
    for entry, key, is_trivial in zip(entries, folded_keys(texts).tolist(), texts.undecidable(), strict=True):
        if key not in barred_keys and not is_trivial:
            yield entry


def _checks_for(person: str, candidates: Sequence[Entry], count: int) -> list[Sentence]:
    """A sentence of a few letters says little about anyone, so the longer half of twice as many is taken."""
    voter = voter_of(person)
    unseen: list[Sentence] = []
    for entry in candidates:
        has_seen = voter in entry.awaited or any(answer.voter == voter for answer in entry.answers)
        if not has_seen and (label := entry.label):
            unseen.append(label)
        if len(unseen) == 2 * count:
            break
    return sorted(unseen, key=lambda label: -len(label.text))[:count]


def _with_one_mistake(label: Sentence, logits: NDArray[np.float32], asked: Stretch) -> Sentence:
    """Turn over the gap that the model is least sure of, which is the kind of mistake that it really makes.

    A gap where the model contradicts the label is passed over, since there the label may be the one that is wrong.
    """
    start, end = asked
    is_break = np.frombuffer(label.gaps, np.uint8) == BREAK
    sureness = np.where(is_break == (logits > 0), np.abs(logits), np.inf)
    return flipped(label, [start + int(sureness[start : end - 1].argmin())])


def _middle_words(label: Sentence, length: int) -> Stretch:
    """The shortest run of whole words that covers so many code points, and at least four, in the label's middle."""
    length = max(length, 4)
    start = max((len(label.text) - length) // 2, 0)
    spans = [span for span in label.spans if span[1] > start and span[0] < start + length]
    return spans[0][0], spans[-1][1]
