"""Rules overrule a model's breaks in production.

`script` and `space` add their breaks first. Then each dictionary word and each match of a pattern is cut as it says.
Where those overlap, the one that starts first wins, then the longer, and then the dictionary word.

This is plain Python over arrays, which the kernel compiles.
"""

import numpy as np
from numpy.typing import NDArray

from .patterns import FLAGS, SCRIPT, find_matches
from .room import Room
from .speller import CODE_BITS
from .tables import RuleTables, paged_entry
from .weights import EDGE, PADDING

BUILT_IN = ("url", "email", "hashtag", "phone", "number", "script", "space")
"""The first five are the patterns, in their order."""
_SCRIPT_RULE = 1 << BUILT_IN.index("script")
_SPACE_RULE = 1 << BUILT_IN.index("space")

HOLDS_NEXT, HOLDS_LAST, SPACED, BLANK, ON_THE_LAST = 1, 2, 4, 8, 16
"""These flags are of a leading vowel, a following one, a digit or a cased letter, white space, and a mark."""

AS_TYPED, AS_FOLDED = range(2)
"""These are the two uses of a dictionary's entry."""
_BITS_A_USE = 32


def apply_rules(room: Room, size: int, use: int) -> None:
    """Change the stream's breaks. If there is a dictionary, the room must hold the respelt letters."""
    rules, text = room.tables.rules, room.text
    kind_pages, kind_table = rules.kind_pages, rules.kinds
    stream, kinds = text.stream, text.kinds
    for at in range(size):
        kinds[at] = paged_entry(kind_pages, kind_table, stream[at])
    _find_word_ends(room, size)
    _add_breaks(room, size)
    find_matches(kinds, size, rules.built_in, room.token.steps, text.match_ends)
    _cut_matches(room, size, use)


def _find_word_ends(room: Room, size: int) -> None:
    """Note the gaps at which a dictionary word may start or end.

    Those are a text's ends and every allowed gap, except beside a vowel that is bound to its consonant, and inside a
    run of digits and cased letters such as `s24`.
    """
    text = room.text
    stream, kinds, allowed, can_end_word = text.stream, text.kinds, text.allowed, text.can_end_word
    for at in range(size - 1):
        before = kinds[at] >> FLAGS
        after = kinds[at + 1] >> FLAGS
        is_bound = (before & HOLDS_NEXT | after & HOLDS_LAST | before & after & SPACED) != 0
        is_at_edge = (stream[at] == EDGE) | (stream[at + 1] == EDGE)
        can_end_word[at] = is_at_edge | (allowed[at] & (not is_bound))


def _add_breaks(room: Room, size: int) -> None:
    """Apply the rules `script` and `space`, which put a break where the script changes, and beside white space."""
    text = room.text
    kinds, allowed, breaks = text.kinds, text.allowed, text.breaks
    parts_scripts = room.tables.rules.built_in & _SCRIPT_RULE != 0
    parts_spaces = room.tables.rules.built_in & _SPACE_RULE != 0
    if not (parts_scripts or parts_spaces):
        return
    script = 0
    for at in range(size - 1):
        before = kinds[at] >> FLAGS
        after = kinds[at + 1] >> FLAGS
        script = script if before & ON_THE_LAST else kinds[at] >> SCRIPT
        next_script = kinds[at + 1] >> SCRIPT
        changes_script = (script != next_script) & (script != 0) & (next_script != 0)
        borders_space = (before ^ after) & BLANK != 0
        breaks[at] |= allowed[at] & (parts_scripts & changes_script | parts_spaces & borders_space)


def _cut_matches(room: Room, size: int, use: int) -> None:
    """Go from left to right, and cut the longest dictionary word or match of a pattern that starts at each place."""
    match_ends, can_end_word = room.text.match_ends, room.text.can_end_word
    has_dictionary = len(room.tables.rules.entry_codes) > 0
    start = PADDING
    while start < size:
        end = match_ends[start]
        entry_end = 0
        if has_dictionary and can_end_word[start - 1]:
            word_end, stored_end = _longest_entry(room, start, use)
            if stored_end and word_end >= end:
                end = word_end
                entry_end = stored_end
        if end:
            _cut_match(room, start, end, entry_end)
        start = max(end, start + 1)


def _cut_match(room: Room, start: int, end: int, entry_end: int) -> None:
    """Put breaks at a match's two ends. Inside, cut it as its dictionary entry says, or else keep it whole.

    `entry_end` is where that entry ends in the dictionary's codes, or 0 for the match of a pattern.
    """
    text = room.text
    allowed, breaks, firsts = text.allowed, text.breaks, text.firsts
    for at in range(start, end - 1):
        breaks[at] = False
        if entry_end and firsts[at + 1] > firsts[at]:
            letters_left = firsts[end] - firsts[at + 1]
            breaks[at] = allowed[at] & room.tables.rules.entry_breaks[entry_end - letters_left - 1]
    breaks[start - 1] |= allowed[start - 1] & text.can_end_word[start - 1]
    breaks[end - 1] |= allowed[end - 1] & text.can_end_word[end - 1]


def _longest_entry(room: Room, start: int, use: int) -> tuple[int, int]:
    """Return where the longest entry from `start` ends in the stream and in the dictionary, or two zeros."""
    trie = room.tables.rules.trie
    letters, firsts, can_end_word = room.text.letters, room.text.firsts, room.text.can_end_word
    word_end = entry_end = state = prefix_hash = 0
    if firsts[start] == firsts[start - 1]:  # this is the second half of a pair
        return word_end, entry_end
    at = start
    letter = firsts[start]
    while letters[letter] != EDGE:
        prefix_hash = _extended(prefix_hash, letters[letter])
        slot = _slot_of(trie, prefix_hash, _key_of(state, letters[letter]))
        if trie[slot] == 0:
            break
        state = slot + 1
        letter += 1
        while firsts[at + 1] < letter:
            at += 1
        stored_end = trie[state] >> _BITS_A_USE * use & (1 << _BITS_A_USE) - 1
        is_match = (stored_end != 0) & (firsts[at + 1] == letter) & can_end_word[at]
        # These products keep the longest match without a branch, which no processor could predict.
        word_end = max(word_end, (at + 1) * is_match)
        entry_end += (stored_end - entry_end) * is_match
    return word_end, entry_end


def fill_trie(rules: RuleTables) -> None:
    """Fill a hash table of the trie's edges. A slot has a key, and then for each use where its entry's codes end."""
    codes, offsets, trie = rules.entry_codes, rules.entry_offsets, rules.trie
    for entry in range(len(offsets) - 1):
        state = prefix_hash = 0
        for at in range(offsets[entry], offsets[entry + 1]):
            prefix_hash = _extended(prefix_hash, codes[at])
            key = _key_of(state, codes[at])
            slot = _slot_of(trie, prefix_hash, key)
            trie[slot] = key
            state = slot + 1
        for use in range(AS_FOLDED + 1):
            if rules.entry_uses[entry] >> use & 1:
                trie[state] |= offsets[entry + 1] << _BITS_A_USE * use


def _extended(prefix_hash: int, code: int) -> int:
    """Return the hash of a prefix with one more letter, which places its edge in the trie's table.

    It depends on the letters alone, so a processor can fetch the next edge before it has read this one.
    """
    return (prefix_hash + code + 1) * 0x5BD1E995 >> 13 & 0x7FFFFFFF


def _slot_of(trie: NDArray[np.int64], prefix_hash: int, key: int) -> int:
    """Return the slot where an edge is, or the empty one where it would go."""
    mask = len(trie) - 2
    slot = prefix_hash & mask
    while trie[slot] != 0 and trie[slot] != key:
        slot = (slot + 2) & mask
    return slot


def _key_of(state: int, code: int) -> int:
    return (state + 1) << CODE_BITS | code
