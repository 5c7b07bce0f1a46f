"""A folded key is a hash that is equal for texts that differ only in how they were typed.

It ignores letter case, compatibility forms, spacing, zero-width marks, which digits a number has, NIKHAHIT + SARA AA
typed for SARA AM, and two SARA E typed for SARA AE. Stored text is never folded.

A run of one character counts as one, except that a letter typed exactly twice spells another word: กรม and กรรม.
The loose marks may be typed in any order, and twice. Other marks keep their number, and their order too unless Unicode
says that it means nothing, since the order of Tibetan's subjoined letters or of two accents above can make a word.
"""

from functools import cache

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.runtime.spelling import SARA_AE, SARA_E
from rayal.runtime.weights import KATAKANA, MODIFIER, MULTIPLIER, UPPER
from rayal.text.characters import ALPHABETS_END, character_classes, codes_by_category
from rayal.text.fold_table import BITS, FOLD_VERSION, MARK_BIT, ONE_PART, fold_table
from rayal.text.id_hashes import scramble
from rayal.text.packed import Packed

_FIRST_THAI_MARK, _THAI_MARKS = MARK_BIT | 0x0E31, 30
"""Thai's marks are loose, and so common that each has a bit of its cluster."""
_OTHER_LOOSE_MARKS = (
    *range(0x0EB1, 0x0ECF),  # Lao
    *(0x102D, 0x102E, 0x102F, 0x1030, 0x1031, 0x1032, 0x1036, 0x103B, 0x103C, 0x103D, 0x103E),  # Myanmar
    *range(0x17B6, 0x17D2),  # Khmer, but for its coeng
)
_LOOSE = 256  # a rank from here up is a loose mark's own
_MOST_HELD = 32  # so that sorting takes linear time, whatever the text


def folded_keys(texts: Packed) -> NDArray[np.uint64]:
    keys = np.empty(len(texts), np.uint64)
    marks = np.empty(_MOST_HELD, np.int64)
    _fold(texts.codes, texts.offsets, fold_table(FOLD_VERSION), _ranks(), character_classes(), marks, keys)
    return keys


@cache
def _ranks() -> NDArray[np.uint16]:
    """Return the rank by which a letter's marks are sorted: Unicode's combining class, or a loose mark's own.

    No mark moves past one of rank 0.
    """
    ranks = np.zeros(ALPHABETS_END, np.uint16)
    marks = np.concatenate([codes_by_category()[category] for category in ("Mn", "Mc")])
    ranks[marks] = [unicodedata2.combining(chr(mark)) for mark in marks.tolist()]
    ranks[list(_OTHER_LOOSE_MARKS)] = _LOOSE + np.arange(len(_OTHER_LOOSE_MARKS))
    return ranks


@inner
def _joined(key: np.uint64, cluster: np.uint64) -> np.uint64:
    """Return the key with one more cluster mixed in."""
    return (key ^ key >> np.uint64(29)) * MULTIPLIER + cluster


@inner
def _hold(mark: int, ranks: NDArray[np.uint16], marks: NDArray[np.int64], count: int) -> int:
    """Put a mark in its place among the first `count` of `marks`, and return how many there are now."""
    rank, place = ranks[mark], count
    while rank and place and ranks[marks[place - 1]] > rank:
        place -= 1
    if rank >= _LOOSE and place and marks[place - 1] == mark:
        return count
    for at in range(count, place, -1):
        marks[at] = marks[at - 1]
    marks[place] = mark
    return count + 1


@inner
def _marked(cluster: np.uint64, marks: NDArray[np.int64], count: int) -> np.uint64:
    """Return the cluster with the first `count` of `marks` mixed in."""
    for at in range(count):
        cluster = scramble(cluster) + np.uint64(marks[at])
    return cluster


@inner
def _repeated(
    key: np.uint64, single: np.uint64, double: np.uint64, cluster: np.uint64, classes: NDArray[np.uint8]
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Take in a cluster that equals the last, and return the new `key`, `single` and `double`.

    `single` and `double` are what the key was after the first and the second cluster of a run. A letter's second
    copy counts, and a third puts the key back to `single`. A repeat of anything else changes nothing.
    """
    if key in (single, double):
        return single, single, double
    if cluster >= MARK_BIT or (UPPER <= classes[cluster] <= KATAKANA and classes[cluster] != MODIFIER):
        return _joined(key, cluster), key, _joined(key, cluster)
    return key, single, double


@inner
def _key(
    text: NDArray[np.uint32], table: NDArray[np.int64], ranks: NDArray[np.uint16], classes: NDArray[np.uint8],
    marks: NDArray[np.int64], sorts: bool,
) -> tuple[np.uint64, bool]:  # fmt: skip
    """Return the key, and whether it is finished. Unless it `sorts`, this gives up at a mark that is not Thai.

    A cluster is a base and its marks, and joins the key when the next base comes. Masks stand in for branches on Thai's
    marks, which would be unpredictable.
    """
    count = 0
    key = np.uint64(0)
    cluster = last = single = double = key
    for at in range(len(text)):
        entry = table[text[np.uint64(at)]]
        if (entry ^ SARA_E) | (np.int64(cluster) ^ SARA_E) == 0:  # both are SARA E
            cluster = np.uint64(SARA_AE)
            continue
        while entry:
            part = entry & ONE_PART
            entry >>= BITS
            is_mark = np.uint64(-(part >> 20))  # all ones for a mark, and all zeros for a base
            bit = np.uint64(part - _FIRST_THAI_MARK)
            if count and (not is_mark or count == _MOST_HELD):
                cluster = _marked(cluster, marks, count)
                count = 0
            if is_mark & bit >= _THAI_MARKS:  # a mark that is not Thai
                if not sorts:
                    return key, False
                count = _hold(part ^ MARK_BIT, ranks, marks, count)
                continue
            # Below, `a & is_mark | b & ~is_mark` is `a` for a mark and `b` for a base, without a branch.
            if (cluster ^ last) | is_mark:
                key = key & is_mark | _joined(key, cluster) & ~is_mark
            else:
                key, single, double = _repeated(key, single, double, cluster, classes)
            last = last & is_mark | cluster & ~is_mark
            marked = cluster | np.uint64(MARK_BIT) << (bit & np.uint64(63))
            cluster = marked & is_mark | np.uint64(part) & ~is_mark
    cluster = _marked(cluster, marks, count)
    if cluster == last:
        return _repeated(key, single, double, cluster, classes)[0], True
    return _joined(key, cluster), True


@inner
def _fold(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], table: NDArray[np.int64], ranks: NDArray[np.uint16],
    classes: NDArray[np.uint8], marks: NDArray[np.int64], keys: NDArray[np.uint64],
) -> None:  # fmt: skip
    """Write each text's key. The first try is compiled without the sorting of marks, and so has enough registers."""
    for row in range(len(keys)):
        text = codes[offsets[row] : offsets[row + 1]]
        key, is_finished = _key(text, table, ranks, classes, marks, False)
        keys[row] = scramble(key if is_finished else _key(text, table, ranks, classes, marks, True)[0])
