"""The segmenter as a spaCy tokenizer. spaCy finds it under the package's name, so a saved pipeline can be loaded."""

from collections.abc import Callable
from typing import Any, Self

from .public import segment


class SpacyTokenizer:
    """spaCy keeps a single space as a property of the token before it. There is nothing of its own to save."""

    def __init__(self, nlp: Any) -> None:
        self.vocab = nlp.vocab

    def __call__(self, text: str) -> Any:
        from spacy.tokens import Doc

        words: list[str] = []
        spaces: list[bool] = []
        for token in segment(text):
            if token == " " and words and not spaces[-1]:
                spaces[-1] = True
            else:
                words.append(token)
                spaces.append(False)
        return Doc(self.vocab, words=words, spaces=spaces)

    def to_bytes(self, **_: object) -> bytes:
        return b""

    def from_bytes(self, data: bytes, **_: object) -> Self:
        return self

    def to_disk(self, path: object, **_: object) -> None:
        pass

    def from_disk(self, path: object, **_: object) -> Self:
        return self


def create() -> Callable[[Any], SpacyTokenizer]:
    return SpacyTokenizer
