"""What every strategy is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rayal.models.model import Model
from rayal.selection.guards.base import Guard
from rayal.selection.picker import Pick, Picker, Size
from rayal.settings.selection import Selecting
from rayal.stats.margin import Floats
from rayal.text.packed import Packed
from rayal.text.stretches import Stretch


@dataclass(frozen=True)
class ContextCounts:
    """How often each context occurs in the pool, and which contexts have been paid for."""

    counts: NDArray[np.uint32]
    """A context's count is at its hash, modulo the length of this array."""
    paid: NDArray[np.uint32]
    """The hashes of the contexts that have a label, or soon will."""
    share: float = 1.0
    """The share of the pool that was counted."""


@dataclass(frozen=True)
class StrategyInputs:
    """What a strategy is built from. `model` and `contexts` are None unless its line of the registry asks for them."""

    settings: Selecting
    stream: int
    """A number that differs between the rounds and arms of a campaign, so that each has its own random draws."""
    model: Model | None
    contexts: ContextCounts | None
    bought: Mapping[str, Sequence[Stretch]] = field(default_factory=dict)
    """The stretches that were already bought, by their row's text."""
    guards: tuple[Guard, ...] = ()
    """The guards that the scan applies to every row."""


class Strategy(ABC):
    """Scores every line during the scan, and then picks the batch from the best of them.

    A strategy is sent to the workers and hashed into cache keys, so it must be a dataclass of plain data.
    """

    @classmethod
    @abstractmethod
    def build(cls, inputs: StrategyInputs) -> "Strategy":
        """Make the strategy for one selection."""

    @abstractmethod
    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        """Return each line's base and slope. Its score is `base + length_penalty * slope`, and the lowest is best.

        A line's score must not depend on the lines beside it, or the batch would depend on the sharding.
        """

    def depth(self, n: int) -> int:
        """Return how many candidates to keep for a batch of `n`, with spares to replace near-duplicates."""
        return 2 * n + 200

    def pick(self, picker: Picker, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        """Take the lowest scores, under whichever of the length penalties comes nearest to `mean_length`."""
        return picker.nearest_length(size, penalties, mean_length)
