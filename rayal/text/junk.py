"""The junk filter says whether a line is written the way the labelled text is, and the pool around it.

A model is least sure of what it has never seen, so without the filter junk would top every batch.

- A character is *native* if it is in one of the *main scripts*, which are those of the labelled text.
- A *guest* is a kind of character that the pool often mixes with those, such as digits, emoji or Latin letters.
- A *telltale* is a pair of characters that a native letter turns into when its UTF-8 is read in the wrong encoding.
- An *echo* is a character that comes again three places later, as the lead bytes of misread UTF-8 do.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel, read_only
from rayal.runtime.weights import CODE_POINTS, HAN, KATAKANA, MARK, MULTIPLIER, PICTOGRAPH, WHITE_SPACE
from rayal.text.characters import character_classes
from rayal.text.packed import Packed

_MAIN_SCRIPT_SHARE, _LINE_SHARE = 0.2, 0.02  # of the labelled letters, and of the labelled lines
_SLOT_BITS = 18
_SMOOTHING = 10  # keeps one odd pair from condemning a short line
_BLANK, _FOREIGN, _NATIVE, _GUEST, _BROKEN = 0, 1, 2, 3, 4  # a character's role; only _BROKEN has the third bit
_TIMES_SEEN, _TELLTALE = 3, 4  # masks of a slot, the byte that is kept for a hashed character or pair
_TELLTALE_RUN = 5
_FEWEST_LINES = 3  # nothing is learnt from fewer of the pool's lines
_GUEST_SHARE, _PAIR_SHARE = 0.005, 0.0005  # of the pool's lines
_LENIENCE = 1.5  # how far past the limits a line of the pool may be, and still be learnt from

_IN_MAIN_SCRIPTS, _NEW_CHARACTERS, _NEW_PAIRS, _ECHOES, _IS_NOT_PROSE, _IN_MAIN_BUT_FOR_GUESTS = range(6)
"""The columns in which a line is measured. The first four are those of `JunkFilter.limits`."""
_ODDITIES = slice(_NEW_CHARACTERS, _ECHOES + 1)
"""These columns have an upper limit."""


_SINGLE_BYTE = ("cp874", "cp1251", "cp1252", "cp1256", "mac_roman")
_MULTI_BYTE = ("gbk", "cp932", "cp949", "cp950")


@dataclass(frozen=True)
class JunkFilter:
    """Records what the labelled text holds, and how far its own lines stray from that."""

    scripts: NDArray[np.int64]
    seen: NDArray[np.uint8]
    """Whether each hashed character (row 0) and pair of characters (row 1) was seen in 0, 1 or more places."""
    limits: NDArray[np.float64]
    """A line's least share in the main scripts, then its greatest share of new characters, new pairs and echoes."""
    guests: tuple[int, ...] = ()
    """The other kinds of character that the pool often mixes with the main scripts. They count against no line."""
    least_with_guests: float = 0.0
    """A line's least share in the main scripts when guests are counted too. A stored model holds neither of these."""

    def __post_init__(self) -> None:
        if self.seen.shape != (2, 1 << _SLOT_BITS) or self.seen.dtype != np.uint8 or self.limits.shape != (4,):
            raise ValueError("the junk filter's arrays have the wrong shape")

    @classmethod
    def learn(cls, texts: Packed) -> JunkFilter:
        """Return the filter of some labelled text. Its limits lie a little beyond nearly all of that text's lines."""
        scripts = _main_scripts(texts)
        seen = np.zeros((2, 1 << _SLOT_BITS), np.uint8)
        _count(texts.codes, seen)
        # What was seen once would have been new, had its own line been held out.
        shares = cls(scripts, seen, np.zeros(4))._measure(texts, new_below=2)
        least_in_main = np.clip(np.quantile(shares[:, _IN_MAIN_SCRIPTS], 0.02), 0.2, 0.5) if len(scripts) else 0.0
        most_oddities = 1.5 * np.quantile(shares[:, _ODDITIES], 0.99, axis=0) + 0.1
        return cls(scripts, seen, np.array([least_in_main, *most_oddities]))

    def adapted(self, sample: Sequence[str]) -> JunkFilter:
        """Return a filter that also takes for ordinary what is common in a sample of the pool.

        It learns only from lines whose main-script part is sound, so junk cannot become ordinary by being common.
        """
        texts = Packed.of(sample)
        shares = self._measure(texts, new_below=1)
        is_sound = self._are_sound(sample, shares)
        texts = texts.take(np.flatnonzero(is_sound))
        if len(texts) < _FEWEST_LINES:
            return self
        lines = np.zeros((3, 1 << _SLOT_BITS), np.int32)
        _count_lines(texts.codes, texts.offsets, read_only(_kinds()), lines)
        seen = np.maximum(self.seen, lines[:2] >= max(_FEWEST_LINES, _PAIR_SHARE * len(texts)))
        guests = np.flatnonzero(lines[2] >= max(_FEWEST_LINES, _GUEST_SHARE * len(texts)))
        least = min(self.limits[_IN_MAIN_SCRIPTS], np.quantile(shares[is_sound, _IN_MAIN_SCRIPTS], 0.02) / 2)
        return JunkFilter(self.scripts, seen, self.limits, tuple(guests[guests > 0].tolist()), float(least))

    def _are_sound(self, sample: Sequence[str], shares: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Say which lines have some of the main scripts, and write them nearly as the labelled text does."""
        lenient_limits = self.limits[_ODDITIES] * [_LENIENCE, _LENIENCE, 1]
        is_sound = (shares[:, _IN_MAIN_SCRIPTS] > 0) & (shares[:, _IS_NOT_PROSE] == 0)
        is_sound &= (shares[:, _ODDITIES] <= lenient_limits).all(axis=1)
        is_native = self._roles == _NATIVE
        if is_native[ord("一")] or is_native[ord("가")]:  # only then can misread ideographs pass as native
            is_sound &= ~misread_as_ideographs(sample, is_native)
        return is_sound

    def junk(self, texts: Packed) -> NDArray[np.bool_]:
        """Say which texts are in other scripts, are oddly written, or are a bare address or mojibake."""
        shares = self._measure(texts, new_below=1)
        is_foreign = shares[:, _IN_MAIN_BUT_FOR_GUESTS] < self.limits[_IN_MAIN_SCRIPTS]
        is_mostly_guests = shares[:, _IN_MAIN_SCRIPTS] < self.least_with_guests
        is_odd = (shares[:, _ODDITIES] > self.limits[_ODDITIES]).any(axis=1)
        return np.asarray(is_foreign | is_mostly_guests | is_odd | (shares[:, _IS_NOT_PROSE] > 0))

    def _measure(self, texts: Packed, new_below: int) -> NDArray[np.float64]:
        shares = np.empty((len(texts), 6))
        _shares(texts.codes, texts.offsets, read_only(self._roles), read_only(self._slots), new_below, shares)
        return shares

    @cached_property
    def _roles(self) -> NDArray[np.uint8]:
        roles = np.full(CODE_POINTS, _FOREIGN, np.uint8)
        roles[np.isin(_kinds(), self.guests)] = _GUEST
        roles[character_classes() == WHITE_SPACE] = _BLANK
        roles[np.isin(_scripts(), self.scripts)] = _NATIVE
        roles[0x80:0xA0] = roles[0xFFFD] = _BROKEN  # only a wrong decoding leaves these in prose
        return roles

    @cached_property
    def _slots(self) -> NDArray[np.uint8]:
        """This is `seen`, with a flag on each pair that the main scripts turn into as mojibake."""
        slots = self.seen.copy()
        for pair in telltale_pairs(np.flatnonzero(self._roles == _NATIVE).tolist()):
            slots[1, _slot(ord(pair[0]), ord(pair[1]))] |= _TELLTALE
        return slots


def _main_scripts(texts: Packed) -> NDArray[np.int64]:
    """Return the commonest script, any with a good share of the letters, and any in which enough lines are written."""
    scripts = _scripts()[texts.codes]
    letters = np.bincount(scripts[scripts > 0], minlength=1)
    enough = max(min(_MAIN_SCRIPT_SHARE * letters.sum(), letters.max()), 1)
    return np.union1d(np.flatnonzero(letters >= enough), _scripts_of_lines(texts))


def _scripts_of_lines(texts: Packed) -> NDArray[np.int64]:
    """Return the scripts that enough of these lines are mostly written in, as shop names are in Latin letters."""
    scripts = _scripts()[texts.codes].astype(np.int64)
    rows = np.repeat(np.arange(len(texts)), texts.lengths)
    is_letter = scripts > 0
    letters_of_row = np.bincount(rows[is_letter])
    rows_and_scripts, letters = np.unique((rows << 16 | scripts)[is_letter], return_counts=True)
    is_most_of_row = 2 * letters > letters_of_row[rows_and_scripts >> 16]
    lines_of_script = np.bincount(rows_and_scripts[is_most_of_row] & 0xFFFF, minlength=1)
    return np.flatnonzero(lines_of_script >= max(_LINE_SHARE * len(texts), 2))


@cache
def _kinds() -> NDArray[np.int16]:
    """Give each character the kind under which it can be a guest: its script, or else its class. Kind 0 never is."""
    classes = character_classes()
    scripts = _scripts()
    kinds = np.where(scripts > 0, scripts, scripts.max() + 1 + np.minimum(classes, PICTOGRAPH)).astype(np.int16)
    kinds[0xFE0F] = kinds[0x1F3FB:0x1F400] = kinds[0x1F600]  # these modify an emoji
    kinds[0x80:0x100] = 0  # any encoding read as Latin-1 lands here
    return kinds


@cache
def _scripts() -> NDArray[np.int16]:
    """Give each letter and mark a rough script: its block of 128, except in the big alphabets. The rest get 0."""
    classes = character_classes()
    scripts = (1 + (np.arange(CODE_POINTS, dtype=np.int32) >> 7)).astype(np.int16)
    for first, last in ((0x1000, 0x109F), (0x1200, 0x139F), (0xA000, 0xA48F), (0xAC00, 0xD7A3)):
        scripts[first : last + 1] = scripts[first]  # Myanmar, Ethiopic, Yi, Hangul
    scripts[(classes >= HAN) & (classes <= KATAKANA)] = scripts[0x30FC] = scripts[0x4E00]  # Japanese mixes them
    scripts[(classes < MARK) | (classes > KATAKANA)] = 0
    return scripts


@kernel
def _slot(first: int, second: int) -> np.uint64:
    return np.uint64(first << 21 | second) * MULTIPLIER >> np.uint64(64 - _SLOT_BITS)


@kernel
def _count(codes: NDArray[np.uint32], seen: NDArray[np.uint8]) -> None:
    previous = 0
    for code in codes:
        for row, slot in enumerate((_slot(0, int(code)), _slot(previous, int(code)))):
            seen[row, slot] = min(seen[row, slot] + 1, 2)
        previous = int(code)


@kernel
def _count_lines(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], kinds: NDArray[np.int16], lines: NDArray[np.int32]
) -> None:
    """Count the lines that hold each hashed character (row 0), hashed pair (row 1) and kind of character (row 2)."""
    last = np.full(lines.shape, -1, np.int32)
    for line in range(len(offsets) - 1):
        previous = 0
        for code in codes[offsets[line] : offsets[line + 1]]:
            for row, slot in enumerate((_slot(0, int(code)), _slot(previous, int(code)), np.uint64(kinds[code]))):
                lines[row, slot] += last[row, slot] != line
                last[row, slot] = line
            previous = int(code)


@inner
def _shares(
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    roles: NDArray[np.uint8],
    seen: NDArray[np.uint8],
    new_below: int,
    shares: NDArray[np.float64],
) -> None:
    """Measure each line. A character or a pair is new if it was seen fewer than `new_below` times."""
    for row in range(len(shares)):
        text = codes[offsets[row] : offsets[row + 1]]
        visible = native = new_characters = new_pairs = previous = any_role = guests = wide = telltales = 0
        was_native = False
        for code in text:
            role = roles[code]
            is_native = role == _NATIVE
            any_role |= role
            visible += role != _BLANK
            native += is_native
            new_characters += is_native & (seen[0, _slot(0, int(code))] < new_below)
            pair = seen[1, _slot(previous, int(code))]
            new_pairs += is_native & was_native & (pair & _TIMES_SEEN < new_below)
            telltales += pair >= _TELLTALE
            guests += role == _GUEST
            wide += code > 0x7F
            previous = int(code)
            was_native = is_native
        # Mojibake has a telltale pair in every three characters beyond ASCII, or in every two where a byte was dropped.
        is_garbled = telltales > 1 and 10 * telltales >= 3 * wide
        if telltales >= _TELLTALE_RUN and not is_garbled:
            is_garbled = _has_garbled_part(text, seen)
        is_url = visible == len(text) and _starts_as_url(text)
        shares[row, _IN_MAIN_SCRIPTS] = native / max(visible, 1)
        shares[row, _NEW_CHARACTERS] = new_characters / (native + _SMOOTHING)
        shares[row, _NEW_PAIRS] = new_pairs / (native + _SMOOTHING)
        shares[row, _ECHOES] = _echoes(text) / (len(text) + _SMOOTHING)
        shares[row, _IS_NOT_PROSE] = is_url or is_garbled or any_role >= _BROKEN
        shares[row, _IN_MAIN_BUT_FOR_GUESTS] = native / max(visible - guests, 1)


@inner
def _has_garbled_part(text: NDArray[np.uint32], seen: NDArray[np.uint8]) -> bool:
    """Say whether the line has a run of telltale pairs, each within three characters of the last."""
    run = last = 0
    for at in range(1, len(text)):
        if seen[1, _slot(int(text[at - 1]), int(text[at]))] >= _TELLTALE:
            run = run + 1 if at - last <= 3 else 1
            last = at
            if run >= _TELLTALE_RUN:
                return True
    return False


@inner
def _echoes(text: NDArray[np.uint32]) -> int:
    """Count the characters that come again three places later.

    Any script's UTF-8, read a byte at a time, repeats its lead bytes so. In cp874 those are Thai letters, which the
    other measures would let through.
    """
    echoes = 0
    later = text[3:]
    for at in range(len(later)):
        echoes += (later[at] == text[at]) & (text[at + 1] != text[at]) & (text[at] > 0x7F)
    return echoes


@inner
def _starts_as_url(text: NDArray[np.uint32]) -> bool:
    is_url = len(text) > 4 and text[0] == text[1] == text[2] == ord("w") and text[3] == ord(".")
    for at in range(min(len(text) - 2, 8)):
        is_url |= text[at] == ord(":") and text[at + 1] == ord("/") and text[at + 2] == ord("/")
    return is_url


def telltale_pairs(codes: Iterable[int]) -> list[str]:
    """Return what the first two bytes of these characters become when each is read as a character.

    Those two survive when a reader drops the bytes that it cannot decode, and a whole script shares a few of them.
    """
    starts = {chr(code).encode()[:2] for code in codes if code > 0x7F}
    pairs = {start.decode(encoding, "ignore") for start in starts for encoding in _SINGLE_BYTE}
    return sorted(pair for pair in pairs if len(pair) == 2)


def misread_as_ideographs(texts: Sequence[str], is_native: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say which texts turn largely into native characters when a reading in an East Asian encoding is undone."""
    is_misread = np.zeros(len(texts), np.bool_)
    lengths = np.array([len(text) for text in texts])
    for encoding in _MULTI_BYTE:
        mended = Packed.of([text.encode(encoding, "ignore").decode(errors="ignore") for text in texts])
        native = np.concatenate([[0], np.cumsum(is_native[mended.codes] & (mended.codes > 0x7FF))])
        is_misread |= 4 * np.diff(native[mended.offsets]) > lengths
    return is_misread
