"""The simulated annotator, who answers from the gold labels, may slip, and counts the work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np

from rayal.campaign.labels.recording import shown_id, shown_length
from rayal.campaign.labels.rows import AnswerRow, RoundRow, gaps_from_text, gaps_to_text
from rayal.campaign.rounds.issuing import asked_of
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence


class Work(TypedDict):
    """What an annotator has done so far."""

    items: int
    """The whole rows and the stretches that were answered."""
    sentences: int
    """The rows of the pool that those items came from."""
    code_points: int
    """The text that was shown, context included."""
    gaps: int
    corrections: int
    """The gaps at which the suggestion differed from the gold label, whether or not the annotator slipped there."""


@dataclass
class SimulatedAnnotator:
    """Answers one run's batches."""

    slips: float
    """The chance of a wrong answer at each gap where a break may fall."""
    seed: int
    work: Work = field(default_factory=lambda: Work(items=0, sentences=0, code_points=0, gaps=0, corrections=0))
    _texts: set[str] = field(default_factory=set)

    def answer(self, rows: Sequence[RoundRow], gold: Mapping[str, Sentence]) -> list[AnswerRow]:
        """Answer the rows that were issued. `gold` has each text's label."""
        return [self._answer(row, gold[row["text"]]) for row in rows if row["issued"]]

    def _answer(self, row: RoundRow, gold: Sentence) -> AnswerRow:
        right, suggested = asked_of(row, gold).gaps, gaps_from_text(row["suggestion"]) or b""
        self._texts.add(gold.text)
        self.work["items"] += 1
        self.work["sentences"] = len(self._texts)
        self.work["code_points"] += shown_length(row)
        self.work["gaps"] += len(right) - right.count(UNKNOWN)
        self.work["corrections"] += sum(ours != theirs for ours, theirs in zip(right, suggested, strict=True))
        given = asked_of(row, with_slips(gold, self.slips, self.seed))
        return AnswerRow(id=shown_id(row), gaps=gaps_to_text(given.gaps), voter="simulated")


def with_slips(gold: Sentence, rate: float, seed: int) -> Sentence:
    """Flip gaps at random. The slips depend on the seed and the text alone, so every strategy meets the same ones."""
    if not rate:
        return gold
    random = np.random.default_rng([seed, *sentence_id(gold.text).encode()])
    slipped = (random.random(len(gold.gaps)) < rate) & Packed.of([gold.text]).decisions()[: len(gold.gaps)]
    return Sentence(gold.text, (np.frombuffer(gold.gaps, np.uint8) ^ slipped).tobytes())
