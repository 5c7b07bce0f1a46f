import pytest

from rayal.formats.text.tags import words_from_tags


@pytest.mark.parametrize("tags", ["B M E S", "B I E S", "B I I B", "b m e s", "B B2 E S", "B-NN I-NN E-NN S-VV"])
def test_each_scheme_gives_the_words(tags):
    assert words_from_tags("图书馆开", tags.split()) == ["图书馆", "开"]


@pytest.mark.parametrize("tags", ["B-LOC I-LOC I-LOC O", "NN NN NN VV", "I I I E", "B E M S", "B E"])
def test_other_tags_give_no_words(tags):
    assert words_from_tags("图书馆开", tags.split()) is None


def test_tags_of_phrases_give_no_words():
    assert words_from_tags(["ปลา", "ว่าย"], ["B_CLS", "E_CLS"]) is None
