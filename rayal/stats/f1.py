"""Word F1 and boundary F1."""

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
    is_last = np.zeros(len(texts.codes), np.bool_)
    is_last[texts.offsets[1:][texts.lengths > 0] - 1] = True
    is_true_end = (gold == BREAK) | is_last
    is_predicted_end = breaks | is_last
    visible_before = _count_before(character_classes()[texts.codes] != WHITE_SPACE)
    unknown_before = _count_before(gold == UNKNOWN)
    wrong_before = _count_before(is_true_end != is_predicted_end)

    def counted_words(is_end: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the position of the gap before each word that counts, and the word's end."""
        ends = np.flatnonzero(is_end) + 1
        starts = np.concatenate([[0], ends])[:-1]
        gaps_before = np.maximum(starts - 1, 0)
        is_visible = visible_before[ends] > visible_before[starts]
        is_known = unknown_before[ends] == unknown_before[gaps_before]
        return gaps_before[is_visible & is_known], ends[is_visible & is_known]

    def count_by_text(ends: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.diff(np.searchsorted(ends, texts.offsets, side="right"))

    gaps_before, predicted_ends = counted_words(is_predicted_end)
    _, true_ends = counted_words(is_true_end)
    right_ends = predicted_ends[wrong_before[predicted_ends] == wrong_before[gaps_before]]
    return np.stack([count_by_text(ends) for ends in (right_ends, predicted_ends, true_ends)], axis=1)


def _count_before(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Count the flags before each position, so that a difference of two counts those of a range."""
    return np.concatenate([[0], np.cumsum(flags)])


def _share(part: int | np.integer, whole: int | np.integer) -> float:
    return float(part / whole) if whole else 0.0
