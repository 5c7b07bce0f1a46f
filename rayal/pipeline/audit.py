"""Find the labels that are likeliest to be wrong, by models that did not see them and by strings cut two ways."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError
from rayal.execution.runner import Runner
from rayal.models.lexicon import Lexicon
from rayal.models.spec import TrainingSet
from rayal.pipeline.folds import FEWEST_SENTENCES, distinct_sentences, odds_against, unseen_logits
from rayal.settings.training import Training
from rayal.stats.overlook_rate import USUAL_SLOPE
from rayal.text.cuts import CutCounts
from rayal.text.sentence import Sentence
from rayal.text.suggested import risks_of

# These two were tuned with benchmarks/audit.py, on another seed than the one that is reported.
_WEIGHT_OF_COUNTS, _PRIOR_COUNT = 1.0, 0.1
_SLIPS = 0.03
"""The assumed chance of a slip at a hard gap, beside which the chance of overlooking is weighed."""


class Suspicion(NamedTuple):
    """What speaks against one label. Each array has an entry for each gap."""

    logits: NDArray[np.float32]
    """The log-odds of a break, from a model that did not see the sentence."""
    against: NDArray[np.float32]
    """That model's log-odds that the label is wrong, or minus infinity at an unknown gap."""
    same: NDArray[np.int32]
    """How often the gap's string is cut the same way elsewhere."""
    other: NDArray[np.int32]
    """How often it is cut the other way."""
    risks: NDArray[np.float64]
    """The chance that a wrong suggestion was left standing. It is 0 at a gap that somebody changed."""

    @property
    def suspicion(self) -> NDArray[np.float64]:
        """All the signs as one score, which is above 0 where the label is more likely wrong than right."""
        by_counts = _WEIGHT_OF_COUNTS * np.log((self.other + _PRIOR_COUNT) / (self.same + _PRIOR_COUNT))
        by_overlooking = np.log1p(self.risks / _SLIPS) / USUAL_SLOPE
        return self.against + by_counts + by_overlooking


def evidence_against(
    labels: Sequence[Sentence], settings: Training, runner: Runner, words: Sequence[str] = ()
) -> list[Suspicion]:
    """Return what speaks against each label."""
    count = distinct_sentences(labels)
    if count < FEWEST_SENTENCES:
        cause = f"An audit needs {FEWEST_SENTENCES} different labelled sentences, and there are {count}"
        raise InputError(f"{cause}. Add more.")
    logits = unseen_logits(TrainingSet(labels, None, Lexicon.of_list(words)), settings, runner)
    counts = CutCounts.of(labels)
    return [_evidence(label, label_logits, counts) for label, label_logits in zip(labels, logits, strict=True)]


def _evidence(label: Sentence, logits: NDArray[np.float32], counts: CutCounts) -> Suspicion:
    same, other = np.zeros((2, len(label.gaps)), np.int32)
    for gap, alike, unlike in counts.around(label):
        same[gap], other[gap] = alike, unlike
    return Suspicion(logits, odds_against(label, logits), same, other, risks_of(label))
