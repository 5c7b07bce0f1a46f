"""The words inside a token, given any logits."""

import numpy as np
import pytest

from rayal.models.kernel.tables import reading_tables
from rayal.models.lexicon import Lexicon
from rayal.runtime.questions import PARTS
from rayal.runtime.tokenizer import StepwiseTokenizer


def parts_of(text, words, logits):
    tables = reading_tables()._replace(known=Lexicon.of(words).word_set)
    tokenizer = StepwiseTokenizer(tables, lambda _texts: np.float32([*logits, -np.inf]))
    return [text[start:end] for start, end in tokenizer.answer(text, PARTS)]


@pytest.mark.parametrize(("logits", "parts"), [([-5, -7], ["ab", "cde"]), ([-7, -5], ["abc", "de"])])
def test_the_logits_settle_a_tie(logits, parts):
    assert parts_of("abcde", ["ab", "abc", "cde", "de"], [-9, *logits, -9]) == ["abcde", *parts]


def test_no_part_ends_where_no_break_can_fall():
    assert parts_of("abcd", ["ab", "cd"], [-9, -np.inf, -9]) == ["abcd"]


@pytest.mark.parametrize(("logit", "parts"), [(-3, ["ab", "xyz"]), (-5, [])])
def test_a_short_word_beside_unknown_letters_needs_a_likely_gap(logit, parts):
    assert parts_of("abxyz", ["ab"], [-9, logit, -9, -9]) == ["abxyz", *parts]


def test_a_part_has_parts_too():
    parts = parts_of("abcdef", ["abcd", "ab", "cd", "ef"], [-9] * 5)
    assert parts == ["abcdef", "abcd", "ab", "cd", "ef"]
