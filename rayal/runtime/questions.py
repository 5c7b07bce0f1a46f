"""The questions that a tokenizer answers about a text, and what all tokenizers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice, pairwise
from typing import Any

WITH_PARTS, FOLDED, AS_SPANS, OF_MANY = 1, 2, 4, 8
"""A question is a sum of these. Only TOKENS is ever asked of many texts in one call of the kernel."""
TOKENS = 0
SPANS = AS_SPANS
PARTS = AS_SPANS | WITH_PARTS
QUERY_TERMS = FOLDED
INDEX_TERMS = FOLDED | WITH_PARTS

_TEXTS_AT_ONCE = 2048


class Tokenizer(ABC):
    """Cuts texts where a model and its rules say. Any number of threads may call at once."""

    @abstractmethod
    def answer(self, text: str, question: int) -> list[Any]:
        """Return strings or spans, as the question asks."""

    @abstractmethod
    def answers(self, texts: Sequence[str], question: int) -> list[list[Any]]:
        """Return the answer for each text."""

    def segment_many(self, texts: Iterable[str]) -> list[list[str]]:
        if isinstance(texts, str):
            raise TypeError("segment_many takes a list of texts. For one text, call segment.")
        remaining = iter(texts)
        tokens: list[list[str]] = []
        while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
            tokens += self.answers(batch, TOKENS)
        return tokens


def check_texts(texts: Iterable[object]) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"A text must be a str, not {type(text).__name__}.") from None


def spans_along(tokens: list[str]) -> list[tuple[int, int]]:
    """Return where each token lies in the text that they make."""
    return list(pairwise(accumulate(map(len, tokens), initial=0)))
