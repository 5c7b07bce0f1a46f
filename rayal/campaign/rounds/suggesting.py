"""Suggestions for validation and test rows, which must not flatter the model that is judged on them.

People leave some wrong suggestions standing. If they leave a share s, the model's measured error is 1 - s times its
error against the truth, plus s times its error against the suggestions. So the measure is right, whatever s is, when
the model differs from the suggestions as often as from the labels. To bring that about, its least sure gaps are
turned over. It has about half of those wrong anyway, so this adds few corrections.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from rayal.campaign.labels.entry import Entry
from rayal.models.model import Model
from rayal.models.segmenter import predict
from rayal.stats.margin import doubts
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence

_MOST_TURNED = 2
"""To make up for earlier rows, at most this many times the model's expected mistakes are turned over."""


def balanced_cuts(model: Model, texts: Sequence[str], held_out: Iterable[Entry]) -> list[Sentence]:
    """Cut new rows of a set, so that its suggestions as a whole stay as far from the model as its labels are."""
    packed = Packed.of(texts)
    logits = model.logits(packed)
    gaps, mistakes, owed = _record(model, [entry for entry in held_out if entry.label])
    odds = doubts(logits[np.isfinite(logits)])
    expected = mistakes / gaps * (len(logits) - len(texts)) if gaps else float((odds / (1 + odds)).sum())
    turned = min(round(np.clip(expected + owed, 0, _MOST_TURNED * expected)), len(odds))
    breaks = logits > 0
    breaks[np.argsort(np.abs(logits), kind="stable")[:turned]] ^= True
    starts = zip(texts, packed.offsets.tolist(), strict=False)
    return [Sentence(text, breaks[start : start + len(text) - 1].tobytes()) for text, start in starts]


def _record(model: Model, entries: Sequence[Entry]) -> tuple[int, int, int]:
    """Count the labelled gaps, the model's mistakes, and how many more those are than its quarrels with suggestions."""
    gaps = mistakes = owed = 0
    for entry, (cut, _) in zip(entries, predict(model, [entry.text for entry in entries]), strict=True):
        assert entry.label is not None
        label, own = np.frombuffer(entry.label.gaps, np.uint8), np.frombuffer(cut.gaps, np.uint8)
        known = label != UNKNOWN
        wrong = int((own != label)[known].sum())
        gaps, mistakes = gaps + int(known.sum()), mistakes + wrong
        if entry.issue and entry.issue.suggestion:
            owed += wrong - int((own != np.frombuffer(entry.issue.suggestion, np.uint8))[known].sum())
    return gaps, mistakes, owed
