"""Keeps a few examples of what each guard dropped. They have the lowest ids, so are the same for any sharding."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_SHOWN, _CODE_POINTS = 3, 80


@dataclass
class Examples:
    """The starts of a few dropped lines, by their reason and the high word of their id."""

    found: dict[str, dict[int, str]] = field(default_factory=dict)

    def add(self, reason: str, rows: pa.Table, ids: NDArray[np.uint64], dropped: NDArray[np.int64]) -> None:
        """Consider the `dropped` rows of a table. `ids` has the high word of every row's id."""
        lowest, places = np.unique(ids[dropped], return_index=True)
        texts = (rows.column(0)[row].as_py().decode() for row in dropped[places[:_SHOWN]].tolist())
        starts = [text if len(text) <= _CODE_POINTS else text[:_CODE_POINTS] + "…" for text in texts]
        self.merge(Examples({reason: dict(zip(lowest[:_SHOWN].tolist(), starts, strict=True))}))

    def merge(self, other: "Examples") -> None:
        for reason, texts in other.found.items():
            self.found[reason] = dict(sorted((self.found.get(reason, {}) | texts).items())[:_SHOWN])

    def texts(self) -> dict[str, list[str]]:
        """Return the examples of each reason that has any."""
        return {reason: list(texts.values()) for reason, texts in self.found.items() if texts}
