"""Cuts one text in one call of a kernel, since for a short text the calls cost more than the arithmetic does."""

from codecs import utf_32_le_decode, utf_32_le_encode

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import kernel
from rayal.models.feedforward.weights import FeedForward, forward_pass
from rayal.models.lexicon import LONGEST, match_words, shapes_of_ends
from rayal.models.normalising import may_change
from rayal.models.tokens import SEPARATOR, separate
from rayal.text.characters import character_classes, tied_classes
from rayal.text.packed import decide

Automaton = tuple[NDArray[np.int64], NDArray[np.int32]]

_LONG = 2000  # code points, from which the usual way is as quick
_BETWEEN = chr(SEPARATOR)


class LineCutter:
    """The cuts of a network that normalises, for texts that need no normalising."""

    def __init__(self, network: FeedForward) -> None:
        automata = tuple(words.automaton for words in (network.lexicon, network.word_list) if words)
        self._arguments = (automata, tied_classes(), character_classes(), *network.aligned_weights)

    def tokens(self, text: str) -> list[str] | None:
        """Return the text's tokens, or None if it must go the usual way."""
        if not 0 < len(text) < _LONG or _BETWEEN in text:
            return None
        cut = _separated(utf_32_le_encode(text, "surrogatepass")[0], *self._arguments)  # type: ignore[arg-type]
        return utf_32_le_decode(cut.data, "surrogatepass")[0].split(_BETWEEN) if len(cut) else None


@kernel
def _separated(
    encoded: bytes, automata: tuple[Automaton, ...], tied: NDArray[np.uint8], classes: NDArray[np.uint8],
    table: NDArray[np.float32], hidden: NDArray[np.float32], hidden_bias: NDArray[np.float32],
    output: NDArray[np.float32], output_bias: NDArray[np.float32],
) -> NDArray[np.uint32]:  # fmt: skip
    codes = np.frombuffer(encoded, np.uint32).copy()
    size, offsets = len(codes), np.zeros(2, np.int64)
    if may_change(codes):
        return codes[:0]
    offsets[1] = size
    flags, shapes = np.empty(size, np.bool_), np.empty((len(automata), size), np.uint16)
    decide(codes, tied, flags)
    for place, (edges, states) in enumerate(automata):
        ends = np.zeros(size + LONGEST, np.uint16)
        match_words(codes, offsets, edges, states, ends)
        shapes_of_ends(ends, shapes[place])
    logits, weights = np.zeros(size, np.float32), (table, hidden, hidden_bias, output, output_bias)
    if len(automata) > 1:
        forward_pass(codes, offsets, flags, (shapes[0], shapes[-1]), classes, logits, *weights)
    else:
        forward_pass(codes, offsets, flags, (shapes[0],), classes, logits, *weights)
    for at in range(size):
        flags[at] = logits[at] > 0
    out, out_offsets = np.empty(2 * size + 1, np.uint32), np.zeros(2, np.int64)
    separate(codes, offsets, flags, out, out_offsets)
    return out[: out_offsets[1]]
