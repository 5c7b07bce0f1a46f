"""The part of the ONNX graph that respells text and holds runs whole, as `runtime/speller.py` and `runs.py` do.

Codes and traits come with the graph's padding of edges. Logits are those of the text's positions and of one more.
"""

import itertools

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from rayal.packaging.nodes import INT, Graph
from rayal.runtime import speller
from rayal.runtime.runs import FREE, HELD_LOGIT, KINDS, PASSED_OVER
from rayal.runtime.speller import CODE_BITS, CODE_MASK, FINALS, KIND_MASK, MOST_PIECES, RANK_SHIFT, VOWELS
from rayal.runtime.spelling import INSIDE_A_PAIR
from rayal.runtime.weights import PADDING, WINDOW, Weights

_UNSCORED = WINDOW - PADDING - 1  # edges at the end that have no logit
_SHUT = np.float32(INSIDE_A_PAIR)
_FORBIDDEN = np.float32(-np.inf)


def traits_of(op: Graph, weights: Weights, codes: str) -> str:
    return op.paged(weights.trait_pages, weights.traits.view(np.int32), codes)


def may_change(op: Graph, traits: str) -> str:
    """Return one truth value, which says whether the text needs respelling."""
    before, after = op.shifted(op("Div", traits, 1 << RANK_SHIFT), 2)
    is_out_of_order = op("And", op("Greater", after, 0), op("Less", after, before))
    flags = op("BitwiseAnd", traits, speller.UNSETTLED)
    reasons = op("Concat", flags, op("Cast", is_out_of_order, to=INT), axis=0)
    return op("Cast", op("ReduceMax", reasons, keepdims=0), to=TensorProto.BOOL)


def respelt(op: Graph, weights: Weights, codes: str, traits: str) -> list[str]:
    """Return the new codes, and for each the place of the typed code whose gap follows it."""
    codes, places = _taken_apart(op, weights, codes, traits)
    codes = _in_order(op, codes, _ranks(op, weights, codes))
    codes = _in_order(op, codes, _with_subscripts(op, codes, _ranks(op, weights, codes)))
    slots = _slots_of_pairs(weights.pairs)
    for _ in range(speller.JOINING_ROUNDS):
        joined = _joined(op, weights.pairs, slots, *op.shifted(codes, 2))
        follows_pair, is_pair = op.shifted(op.padded(op("Greater", joined, 0), 1, 0, False), 2)
        is_joined = op("And", is_pair, op("Not", follows_pair))
        codes = op("Where", op.padded(is_joined, 1, 0, False), op.padded(joined, 1, 0, 0), codes)
        is_kept = op("Not", op.padded(is_joined, 0, 1, False))
        codes = op("Compress", codes, is_kept, axis=0)
        places = op("Compress", places, is_kept, axis=0)
    return [codes, places]


def given_back(op: Graph, scored: str, places: str, typed_codes: str) -> str:
    """Return a finite logit for each typed position, from those of the new codes."""
    current, following = op.shifted(op.trimmed(places, PADDING, _UNSCORED - 1), 2)
    is_last = op("Less", current, following)
    targets = op("Sub", op("Compress", current, is_last, axis=0), PADDING)
    finite = op("Where", op("Equal", scored, _FORBIDDEN), _SHUT, scored)
    all_shut = op("Expand", _SHUT, op("Sub", op("Shape", typed_codes), PADDING + _UNSCORED))
    return op("ScatterElements", all_shut, targets, op("Compress", finite, is_last, axis=0))


def with_runs_whole(op: Graph, weights: Weights, traits: str, logits: str) -> str:
    """Return the logits with each held gap shut or open, as `runs.hold_gaps` leaves them."""
    kinds = op("BitwiseAnd", traits, KIND_MASK)
    bases = op.latest(kinds, op("Not", op("Equal", kinds, PASSED_OVER)))
    before = op.trimmed(bases, PADDING, _UNSCORED)
    after = op.trimmed(kinds, PADDING + 1, _UNSCORED - 1)
    sides = op("Add", op("Mul", before, KINDS), after)
    holds = weights.holds.reshape(-1)
    is_fixed = op("Or", op("Equal", logits, _FORBIDDEN), op("Equal", logits, _SHUT))
    is_held = op("And", op("Gather", holds != FREE, sides), op("Not", is_fixed))
    return op("Where", is_held, op("Gather", (HELD_LOGIT * holds).astype(np.float32), sides), logits)


def _taken_apart(op: Graph, weights: Weights, codes: str, traits: str) -> tuple[str, str]:
    """Return the pieces of all the codes, and for each the place of the typed code whose gap follows it."""
    rows = op("BitwiseAnd", op("Div", traits, 1 << speller.ROW_SHIFT), speller.ROW_MASK)
    pieces = op("Cast", op("Gather", weights.pieces.view(np.int32), rows), to=INT)
    is_itself = op("And", op("Unsqueeze", op("Equal", rows, 0), [1]), np.arange(MOST_PIECES) == 0)
    is_piece = op("Reshape", op("Or", is_itself, op("Greater", pieces, 0)), [-1])
    pieces = op("Reshape", op("Where", is_itself, op("Unsqueeze", codes, [1]), pieces), [-1])
    indices = op("Reshape", op("NonZero", is_piece), [-1])
    places = op("Div", indices, MOST_PIECES)
    before_next = op("Sub", op.trimmed(op.padded(places, 0, 1, 0), 1, 0), 1)
    return op("Gather", pieces, indices), op("Max", places, before_next)


def _ranks(op: Graph, weights: Weights, codes: str) -> str:
    return op("Div", traits_of(op, weights, codes), 1 << RANK_SHIFT)


def _is_below(op: Graph, numbers: str, count: int) -> str:
    return op("And", op("Greater", numbers, -1), op("Less", numbers, count))


def _with_subscripts(op: Graph, codes: str, ranks: str) -> str:
    """Return the ranks, with a Khmer coeng and its letter sharing one, so that they move together."""
    current, following = op.shifted(codes, 2)
    letters = op("Sub", following, speller.FIRST_SUBSCRIPT)
    is_subscript = op("And", op("Equal", current, speller.COENG), _is_below(op, letters, speller.SUBSCRIPTS))
    at_coengs = op("Where", is_subscript, op("Add", letters, 1), 0)
    subscript_ranks = op("Add", *op.shifted(op.padded(at_coengs, 1, 1, 0), 2))
    return op("Where", op("Greater", subscript_ranks, 0), subscript_ranks, ranks)


def _in_order(op: Graph, codes: str, ranks: str) -> str:
    """Return the codes with each letter's marks sorted by rank."""
    clusters = op("CumSum", op("Cast", op("Equal", ranks, 0), to=INT), 0)
    return op("Gather", codes, op.sorting_order(op("Add", op("Mul", clusters, 1 << RANK_SHIFT), ranks)))


def _slots_of_pairs(pairs: NDArray[np.int64]) -> NDArray[np.int16]:
    """Return a table in which each pair's number lies at its two codes modulo the size. ONNX has no binary search."""
    keys = pairs >> CODE_BITS
    sizes = itertools.count(len(keys) ** 2 // 16 | 1, 2)
    size = next(size for size in sizes if np.diff(np.sort(keys % size)).all())
    slots = np.zeros(size, np.int16)
    slots[keys % size] = np.arange(len(keys))
    return slots


def _joined(op: Graph, pairs: NDArray[np.int64], slots: NDArray[np.int16], firsts: str, seconds: str) -> str:
    """Return the code that each two join into, or 0."""
    keys = op("Add", op("Mul", firsts, 1 << CODE_BITS), seconds)
    nearest = op("Gather", pairs, op("Cast", op("Gather", slots, op("Mod", keys, len(slots))), to=INT))
    is_listed = op("Equal", op("Div", nearest, 1 << CODE_BITS), keys)
    joined = op("Where", is_listed, op("BitwiseAnd", nearest, CODE_MASK), 0)

    initials = op("Sub", firsts, speller.FIRST_INITIAL)
    vowels = op("Sub", seconds, speller.FIRST_VOWEL)
    takes_vowel = op("And", _is_below(op, initials, speller.INITIALS), _is_below(op, vowels, VOWELS))
    open_syllables = op("Mul", op("Add", op("Mul", initials, VOWELS), vowels), FINALS)
    joined = op("Where", takes_vowel, op("Add", open_syllables, speller.FIRST_SYLLABLE), joined)

    syllables = op("Sub", firsts, speller.FIRST_SYLLABLE)
    finals = op("Sub", seconds, speller.NO_FINAL)
    is_open = op("And", _is_below(op, syllables, speller.SYLLABLES), op("Equal", op("Mod", syllables, FINALS), 0))
    takes_final = op("And", is_open, _is_below(op, op("Sub", finals, 1), FINALS - 1))
    return op("Where", takes_final, op("Add", firsts, finals), joined)
