"""Writes the runtime's arithmetic as an ONNX graph of standard operators. `runtime/network.py` is its plain twin."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

import rayal
from rayal.packaging import graph_speller
from rayal.packaging.nodes import FLOAT, INT, Graph
from rayal.runtime import spelling
from rayal.runtime.bonds import BOND_AFTER, BOND_BEFORE, CLOSES, OPENS
from rayal.runtime.weights import (
    CLASSES,
    EDGE,
    FLAG_HALF,
    JOINER,
    LEVELS,
    LONGEST,
    MARK,
    MULTIPLIER,
    PADDING,
    PICTOGRAPH,
    RESERVED_ROWS,
    SHAPES,
    WHITE_SPACE,
    WINDOW,
    Weights,
)
from rayal.runtime.words import FACTORS, SEALING_ROUNDS

_OPSET, _IR_VERSION = 18, 8  # the first with BitwiseXor


def build(name: str, version: str, weights: Weights, card: str) -> bytes:
    """Return the graph's file. It takes one text's code points, and says whether a break follows each."""
    op = Graph()
    # One position more than the text is scored, so that an empty text still gives every operator some work.
    codes = op.padded(op("Cast", "code_points", to=INT), PADDING, WINDOW - PADDING, EDGE)
    logits = _logits_as_read(op, weights, codes) if weights.holds.size else _logits_of_gaps(op, weights, codes)
    op("Greater", op("Slice", logits, [0], [-1], [0], name="logits"), np.float32(0), name="breaks")

    types = {"code_points": TensorProto.INT32, "breaks": TensorProto.BOOL, "logits": FLOAT}
    code_points, *results = (helper.make_tensor_value_info(value, kind, ["length"]) for value, kind in types.items())
    model = helper.make_model(
        helper.make_graph(op.nodes, name, [code_points], results, list(op.constants.values())),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="rayal",
        producer_version=rayal.__version__,
        doc_string=card,
    )
    helper.set_model_props(model, {"version": version})
    return model.SerializeToString(deterministic=True)


def _logits_as_read(op: Graph, weights: Weights, codes: str) -> str:
    """Respell the text if it needs it, score it, and hold its runs whole."""
    traits = graph_speller.traits_of(op, weights, codes)
    is_unsettled = graph_speller.may_change(op, traits)
    no_places = codes  # a text that is not respelt has no use for them
    seen, places = op.instead_if(
        is_unsettled, lambda: graph_speller.respelt(op, weights, codes, traits), [(codes, INT), (no_places, INT)]
    )
    scored = _logits_of_gaps(op, weights, seen)

    def given_back() -> list[str]:
        return [_where_allowed(op, weights, codes, graph_speller.given_back(op, scored, places, codes))]

    [logits] = op.instead_if(is_unsettled, given_back, [(scored, FLOAT)])
    return graph_speller.with_runs_whole(op, weights, traits, logits)


def _logits_of_gaps(op: Graph, weights: Weights, codes: str) -> str:
    """Score the codes, first joining the pairs of `spelling.py` if the model does, and forbid what cannot break."""
    if weights.normalises:
        seen, kept, inside = _normalised(op, codes)
        kept, inside = (op.trimmed(mask, PADDING, WINDOW - PADDING - 1) for mask in (kept, inside))
        # A dropped first position counts to -1, which Gather takes for the last. Where then discards it.
        spread = op("Gather", _score(op, weights, seen), op("Sub", op("CumSum", op("Cast", kept, to=INT), 0), 1))
        logits = op("Where", inside, np.float32(spelling.INSIDE_A_PAIR), spread)
    else:
        logits = _score(op, weights, codes)
    return _where_allowed(op, weights, codes, logits)


def _where_allowed(op: Graph, weights: Weights, codes: str, logits: str) -> str:
    """Return the logits, with minus infinity where no break can fall."""
    classes = op.paged(weights.pages, weights.classes, codes)
    masks = _joined(op, op("Mod", classes, CLASSES), op("Equal", codes, EDGE)), _bonded(op, classes)
    joined, bonded = (op.trimmed(mask, PADDING, WINDOW - PADDING - 2) for mask in masks)
    return op("Where", op("Or", bonded, joined), np.float32(-np.inf), logits)


def _normalised(op: Graph, codes: str) -> tuple[str, str, str]:
    """Return what a model that normalises sees, which positions it keeps, and which gaps lie inside a pair."""
    starts_ae, starts_am, starts_toned_am = _pair_starts(op, codes)
    seen = op("Where", _moved_on(op, starts_ae, 1), spelling.SARA_AE, codes)
    seen = op("Where", _moved_on(op, starts_am, 1), spelling.SARA_AM, seen)
    seen = op("Where", _moved_on(op, starts_toned_am, 2), spelling.SARA_AM, seen)
    for blank in spelling.BLANKS:
        seen = op("Where", op("Equal", codes, blank), spelling.SPACE, seen)
    dropped = op("Or", starts_ae, op("Or", starts_am, starts_toned_am))
    kept = op("Not", dropped)
    inside = op("Or", dropped, _moved_on(op, starts_toned_am, 1))
    return op("Compress", seen, kept, axis=0), kept, inside


def _pair_starts(op: Graph, codes: str) -> tuple[str, str, str]:
    """Say where SARA AE is typed as two SARA E, where SARA AM is typed in two parts, and where a tone parts those."""
    runs = op.shifted(op.padded(codes, 1, 2, EDGE), 4)
    e_before, e_current, e_following, e_after_that = (op("Equal", run, spelling.SARA_E) for run in runs)
    starts_ae = op("And", op("And", e_current, e_following), op("Not", op("Or", e_before, e_after_that)))

    _, current, following, after_that = runs
    is_nikhahit = op("Equal", current, spelling.NIKHAHIT)
    starts_am = op("And", is_nikhahit, op("Equal", following, spelling.SARA_AA))

    from_first_tone = op("Greater", following, spelling.FIRST_TONE - 1)
    tone_follows = op("And", from_first_tone, op("Less", following, spelling.LAST_TONE + 1))
    starts_toned_am = op("And", op("And", is_nikhahit, tone_follows), op("Equal", after_that, spelling.SARA_AA))
    return starts_ae, starts_am, starts_toned_am


def _moved_on(op: Graph, mask: str, places: int) -> str:
    """Return the mask with each entry moved so many places towards the end."""
    return op.trimmed(op.padded(mask, places, 0, False), 0, places)


def _score(op: Graph, weights: Weights, codes: str) -> str:
    """Return the logit of each whole window."""
    substrings = _substrings(op, codes)
    classes = op.paged(weights.pages, weights.classes, codes)
    rows = [op("Mod", classes, CLASSES), *_gram_rows(op, codes, weights.gram_rows)]

    def shape_rows(words: Any, first_row: int) -> str:
        return op("Add", _shapes(op, _lengths_of_words(op, substrings, words)), first_row)

    rows.append(shape_rows(weights.words, CLASSES))
    if weights.word_list.size:
        rows.append(shape_rows(weights.word_list, len(weights.table) - SHAPES))
    return _logits(op, weights, rows, op("Equal", codes, EDGE))


def _gram_rows(op: Graph, codes: str, gram_rows: int) -> list[str]:
    """Return the table rows of each position's 1- to 4-grams, as `Network._gram_rows` does.

    Products wrap around in int64 as they do in uint64, for which runtimes have fewer operators.
    """
    before, current, following, after_that = op.shifted(op("Add", op.padded(codes, 1, 2, EDGE), 1), 4)
    gram = op.constant(1)
    rows = []
    for added in (current, following, before, after_that):
        gram = op("Mul", op("Add", gram, added), int(MULTIPLIER) - (1 << 64))
        high = op.high_bits(gram, 32)
        rows.append(op("Add", op.high_bits(op("Mul", high, gram_rows), 32), RESERVED_ROWS))
        if added != after_that:
            gram = op("BitwiseXor", gram, high)
    return rows


def _substrings(op: Graph, codes: str) -> str:
    """Return the hash of every substring that could be a word. Row k has those of k + 1 codes."""
    runs = op.shifted(op("Add", op.padded(codes, 0, LONGEST - 1, EDGE), 1), LONGEST)
    terms = op("Reshape", op("Concat", *runs, axis=0), [LONGEST, -1])
    sums = op("CumSum", op("Mul", terms, FACTORS.view(np.int64)[:, None]), 0)
    mixed = sums
    for _ in range(SEALING_ROUNDS):
        mixed = op("Mul", op("BitwiseXor", mixed, op.high_bits(mixed, 32)), int(MULTIPLIER) - (1 << 64))
    return op("Add", mixed, sums)


def _lengths_of_words(op: Graph, substrings: str, hashes: Any) -> str:
    """Give each substring its length if it is a word, and else 0.

    A hash's top bits lead to the first word that has the same ones, and the few words from there on are compared.
    """
    bits = max(len(hashes).bit_length(), 1)
    starts = np.searchsorted(hashes >> np.uint64(64 - bits), np.arange((1 << bits) + 1, dtype=np.uint64))
    most = max(int(np.diff(starts).max()), 1)
    start = op("Gather", starts.astype(np.int32), op.high_bits(substrings, bits))
    listed = op.constant(np.concatenate([hashes.view(np.int64), np.zeros(most, np.int64)]))
    is_word = op("Equal", op("Gather", listed, start), substrings)
    for step in range(1, most):
        is_word = op("Or", is_word, op("Equal", op("Gather", listed, op("Add", start, np.int32(step))), substrings))
    return op("Mul", op("Cast", is_word, to=FLOAT), np.arange(1, LONGEST + 1, dtype=np.float32)[:, None])


def _shapes(op: Graph, lengths: str) -> str:
    """Give each gap one number for three lengths: of the longest words that end at, start at and span it."""
    zero = np.float32(0)
    ending = op("Max", *(op.trimmed(op.padded(op("Gather", lengths, k), k, 0, zero), 0, k) for k in range(LONGEST)))
    longest = op("ReduceMax", lengths, [0], keepdims=0)
    starting, *earlier = op.shifted(op.padded(longest, LONGEST - 2, 1, zero), LONGEST)[::-1]
    reaching = (op("ThresholdedRelu", length, alpha=float(back)) for back, length in enumerate(earlier, 1))
    shape = op.constant(0)
    for length in (ending, starting, op("Max", *reaching)):
        shape = op("Add", op("Mul", shape, LEVELS), op("Cast", op("Min", length, np.float32(LEVELS - 1)), to=INT))
    return shape


def _logits(op: Graph, weights: Weights, features: list[str], is_edge: str) -> str:
    """Sum each position's table rows, and run the hidden layer over each window. Edges count as zeros."""
    rows = op("Reshape", op("Concat", *features, axis=0), [len(features), -1])
    values = op("Cast", op("Gather", weights.table, rows), to=FLOAT)
    if len(weights.units) > 1:
        steps = op("Cast", op("Gather", weights.steps, rows), to=INT)
        values = op("Mul", values, op("Gather", weights.units[:, None], steps))
    positions = op("Where", op("Unsqueeze", is_edge, [1]), np.float32(0), op("ReduceSum", values, [0], keepdims=0))
    windows = op("Concat", *op.shifted(positions, WINDOW), axis=1)
    units = op("Relu", op("Add", op("MatMul", windows, weights.hidden), weights.hidden_bias))
    return op("Add", op("Reshape", op("MatMul", units, weights.output[:, None]), [-1]), weights.output_bias)


def _bonded(op: Graph, classes: str) -> str:
    """Say where a bond forbids a break, as `bonds.py` describes."""
    current, following = op.shifted(classes, 2)

    def has(side: str, flag: int) -> str:
        return op("Greater", op("BitwiseAnd", side, flag), 0)

    are_unlike = op("Xor", *(op("Equal", op("Mod", side, CLASSES), WHITE_SPACE) for side in (current, following)))
    paired = op("And", op("And", has(current, OPENS), has(following, CLOSES)), op("Not", are_unlike))
    return op("Or", op("Or", has(current, BOND_AFTER), has(following, BOND_BEFORE)), paired)


def _joined(op: Graph, classes: str, is_edge: str) -> str:
    """Say where no break can fall: after the text's end, before a combining mark, or inside an emoji."""
    current, following = op.shifted(classes, 2)
    is_last_or_marked = op("Or", op.trimmed(is_edge, 1, 0), op("Equal", following, MARK))
    return op("Or", is_last_or_marked, op("Or", _in_emoji(op, current, following), _in_flag(op, current, following)))


def _in_emoji(op: Graph, current: str, following: str) -> str:
    """Say which gaps lie beside a joiner that follows a pictograph and its marks, and leads to the next."""
    is_joiner = op("Equal", current, JOINER)
    is_base = op("Not", op("Or", op("Equal", current, MARK), is_joiner))
    follows_pictograph = op("Equal", op.latest(current, is_base), PICTOGRAPH)
    joins_pictograph = op("And", op("Equal", following, PICTOGRAPH), is_joiner)
    return op("And", follows_pictograph, op("Or", op("Equal", following, JOINER), joins_pictograph))


def _in_flag(op: Graph, current: str, following: str) -> str:
    """Say which gaps lie between the halves of a flag, which is after an odd number of halves in a row."""
    is_half = op("Equal", current, FLAG_HALF)
    halves_so_far = op("CumSum", op("Cast", is_half, to=INT), 0)
    halves_in_a_row = op("Sub", halves_so_far, op.latest(halves_so_far, op("Not", is_half)))
    is_open = op("Equal", op("Mod", halves_in_a_row, 2), 1)
    return op("And", is_open, op("Equal", following, FLAG_HALF))
