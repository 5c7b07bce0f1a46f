import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rayal.models.lexicon import Lexicon
from rayal.text.packed import Packed


def shapes_by_brute_force(words, lines):
    words = set(words)
    expected = []
    for line in lines:
        matches = [(a, b) for b in range(len(line) + 1) for a in range(max(b - 16, 0), b - 1) if line[a:b] in words]
        for gap in range(1, len(line) + 1):
            kinds = ([b - a for a, b in matches if b == gap], [b - a for a, b in matches if a == gap])
            ending, starting, spanning = (
                min(max([0, *k]), 8) for k in (*kinds, [b - a for a, b in matches if a < gap < b])
            )
            expected.append(81 * ending + 9 * starting + spanning)
    return expected


@given(st.lists(st.text("ab\0", max_size=18), max_size=12), st.lists(st.text("ab\0", max_size=30), max_size=4))
def test_shapes_equal_brute_force(words, lines):
    assert Lexicon.of(words).shapes(Packed.of(lines)).tolist() == shapes_by_brute_force(words, lines)


@pytest.mark.parametrize("count", [40, 12_000])
def test_shapes_equal_brute_force_across_the_kernels_blocks(count):
    dice = random.Random(count)
    words = ["".join(dice.choices("abcd", k=dice.randint(2, 16))) for _ in range(count)]
    lines = ["".join(dice.choices(words, k=dice.randint(0, 30)))[dice.randrange(4) :] for _ in range(100)]
    assert Lexicon.of(words).shapes(Packed.of(lines)).tolist() == shapes_by_brute_force(words, lines)


def test_a_text_in_which_every_substring_is_a_word_has_the_longest_shapes():
    words = ["a" * length for length in range(2, 17)]
    assert Lexicon.of(words).shapes(Packed.of(["a" * 600])).tolist() == shapes_by_brute_force(words, ["a" * 600])
