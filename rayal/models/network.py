"""The feed-forward network's weights, which the kernel runs. This imports no torch.

Each of a position's features picks a row of 8 floats from a table, and the rows are summed. To get a gap's logit, the
sums of the 8 positions around it go through one ReLU layer of 16 units. The table grows with the training text, from
2**14 to 2**22 rows.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rayal.models.kernel.packed import score_texts
from rayal.models.kernel.tables import reading_tables
from rayal.models.lexicon import Lexicon, word_list_arrays, word_list_in
from rayal.models.model import Arrays
from rayal.models.normalisation import NORMALISES, normalises_arrays
from rayal.models.runs import HOLDS, Holds, holds_arrays
from rayal.runtime.room import Rooms
from rayal.runtime.runs import KINDS
from rayal.runtime.tables import NetworkTables, Tables, aligned_copy
from rayal.runtime.weights import EMBEDDING, INPUTS, RESERVED_ROWS, SHAPES, UNITS
from rayal.text.packed import Packed

Parameters = dict[str, NDArray[np.float32]]
"""The network's five arrays, named and ordered as in `FeedForward`."""


@dataclass(frozen=True)
class FeedForward:
    """A position is the sum of its table rows; a gap's logit is one ReLU layer over its window."""

    kind: ClassVar[str] = "feedforward"

    lexicon: Lexicon
    table: NDArray[np.float32]
    hidden: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]
    output_bias: NDArray[np.float32]
    word_list: Lexicon | None = None
    normalises: bool = False
    """Whether it reads text as `rayal.models.normalisation` describes. Training always gives one that does."""
    holds: Holds | None = None
    """Which runs it keeps whole. A model that has them also respells text, and training always gives one."""

    def __post_init__(self) -> None:
        # The kernel checks no bounds, so nothing of another shape may reach it.
        fewest_rows = RESERVED_ROWS + 1 + self._listed_rows
        shapes = {
            "table": (max(self.table.size // EMBEDDING, fewest_rows), EMBEDDING),
            "hidden": (INPUTS, UNITS),
            "hidden_bias": (UNITS,),
            "output": (UNITS,),
            "output_bias": (1,),
        }
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape or array.dtype != np.float32 or not array.flags.c_contiguous:
                raise ValueError(f"{name} must be a contiguous float32 array of shape {shape}")
        if self.holds is not None and (self.holds.shape != (KINDS, KINDS) or self.holds.dtype != np.int8):
            raise ValueError(f"holds must be an int8 array of shape {(KINDS, KINDS)}")

    @property
    def _listed_rows(self) -> int:
        """The rows at the table's end that are for the word list's shapes."""
        return SHAPES if self.word_list else 0

    @property
    def network(self) -> Self:
        return self

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        return score_texts(self._rooms, texts)

    @cached_property
    def tables(self) -> Tables:
        """The network as the kernel reads it, with no rules."""
        layers = map(aligned_copy, (self.table, self.hidden, self.hidden_bias, self.output, self.output_bias))
        holds = np.zeros(0, np.int8) if self.holds is None else np.ascontiguousarray(self.holds)
        tables = reading_tables()._replace(
            respells=int(self.holds is not None),
            network=NetworkTables._make([*layers, holds, int(self.normalises), int(self.word_list is not None)]),
            known=self.lexicon.word_set,
        )
        return tables._replace(listed=self.word_list.word_set) if self.word_list else tables

    @cached_property
    def _rooms(self) -> Rooms:
        return Rooms(self.tables)

    def __getstate__(self) -> dict[str, Any]:
        """The tables stay behind when a model is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def with_words(self, lexicon: Lexicon, word_list: Lexicon | None) -> Self:
        return replace(self, lexicon=lexicon, word_list=word_list)

    def widened(self, table_rows: int, has_list: bool) -> Parameters:
        """Return weights that score as these do, with about so many table rows or more, and rows for a word list.

        An n-gram's row is its hash scaled to the number of rows, so repeating each row keeps every n-gram's value.
        """
        fixed, hashed, listed = np.split(self.table, [RESERVED_ROWS, len(self.table) - self._listed_rows])
        if has_list and not self.word_list:
            listed = np.zeros((SHAPES, EMBEDDING), np.float32)
        repeats = max(round(table_rows / len(self.table)), 1)
        table = np.concatenate([fixed, hashed.repeat(repeats, axis=0), listed])
        dense = ("hidden", "hidden_bias", "output", "output_bias")
        return {"table": table, **{name: getattr(self, name) for name in dense}}

    def arrays(self) -> Arrays:
        return {
            "lexicon": self.lexicon.words,
            "table": self.table,
            "hidden": self.hidden,
            "hidden_bias": self.hidden_bias,
            "output": self.output,
            "output_bias": self.output_bias,
            **word_list_arrays(self.word_list),
            **normalises_arrays(self.normalises),
            **holds_arrays(self.holds),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            lexicon=Lexicon(arrays["lexicon"]),
            table=arrays["table"],
            hidden=arrays["hidden"],
            hidden_bias=arrays["hidden_bias"],
            output=arrays["output"],
            output_bias=arrays["output_bias"],
            word_list=word_list_in(arrays),
            normalises=NORMALISES in arrays,
            holds=arrays.get(HOLDS),
        )
