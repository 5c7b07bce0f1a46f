"""A bundle is a named tuple of arrays, whole numbers and other bundles. The kernel is given one by a single address.

That address is of the bundle's index, which has two entries for each leaf: an array's address and its size, or a
number and a zero. The kernel reads every array as flat.
"""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar, get_args, get_type_hints

import numpy as np

Bundle = TypeVar("Bundle", bound=tuple[Any, ...])

ENTRIES_A_LEAF = 2


class Indexed(Generic[Bundle]):
    """A bundle with its index. The kernel may use the address for as long as this lives."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self._index = np.array([_entries_of(leaf) for leaf in leaves(bundle)], np.int64)
        self.address: int = self._index.ctypes.data


def _entries_of(leaf: Any) -> tuple[int, int]:
    if not isinstance(leaf, np.ndarray):
        return int(leaf), 0
    if not leaf.flags.c_contiguous:
        raise ValueError("The kernel reads only contiguous arrays.")
    return leaf.ctypes.data, leaf.size


def leaves(bundle: tuple[Any, ...]) -> Iterator[Any]:
    """Yield the arrays and numbers in the order of the index."""
    for field in bundle:
        if isinstance(field, tuple):
            yield from leaves(field)
        else:
            yield field


def is_bundle(annotation: Any) -> bool:
    return hasattr(annotation, "_fields")


def dtype_in(annotation: Any) -> Any:
    """Return the scalar type that an `NDArray` annotation names."""
    while arguments := get_args(annotation):
        annotation = arguments[-1]
    return annotation


def blank(layout: type[Bundle], size: int = 0) -> Bundle:
    """Return a bundle whose numbers are zero, and whose arrays have this size and are not yet written."""
    fields: list[Any] = []
    for annotation in get_type_hints(layout).values():
        if is_bundle(annotation):
            fields.append(blank(annotation, size))
        elif annotation is int:
            fields.append(0)
        else:
            fields.append(np.empty(size, dtype_in(annotation)))
    return layout(*fields)


def for_interpreter(bundle: Bundle) -> Bundle:
    """Return the bundle with flat memoryviews for arrays, since Python reads those sooner, and as its own numbers."""
    fields: list[Any] = []
    for field in bundle:
        if isinstance(field, tuple):
            fields.append(for_interpreter(field))
        elif isinstance(field, np.ndarray):
            fields.append(field.reshape(-1).data)
        else:
            fields.append(field)
    return type(bundle)(*fields)
