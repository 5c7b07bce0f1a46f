"""Turns a network's logits, and any rules, into tokens."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from .native import CutFunction
from .network import Network, codes_of, unbreakable
from .parts import PartFinder
from .rules import RuleData, Ruler
from .weights import Weights

_BATCH = 1 << 16  # code points


class Tokenizer:
    """A tokenizer cuts texts where its network and its rules say."""

    def __init__(self, weights: Weights, rules: RuleData | None = None, function: CutFunction | None = None) -> None:
        self._weights, self._network, self._ruler = weights, Network(weights), rules and Ruler(rules)
        self._cutter = self._network.line_cutter(function) if function and not rules else None

    def breaks(self, texts: list[str], logits: NDArray[np.float32] | None = None) -> NDArray[np.bool_]:
        """Say whether a break follows each code point of each text. None follows a text's last."""
        breaks = (self._network.logits(texts) if logits is None else logits) > 0
        if self._ruler:
            allowed, offsets = ~unbreakable(texts, self._network.classes), np.cumsum([0, *map(len, texts)])
            self._ruler.apply(codes_of("".join(texts)), offsets, allowed, breaks)
        return breaks

    def parts(self, text: str) -> list[tuple[int, int]]:
        logits = self._network.logits([_checked(text)])
        return self._finder.parts(text, spans_of(self.breaks([text], logits)), logits)

    @cached_property
    def _finder(self) -> PartFinder:
        words = self._weights.words, self._weights.word_list, self._weights.other_words
        return PartFinder(set(np.concatenate(words).tolist()), self._network.speller)

    def spans(self, text: str) -> list[tuple[int, int]]:
        if tokens := self._cutter and self._cutter.tokens(text):
            return spans_along(tokens)
        return spans_of(self.breaks([_checked(text)]))

    def segment(self, text: str) -> list[str]:
        tokens = self._cutter and self._cutter.tokens(text)
        return tokens or [text[start:end] for start, end in self.spans(text)]

    def segment_many(self, texts: Iterable[str]) -> list[list[str]]:
        if isinstance(texts, str):
            raise TypeError("segment_many takes many texts. For one text, call segment.")
        if self._cutter:
            return [[] if text == "" else self.segment(text) for text in texts]
        cut: list[list[str]] = []
        for batch in _batches(texts):
            whole, ends = "".join(batch), np.cumsum([0, *map(len, batch)])
            is_cut = np.concatenate(([False], self.breaks(batch)))
            is_cut[ends] = True
            cuts = is_cut.nonzero()[0]
            tokens = [whole[start:end] for start, end in pairwise(cuts.tolist())]
            cut += (tokens[first:last] for first, last in pairwise(cuts.searchsorted(ends).tolist()))
        return cut


def spans_along(tokens: list[str]) -> list[tuple[int, int]]:
    """Return where each token lies in the text that they make."""
    return list(pairwise(accumulate(map(len, tokens), initial=0)))


def spans_of(breaks: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the ranges of one text's tokens."""
    return list(pairwise([0, *(breaks.nonzero()[0] + 1).tolist(), len(breaks)])) if len(breaks) else []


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
