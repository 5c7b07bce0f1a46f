import pytest

from rayal.campaign.corrections.changes import chances_of_change
from rayal.text.sentence import Sentence


def pipes(text):
    return Sentence.from_tokens(text.split("|"))


def test_a_sentence_with_the_revised_words_is_likelier_to_change():
    revised = [(pipes("ice|cream|is|cold"), pipes("icecream|is|cold")), (pipes("tea|is|hot"), pipes("tea|is|hot"))]
    with_them, without = chances_of_change(revised, [pipes("hot|ice|cream"), pipes("hot|tea|is|cold")])
    assert with_them > 0.5 > without


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [("a|b", "a|b", False), ("a|b", "ab", True), ("a", "a", False)],
    ids=["none", "all", "no gap"],
)
def test_revisions_with_one_outcome_are_learnt_from(old, new, changes):
    [chance] = chances_of_change([(pipes(old), pipes(new))], [pipes(old)])
    assert (chance > 0.5) == changes
