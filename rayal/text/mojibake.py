"""What a script looks like when its UTF-8 is read in a legacy encoding. Nothing here is particular to one script."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from rayal.text.packed import Packed

_SINGLE_BYTE = ("cp874", "cp1251", "cp1252", "cp1256", "mac_roman")
_MULTI_BYTE = ("gbk", "cp932", "cp949", "cp950")


def telltale_pairs(codes: Iterable[int]) -> list[str]:
    """Return what the first two bytes of these characters become when each is read as a character.

    Those two survive when a reader drops the bytes that it cannot decode, and a whole script shares a few of them.
    """
    starts = {chr(code).encode()[:2] for code in codes if code > 0x7F}
    pairs = {start.decode(encoding, "ignore") for start in starts for encoding in _SINGLE_BYTE}
    return sorted(pair for pair in pairs if len(pair) == 2)


def misread_as_ideographs(texts: Sequence[str], is_native: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say which texts turn largely into native characters when a reading in an East Asian encoding is undone."""
    found, lengths = np.zeros(len(texts), np.bool_), np.array([len(text) for text in texts])
    for encoding in _MULTI_BYTE:
        mended = Packed.of([text.encode(encoding, "ignore").decode(errors="ignore") for text in texts])
        native = np.concatenate([[0], np.cumsum(is_native[mended.codes] & (mended.codes > 0x7FF))])
        found |= 4 * np.diff(native[mended.offsets]) > lengths
    return found
