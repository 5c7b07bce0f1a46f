"""The simulated annotator, who answers from the gold labels, may slip, and counts the work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypedDict

import numpy as np

from rayal.campaign.labels.rows import BatchRow, gaps_from_text
from rayal.campaign.labels.updates import shown_id, shown_length
from rayal.campaign.rounds.batch_files import asked_of
from rayal.formats.tables.columns import LabelRow, label_rows
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence


class SimulatedWork(TypedDict):
    """What an annotator has done so far."""

    items: int
    """The whole rows and the stretches that were answered."""
    sentences: int
    """The rows of the pool that those items came from."""
    code_points: int
    """The text that was shown, context included."""
    gaps: int
    corrections: int
    """The wrong gaps that the annotator mended. One that was overlooked took no time."""


@dataclass
class SimulatedAnnotator:
    """Answers one run's batches."""

    slips: float
    """The chance of a wrong answer at each gap where a break may fall."""
    seed: int
    overlooks: float = 0.0
    """The chance that a wrong suggestion at a gap is left standing."""
    work: SimulatedWork = field(
        default_factory=lambda: SimulatedWork(items=0, sentences=0, code_points=0, gaps=0, corrections=0)
    )
    _texts: set[str] = field(default_factory=set)

    def answer(self, rows: Sequence[BatchRow], gold: Mapping[str, Sentence]) -> list[LabelRow]:
        """Answer the rows, as a delivery would hold them. `gold` has each text's label."""
        labels = label_rows([self._answer(row, gold[row["text"]]) for row in rows], lists=True)
        return [label | {"id": shown_id(row)} for row, label in zip(rows, labels, strict=True)]

    def _answer(self, row: BatchRow, gold: Sentence) -> Sentence:
        right = _gaps_asked(row, gold)
        suggested = gaps_from_text(row["suggestion"])
        shown = np.frombuffer(suggested, np.uint8) if suggested else _gaps_asked(row, _at_spaces(gold.text))
        is_wrong = shown != right
        chance_of_overlooking = self.overlooks if suggested else 0.0
        is_overlooked = is_wrong & (_dice(gold, self.seed + 1) < chance_of_overlooking)

        self._texts.add(gold.text)
        self.work["items"] += 1
        self.work["sentences"] = len(self._texts)
        self.work["code_points"] += shown_length(row)
        self.work["gaps"] += int((right != UNKNOWN).sum())
        self.work["corrections"] += int((is_wrong & ~is_overlooked).sum())

        intended = _gaps_asked(row, with_slips(gold, self.slips, self.seed))
        return Sentence(gold.text, np.where(is_overlooked, shown, intended).tobytes())


def _gaps_asked(row: BatchRow, label: Sentence) -> np.ndarray:
    return np.frombuffer(asked_of(row, label).gaps, np.uint8)


def with_slips(gold: Sentence, rate: float, seed: int) -> Sentence:
    """Flip gaps at random. The slips depend on the seed and the text alone, so every strategy meets the same ones."""
    if not rate:
        return gold
    slipped = (_dice(gold, seed) < rate) & Packed.of([gold.text]).decisions()[: len(gold.gaps)]
    return Sentence(gold.text, (np.frombuffer(gold.gaps, np.uint8) ^ slipped).tobytes())


def _dice(gold: Sentence, seed: int) -> np.ndarray:
    """Return a random number for each gap, which depends only on the text and the seed."""
    return np.random.default_rng([seed, *sentence_id(gold.text).encode()]).random(len(gold.gaps))


def _at_spaces(text: str) -> Sentence:
    """A row with no suggestion counts as if it were cut at its spaces."""
    return Sentence(text, bytes(a.isspace() != b.isspace() for a, b in pairwise(text)))
