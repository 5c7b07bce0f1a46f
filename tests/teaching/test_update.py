"""A second release starts from the first, learns its new labels, and leaves other texts alone."""

import pytest
from support import INLINE

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions

QUICK = {"replicas": 1, "compute": INLINE}


@pytest.fixture(scope="module")
def labels(corpora):
    return read_labels([str(corpora / "best/seed.txt")], ReadOptions())


@pytest.fixture(scope="module")
def first(labels):
    return rayal.train(labels[:1500], labels[-300:], **QUICK)


def changed(before, after, labels):
    texts = [label.text for label in labels]
    return sum(a != b for a, b in zip(before.segment_many(texts), after.segment_many(texts), strict=True))


def test_an_update_changes_a_third_as_much_at_the_same_f1(first, labels):
    fresh, second = (rayal.train(labels[:1530], labels[-300:], base=base, **QUICK) for base in (None, first))
    documents = labels[2000:4000]
    assert 3 * changed(first, second, documents) <= changed(first, fresh, documents)
    assert rayal.evaluate(second, documents).word_f1 > rayal.evaluate(fresh, documents).word_f1 - 0.002


@pytest.mark.parametrize("start", [0, 1500], ids=["with the old labels", "alone"])
def test_an_update_gets_its_new_labels_right(first, labels, start):
    second = rayal.train(labels[start:1530], labels[-300:], base=first, **QUICK)
    new = labels[1500:1530]
    assert second.segment_many([label.text for label in new]) == [label.tokens for label in new]


def test_an_update_follows_a_label_that_was_revised(first, labels):
    place = next(at for at, label in enumerate(labels) if "".join(label.tokens[:3]).isalpha())
    tokens = labels[place].tokens
    revised = [*labels[:place], ["".join(tokens[:2]), *tokens[2:]], *labels[place + 1 : 1500]]
    assert rayal.train(revised, labels[-300:], base=first, **QUICK).segment("".join(tokens)) == revised[place]


def test_an_update_with_no_benefit_left_gives_way_to_the_better_model(first, labels):
    fresh, second = (rayal.train(labels[:4000], labels[-300:], base=base, **QUICK) for base in (None, first))
    assert second.training["update"]["kept"] == "afresh"
    assert changed(fresh, second, labels[4000:5000]) == 0
