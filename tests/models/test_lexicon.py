import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rayal.models.lexicon import WORTH_A_TABLE, Lexicon
from rayal.text.packed import Packed


@pytest.mark.parametrize("filler", ["", "x" * WORTH_A_TABLE], ids=["automaton", "table"])
@given(st.lists(st.text("ab\0", max_size=18), max_size=12), st.lists(st.text("ab\0", max_size=30), max_size=4))
def test_shapes_equal_brute_force(filler, words, lines):
    expected = []
    for line in lines:
        found = [(i, i + len(w)) for w in words if 2 <= len(w) <= 16 for i in range(len(line)) if line.startswith(w, i)]
        for gap in range(1, len(line) + 1):
            kinds = ([b - a for a, b in found if b == gap], [b - a for a, b in found if a == gap])
            ending, starting, spanning = (
                min(max([0, *k]), 8) for k in (*kinds, [b - a for a, b in found if a < gap < b])
            )
            expected.append(81 * ending + 9 * starting + spanning)
    assert Lexicon.of(words).shapes(Packed.of([*lines, filler]))[: len(expected)].tolist() == expected


@pytest.mark.parametrize(("count", "has_many_states"), [(40, False), (12_000, True)])
def test_many_texts_at_once_match_as_a_few_at_a_time_do(count, has_many_states):
    dice = random.Random(count)
    words = ["".join(dice.choices("abcd", k=dice.randint(2, 16))) for _ in range(count)]
    words += ["".join(dice.choices("abcd", k=16)) for _ in range(count // 2)]
    assert (len({word[:end] for word in words for end in range(17)}) > 1 << 16) == has_many_states
    lines = Packed.of(["".join(dice.choices(words, k=dice.randint(0, 9)))[dice.randrange(4) :] for _ in range(4000)])
    parts = [lines.slice(first, first + 400) for first in range(0, 4000, 400)]
    assert max(len(part.codes) for part in parts) < WORTH_A_TABLE <= len(lines.codes)
    lexicon = Lexicon.of(words)
    assert np.array_equal(lexicon.shapes(lines), np.concatenate([lexicon.shapes(part) for part in parts]))
