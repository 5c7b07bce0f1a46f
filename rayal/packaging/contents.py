"""What goes into a package of any format, and what comes out."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import rayal
from rayal.runtime.tables import RuleTables, Tables, tables_of
from rayal.runtime.weights import Weights
from rayal.text.term_tables import fold_tables


class Contents(NamedTuple):
    """A model as it is packaged."""

    weights: Weights
    rules: RuleTables
    card: str

    def tables(self) -> Tables:
        return tables_of(self.weights, self.rules, fold_tables())


class Built(NamedTuple):
    """A package's file."""

    name: str
    version: str
    data: bytes


def version_of(pieces: Iterable[bytes]) -> str:
    """Return a version that changes whenever a piece does, so that an installer replaces a package that differs."""
    digest = hashlib.sha256(rayal.__version__.encode())
    for piece in pieces:
        digest.update(piece)
    return f"0+h{digest.hexdigest()[:10]}"
