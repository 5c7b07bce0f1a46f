"""The kernels that respell text as `runtime/speller.py` does, and give its logits back to the text as typed."""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.runtime.speller import (
    CODE_BITS,
    CODE_MASK,
    COENG,
    FINALS,
    FIRST_INITIAL,
    FIRST_SUBSCRIPT,
    FIRST_SYLLABLE,
    FIRST_VOWEL,
    INITIALS,
    JOINING_ROUNDS,
    MOST_PIECES,
    NO_FINAL,
    RANK_SHIFT,
    ROW_MASK,
    ROW_SHIFT,
    SUBSCRIPTS,
    SYLLABLES,
    UNSETTLED,
    VOWELS,
)
from rayal.runtime.spelling import INSIDE_A_PAIR
from rayal.text.packed import Packed, decide
from rayal.text.spelling_tables import speller

_KEY_RANK_SHIFT = 50  # a mark's key is its rank, its place in its run, and its code

Tables = tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.int64]]
"""The fields of a `Speller`, each of them flat."""


def respelt(texts: Packed) -> tuple[Packed, NDArray[np.int64]]:
    """Return the respelt texts, and for each of their code points the index of the one whose gap follows it."""
    traits, pieces, pairs = speller()
    surveys = np.empty(len(texts), np.uint32)
    survey_texts(texts.codes, texts.offsets, traits, surveys)
    is_unsettled = surveys & UNSETTLED != 0
    if not is_unsettled.any():
        return texts, np.arange(len(texts.codes))
    tables = traits, pieces.reshape(-1), pairs
    codes, offsets, places = respell_texts(texts.codes, texts.offsets, is_unsettled, tables)
    seen = Packed(codes, offsets)
    unchanged_places = np.arange(len(codes)) - offsets[:-1].repeat(seen.lengths)
    places_in_texts = np.where(is_unsettled.repeat(seen.lengths), places[: len(codes)], unchanged_places)
    return seen, texts.offsets[:-1].repeat(seen.lengths) + places_in_texts


@inner
def survey(text: NDArray[np.uint32], traits: NDArray[np.uint32]) -> np.uint32:
    """Return the union of the text's traits, with UNSETTLED if any marks are out of order. The loop has no branch."""
    union = np.uint32(0)
    last_rank = np.uint32(0)
    for at in range(len(text)):
        trait = traits[text[at]]
        rank = np.uint32(trait >> np.uint32(RANK_SHIFT))
        is_out_of_order = np.uint32(rank - np.uint32(1)) < np.uint32(last_rank - np.uint32(last_rank > 0))
        union = np.uint32(union | trait | np.uint32(UNSETTLED) * is_out_of_order)
        last_rank = rank
    return union


@inner
def survey_texts(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], traits: NDArray[np.uint32], surveys: NDArray[np.uint32]
) -> None:
    for row in range(len(surveys)):
        surveys[row] = survey(codes[offsets[row] : offsets[row + 1]], traits)


@inner
def respell(
    text: NDArray[np.uint32], tables: Tables, out: NDArray[np.uint32], places: NDArray[np.int32],
    keys: NDArray[np.int64],
) -> int:  # fmt: skip
    """Write the new codes and their places, and return how many there are. Each array needs room for every piece."""
    traits, pieces, pairs = tables
    size = _take_apart(text, traits, pieces, out, places)
    for with_subscripts in (False, True):
        _order_marks(out[:size], traits, with_subscripts, keys)
    for _ in range(JOINING_ROUNDS):
        joined_size = _join_pairs(out[:size], places, traits, pairs)
        if joined_size == size:
            break
        size = joined_size
    return size


@inner
def _take_apart(
    text: NDArray[np.uint32], traits: NDArray[np.uint32], pieces: NDArray[np.uint32], out: NDArray[np.uint32],
    places: NDArray[np.int32],
) -> int:  # fmt: skip
    size = 0
    for at in range(len(text)):
        row = np.int64(traits[text[at]]) >> ROW_SHIFT & ROW_MASK
        for column in range(MOST_PIECES if row else 1):
            if row == 0 or pieces[row * MOST_PIECES + column]:
                out[size] = pieces[row * MOST_PIECES + column] if row else text[at]
                places[size] = at
                size += 1
        if size:
            places[size - 1] = at  # what has no piece stays with what is before it
    return size


@inner
def _subscript_rank(codes: NDArray[np.uint32], coeng: int) -> int:
    """Return the rank of the subscript that starts at this place, or 0 if none does."""
    if not 0 <= coeng < len(codes) - 1 or codes[coeng] != COENG:
        return 0
    letter = int(np.int64(codes[coeng + 1])) - FIRST_SUBSCRIPT
    return letter + 1 if 0 <= letter < SUBSCRIPTS else 0


@inner
def _order_marks(
    codes: NDArray[np.uint32], traits: NDArray[np.uint32], with_subscripts: bool, keys: NDArray[np.int64]
) -> None:
    count = 0
    for at in range(len(codes) + 1):
        rank = np.int64(traits[codes[at]]) >> RANK_SHIFT if at < len(codes) else 0
        if with_subscripts:
            rank = _subscript_rank(codes, at) or _subscript_rank(codes, at - 1) or rank
        if rank:
            keys[count] = rank << _KEY_RANK_SHIFT | count << CODE_BITS | codes[at]
            count += 1
            continue
        if count > 1:
            _shell_sort(keys[:count])
            for mark in range(count):
                codes[at - count + mark] = keys[mark] & CODE_MASK
        count = 0


@inner
def _shell_sort(keys: NDArray[np.int64]) -> None:
    """numba's own sort allocates, which a package's kernel cannot."""
    stride = len(keys)
    while stride > 1:
        stride = stride // 3 + 1
        for start in range(stride, len(keys)):
            key, at = keys[start], start
            while at >= stride and keys[at - stride] > key:
                keys[at] = keys[at - stride]
                at -= stride
            keys[at] = key


@inner
def _join_pairs(
    codes: NDArray[np.uint32], places: NDArray[np.int32], traits: NDArray[np.uint32], pairs: NDArray[np.int64]
) -> int:
    """Join pairs in place, and return the new size. Of pairs that overlap, only the first is joined."""
    size, previous, follows_pair = 0, 0, False
    for at in range(len(codes)):
        code = int(np.int64(codes[at]))
        joined = _joined(previous, code, pairs) if traits[code] & UNSETTLED else 0
        if joined and not follows_pair:
            codes[size - 1] = joined
        else:
            codes[size] = code
            size += 1
        places[size - 1] = places[at]
        previous, follows_pair = code, joined != 0
    return size


@inner
def _joined(first: int, second: int, pairs: NDArray[np.int64]) -> int:
    """Return the code that two join into, or 0."""
    initial, vowel = first - FIRST_INITIAL, second - FIRST_VOWEL
    if 0 <= initial < INITIALS and 0 <= vowel < VOWELS:
        return FIRST_SYLLABLE + (initial * VOWELS + vowel) * FINALS
    syllable, final = first - FIRST_SYLLABLE, second - NO_FINAL
    if 0 <= syllable < SYLLABLES and syllable % FINALS == 0 and 0 < final < FINALS:
        return first + final
    key = first << CODE_BITS | second
    low = 0
    high = len(pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        if pairs[middle] >> CODE_BITS < key:
            low = middle + 1
        else:
            high = middle
    return pairs[low] & CODE_MASK if pairs[low] >> CODE_BITS == key else 0


@kernel
def respell_texts(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], is_unsettled: NDArray[np.bool_], tables: Tables
) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.int32]]:
    """Return the new codes and offsets, and each new code's place in its text. Only an unsettled text's are written."""
    room = len(codes)
    longest = 0
    for row in range(len(is_unsettled)):
        if is_unsettled[row]:
            room += (MOST_PIECES - 1) * (offsets[row + 1] - offsets[row])
            longest = max(longest, offsets[row + 1] - offsets[row])
    out = np.empty(room, np.uint32)
    out_offsets = np.zeros(len(offsets), np.int64)
    places = np.empty(room, np.int32)
    keys = np.empty(MOST_PIECES * longest, np.int64)
    for row in range(len(is_unsettled)):
        text = codes[offsets[row] : offsets[row + 1]]
        start = out_offsets[row]
        size = len(text)
        target = out[start:]
        if is_unsettled[row]:
            size = respell(text, tables, target, places[start:], keys)
        else:
            for at in range(size):
                target[at] = text[at]
        out_offsets[row + 1] = start + size
    return out[: out_offsets[-1]], out_offsets, places


@inner
def give_back(
    scored: NDArray[np.float32], places: NDArray[np.int32], text: NDArray[np.uint32], classes: NDArray[np.uint8],
    allowed: NDArray[np.bool_], logits: NDArray[np.float32],
) -> None:  # fmt: skip
    """Write a logit for each code point of a text as typed, from those of its new codes. `allowed` is room."""
    for at in range(len(text)):
        logits[at] = -np.inf
    for at in range(len(scored)):
        logits[places[at]] = scored[at]
    decide(text, classes, allowed)
    for at in range(len(text)):
        if not allowed[at]:
            logits[at] = -np.inf
        elif logits[at] == -np.inf:
            logits[at] = INSIDE_A_PAIR
