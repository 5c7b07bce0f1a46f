"""The tokenizer that answers in one call of the compiled kernel, from Python's string to Python's list."""

import ctypes
from collections.abc import Sequence
from typing import Any

from .questions import OF_MANY, TOKENS, Tokenizer, check_texts
from .room import USUAL_CAPACITY, PythonCalls, Rooms
from .tables import Tables
from .weights import PADDING

_LONGEST_USUAL = USUAL_CAPACITY - 2 * PADDING


class NativeTokenizer(Tokenizer):
    """`address` is that of the kernel's `answer`, whether numba has compiled it or a library holds it."""

    def __init__(self, tables: Tables, address: int) -> None:
        functions = (getattr(ctypes.pythonapi, name) for name in PythonCalls._fields)
        python = PythonCalls._make(ctypes.cast(function, ctypes.c_void_p).value for function in functions)
        self._rooms = Rooms(tables, python)
        self._free_rooms = self._rooms.free
        self._kernel = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(address)

    def answer(self, text: str, question: int) -> list[Any]:
        """Answer for one text. The usual case skips `borrow`, whose calls would take a tenth of a short text's time."""
        if not isinstance(text, str) or len(text) > _LONGEST_USUAL:
            check_texts([text])
            return self._ask(text, question, len(text))
        try:
            room = self._free_rooms.pop()
        except IndexError:
            return self._ask(text, question, len(text))
        items = self._kernel(room.pointer, text, question)
        self._free_rooms.append(room)
        return items

    def answers(self, texts: Sequence[str], question: int) -> list[list[Any]]:
        if question != TOKENS:
            return [self.answer(text, question) for text in texts]
        try:
            return self._ask(list(texts), OF_MANY, max(map(len, texts), default=0))
        except TypeError:
            check_texts(texts)
            raise

    def _ask(self, subject: str | list[str], question: int, longest: int) -> list[Any]:
        room = self._rooms.borrow(longest)
        items = self._kernel(room.pointer, subject, question)
        self._rooms.give_back(room)
        return items
