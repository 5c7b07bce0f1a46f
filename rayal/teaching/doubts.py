"""Leave out of training the gaps that nobody touched, and that a model which has not seen their row contradicts.

The wrong suggestions that people leave standing are the model's own errors, so it would learn them back. A gap that is
left out stays doubtful to the model, and so the next rounds ask about its like again.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.models.spec import TrainingSet
from rayal.pipeline.folds import FEWEST_SENTENCES, distinct_sentences, odds_against, unseen_logits
from rayal.settings.training import Training
from rayal.stats.overlook_rate import USUAL_SLOPE
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.suggested import SuggestedLabel, risks_of

_MOST_ODDS = 0.3
"""A gap is left out when the odds that it is wrong are above this."""


def doubted(labels: TrainingSet, seed: int, runner: Runner) -> TrainingSet:
    """Return the labels with each doubted gap unknown. Careful people's labels cost no time, and stay as they are."""
    if not any(isinstance(label, SuggestedLabel) for label in labels.sentences):
        return labels
    if distinct_sentences(labels.sentences) < FEWEST_SENTENCES:
        return labels
    logits = unseen_logits(labels, Training(seed=seed), runner)
    return replace(labels, sentences=list(map(_without_doubted_gaps, labels.sentences, logits)))


def _without_doubted_gaps(label: Sentence, logits: NDArray[np.float32]) -> Sentence:
    """By Bayes' rule, the odds that a gap is wrong are the model's odds, times the chance that it was overlooked."""
    odds = np.exp(USUAL_SLOPE * odds_against(label, logits)) * risks_of(label)
    gaps = np.frombuffer(label.gaps, np.uint8).copy()
    gaps[odds > _MOST_ODDS] = UNKNOWN
    return replace(label, gaps=gaps.tobytes())
