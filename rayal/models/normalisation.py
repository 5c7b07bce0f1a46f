"""A model that normalises sees one spelling of SARA AM and of SARA AE, and a space for a tab or a line end.

NIKHAHIT is dropped where SARA AA follows it, at once or after one tone mark, and that SARA AA is read as SARA AM.
Of exactly two SARA E in a row, the first is dropped and the second is read as SARA AE. Each code point that is left
keeps the gap after it. Stored models depend on all this, so it must never change. The text itself is not touched.
A newly trained model respells the text first, as `runtime/speller.py` describes.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.models.model import Arrays
from rayal.models.respeller import respelt
from rayal.runtime.spelling import (
    BLANKS,
    FIRST_TONE,
    INSIDE_A_PAIR,
    LAST_TONE,
    NIKHAHIT,
    SARA_AA,
    SARA_AE,
    SARA_AM,
    SARA_E,
    SPACE,
)
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import NO_BREAK, Sentence

NORMALISES = "normalises"
"""The model file has a tensor of this name for each model that normalises."""

_TAB, _LINE_FEED, _CARRIAGE_RETURN = BLANKS


def normalised(texts: Packed) -> tuple[Packed, NDArray[np.int64]]:
    """Return the texts as the model sees them, and the indices of the code points that were dropped."""
    dropped = np.empty(len(texts.codes), np.int64)
    if not may_change(texts.codes):
        return texts, dropped[:0]
    codes = np.empty_like(texts.codes)
    offsets = np.zeros_like(texts.offsets)
    count = _normalise(texts.codes, texts.offsets, codes, offsets, dropped)
    return Packed(codes[: offsets[-1]], offsets), dropped[:count]


def as_seen(texts: Packed) -> tuple[Packed, NDArray[np.int64]]:
    """Return the texts as a newly trained model sees them, and the index of the typed gap after each code point."""
    respelt_texts, places = respelt(texts)
    seen, dropped = normalised(respelt_texts)
    return seen, np.delete(places, dropped)


def at_places(typed: NDArray[Any], places: NDArray[np.int64], inside: float) -> NDArray[Any]:
    """Move a value for each typed gap to the gap that a model sees. One inside a typed code point gets `inside`."""
    values = typed[places]
    values[:-1][places[:-1] == places[1:]] = inside
    return values


def normalised_sentences(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Return the labelled sentences that a model which normalises learns from."""
    seen, places = as_seen(Packed.of([sentence.text for sentence in sentences]))
    joined = seen.codes.tobytes().decode("utf-32-le", "surrogatepass")
    gaps = at_places(pack_gaps(sentences), places, NO_BREAK).tobytes()
    ranges = pairwise(seen.offsets.tolist())
    return [Sentence(joined[start:end], gaps[start : max(end - 1, start)]) for start, end in ranges]


def normalises_arrays(normalises: bool) -> Arrays:
    """Return the tensor that says that a model normalises, if it does."""
    return {NORMALISES: np.ones(1, np.uint8)} if normalises else {}


@inner
def may_change(codes: NDArray[np.uint32]) -> bool:
    """Say whether normalising could change the text. The loop has no branch, and most texts pay for nothing else."""
    has_sign = len(codes) > 0 and codes[-1] <= _CARRIAGE_RETURN
    following = codes[1:]
    for at in range(len(following)):
        code = codes[at]
        has_sign |= (code <= _CARRIAGE_RETURN) | (code == NIKHAHIT) | ((code == SARA_E) & (following[at] == SARA_E))
    return has_sign


@inner
def _normalise(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64],
    out: NDArray[np.uint32], out_offsets: NDArray[np.int64], dropped: NDArray[np.int64],
) -> int:  # fmt: skip
    count = 0
    for row in range(len(offsets) - 1):
        text, seen = codes[offsets[row] : offsets[row + 1]], out[out_offsets[row] :]
        if may_change(text):
            count += normalise_text(text, offsets[row], seen, dropped[count:])
        else:
            for at in range(len(text)):
                seen[at] = text[at]
        out_offsets[row + 1] = offsets[row + 1] - count
    return count


@inner
def normalise_text(text: NDArray[np.uint32], start: int, seen: NDArray[np.uint32], dropped: NDArray[np.int64]) -> int:
    """Write the text as it is `seen`, and the places of the code points that are `dropped`. Count those."""
    size = len(text)
    count = 0
    joined = -1  # where the second half of a pair lies
    for at in range(size):
        code = text[at]
        if code == NIKHAHIT and at + 1 < size:
            vowel = at + 1 + (FIRST_TONE <= text[at + 1] <= LAST_TONE)
            is_dropped = vowel < size and text[vowel] == SARA_AA
        else:
            vowel = at + 1
            is_dropped = code == SARA_E and vowel < size and text[vowel] == SARA_E
            is_dropped &= (at == 0 or text[at - 1] != SARA_E) and (at + 2 >= size or text[at + 2] != SARA_E)
        if is_dropped:
            dropped[count] = start + at
            joined = vowel
            count += 1
        elif at == joined:
            seen[at - count] = SARA_AM if code == SARA_AA else SARA_AE
        else:
            is_blank = (code == _TAB) | (code == _LINE_FEED) | (code == _CARRIAGE_RETURN)
            seen[at - count] = SPACE if is_blank else code
    return count


@inner
def spread(
    seen: NDArray[np.float32], codes: NDArray[np.uint32], dropped: NDArray[np.int64], logits: NDArray[np.float32]
) -> None:
    """Give each code point as typed its logit, from those of the text as it was `seen`."""
    start = 0
    for count in range(len(dropped) + 1):
        end = dropped[count] if count < len(dropped) else len(codes)
        source, target = seen[start - count :], logits[start:end]
        for at in range(len(target)):
            target[at] = source[at]
        start = end + 1
    for at in range(len(codes) - 1):  # the model saw two spaces
        if codes[at] == _CARRIAGE_RETURN and codes[at + 1] == _LINE_FEED:
            logits[at] = -np.inf
    for at in dropped:  # no break can fall before a tone mark or a NIKHAHIT, which are combining marks
        logits[at] = -np.inf
        logits[at + (FIRST_TONE <= codes[at + 1] <= LAST_TONE)] = INSIDE_A_PAIR
        if codes[at] == NIKHAHIT and at:
            logits[at - 1] = -np.inf
