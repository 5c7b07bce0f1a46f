"""The pipeline asks the same few things of every model, and this protocol lists them."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rayal.text.packed import Packed

Arrays = dict[str, NDArray[Any]]
"""Tensors, by the names that they have in the model file."""


class Model(Protocol):
    """A trained model, which gives each gap a logit."""

    @property
    def kind(self) -> str: ...

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        """Return the log-odds of a break after each code point, or minus infinity where none can fall."""

    def arrays(self) -> Arrays:
        """Return everything needed to build the model again. The names are a stored format."""


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """Name the arrays as one part of a larger whole."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> Arrays:
    """Take out the arrays that `prefixed` named, under their own names."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
