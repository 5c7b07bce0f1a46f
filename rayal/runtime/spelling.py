"""A model that normalises sees one spelling of SARA AM and of SARA AE, and a space for a tab or a line end."""

import numpy as np
from numpy.typing import NDArray

SARA_AA, SARA_AM, SARA_E, SARA_AE, NIKHAHIT = 0x0E32, 0x0E33, 0x0E40, 0x0E41, 0x0E4D
FIRST_TONE, LAST_TONE = 0x0E48, 0x0E4B
BLANKS, SPACE = (9, 10, 13), 32

INSIDE_A_PAIR = -30.0
"""This is the logit between two code points that spell one. A label may put a break there, so it is finite."""

_SIGNS = (*map(chr, BLANKS), chr(NIKHAHIT), chr(SARA_E) * 2)


def may_change(text: str) -> bool:
    return any(sign in text for sign in _SIGNS)


def normalised(stream: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.bool_], NDArray[np.bool_]]:
    """Return what the model sees, which positions it keeps, and which gaps lie inside a pair.

    Of a pair, the first code point is dropped and the second stands for both. A tone mark may lie inside a SARA AM.
    The stream must have edges at both its ends.
    """
    before, current, following, after_that = stream[:-3], stream[1:-2], stream[2:-1], stream[3:]
    ae = (before != SARA_E) & (current == SARA_E) & (following == SARA_E) & (after_that != SARA_E)
    am = (current == NIKHAHIT) & (following == SARA_AA)
    toned_am = (current == NIKHAHIT) & (following >= FIRST_TONE) & (following <= LAST_TONE) & (after_that == SARA_AA)
    seen = stream.copy()
    kept = np.ones(len(stream), np.bool_)
    seen[2:-1][ae] = SARA_AE
    seen[2:-1][am] = SARA_AM
    seen[3:][toned_am] = SARA_AM
    for blank in BLANKS:
        seen[stream == blank] = SPACE
    kept[1:-2] = ~(ae | am | toned_am)
    inside = ~kept
    inside[2:-1] |= toned_am
    return seen[kept], kept, inside
