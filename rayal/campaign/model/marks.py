"""The test set, and the scores that it gives once what its annotators overlooked has been allowed for.

People leave some wrong suggestions standing, so a row's label lies between the truth and its suggestion. If they leave
a share s, a model's counts against the labels are 1 - s times its counts against the truth, plus s times its counts
against the suggestions. Taking the second part away leaves a fair score.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import gaps_to_text
from rayal.campaign.labels.sureness import chance_overlooked
from rayal.models.model import Model
from rayal.stats.accuracy import Accuracy, accuracy_of, word_f1_of
from rayal.stats.f1 import score, word_counts
from rayal.stats.overlook_rate import Overlooking
from rayal.storage.values import digest
from rayal.text.packed import Packed, pack_gaps
from rayal.text.seen import Seen
from rayal.text.sentence import UNKNOWN, Sentence


class Marks(NamedTuple):
    """How one model does on the test set."""

    word_f1: float
    boundary_f1: float
    counts: NDArray[np.float64]
    """Each sentence has a row: its right, predicted and true words."""
    overlooking_variance: float
    """The variance of the word F1 that comes from not knowing just how much each person overlooks."""

    @property
    def accuracy(self) -> Accuracy | None:
        return accuracy_of(self.counts.tolist(), self.overlooking_variance)


@dataclass(frozen=True)
class TestSet:
    """The test labels, each with the suggestion that its annotator was shown."""

    labels: list[Sentence]
    suggestions: list[Sentence]
    overlooked: list[float]
    """For each label, the chance that a wrong gap of its suggestion was left standing."""
    overlooked_at_worst: list[float]
    """The same chances, if everyone overlooks one standard error more than they seem to."""

    @classmethod
    def of(cls, ledger: Ledger, overlooking: Mapping[str, Overlooking], seen: Seen) -> "TestSet":
        """Return the ledger's test set, less the sentences that a base has `seen`."""
        shares = {voter: person.share for voter, person in overlooking.items()}
        worst_shares = {voter: min(person.share + person.error, 1) for voter, person in overlooking.items()}
        labelled = [(entry, label) for entry in ledger.parts["test"].values() if (label := entry.label)]
        is_met = seen.has_met(Packed.of([label.text for _, label in labelled]))
        labelled = list(compress(labelled, ~is_met))
        return cls(
            labels=[label for _, label in labelled],
            suggestions=[_as_suggested(label, entry) for entry, label in labelled],
            overlooked=[chance_overlooked(entry, shares) for entry, _ in labelled],
            overlooked_at_worst=[chance_overlooked(entry, worst_shares) for entry, _ in labelled],
        )

    @property
    def name(self) -> str:
        """The hash by which an evaluation names the test set that it used."""
        rows: list[object] = [[label.text, gaps_to_text(label.gaps)] for label in self.labels]
        if any(self.overlooked):
            rows.append(self.overlooked)
        return digest(rows)

    def marks(self, model: Model) -> Marks:
        """Score the model, allowing for what was overlooked."""
        texts = Packed.of([label.text for label in self.labels])
        breaks = model.logits(texts) > 0
        gold = pack_gaps(self.labels)
        against_labels = word_counts(texts, gold, breaks)
        against_suggestions = word_counts(texts, pack_gaps(self.suggestions), breaks)
        counts = against_labels - np.array(self.overlooked)[:, None] * against_suggestions
        counts_at_worst = against_labels - np.array(self.overlooked_at_worst)[:, None] * against_suggestions
        word_f1 = word_f1_of(counts.tolist())
        variance = (word_f1_of(counts_at_worst.tolist()) - word_f1) ** 2
        return Marks(word_f1, score(texts, gold, breaks).boundary_f1, counts, variance)


def _as_suggested(label: Sentence, entry: Entry) -> Sentence:
    """Return the suggestion at the gaps that the label knows, so that both are scored on the same words."""
    suggestion = entry.issue.suggestion if entry.issue else None
    if not suggestion:
        return label
    pairs = zip(label.gaps, suggestion, strict=True)
    gaps = (UNKNOWN if labelled == UNKNOWN else suggested for labelled, suggested in pairs)
    return Sentence(label.text, bytes(gaps))
