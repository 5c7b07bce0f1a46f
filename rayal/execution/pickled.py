"""Values on their way between the user's program and the private Ray's workers."""

import pickle
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import cloudpickle


class Pickled:
    """A pickled value, which the process in the middle passes on without opening it or importing its modules.

    Arrays travel beside the pickle, so that workers share one read-only copy in Ray's object store.
    """

    def __init__(self, pickled: bytes, arrays: Sequence[Any]) -> None:
        self._pickled, self._arrays = pickled, arrays

    @classmethod
    def of(cls, value: object) -> "Pickled":
        arrays: list[pickle.PickleBuffer] = []
        pickled = cloudpickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        return cls(pickled, [array.raw().toreadonly() for array in arrays])

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self._pickled, buffers=self._arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pickled, (self._pickled, [pickle.PickleBuffer(array) for array in self._arrays])
