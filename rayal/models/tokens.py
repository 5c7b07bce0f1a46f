"""A model's logits become breaks here, and breaks become tokens."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.runtime.native import SEPARATOR
from rayal.runtime.tokenizer import spans_of
from rayal.text.packed import Packed
from rayal.text.rules import Rules


def breaks_of(texts: Packed, logits: NDArray[np.float32], rules: Rules) -> NDArray[np.bool_]:
    """Say after which code points a break falls, once the rules have had their say. None follows a text's end."""
    breaks = logits > 0
    rules.apply(texts, breaks)
    return breaks


def tokens_of(texts: Packed, breaks: NDArray[np.bool_]) -> list[list[str]]:
    """Return each text's tokens. `str.split` makes them several times as fast as slicing does."""
    ranges = pairwise(texts.offsets.tolist())
    if (texts.codes == SEPARATOR).any():
        joined = _string(texts.codes)
        return [[joined[start + a : start + b] for a, b in spans_of(breaks[start:end])] for start, end in ranges]
    codes, offsets = np.empty(2 * len(breaks) + 1, np.uint32), np.zeros(len(texts.offsets), np.int64)
    _separate(texts.codes, texts.offsets, breaks, codes, offsets)
    joined, separator = _string(codes[: offsets[-1]]), chr(SEPARATOR)
    return [joined[start:end].split(separator) if start < end else [] for start, end in pairwise(offsets.tolist())]


def _string(codes: NDArray[np.uint32]) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


@inner
def _separate(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], breaks: NDArray[np.bool_],
    out: NDArray[np.uint32], out_offsets: NDArray[np.int64],
) -> None:  # fmt: skip
    size = 0
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            out[np.uint64(size)], out[np.uint64(size + 1)] = codes[at], SEPARATOR
            size += 1 + breaks[at]
        out_offsets[row + 1] = size
