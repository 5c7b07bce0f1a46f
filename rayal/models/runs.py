"""Learns from labels which runs a model keeps whole, and holds their gaps as `runtime/runs.py` describes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.models.model import Arrays
from rayal.runtime.runs import (
    CAPITAL,
    FREE,
    HELD_LOGIT,
    KINDS,
    MAY_BE_HELD,
    NUMERAL,
    OPEN,
    PASSED_OVER,
    SHUT,
    SMALL,
    UNCASED,
    WORD_JOINER,
    sides_of_gaps,
)
from rayal.runtime.speller import KIND_MASK
from rayal.runtime.spelling import INSIDE_A_PAIR
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence
from rayal.text.spelling_tables import speller

HOLDS = "holds"
"""The model file has a tensor of this name for each model that respells text and keeps runs whole."""

Holds = NDArray[np.int8]

_INSIDE_A_RUN = (
    [(NUMERAL, NUMERAL)],
    [(CAPITAL, SMALL), (SMALL, SMALL)],
    [(CAPITAL, CAPITAL)],
    [(SMALL, CAPITAL)],
)
_BESIDE_A_RUN = (
    [(UNCASED, NUMERAL)],
    [(NUMERAL, UNCASED)],
    [(UNCASED, CAPITAL), (UNCASED, SMALL)],
    [(CAPITAL, UNCASED), (SMALL, UNCASED)],
)
"""Each sort of gap is judged alone, since labels that cut SummerSale may still keep every other word whole."""

_FEWEST_EXCEPTIONS = 3
_SHARE_OF_SLIPS = {SHUT: 0.05, OPEN: 0.2}
"""Up to this share of the labelled gaps may go against a hold.

A network learns too much from a few exceptions: a dozen names that end in a digit teach it to join most numbers to the
word before them.
"""
_ENOUGH_GAPS = 50
"""With fewer labelled gaps of a sort, a model is free there if its base was."""


def holds_of(labels: Sequence[Sentence], base_holds: Holds | None = None) -> Holds:
    """Hold each sort of gap, unless the labels go against that more often than slips would explain."""
    breaks, joins = _counts(labels)
    holds = np.full((KINDS, KINDS), FREE, np.int8)
    holds[WORD_JOINER] = SHUT
    for hold, sorts, exceptions in ((SHUT, _INSIDE_A_RUN, breaks), (OPEN, _BESIDE_A_RUN, joins)):
        for sort in sorts:
            cells = tuple(np.transpose(sort))
            gaps = (breaks + joins)[cells].sum()
            is_free_in_base = base_holds is not None and (base_holds[cells] == FREE).all()
            follows_base = is_free_in_base and gaps < _ENOUGH_GAPS
            if not follows_base and not _is_a_convention(exceptions[cells].sum(), gaps, _SHARE_OF_SLIPS[hold]):
                holds[cells] = hold
    return holds


def _counts(labels: Sequence[Sentence]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Count the labelled gaps that are breaks and those that are not, by the kinds on their two sides."""
    texts = Packed.of([label.text for label in labels])
    before, after = sides_of_gaps(speller().traits[texts.codes])
    sides = (before * KINDS + after).astype(np.int64)
    gaps = np.where(texts.decisions(), pack_gaps(labels), UNKNOWN)[:-1]
    breaks = np.bincount(sides[gaps == BREAK], minlength=KINDS**2)
    joins = np.bincount(sides[gaps == NO_BREAK], minlength=KINDS**2)
    return breaks.reshape(KINDS, KINDS), joins.reshape(KINDS, KINDS)


def _is_a_convention(exceptions: int, gaps: int, share_of_slips: float) -> bool:
    are_too_many = exceptions >= _FEWEST_EXCEPTIONS and exceptions > share_of_slips * gaps
    return are_too_many or exceptions > gaps / 2


def is_held(logits: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Say which logits are those of held gaps."""
    return np.abs(logits) == HELD_LOGIT


def is_learnt(logits: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Say which logits come from a model's weights, and so can be moved by training."""
    return np.isfinite(logits) & ~is_held(logits)


def holds_arrays(holds: Holds | None) -> Arrays:
    """Return the tensor that stores a model's holds, if it has them."""
    return {} if holds is None else {HOLDS: holds}


@inner
def hold_runs(text: NDArray[np.uint32], traits: NDArray[np.uint32], holds: Holds, logits: NDArray[np.float32]) -> None:
    """Change the logits of the held gaps in place. The holds are flat."""
    before = np.uint32(PASSED_OVER)
    for at in range(len(text)):
        kind = np.uint32(traits[text[at]] & KIND_MASK)
        if (before | kind) & MAY_BE_HELD:
            hold = holds[before * KINDS + kind]
            gap = np.uint64(at - 1)
            if hold != FREE and at and logits[gap] != -np.inf and logits[gap] != INSIDE_A_PAIR:
                logits[gap] = HELD_LOGIT * hold
        before = before if kind == PASSED_OVER else kind
