"""These are the functions that a packaged segmenter offers. The first call reads the weights that lie beside them."""

import base64
import ctypes
import io
import threading
import zlib
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal

import numpy as np

from .bundles import Indexed, for_interpreter
from .library import load_library
from .native import NativeTokenizer
from .network import Network
from .questions import INDEX_TERMS, PARTS, QUERY_TERMS, SPANS, TOKENS, Tokenizer
from .rules import fill_trie
from .tables import FoldTables, RuleTables, Tables, tables_of
from .tokenizer import StepwiseTokenizer
from .weights import Weights

_loading = threading.Lock()


def segment(text: str) -> list[str]:
    """Return the text's tokens, which concatenate to the text."""
    return _tokenizer().answer(text, TOKENS)


def segment_many(texts: Iterable[str]) -> list[list[str]]:
    """Return each text's tokens. This is quicker than calling `segment` for each."""
    return _tokenizer().segment_many(texts)


def spans(text: str) -> list[tuple[int, int]]:
    """Return each token's start and end, counted in code points, so that the token is `text[start:end]`."""
    return _tokenizer().answer(text, SPANS)


def parts(text: str) -> list[tuple[int, int]]:
    """Return each token's span, followed by those of the words inside it."""
    return _tokenizer().answer(text, PARTS)


def index_terms(text: str) -> list[str]:
    """Return the terms under which to index a document: its words, each followed by the words inside it."""
    return _tokenizer().answer(text, INDEX_TERMS)


def query_terms(text: str) -> list[str]:
    """Return the terms that a document must have to match a query: its words, spelt as `index_terms` spells them."""
    return _tokenizer().answer(text, QUERY_TERMS)


def backend() -> Literal["native", "numpy"]:
    """Say whether a compiled library cuts the text here, or numpy, which is many times slower."""
    return "native" if isinstance(_tokenizer(), NativeTokenizer) else "numpy"


@cache
def _tokenizer() -> Tokenizer:
    with _loading:  # or each of the threads that make a first call together would load its own copy
        return _loaded_tokenizer()


@cache
def _loaded_tokenizer() -> Tokenizer:
    tables = _stored_tables()
    library = load_library()
    if library is None:
        fill_trie(for_interpreter(tables.rules))
        return StepwiseTokenizer(tables, Network(tables).logits)
    rules = Indexed(tables.rules)
    library.fill_trie(ctypes.c_void_p(rules.address))
    return NativeTokenizer(tables, ctypes.cast(library.answer, ctypes.c_void_p).value or 0)


def _stored_tables() -> Tables:
    """Read the model's arrays. They are a module, so they go wherever the code does: a zip, or a frozen program."""
    from .data import ARRAYS

    arrays = np.load(io.BytesIO(zlib.decompress(base64.b64decode(ARRAYS))))

    def read(layout: Any) -> Any:
        return layout._make(arrays[name] for name in layout._fields)

    rules = read(RuleTables)
    return tables_of(read(Weights), rules._replace(built_in=int(rules.built_in)), read(FoldTables))
