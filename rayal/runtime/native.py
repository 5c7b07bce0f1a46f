"""Cuts one text in one call of machine code, since for a short text numpy's calls cost far more than the arithmetic.

The code is that of `rayal.models.one_line`. It reads the arrays whose addresses are listed here, calls
nothing, and writes only to its thread's room.
"""

import ctypes
import mmap
import platform
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .respelling import Speller
from .words import Words

SEPARATOR = 0x1F  # the unit separator, which hardly any text holds
MOST_CODE_POINTS = 1 << 15
ROOMS = 20
READING_ENTRIES = 5
"""So many entries of a plan are for respelling and for runs. They are zero if the model does neither."""
_ROOM_BYTES = 32 * (MOST_CODE_POINTS + 34)  # not a multiple of a page, so that the rooms share no set of the cache

CutFunction = Callable[[ctypes.c_void_p, str, int], str | None]


class LineCutter(threading.local):
    """The compiled cuts of one network. `weights` are its table and dense layers, and `words` its one or two sets."""

    def __init__(
        self, function: CutFunction, classes: NDArray[np.uint8], weights: Sequence[NDArray[np.float32]],
        words: Sequence[Words], normalises: bool, speller: Speller | None, holds: NDArray[np.int8],
    ) -> None:  # fmt: skip
        self._rooms = np.empty((ROOMS + 1, _ROOM_BYTES), np.uint8)
        plan = [(self._rooms.ctypes.data + 63 & ~63) + room * _ROOM_BYTES for room in range(ROOMS)]
        plan += [normalises, len(weights[0]), len(words), classes.ctypes.data, *(one.ctypes.data for one in weights)]
        if speller is None:
            plan += [0] * READING_ENTRIES
        else:
            plan += [len(speller.pairs), holds.ctypes.data, *(table.ctypes.data for table in speller)]
        for own in words:
            plan += [int(own.shift), own.sieve.ctypes.data, own.slots.ctypes.data]
        self._plan = np.array(plan, np.int64)
        self._call = function, ctypes.c_void_p(self._plan.ctypes.data), chr(SEPARATOR)

    def tokens(self, text: str) -> list[str] | None:
        """Return the text's tokens, or None if it must go the usual way."""
        function, plan, separator = self._call
        if isinstance(text, str) and len(text) <= MOST_CODE_POINTS and "\0" not in text:
            separated = function(plan, text, len(text))
            return separated.split(separator) if separated else None
        return None


def function_at(address: int) -> CutFunction:
    """Return the kernel at this address as a function. With no types declared, ctypes passes arguments sooner."""
    return ctypes.CFUNCTYPE(ctypes.c_wchar_p)(address)


def loaded(code: NDArray[np.uint8]) -> CutFunction | None:
    """Return a package's machine code as a function, if this is Linux on a processor with AVX2 and it may be run."""
    if not len(code) or (sys.platform, platform.machine(), sys.maxsize) != ("linux", "x86_64", 2**63 - 1):
        return None
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as info:
            flags = next((line for line in info if line.startswith("flags")), "").split()
        if not {"avx2", "fma", "bmi1", "bmi2", "movbe", "abm", "f16c"} <= set(flags):
            return None
        memory = mmap.mmap(-1, len(code), mmap.MAP_PRIVATE)
        memory.write(code.tobytes())
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        if ctypes.CDLL(None).mprotect(
            ctypes.c_void_p(address), ctypes.c_size_t(len(code)), mmap.PROT_READ | mmap.PROT_EXEC
        ):
            return None
    except OSError:
        return None
    function: Any = function_at(address)
    function.memory = memory  # the code lives as long as the function
    return function
