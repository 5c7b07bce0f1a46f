"""This module computes word F1 and boundary F1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.runtime.weights import WHITE_SPACE
from rayal.text.characters import character_classes
from rayal.text.packed import Packed
from rayal.text.sentence import BREAK, UNKNOWN


@dataclass(frozen=True)
class Scores:
    """Word F1 counts exact token spans, whitespace tokens left out. Boundary F1 counts breaks."""

    word_f1: float
    word_precision: float
    word_recall: float
    boundary_f1: float
    sentences: int


def score(texts: Packed, gold: NDArray[np.uint8], breaks: NDArray[np.bool_]) -> Scores:
    """Compare predicted breaks with gold gaps, both with one entry a code point."""
    right, predicted, true = word_counts(texts, gold, breaks).sum(axis=0).tolist()
    known_breaks, true_breaks = breaks & (gold != UNKNOWN), gold == BREAK
    return Scores(
        word_f1=_share(2 * right, predicted + true),
        word_precision=_share(right, predicted),
        word_recall=_share(right, true),
        boundary_f1=_share(2 * (known_breaks & true_breaks).sum(), known_breaks.sum() + true_breaks.sum()),
        sentences=len(texts),
    )


def word_counts(texts: Packed, gold: NDArray[np.uint8], breaks: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Count each sentence's right, predicted and true words. A word that touches an unknown gap is not counted."""
    last = np.zeros(len(texts.codes), np.bool_)
    last[texts.offsets[1:][texts.lengths > 0] - 1] = True
    true_ends, predicted_ends = (gold == BREAK) | last, breaks | last
    visible = _running(character_classes()[texts.codes] != WHITE_SPACE)
    unknown, wrong = _running(gold == UNKNOWN), _running(true_ends != predicted_ends)

    def words(is_end: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return each word's end, and the position of the gap before it."""
        ends = np.flatnonzero(is_end) + 1
        starts = np.concatenate([[0], ends])[:-1]
        before = np.maximum(starts - 1, 0)
        counted = (visible[ends] > visible[starts]) & (unknown[ends] == unknown[before])
        return before[counted], ends[counted]

    before, predicted = words(predicted_ends)
    columns = (predicted[wrong[predicted] == wrong[before]], predicted, words(true_ends)[1])
    return np.stack([np.diff(np.searchsorted(ends, texts.offsets, side="right")) for ends in columns], axis=1)


def _running(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(flags)])


def _share(part: int | np.integer, whole: int | np.integer) -> float:
    return float(part / whole) if whole else 0.0
