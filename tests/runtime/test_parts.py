"""The words inside a token, whatever the finder has met before."""

import numpy as np

from rayal.models.lexicon import Lexicon
from rayal.runtime.parts import PartFinder

WORDS = set(Lexicon.of(["ab", "abc", "cde", "de", "bc", "ea", "abcd"]).hashes().tolist())


def test_the_logits_settle_a_tie_each_time():
    finder = PartFinder(set(Lexicon.of(["ab", "abc", "cde", "de"]).hashes().tolist()))
    found = [finder.parts("abcde", [(0, 5)], np.float32([-9, *two, -9, -np.inf])) for two in ([-5, -7], [-7, -5])]
    assert found == [[(0, 5), (0, 2), (2, 5)], [(0, 5), (0, 3), (3, 5)]]


def test_a_finder_that_has_met_other_texts_finds_what_a_new_one_does():
    dice, used = np.random.default_rng(0), PartFinder(WORDS)
    for _ in range(3000):
        text = "".join(dice.choice(["ab", "c", "de", "a", " "], 3))
        logits = dice.choice([-np.inf, -7, -5, -3, -1], len(text)).astype(np.float32)
        given = text, [(0, len(text))], logits
        assert used.parts(*given) == PartFinder(WORDS).parts(*given)
