import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from support import sentences, texts

from rayal.stats.f1 import score
from rayal.text.alignment import realign
from rayal.text.folded_keys import folded_keys
from rayal.text.id_hashes import id_words
from rayal.text.ids import sentence_id
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed, Utf8, decode, pack_gaps
from rayal.text.sentence import BREAK, UNKNOWN, Sentence


@given(sentences())
def test_tokens_concatenate_to_the_text(sentence):
    assert "".join(sentence.tokens) == sentence.text
    assert Sentence.from_tokens(sentence.tokens) == sentence


@given(st.lists(texts))
def test_bulk_ids_match_the_library(some):
    assert [f"s{high:016x}{low:016x}" for high, low in id_words(Utf8.of(some))] == [sentence_id(t) for t in some]


edge_bytes = st.lists(st.sampled_from(b"A\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5"), max_size=4).map(bytes)


@given(st.lists(edge_bytes | texts.map(str.encode), min_size=20))
def test_decoding_agrees_with_python(items):
    offsets = np.cumsum([0, *map(len, items)])
    packed, invalid = decode(Utf8(np.frombuffer(b"".join(items), np.uint8), offsets))
    expected = [item.decode() if item.decode(errors="ignore").encode() == item else None for item in items]
    assert invalid.tolist() == [text is None for text in expected]
    assert packed.codes.tolist() == [ord(c) for text in expected for c in text or ""]


@given(st.lists(st.sampled_from(["ก", "น้", "a", "👩‍👩‍👧", "👍🏽", "🇹🇭", "1️⃣", "❤️‍🔥", "🏴\U000e0067\U000e007f"])))
def test_breaks_can_fall_just_between_graphemes(parts):
    text = "".join(parts)
    ends = {match.end() for match in regex.finditer(r"\X", text)} - {len(text)}
    assert set(np.flatnonzero(Packed.of([text]).decisions()) + 1) == ends


def test_no_break_falls_after_any_invisible_stacker():
    stackers = regex.findall(r"\p{InSC=Invisible_Stacker}", "".join(map(chr, range(0x20000))))
    known = [stacker for stacker in stackers if unicodedata.category(stacker) == "Mn"]
    assert {"\u17d2", "\u1039"} < set(known)
    assert not Packed.of([f"a{stacker}b" for stacker in known]).decisions().any()


def test_a_line_of_one_cluster_has_nothing_to_decide():
    lines = ["ก่ำ", "ក្រ", "ស្ត្រី", "ﾋﾟ", "ก่ำก", "ក្រក", "ﾋﾟｻﾞ"]
    assert Packed.of(lines).undecidable().tolist() == [True] * 4 + [False] * 3


@given(st.lists(st.text("กำ\u17d2\u0e49😀\u200d", max_size=5)))
def test_a_line_is_undecidable_just_if_it_has_no_decision(lines):
    lines = [f"ก{line}" for line in lines]
    assert Packed.of(lines).undecidable().tolist() == [not Packed.of([line]).decisions().any() for line in lines]


def test_lines_with_nothing_to_decide():
    lines = ["", "   ", "ก", "น้", "👩‍👩‍👧", "\u200b \u200b", "กา", "😀😀", "🇹🇭🇹🇭"]
    assert Packed.of(lines).undecidable().tolist() == [True] * 6 + [False] * 3


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Hello World", "ｈello\u00a0\u200bworld ", True),
        ("ราคา 120 บาท", "ราคา ๙ บาท", True),
        ("ดีมากกกก", "ดีมาก", True),
        ("น้ำ", "น\u0e4d\u0e49\u0e32", True),
        ("แมว", "เเมว", True),
        ("ที่", "ท\u0e48\u0e48\u0e35", True),
        ("がな한", unicodedata.normalize("NFD", "がな한"), True),
        ("แก่", "เก่", False),
        ("ข้าว", "ข่าว", False),
        ("กิน", "กนิ", False),
        ("ab", "ba", False),
    ],
)
def test_folded_key(a, b, same):
    first, second = folded_keys(Packed.of([a, b]))
    assert (first == second) == same


@given(st.lists(sentences(partial=True), min_size=1, max_size=4), st.randoms())
def test_f1_equals_counting_spans(gold, random):
    guesses = [Sentence(s.text, bytes(random.randint(0, 1) for _ in s.gaps)) for s in gold]

    def words(labellings):
        return {
            (index, a, b)
            for index, sentence in enumerate(labellings)
            for a, b in sentence.spans
            if not sentence.text[a:b].isspace() and UNKNOWN not in gold[index].gaps[max(a - 1, 0) : b]
        }

    true = words(gold)
    guessed = words(guesses)
    scores = score(Packed.of([s.text for s in gold]), pack_gaps(gold), pack_gaps(guesses) == BREAK)
    assert scores.word_f1 == pytest.approx(2 * len(true & guessed) / max(len(true) + len(guessed), 1))


def test_junk_is_learnt_from_the_labels(corpus):
    thai = [sentence.text for sentence in corpus.test]
    junk_filter = JunkFilter.learn(Packed.of([sentence.text for sentence in corpus.train]))
    junk = ["https://example.org/ข่าวรัฐบาลประกาศโครงการใหม่", "Plain English words", "这是一个句子", "ข่าว\ufffdวันนี้"]
    junk += [thai[0].encode().decode(encoding, "ignore") for encoding in ("latin-1", "cp874")]
    assert junk_filter.junk(Packed.of(junk)).all()
    assert junk_filter.junk(Packed.of(thai)).mean() < 0.01


def test_thai_is_junk_beside_chinese_labels(corpus):
    chinese = JunkFilter.learn(Packed.of(["我们今天去学校", "他明天不来这里", "这是一本好书"]))
    assert chinese.junk(Packed.of(["明天我们去这里", corpus.test[0].text])).tolist() == [False, True]


@pytest.mark.parametrize(
    ("tokens", "text", "expected"),
    [
        (["กิน", "ข้าว"], " กิน  ข้าว", [" ", "กิน", "  ", "ข้าว"]),
        (["กิน", " ", "ข้าว", " "], "กินข้าว", ["กิน", "ข้าว"]),
        (["สม ชาย", "มา"], "สม\u00a0ชายมา", ["สม\u00a0ชาย", "มา"]),
        (["กิน ข้าว"], "กินข้าว", ["กิน", "ข้าว"]),
        (["กิน", "ข่าว"], "กินข้าว", None),
    ],
)
def test_realigning_whitespace(tokens, text, expected):
    aligned = realign(Sentence.from_tokens(tokens), text)
    assert (aligned and aligned.tokens) == expected
