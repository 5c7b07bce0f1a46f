"""Text that is typed in two ways is cut alike, and is kept as it was typed."""

import tarfile
from itertools import accumulate

import numpy as np
import pytest
import unicodedata2
from hypothesis import given, settings
from hypothesis import strategies as st
from support import INLINE, RESPELT_LETTERS, ROOT

import rayal
from rayal.models import stored
from rayal.models.normalisation import normalised_sentences
from rayal.runtime.weights import EDGE
from rayal.text.spelling_tables import speller

LABELS = [
    ["학교", "에", " ", "간다"],
    ["かぜ", "が", "つよい"],
    ["học sinh", " ", "Việt"],
    ["သင့်", "အိမ်", "ဦး"],
    ["\u0958लम", "से"],
]


def seen(texts):
    return [label.text for label in normalised_sentences([rayal.Sentence.from_tokens([text]) for text in texts])]


def in_form(form, tokens):
    return [unicodedata2.normalize(form, token) for token in tokens]


@pytest.fixture(scope="module")
def composites():
    letters = (chr(code) for code in range(0x30000) if not 0xD800 <= code < 0xE000)
    return [letter for letter in letters if unicodedata2.normalize("NFD", letter) != letter]


@pytest.mark.parametrize("after", ["", "\u0323", "\u0301\u0e48", "\u093c", "\u0f71", "\u0e48", "\u11ab", "\u0bbe"])
def test_every_code_point_is_seen_as_its_decomposition_is(composites, after):
    texts = [letter + after for letter in composites]
    assert seen(texts) == seen(in_form("NFD", texts)) == seen(in_form("NFC", texts))


def test_passing_over_settled_text_changes_nothing(composites):
    texts = [letter + after for letter in composites for after in ("", "\u0e48")]
    stream = np.array([EDGE, *map(ord, " ".join(texts)), EDGE], np.uint32)
    codes, _ = speller().respelt(stream)
    assert " ".join(seen(texts)) == "".join(map(chr, codes[1:-1]))


def test_common_text_is_seen_as_it_is_typed():
    texts = ["학교에 간다", "かぜがつよい", "Việt ở đâu", "น้ำที่นี่", "မြို့ကျောင်း", "हिंदी में", "ស្ត្រី", "தொடர்", "ນ້ຳແຂງ"]
    assert seen(texts) == texts


@settings(max_examples=2000)
@given(st.text(RESPELT_LETTERS, max_size=10), st.sampled_from(["NFC", "NFD"]))
def test_equivalent_text_has_the_same_logits(scorer, text, form):
    def logits_by_decomposed_place(typed):
        places = accumulate(map(len, in_form("NFD", typed)))
        logits = zip(places, scorer.logits(typed), strict=False)
        return {place: logit for place, logit in logits if logit not in (None, -30)}

    assert logits_by_decomposed_place(text) == logits_by_decomposed_place(unicodedata2.normalize(form, text))


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("ນ້ຳ", "ນ\u0ecd\u0ec9າ"),
        ("ນ້ຳ", "ນ\u0ec9\u0ecdາ"),
        ("ແລະ", "ເເລະ"),
        ("ที่", "ท\u0e48\u0e35"),
        ("น้ำ", "นำ\u0e49"),
        ("ស្ត្រី", "ស\u17d2រ\u17d2ត\u17b8"),
        ("ខ្មែរ", "ខ\u17c2\u17d2មរ"),
        ("គោ", "គ\u17c1\u17b6"),
        ("ကို", "က\u102f\u102d"),
        ("မြွေ", "မ\u1031\u103d\u103c"),
        ("हैं", "ह\u0902\u0948"),
    ],
)
def test_another_order_of_typing_is_seen_as_the_usual_one(usual, other):
    assert seen([other]) == [usual]


@pytest.mark.parametrize("model", ["feedforward", "perceptron"])
@pytest.mark.parametrize(("taught", "asked"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_labels_in_one_form_teach_the_other(model, taught, asked):
    labels = [in_form(taught, first + second) for first in LABELS for second in LABELS]
    segmenter = rayal.train(labels[1:], labels[:1], model=model, replicas=1, compute=INLINE)
    expected = in_form(asked, LABELS[1] + LABELS[3] + LABELS[4])
    assert segmenter.segment("".join(expected)) == expected


def test_a_word_of_the_list_is_a_part_in_either_form(corpus):
    labels = [*corpus.train, *[["がくせいかばん"]] * 20]
    segmenter = rayal.train(labels, corpus.test[:50], words=["がくせい", "かばん"], replicas=1, compute=INLINE)
    expected = in_form("NFD", ["がくせいかばん", "がくせい", "かばん"])
    assert [expected[0][start:end] for start, end in segmenter.parts(expected[0])] == expected


def test_no_break_falls_beside_a_word_joiner(scorer, corpus):
    tokens = scorer.segment(corpus.test[0].text)
    joined = [tokens[0] + "\u2060" + tokens[1], *tokens[2:]]
    assert scorer.segment("".join(joined)) == joined


@pytest.mark.parametrize("invisible", ["\xad", "\ufeff"])
def test_an_invisible_code_point_stays_with_the_word_before_it(scorer, corpus, invisible):
    tokens = [token + invisible for token in scorer.segment(corpus.test[0].text)]
    assert scorer.segment("".join(tokens)) == tokens


def test_a_long_pile_of_marks_is_put_in_order():
    assert seen(["ก" + "\u0e48\u0e35" * 50_000]) == ["ก" + "\u0e35" * 50_000 + "\u0e48" * 50_000]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_released_model_neither_respells_nor_holds_runs(version):
    with tarfile.open(ROOT / f"tests/fixtures/version-{version}.tar.xz") as archive:
        released = stored.from_bytes(archive.extractfile("./model.safetensors").read(), "model")
    saved_again = stored.from_bytes(stored.to_bytes(released), "model")
    assert saved_again.logits("นาที่นา") != saved_again.logits("นาท\u0e48\u0e35นา")
    assert all(abs(logit) != pytest.approx(30) for logit in saved_again.logits("มา\u2060นา1234abc"))
