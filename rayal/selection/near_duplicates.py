"""Near-duplicates are texts whose sets of character 5-grams overlap by Jaccard 0.7 or more.

The search is exact. Put all 5-grams in one order: two sets that overlap that much must share
one of the first 30% of each, so only those are indexed. Rare ones go first, to keep the
index's lists short.

Another vowel or tone mark spells another word. In the middle of a short text that spoils five
grams, which is enough to tell the two apart, but at its edge it spoils fewer. So a set that is
made whole, such as that of the excluded texts, looks for this case itself.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.models.simd import prefetch
from rayal.runtime.weights import MARK, MULTIPLIER
from rayal.text.characters import character_classes
from rayal.text.id_hashes import scramble
from rayal.text.packed import Packed

GRAM = 5
_TENTHS = 7  # the least Jaccard similarity of near-duplicates
_COUNTERS = 1 << 22
_LINK = 6
_NEXT, _TAG, _PLACE, _TEXT_END, _TEXT_SIZE, _ROW = range(_LINK)
"""The fields of a link."""
_SHORT = 32  # code points: in a text any longer, five spoilt grams leave a near-duplicate

INDEXED, IN_SET, HAS_LIKE = 1, 2, 4
"""These flag a text that is in the index, one that is in the set now, and one that may have a like in the index."""

Grams = NDArray[np.uint64]
Rarity = NDArray[np.uint8]
"""How often each hashed 5-gram was seen. It decides how quick a search is, and never what it finds."""


def rarity_in(*samples: Packed) -> Rarity:
    """Count the 5-grams of these texts, or of an even share of them if they would crowd the counters."""
    counts = np.zeros(_COUNTERS, np.uint8)
    for texts in samples:
        _count(texts.take(np.arange(0, len(texts), 1 + len(texts.codes) // _COUNTERS)).codes, counts)
    return counts


class SimilarTexts(NamedTuple):
    """A set of some of a list's texts, which can say whether another resembles any of them. Kernels take it as it is.

    A text stays in the index when the set is cleared. If it has no like there, putting it back needs no search.
    """

    rarity: Rarity
    heads: NDArray[np.int32]
    links: NDArray[np.int32]
    """For an indexed gram: the next link, some of its bits, its place in `grams`, and its text's end, size and row."""
    grams: Grams
    used: NDArray[np.int64]
    """How many of the grams and of the links are in use."""
    states: NDArray[np.uint8]
    """The flags of each text of the list."""
    codes: NDArray[np.uint32] = np.zeros(0, np.uint32)
    offsets: NDArray[np.int64] = np.zeros(0, np.int64)
    classes: NDArray[np.uint8] = np.zeros(0, np.uint8)
    """A set that is made whole keeps its texts, and the class of every code point."""

    @classmethod
    def none_of(cls, texts: Packed, rarity: Rarity) -> Self:
        """Return an empty set with room for all the texts. Room that is never used takes no memory."""
        grams = len(texts.codes) + len(texts)
        links = grams * (10 - _TENTHS) // 10 + len(texts) + 2
        return cls(
            rarity=rarity,
            heads=np.zeros(1 << links.bit_length(), np.int32),
            links=np.empty((links, _LINK), np.int32),
            grams=np.empty(grams, np.uint64),
            used=np.array([0, 1]),  # link 0 stands for the end of a list
            states=np.zeros(len(texts), np.uint8),
        )

    @classmethod
    def of(cls, texts: Packed, rarity: Rarity | None = None) -> Self:
        """Return the set of all these texts."""
        similar = cls.none_of(texts, rarity_in(texts) if rarity is None else rarity)
        if len(texts):
            _add_all(similar, texts.codes, texts.offsets, room_for(texts))
        return similar._replace(codes=texts.codes.copy(), offsets=texts.offsets.copy(), classes=character_classes())

    def clear(self) -> None:
        self.states[:] &= INDEXED | HAS_LIKE

    def resembled_by(self, texts: Packed) -> NDArray[np.bool_]:
        """Say which of the texts are near-duplicates of one in the set."""
        resembles = np.empty(len(texts), np.bool_)
        _find_all(self, texts.codes, texts.offsets, room_for(texts), resembles)
        return resembles


def room_for(texts: Packed) -> Grams:
    """Return the room that `put_grams` needs for any one of the texts."""
    return np.empty(2 * texts.lengths.max(initial=1), np.uint64)


@inner
def put_grams(text: NDArray[np.uint32], rarity: Rarity, room: Grams) -> int:
    """Put a text's distinct grams in order at the start of `room`, and count them. A very short text is one gram."""
    size = max(len(text) - GRAM + 1, 1)
    grams = room[:size]
    for start in range(size):
        grams[start] = _hash(text, start)
    for start in range(size):  # the top byte is how common the gram is
        word = grams[start]
        grams[start] = np.uint64(rarity[word & np.uint64(_COUNTERS - 1)]) << np.uint64(56) | word >> np.uint64(8)
    _sort(grams, room[size : 2 * size])
    count = 1
    for at in range(1, size):
        gram = grams[np.uint64(count)] = grams[at]
        count += gram != grams[np.uint64(count - 1)]
    return count


@inner
def index(similar: SimilarTexts, row: int, grams: Grams) -> None:
    """Put a text in the index. Its flags are left to the caller."""
    stored, link = similar.used[0], similar.used[1]
    free_room = similar.grams[stored:]
    for at in range(len(grams)):
        free_room[at] = grams[at]
    for at in range(_indexed(len(grams))):
        slot = _slot_of(similar, grams[at])
        entry = similar.links[link]
        entry[_NEXT] = similar.heads[slot]
        entry[_TAG] = _tag(grams[at])
        entry[_PLACE] = stored + at
        entry[_TEXT_END] = stored + len(grams)
        entry[_TEXT_SIZE] = len(grams)
        entry[_ROW] = row
        similar.heads[slot] = link
        link += 1
    similar.used[0] = stored + len(grams)
    similar.used[1] = link


@inner
def search(similar: SimilarTexts, text: NDArray[np.uint32], room: Grams, count: int) -> int:
    """Flag the likes of a text whose grams are in `room`, and return their flags. One in the set ends the search.

    Each link waits for memory, so the lists of all its grams are followed in step, in the rest of the room.
    """
    grams, lists = room[:count], room[count:]
    open_lists = flags = 0
    for at in range(_indexed(count)):
        open_lists += _follow(similar, similar.heads[_slot_of(similar, grams[at])], at, lists, open_lists)
    while open_lists:
        following = lists[:open_lists]
        open_lists = 0
        for place in following:
            at = int(np.int64(place >> np.uint64(32)))
            entry = similar.links[np.uint32(place)]
            open_lists += _follow(similar, entry[_NEXT], at, lists, open_lists)
            if entry[_TAG] != _tag(grams[at]):
                continue
            is_like = _overlap(grams, at, similar.grams, entry[_PLACE], entry[_TEXT_END], entry[_TEXT_SIZE])
            if is_like and not _has_one_other_mark(similar, entry[_ROW], text):
                similar.states[entry[_ROW]] |= HAS_LIKE
                flags |= similar.states[entry[_ROW]]
                if flags & IN_SET:
                    return flags
    return flags


@inner
def _has_one_other_mark(similar: SimilarTexts, row: int, text: NDArray[np.uint32]) -> bool:
    """Say whether a short text is the one in this row, with one of its marks replaced by another."""
    if len(text) > _SHORT or not len(similar.offsets) or similar.offsets[row + 1] - similar.offsets[row] != len(text):
        return False
    changes = 0
    for at in range(len(text)):
        mine, theirs = text[at], similar.codes[similar.offsets[row] + at]
        if mine != theirs:
            changes += 1 if similar.classes[mine] == MARK and similar.classes[theirs] == MARK else 2
    return changes == 1


@inner
def _follow(similar: SimilarTexts, link: int, at: int, lists: Grams, place: int) -> bool:
    """Note the next link in the list of the gram at `at`, and say whether there is one."""
    prefetch(similar.links, link * _LINK + _PLACE)
    lists[np.uint64(place)] = at << 32 | link
    return link != 0


@inner
def _overlap(grams: Grams, mine: int, store: Grams, theirs: int, end: int, size: int) -> bool:
    """Say whether two texts share enough grams from these places on. From their first shared gram, that counts all."""
    needed = (_TENTHS * (len(grams) + size) + 9 + _TENTHS) // (10 + _TENTHS)
    shared = 0
    while shared < needed <= shared + min(len(grams) - mine, end - theirs):
        my_gram = grams[np.uint64(mine)]
        their_gram = store[np.uint64(theirs)]
        shared += my_gram == their_gram
        mine += my_gram <= their_gram
        theirs += my_gram >= their_gram
    return shared >= needed


@inner
def _hash(codes: NDArray[np.uint32], start: int) -> np.uint64:
    word = np.uint64(1)
    for at in range(start, min(start + GRAM, len(codes))):
        word = (word ^ word >> np.uint64(32)) * MULTIPLIER + np.uint64(codes[np.uint64(at)])
    return scramble(word)


@kernel
def _count(codes: NDArray[np.uint32], counts: Rarity) -> None:
    for start in range(len(codes) - GRAM + 1):
        slot = _hash(codes, start) & np.uint64(_COUNTERS - 1)
        counts[slot] = min(counts[slot] + 1, 255)


@inner
def _sort(grams: Grams, spare: Grams) -> None:
    """Sort by merging, with no branch on the values, which could not be predicted."""
    source, target = grams, spare
    size = len(grams)
    width = 1
    while width < size:
        for first in range(0, size, 2 * width):
            middle = min(first + width, size)
            last = min(first + 2 * width, size)
            left, right = first, middle
            for at in range(first, last):
                a = source[np.uint64(left)]
                b = source[np.uint64(min(right, size - 1))]
                is_left = (left < middle) & ((right >= last) | (a <= b))
                target[np.uint64(at)] = a if is_left else b
                left += is_left
                right += not is_left
        source, target, width = target, source, 2 * width
    for at in range(size):
        grams[at] = source[at]


@inner
def _indexed(size: int) -> int:
    """Return how many of a text's grams are indexed: enough that a near-duplicate must share one of them."""
    return size - (_TENTHS * size + 9) // 10 + 1


@inner
def _slot_of(similar: SimilarTexts, gram: np.uint64) -> np.uint64:
    return gram & np.uint64(len(similar.heads) - 1)


@inner
def _tag(gram: np.uint64) -> np.int32:
    return np.int32(gram >> np.uint64(25) & np.uint64(0x7FFFFFFF))


@inner
def _add_all(similar: SimilarTexts, codes: NDArray[np.uint32], offsets: NDArray[np.int64], room: Grams) -> None:
    for row in range(len(offsets) - 1):
        similar.states[row] = INDEXED | IN_SET | HAS_LIKE
        index(similar, row, room[: put_grams(codes[offsets[row] : offsets[row + 1]], similar.rarity, room)])


@inner
def _find_all(
    similar: SimilarTexts,
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    room: Grams,
    resembles: NDArray[np.bool_],
) -> None:
    for row in range(len(resembles)):
        text = codes[offsets[row] : offsets[row + 1]]
        resembles[row] = search(similar, text, room, put_grams(text, similar.rarity, room)) & IN_SET != 0
