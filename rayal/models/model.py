"""What the pipeline asks of any model."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rayal.text.packed import Packed


class Model(Protocol):
    @property
    def kind(self) -> str: ...

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        """The log-odds of a break after each code point; minus infinity where none can fall."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Everything needed to build the model again."""
