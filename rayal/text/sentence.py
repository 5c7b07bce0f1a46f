"""A sentence and what is known about its gaps."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

NO_BREAK, BREAK, UNKNOWN = 0, 1, 2

MAX_CODE_POINTS = 1_000_000
"""The longest line that rayal reads, labelled or not."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """Text exactly as typed, and one byte for each gap between two of its code points."""

    text: str
    gaps: bytes

    def __post_init__(self) -> None:
        if len(self.gaps) != max(len(self.text) - 1, 0):
            raise ValueError(f"{len(self.text)} code points cannot have {len(self.gaps)} gaps")

    @classmethod
    def from_tokens(cls, tokens: Iterable[str]) -> Sentence:
        kept = [token for token in tokens if token]
        return cls("".join(kept), b"\1".join(bytes(len(token) - 1) for token in kept))

    @property
    def is_partial(self) -> bool:
        return UNKNOWN in self.gaps

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The stretches between known breaks, as half-open ranges of code points."""
        if not self.text:
            return []
        cuts = [index for index, gap in enumerate(self.gaps, 1) if gap == BREAK]
        return list(pairwise([0, *cuts, len(self.text)]))

    @property
    def tokens(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]
