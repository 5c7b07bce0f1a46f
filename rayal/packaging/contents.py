"""What goes into a package of any format, and what comes out."""

import hashlib
from typing import NamedTuple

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


def version_of(data: bytes) -> str:
    """Return a version that changes whenever a package's bytes do, so that an installer replaces one that differs."""
    return f"0+h{hashlib.sha256(data).hexdigest()[:10]}"
