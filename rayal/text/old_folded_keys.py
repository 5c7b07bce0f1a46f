"""A model of release 0.1.0 knows its sentences by these folded keys, so they must never change.

They merge some different words: marks that are 43 code points apart, marks in any order, and a letter with its double.
"""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.runtime.spelling import SARA_AE, SARA_E
from rayal.runtime.weights import MULTIPLIER
from rayal.text.fold_table import BITS, OLD_FOLD_VERSION, ONE_PART, fold_table
from rayal.text.id_hashes import scramble
from rayal.text.packed import Packed


def old_folded_keys(texts: Packed) -> NDArray[np.uint64]:
    keys = np.empty(len(texts), np.uint64)
    _fold(texts.codes, texts.offsets, fold_table(OLD_FOLD_VERSION), keys)
    return keys


@inner
def _absorb(part: int, key: np.uint64, cluster: np.uint64, last: np.uint64) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Take in one part of a code point, and return the new key, the open cluster and the last finished one.

    A cluster is a base and the *set* of its marks, so their order and doubling are lost. Masks stand in for branches,
    which Thai's marks would make unpredictable.
    """
    is_mark = np.uint64(-(part >> 20))
    stays = is_mark | np.uint64(-np.int64(cluster == last))
    key = key & stays | (key ^ key >> np.uint64(29)) * MULTIPLIER + cluster & ~stays
    marked = cluster | np.uint64(1) << np.uint64(20 + np.uint32(part) % np.uint32(43))
    return key, marked & is_mark | np.uint64(part) & ~is_mark, last & is_mark | cluster & ~is_mark


@inner
def _fold(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], table: NDArray[np.int64], keys: NDArray[np.uint64]
) -> None:
    for row in range(len(keys)):
        key = cluster = last = np.uint64(0)
        for code in codes[offsets[row] : offsets[row + 1]]:
            entry = table[code]
            if (entry ^ SARA_E) | (np.int64(cluster) ^ SARA_E) == 0:
                cluster = np.uint64(SARA_AE)
                continue
            while entry:
                key, cluster, last = _absorb(entry & ONE_PART, key, cluster, last)
                entry >>= BITS
        keys[row] = scramble(_absorb(0, key, cluster, last)[0])
