"""The one accuracy that rayal shows for a model: its word F1, with a 95% interval.

This module needs no numpy, so that `status` stays quick.
"""

import math
from collections.abc import Sequence
from typing import TypedDict

from rayal.messages.wording import many

SentenceCounts = Sequence[Sequence[float]]
"""Each sentence has a row: its right, predicted and true words."""

FEWEST_SENTENCES = 10
"""Fewer sentences than this do not show how much sentences differ, so no interval from them can be trusted."""
_WIDEST_INTERVAL = 0.2
_NORMAL_QUANTILE = 1.96
_WORDS_A_MISTAKE = 2  # a wrong gap spoils about two words, so words are not independent trials


class Accuracy(TypedDict):
    """A word F1, the ends of its 95% interval, and the number of sentences that measured it."""

    word_f1: float
    low: float
    high: float
    sentences: int


def accuracy_of(counts: SentenceCounts, other_variance: float = 0.0) -> Accuracy | None:
    """Return the accuracy that the counts show, or None while its interval says nothing.

    `other_variance` is any doubt about the word F1 that does not come from the choice of sentences.
    """
    if len(counts) < FEWEST_SENTENCES:
        return None
    low, high = interval_of(counts, other_variance)
    if high - low > _WIDEST_INTERVAL:
        return None
    return Accuracy(word_f1=word_f1_of(counts), low=low, high=high, sentences=len(counts))


def word_f1_of(counts: SentenceCounts) -> float:
    """Return the word F1 of all the sentences together."""
    right_words = sum(row[0] for row in counts)
    all_words = _predicted_and_true(counts)
    if all_words <= 0:
        return 0.0
    return min(max(2 * right_words / all_words, 0.0), 1.0)


def interval_of(counts: SentenceCounts, other_variance: float = 0.0) -> tuple[float, float]:
    """Return the word F1's 95% interval.

    It is Wilson's interval, for as many independent trials as would vary as much as these sentences do. A few
    sentences usually miss the rare bad one, so it rightly reaches further down than up.
    """
    all_words = _predicted_and_true(counts)
    if len(counts) < 2 or all_words <= 0:
        return 0.0, 1.0
    f1 = word_f1_of(counts)
    variance = _sampling_variance(counts, f1) + other_variance
    trials = max(all_words / 2 / _WORDS_A_MISTAKE, len(counts))
    if variance and 0 < f1 < 1:
        trials = min(trials, f1 * (1 - f1) / variance)
    return _wilson_interval(f1, trials, _student_quantile(len(counts) - 1))


def in_words(accuracy: Accuracy | None, kind: str = "test") -> str:
    """Write an accuracy for a person. `kind` names the set of sentences that measured it."""
    if accuracy is None:
        return f"too few {kind} sentences to give a word F1 yet"
    sentences = many(accuracy["sentences"], f"{kind} sentence")
    return "word F1 {word_f1:.3f} (95% interval {low:.3f} to {high:.3f})".format(**accuracy) + f" on {sentences}"


def _predicted_and_true(counts: SentenceCounts) -> float:
    return sum(predicted + true for _, predicted, true in counts)


def _sampling_variance(counts: SentenceCounts, f1: float) -> float:
    """Return the variance of a ratio of two sums over the sentences, to first order."""
    squares = sum((2 * right - f1 * (predicted + true)) ** 2 for right, predicted, true in counts)
    return squares / _predicted_and_true(counts) ** 2 * len(counts) / (len(counts) - 1)


def _student_quantile(freedom: int) -> float:
    """Return the 97.5% point of Student's distribution, by the first terms of its series.

    scipy has it exactly, but importing scipy takes twice as long as all the rest of `status`.
    """
    z = _NORMAL_QUANTILE
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _wilson_interval(share: float, trials: float, quantile: float) -> tuple[float, float]:
    pull = quantile**2 / trials
    middle = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(middle - margin, share), 0.0), min(max(middle + margin, share), 1.0)
