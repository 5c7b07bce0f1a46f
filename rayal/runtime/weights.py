"""The arrays of a packaged segmenter, and the numbers that give any model's weights their meaning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CLASSES = 16
# Stored models index their weights by these numbers: append, never renumber.
(
    OTHER, WHITE_SPACE, DIGIT, PUNCTUATION, SYMBOL, MARK, UPPER, LOWER, LETTER, MODIFIER, HAN, HIRAGANA, KATAKANA,
    PICTOGRAPH, JOINER, FLAG_HALF,
) = range(16)  # fmt: skip
"""A code point has one of these classes."""

PAGE = 256
CODE_POINTS = 0x110000
EDGE = CODE_POINTS
"""This code stands for whatever lies beyond a text's ends."""

WINDOW = 8
PADDING = WINDOW // 2 - 1
"""A gap sees WINDOW positions, half on each side, so texts lie PADDING empty positions apart."""

GRAMS = 4
EMBEDDING, UNITS = 8, 16
INPUTS = WINDOW * EMBEDDING
"""A position has rows of EMBEDDING weights for its 1- to GRAMS-grams, and a window feeds UNITS hidden units."""

LONGEST = 16
LEVELS = 9
SHAPES = LEVELS**3
"""A gap's shape is three lengths of words, each from 0 to LEVELS - 1. No word is longer than LONGEST."""

RESERVED_ROWS = CLASSES + SHAPES
"""The first rows of a table belong to classes and word shapes. With a word list, the last SHAPES are its words'."""

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""Every hash of code points multiplies by this."""


class Weights(NamedTuple):
    """What a package stores of a model. It has no word, but only the sorted hashes by which `words.py` knows them."""

    pages: NDArray[np.uint16]
    classes: NDArray[np.uint8]
    """The class of a code is `classes[pages[code // PAGE], code % PAGE]`, less the flags of `bonds.py`."""
    words: NDArray[np.uint64]
    word_list: NDArray[np.uint64]
    """This is empty if the network reads no word list."""
    words_sieve: NDArray[np.uint32]
    word_list_sieve: NDArray[np.uint32]
    other_words: NDArray[np.uint64]
    """These serve only to find the parts of tokens."""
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
    holds: NDArray[np.int8]
    """`runs.py` describes this. It is empty for a model that neither holds runs nor respells text."""
    trait_pages: NDArray[np.uint16]
    traits: NDArray[np.uint32]
    pieces: NDArray[np.uint32]
    pairs: NDArray[np.int64]

    @property
    def gram_rows(self) -> int:
        """The hashed n-grams share this many rows, which follow the reserved ones."""
        list_rows = SHAPES if self.word_list.size else 0
        return len(self.table) - RESERVED_ROWS - list_rows
