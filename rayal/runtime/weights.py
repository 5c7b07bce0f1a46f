"""These are the arrays of a packaged segmenter, and the numbers that give them their meaning."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

MARK, PICTOGRAPH, JOINER, FLAG_HALF = 5, 13, 14, 15
CLASSES = 16
"""A code point has one of this many classes. Four of them settle where no break can fall."""

PAGE = 256
EDGE = 0x110000
"""This code stands for whatever lies beyond a text's ends."""

WINDOW = 8
PADDING = WINDOW // 2 - 1
"""A gap sees WINDOW positions, so texts lie PADDING empty positions apart."""

LONGEST = 16
LEVELS = 9
SHAPES = LEVELS**3
"""A gap's shape is three lengths of words, each from 0 to LEVELS - 1. No word is longer than LONGEST."""

RESERVED_ROWS = CLASSES + SHAPES
MULTIPLIER = 0x9E3779B97F4A7C15


class Weights(NamedTuple):
    """Each field is stored as a .npy file of the same name."""

    pages: NDArray[np.uint16]
    classes: NDArray[np.uint8]
    """The class of a code is `classes[pages[code // PAGE], code % PAGE]`, less the flags of `ties.py`."""
    words: NDArray[np.uint32]
    """Each column is a known word, as code points plus one, padded with zeros."""
    word_list: NDArray[np.uint32]
    """This has the same form, and no column if the model has no word list."""
    table: NDArray[np.int8] | NDArray[np.float32]
    """It has rows for the classes, the known words' shapes, the hashed n-grams, and any word list's shapes."""
    steps: NDArray[np.uint8]
    units: NDArray[np.float32]
    """Row i of the table counts in `units[steps[i]]`."""
    hidden: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]
    output_bias: NDArray[np.float32]
    normalises: NDArray[np.bool_]
    """This one value says whether the model reads text as `spelling.py` describes."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(*(np.load(folder / f"{name}.npy") for name in cls._fields))

    @property
    def gram_rows(self) -> int:
        """The hashed n-grams share this many rows, which follow the reserved ones."""
        return len(self.table) - RESERVED_ROWS - SHAPES * bool(self.word_list.size)
