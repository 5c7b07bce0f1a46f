"""Turns a network's logits, and any rules, into tokens."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from .network import Network
from .rules import Rules

_BATCH = 1 << 16  # code points


class Tokenizer:
    """A tokenizer cuts texts where its network and its rules say."""

    def __init__(self, network: Network, rules: Rules | None = None) -> None:
        self._network, self._rules = network, rules

    def breaks(self, texts: list[str]) -> NDArray[np.bool_]:
        """Say whether a break follows each code point of each text. None follows a text's last."""
        breaks = self._network.logits(texts) > 0
        if self._rules is not None:
            for text, end in zip(texts, accumulate(map(len, texts)), strict=True):
                if text:
                    self._rules.apply(text, breaks[end - len(text) : end - 1])
        return breaks

    def spans(self, text: str) -> list[tuple[int, int]]:
        cuts = (self.breaks([_checked(text)]).nonzero()[0] + 1).tolist()
        return list(pairwise([0, *cuts, len(text)])) if text else []

    def segment(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans(text)]

    def segment_many(self, texts: Iterable[str]) -> list[list[str]]:
        if isinstance(texts, str):
            raise TypeError("segment_many takes many texts. For one text, call segment.")
        cut: list[list[str]] = []
        for batch in _batches(texts):
            whole, ends = "".join(batch), np.cumsum([0, *map(len, batch)])
            is_cut = np.concatenate(([False], self.breaks(batch)))
            is_cut[ends] = True
            cuts = is_cut.nonzero()[0]
            tokens = [whole[start:end] for start, end in pairwise(cuts.tolist())]
            cut += (tokens[first:last] for first, last in pairwise(cuts.searchsorted(ends).tolist()))
        return cut


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"A text must be a str, not {type(text).__name__}.")
    return text


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(_checked(text))
        if (size := size + len(text) + 1) >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
