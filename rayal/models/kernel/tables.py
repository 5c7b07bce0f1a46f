"""The tables that are the same for every model."""

from functools import cache

import numpy as np

from rayal.runtime.bundles import blank
from rayal.runtime.tables import Tables
from rayal.runtime.words import word_set
from rayal.text.characters import bonded_classes
from rayal.text.spelling_tables import speller


@cache
def reading_tables() -> Tables:
    """Return tables that know every code point, but have no network, no words and no rules."""
    no_words = word_set(np.zeros(0, np.uint64))
    classes = np.append(bonded_classes(), np.uint8(0))
    return blank(Tables)._replace(classes=classes, speller=speller(), known=no_words, listed=no_words, others=no_words)
