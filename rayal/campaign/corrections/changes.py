"""What a revision changed, and which other labels it is likely to change."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rayal.text.characters import character_classes
from rayal.text.sentence import BREAK, UNKNOWN, Sentence
from rayal.text.stretches import part_of

_SLOTS = 1 << 20
"""Features are hashed into this many weights."""
_TEMPLATES = 9
"""Each gap has this many features."""
_PIECE = 12
"""A feature sees at most this many code points on each side of its gap."""
_PENALTY = 0.1


def changed_gaps(old: Sentence, new: Sentence) -> list[bool]:
    """Say, for each gap, whether both versions label it and they disagree."""
    return [a != b and UNKNOWN not in (a, b) for a, b in zip(old.gaps, new.gaps, strict=True)]


def changed_stretches(old: Sentence, new: Sentence) -> Iterator[tuple[str, str]]:
    """Yield each stretch between two shared breaks where the versions differ, before and after, as pipe text."""
    shared = [at for at, gaps in enumerate(zip(old.gaps, new.gaps, strict=True), 1) if gaps == (BREAK, BREAK)]
    for start, end in pairwise([0, *shared, len(old.text)]):
        before = "|".join(part_of(old, (start, end)).tokens)
        after = "|".join(part_of(new, (start, end)).tokens)
        if before != after:
            yield before, after


def chances_of_change(revised: Sequence[tuple[Sentence, Sentence]], others: Sequence[Sentence]) -> NDArray[np.float64]:
    """Return, for each of `others`, the probability that some gap changes, learnt from (old, new) pairs.

    A logistic regression predicts each gap's change from its old label and the old words around it.
    """
    rows = np.concatenate([_features(old) for old, _ in revised])
    is_changed = np.array([flag for old, new in revised for flag in changed_gaps(old, new)], np.bool_)
    used, columns = np.unique(rows, return_inverse=True)
    weights = np.zeros(_SLOTS)
    if len(used):
        weights[used] = _fitted_weights(columns.reshape(rows.shape), is_changed)
    return np.array([_chance_of_any(weights[_features(label)].sum(axis=1)) for label in others])


def _chance_of_any(logits: NDArray[np.float64]) -> float:
    """Return the probability that at least one of some independent events happens, given their logits."""
    log_chance_of_none = -np.logaddexp(0, logits).sum()
    return float(-np.expm1(log_chance_of_none))


def _fitted_weights(columns: NDArray[np.int64], is_changed: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return the weight of each feature, given each gap's features. Large weights are penalised."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss_and_gradient(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = weights[columns].sum(axis=1)
        loss = np.sum(np.logaddexp(0, logits) - logits * is_changed) + _PENALTY * np.square(weights).sum() / 2
        errors = np.repeat(expit(logits) - is_changed, _TEMPLATES)
        return float(loss), np.bincount(columns.ravel(), errors) + _PENALTY * weights

    return minimize(loss_and_gradient, np.zeros(columns.max() + 1), jac=True, method="L-BFGS-B").x


def _features(sentence: Sentence) -> NDArray[np.int64]:
    """Return each gap's features: hashes of its old label with each of several views of the words around it."""
    text = sentence.text
    spans = sentence.spans
    rows = []
    for (start, end), (_, next_end) in zip(spans, [*spans[1:], (0, 0)], strict=True):
        for at in range(start + 1, min(end + 1, len(text))):  # the gaps inside the word, and the one after it
            right_end = end if at < end else next_end
            left = text[max(start, at - _PIECE) : at]
            right = text[at : min(right_end, at + _PIECE)]
            views = _views(left, right, word_length=end - start)
            keys = (f"{template}{sentence.gaps[at - 1]}{view}" for template, view in enumerate(views))
            rows.append([zlib.crc32(key.encode()) % _SLOTS for key in keys])
    return np.array(rows, np.int64).reshape(-1, _TEMPLATES)


def _views(left: str, right: str, word_length: int) -> tuple[str, ...]:
    """Return one view for each template, of a gap between these two pieces of words."""
    classes = character_classes()
    return (
        "",
        left,
        right,
        f"{left}|{right}",
        f"{left[-2:]}|{right[:2]}",
        left[-1],
        right[0],
        f"{classes[ord(left[-1])]} {classes[ord(right[0])]}",
        str(min(word_length, _PIECE)),
    )
