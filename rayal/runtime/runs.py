"""A model keeps a run of digits or of cased letters whole, and apart from a script such as Thai, as its labels allow.

Its table of `holds` says, for the kinds on the two sides of a gap, whether the gap is held shut or open.
"""

import numpy as np
from numpy.typing import NDArray

from .speller import KIND_MASK
from .spelling import INSIDE_A_PAIR

# Stored models index their holds by these numbers: never renumber.
PLAIN, PASSED_OVER, UNCASED = range(3)
NUMERAL, CAPITAL, SMALL, WORD_JOINER = range(4, 8)
"""A code point has one of these kinds. A mark is passed over: the gap after it has its letter's kind before it."""
KINDS = KIND_MASK + 1
MAY_BE_HELD = 4
"""A text has no gap to hold unless the kind of some code point has this bit."""

SHUT, FREE, OPEN = -1, 0, 1
HELD_LOGIT = -INSIDE_A_PAIR
"""A held gap's logit is this times its hold. A gap that is forbidden, or inside a pair, stays as it is."""


def sides_of_gaps(traits: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Return the kinds before and after each gap between code points that have these traits."""
    kinds = traits & np.uint32(KIND_MASK)
    bases = np.maximum.accumulate(np.arange(len(kinds)) * (kinds != PASSED_OVER))
    return kinds[bases[:-1]], kinds[1:]


def hold_gaps(traits: NDArray[np.uint32], holds: NDArray[np.int8], logits: NDArray[np.float32]) -> None:
    """Change the logits of the held gaps in place."""
    if np.bitwise_or.reduce(traits) & MAY_BE_HELD:
        gaps = logits[:-1]
        gap_holds = holds[sides_of_gaps(traits)]
        is_held = (gap_holds != FREE) & (gaps != -np.inf) & (gaps != INSIDE_A_PAIR)
        gaps[is_held] = HELD_LOGIT * gap_holds[is_held]
