"""A model's logits become breaks here, and a model becomes a tokenizer."""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import address_of, entry
from rayal.models.kernel.answers import SIGNATURE, answer
from rayal.models.kernel.packed import overrule_texts
from rayal.models.kernel.steps import find_words, fold, overrule
from rayal.models.kernel.tables import reading_tables
from rayal.models.model import Model
from rayal.runtime.native import NativeTokenizer
from rayal.runtime.parts import find_spans
from rayal.runtime.room import Rooms
from rayal.runtime.tables import Tables
from rayal.runtime.tokenizer import Steps, StepwiseTokenizer
from rayal.text.packed import Packed
from rayal.text.rules import Rules

_COMPILED_STEPS = Steps._make(map(entry, (fold, overrule, find_words, find_spans)))


def breaks_of(texts: Packed, logits: NDArray[np.float32], rules: Rules) -> NDArray[np.bool_]:
    """Say after which code points a break falls, once the rules have had their say. None follows a text's end."""
    breaks = logits > 0
    if rules:
        overrule_texts(Rooms(reading_tables()._replace(rules=rules.tables)), texts, breaks)
    return breaks


def native_tokenizer(tables: Tables) -> NativeTokenizer:
    """Return the tokenizer of tables that hold a network."""
    return NativeTokenizer(tables, address_of(answer, SIGNATURE))


def stepwise_tokenizer(tables: Tables, model: Model) -> StepwiseTokenizer:
    """Return the tokenizer of a model that the kernel cannot run."""
    return StepwiseTokenizer(tables, lambda texts: model.logits(Packed.of(texts)), _COMPILED_STEPS)
