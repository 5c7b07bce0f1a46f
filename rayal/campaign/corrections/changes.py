"""This module finds what a revision changed, and which other labels it is likely to change."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rayal.text.characters import character_classes
from rayal.text.sentence import BREAK, UNKNOWN, Sentence

_SLOTS = 1 << 20
_TEMPLATES = 9
_PIECE = 12


def changed_gaps(old: Sentence, new: Sentence) -> list[bool]:
    """Say, for each gap, whether both versions label it and they disagree."""
    return [a != b and UNKNOWN not in (a, b) for a, b in zip(old.gaps, new.gaps, strict=True)]


def changed_stretches(old: Sentence, new: Sentence) -> Iterator[tuple[str, str]]:
    """Yield each stretch between two shared breaks where the versions differ, before and after, as pipe text."""
    shared = [at for at, gaps in enumerate(zip(old.gaps, new.gaps, strict=True), 1) if gaps == (BREAK, BREAK)]
    for start, end in pairwise([0, *shared, len(old.text)]):
        before, after = ("|".join(Sentence(s.text[start:end], s.gaps[start : end - 1]).tokens) for s in (old, new))
        if before != after:
            yield before, after


def chances_of_change(revised: Sequence[tuple[Sentence, Sentence]], others: Sequence[Sentence]) -> NDArray[np.float64]:
    """Return, for each of `others`, the probability that some gap changes, learnt from (old, new) pairs.

    A logistic regression predicts each gap's change from its old label and the old words around it.
    """
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    rows = np.concatenate([_features(old) for old, _ in revised])
    targets = [flag for old, new in revised for flag in changed_gaps(old, new)]
    # Two last rows with no features give the fit both classes, even if no gap changed, and move no weight.
    places = np.repeat(np.arange(len(rows)), _TEMPLATES), rows.ravel()
    gaps = csr_matrix((np.ones(rows.size), places), shape=(len(rows) + 2, _SLOTS))
    used = np.union1d(rows, [0])  # the fit needs a column, even if no sentence has a gap
    regression = LogisticRegression(C=10, fit_intercept=False, solver="liblinear", tol=1e-6, random_state=0)
    weights = np.zeros(_SLOTS)
    weights[used] = regression.fit(gaps[:, used], [*targets, False, True]).coef_[0]
    return np.array([-np.expm1(-np.logaddexp(0, weights[_features(one)].sum(axis=1)).sum()) for one in others])


def _features(sentence: Sentence) -> NDArray[np.int64]:
    """Hash each gap's old label together with each of several views of the words around it."""
    text, classes, rows = sentence.text, character_classes(), []
    spans = sentence.spans
    for (start, end), (_, following_end) in zip(spans, [*spans[1:], (0, 0)], strict=True):
        for at in range(start + 1, min(end + 1, len(text))):
            left, right = (
                text[max(start, at - _PIECE) : at],
                text[at : min(end if at < end else following_end, at + _PIECE)],
            )
            kinds = f"{classes[ord(left[-1])]} {classes[ord(right[0])]}"
            parts = (
                "",
                left,
                right,
                f"{left}|{right}",
                f"{left[-2:]}|{right[:2]}",
                left[-1],
                right[0],
                kinds,
                min(end - start, _PIECE),
            )
            rows.append(
                [zlib.crc32(f"{i}{sentence.gaps[at - 1]}{part}".encode()) % _SLOTS for i, part in enumerate(parts)]
            )
    return np.array(rows, np.int64).reshape(-1, _TEMPLATES)
