"""These are the functions that a packaged segmenter offers. The first call reads the weights that lie beside them."""

import base64
import io
import zlib
from collections.abc import Iterable
from functools import cache

import numpy as np

from .native import loaded
from .rules import RuleData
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


def parts(text: str) -> list[tuple[int, int]]:
    """Return the spans to index for search: each token's, followed by those of the words inside it."""
    return _tokenizer().parts(text)


@cache
def _tokenizer() -> Tokenizer:
    """The arrays are a module, so they go wherever the code does: into a zip, or into a frozen program."""
    from .data import ARRAYS

    arrays = np.load(io.BytesIO(zlib.decompress(base64.b64decode(ARRAYS))))
    rules = RuleData(*(arrays[name] for name in RuleData._fields)) if "built_in" in arrays else None
    return Tokenizer(Weights(*(arrays[name] for name in Weights._fields)), rules, loaded(arrays["machine_code"]))
