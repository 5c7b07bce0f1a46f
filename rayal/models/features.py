"""The features of a position, defined once for training and for scoring."""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.models.lexicon import SHAPES
from rayal.text.characters import CLASSES, CODE_POINTS, character_classes
from rayal.text.packed import Packed

FEATURES = 6
"""Table rows a position: its class, the 1-, 2-, 3- and 4-gram around it, and the known words around it."""

RESERVED_ROWS = CLASSES + SHAPES
"""The first rows of a table belong to classes and word shapes. Hashed n-grams share the rest."""

WINDOW = 8
"""Positions that a gap sees: four on each side."""

MARGIN = WINDOW // 2 - 1
"""Empty positions that a window needs beyond each end of a text."""

_EDGE = CODE_POINTS  # stands for whatever lies beyond a text's ends
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def feature_rows(texts: Packed, shapes: NDArray[np.uint16], table_rows: int) -> NDArray[np.uint32]:
    """The table rows of every position, shaped (positions, FEATURES)."""
    rows = np.empty((len(texts.codes), FEATURES), np.uint32)
    _all_rows(texts.codes, texts.offsets, shapes, character_classes(), table_rows, rows)
    return rows


@kernel
def _extend(gram: np.uint64, code: int) -> np.uint64:
    return ((gram ^ gram >> np.uint64(32)) + np.uint64(code + 1)) * _MULTIPLIER


@kernel
def _row(gram: np.uint64, table_rows: int) -> np.uint64:
    shared = np.uint64(table_rows - RESERVED_ROWS)
    return np.uint64(RESERVED_ROWS) + ((gram >> np.uint64(32)) * shared >> np.uint64(32))


@inner
def text_rows(
    text: NDArray[np.uint32],
    shapes: NDArray[np.uint16],
    classes: NDArray[np.uint8],
    table_rows: int,
    rows: NDArray[np.uint32],
) -> None:
    """Fill `rows` for one text. The n-grams of position i are i, i..i+1, i-1..i+1 and i-1..i+2."""
    size = len(text)
    before = _EDGE
    for at in range(size):
        code = int(text[at])
        one = _extend(np.uint64(1), code)
        two = _extend(one, int(text[np.uint64(at + 1)]) if at + 1 < size else _EDGE)
        three = _extend(two, before)
        four = _extend(three, int(text[np.uint64(at + 2)]) if at + 2 < size else _EDGE)
        rows[at, 0] = classes[text[at]]
        rows[at, 1] = _row(one, table_rows)
        rows[at, 2] = _row(two, table_rows)
        rows[at, 3] = _row(three, table_rows)
        rows[at, 4] = _row(four, table_rows)
        rows[at, 5] = CLASSES + shapes[at]
        before = code


@inner
def _all_rows(
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    shapes: NDArray[np.uint16],
    classes: NDArray[np.uint8],
    table_rows: int,
    rows: NDArray[np.uint32],
) -> None:
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        text_rows(codes[start:end], shapes[start:end], classes, table_rows, rows[start:end])
