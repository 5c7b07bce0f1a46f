"""What every guard is given, and what it must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rayal.messages.advice import Setting
from rayal.settings.selection import Limit, Selecting
from rayal.stats.profile import Profile
from rayal.text.fingerprints import Fingerprints
from rayal.text.folded_keys import folded_keys
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class GuardInputs:
    """What a guard is built from."""

    settings: Selecting
    profile: Profile
    """The lengths and domains of the whole pool."""
    known: Fingerprints
    junk_filter: JunkFilter | None
    """What the scorer learnt of how its training text is written, if there is a scorer."""

    def length_limit(self, setting: Limit, automatic: int) -> int | None:
        """Work out a limit on length. A number always applies, but "auto" only while the guards do."""
        if setting == "auto":
            return automatic if self.settings.is_guarded else None
        return None if setting == "off" else setting


@dataclass(frozen=True)
class Lines:
    """Some lines of the pool, with their ids as two words each."""

    texts: Packed
    ids: NDArray[np.uint64]

    @cached_property
    def folded_keys(self) -> NDArray[np.uint64]:
        """Lines that differ only in how they were typed have the same folded key."""
        return folded_keys(self.texts)


class Guard(ABC):
    """Drops lines from a selection for one reason.

    A guard is sent to the workers and hashed into cache keys, so it must be a dataclass of plain data.
    """

    reason: ClassVar[str]
    """Why it drops a line, as the manifest's `left_out` and the file of dropped rows say it."""
    always: ClassVar[bool] = False
    """Whether it is built even under `--no-guards`, and for a strategy that takes no guards."""
    remedy: ClassVar[Setting | None] = None
    """The setting that turns it off. A guard that has one is warned about when it drops much of the pool."""

    @classmethod
    @abstractmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        """Make the guard for one selection, or return None if it is turned off."""

    @abstractmethod
    def drops(self, lines: Lines) -> Mask:
        """Say which lines to drop. The answer for a line must not depend on the lines beside it."""
