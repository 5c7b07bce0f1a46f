"""The guards against known texts and their copies, fragments, the longest lines, and junk."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rayal.messages.advice import Setting
from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask
from rayal.text.fingerprints import Fingerprints, among
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed

_LONGEST_FLOOR = 10


@dataclass(frozen=True)
class Known(Guard):
    """Drops a line that is already labelled, held out or excluded."""

    reason = "known"
    always = True

    ids: NDArray[np.uint64]

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        return cls(inputs.known.ids)

    def drops(self, lines: Lines) -> Mask:
        return among(lines.ids[:, 0], self.ids)


@dataclass(frozen=True)
class CopyOfKnown(Guard):
    """Drops a line with the folded key of a known text. The exclusions decide which texts' keys count."""

    reason = "copy_of_known"
    always = True

    known: Fingerprints

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        known = inputs.known
        return cls(known.keys_only()) if len(known.keys) or len(known.old_keys) else None

    def drops(self, lines: Lines) -> Mask:
        return self.known.copied_by(lines.texts, lines.folded_keys)


@dataclass(frozen=True)
class TooShort(Guard):
    """Drops a line with fewer code points than the limit. By default only a short line that is also rare goes."""

    reason = "too_short"
    remedy = Setting("min_length", "off")
    always = True

    limit: int

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        automatic = min(_LONGEST_FLOOR, inputs.profile.quantile(0.5) // 3, inputs.profile.quantile(0.02))
        limit = inputs.length_limit(inputs.settings.min_length, automatic)
        return None if limit is None else cls(limit)

    def drops(self, lines: Lines) -> Mask:
        return lines.texts.lengths < self.limit


@dataclass(frozen=True)
class TooLong(Guard):
    """Drops a line with more code points than the limit, which by default is the pool's 99.5th percentile."""

    reason = "too_long"
    remedy = Setting("max_length", "off")
    always = True

    limit: int

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        if inputs.settings.partial and inputs.settings.max_length == "auto":  # a stretch costs the same in any row
            return None
        limit = inputs.length_limit(inputs.settings.max_length, inputs.profile.quantile(0.995))
        return None if limit is None else cls(limit)

    def drops(self, lines: Lines) -> Mask:
        return lines.texts.lengths > self.limit


@dataclass(frozen=True)
class Junk(Guard):
    """Drops a line that is not written the way the scorer's training text and the rest of the pool are."""

    reason = "junk"
    remedy = Setting("junk_filter", False)

    filter: JunkFilter

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        if not inputs.junk_filter or not inputs.settings.junk_filter:
            return None
        sample = inputs.profile.sample
        is_known = among(np.array([line.id for line in sample], np.uint64), inputs.known.ids)
        keys = np.array([line.folded_key for line in sample], np.uint64)
        is_known |= inputs.known.copied_by(Packed.of([line.start for line in sample]), keys)
        return cls(inputs.junk_filter.adapted([sample[row].start for row in np.flatnonzero(~is_known)]))

    def drops(self, lines: Lines) -> Mask:
        return self.filter.junk(lines.texts)
