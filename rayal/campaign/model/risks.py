"""Mark the gaps of a campaign's labels at which somebody may have left a wrong suggestion standing."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.sureness import answers_of_readers, chance_overlooked
from rayal.campaign.labels.votes import winner_of
from rayal.stats.overlook_rate import Overlooking
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.suggested import SuggestedLabel


def with_risks(
    labels: Sequence[Sentence], entries: Iterable[Entry], overlooking: Mapping[str, Overlooking]
) -> list[Sentence]:
    """Return the labels, each with the risks of the entries that it was made from. One that has none stays plain."""
    shares = {voter: person.share for voter, person in overlooking.items()}
    if not any(shares.values()):
        return list(labels)
    risks: dict[str, NDArray[np.float64]] = {}
    for entry in entries:
        if chance := chance_overlooked(entry, shares):
            entry_risks = np.where(_left_as_suggested(entry), chance, 0.0)
            risks[entry.text] = np.maximum(risks.get(entry.text, 0), entry_risks)  # a row may have several stretches
    return [SuggestedLabel.of(label, risks[label.text]) if label.text in risks else label for label in labels]


def _left_as_suggested(entry: Entry) -> NDArray[np.bool_]:
    """Say at which gaps neither the annotators nor a change of a word everywhere touched the suggestion."""
    answered = winner_of(answers_of_readers(entry))
    assert answered is not None
    assert entry.label is not None
    assert entry.issue is not None
    suggested = np.frombuffer(entry.issue.suggestion or b"", np.uint8)
    is_left_by_readers = np.frombuffer(answered.gaps or b"", np.uint8) == suggested
    is_left_since = np.frombuffer(entry.label.gaps, np.uint8) == suggested
    return is_left_by_readers & is_left_since & (suggested != UNKNOWN)
