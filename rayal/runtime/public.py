"""These are the functions that a packaged segmenter offers. The first call reads the weights that lie beside them."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from .network import Network
from .rules import Rules
from .tokenizer import Tokenizer
from .weights import Weights


def segment(text: str) -> list[str]:
    """Return the text's tokens, which concatenate to the text."""
    return _tokenizer().segment(text)


def segment_many(texts: Iterable[str]) -> list[list[str]]:
    """Return each text's tokens. This is quicker than calling `segment` for each."""
    return _tokenizer().segment_many(texts)


def spans(text: str) -> list[tuple[int, int]]:
    """Return each token's start and end, counted in code points, so that the token is `text[start:end]`."""
    return _tokenizer().spans(text)


@cache
def _tokenizer() -> Tokenizer:
    folder = Path(__file__).parent / "data"
    rules = folder / "rules.json"
    network = Network(Weights.read(folder))
    return Tokenizer(network, Rules.from_json(rules.read_text("utf-8")) if rules.exists() else None)
