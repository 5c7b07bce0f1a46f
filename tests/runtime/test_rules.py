import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rayal
from rayal import Rules
from rayal.models.tokens import breaks_of
from rayal.text.packed import Packed

AM, AE = "\u0e4d\u0e32", "\u0e40\u0e40"


def cut(rules, text, model_breaks):
    """Apply the rules to a model that breaks everywhere or nowhere."""
    breaks = breaks_of(Packed.of([text]), np.full(len(text), model_breaks, np.float32), rules)
    return "|".join(rayal.Sentence(text, breaks[:-1].tobytes()).tokens)


@pytest.mark.parametrize(
    ("name", "before", "whole", "after"),
    [
        ("url", "ดู", "https://example.org/a_b?c=1&d=%20", "นะ"),
        ("url", "(", "www.example.org/x", ")."),
        ("url", "(", "https://example.org/wiki/Mango_(fruit)", ")."),
        ("email", "ส่ง", "a.b+c@mail.example.org", "."),
        ("hashtag", "ดี", "#ลดทั้งร้าน_Sale9", "#"),
        ("phone", "โทร", "02-000-0000", "ค่ะ"),
        ("phone", ":", "+66800000000", "-"),
        ("number", "ลด", "12,345.75", ",บาท"),
        ("number", "ปี", "๒๕๖๐", "."),
        ("number", "重", "３．７５", "．"),
        ("number", "共", "１，２９９", "，"),
        ("number", "在", "１０：３０", "："),
        ("number", "在", "10：30", "见"),
        ("number", "共", "١٬٢٩٩٫٥", "个"),
        ("phone", "打", "（０３）００００－００００", "－"),
        ("phone", "打", "＋８１３００００００００", "）"),
        ("url", "见", "www.example.org", "，"),
    ],
)
def test_a_pattern_makes_one_token_whatever_the_model_says(name, before, whole, after):
    rules = Rules(built_in=[name])
    text = before + whole + after
    assert cut(rules, text, False) == f"{before}|{whole}|{after}"
    assert cut(rules, text, True) == "|".join([*before, whole, *after])


@pytest.mark.parametrize(
    ("dictionary", "built_in", "expected"),
    [
        ([], ["script"], "เสื้อสีนี้|polo9ตัว a|да"),
        ([], ["script"], "食べるケーキ|OK"),
        ([], ["script"], "ｶﾞｽﾊﾟﾝ|OK|ក្a"),
        ([], ["space"], "ក្ |ក| ำ"),
        (["ｶ", "ร", "រ"], [], "ｶﾞｽร\uf70aក្រ"),
        ([], ["space"], "a|  |ข|\t|c"),
        ([], ["number"], "s24| |7| |5G"),
        ([], ["number"], "到|2031|，|500|人"),
        (["ガス"], [], "はい|カ\u3099ス|と|ガス"),
        (["カ\u3099ス"], [], "はい|カ\u3099ス|と|ガス"),
        (["tab s9"], ["all"], "ขาย|tab s9| |tab| |s90"),
        (["example"], ["url"], "http://example.org| |example"),
        ([["#", "ลด"]], ["hashtag"], "#|ลด| |#ลดอีก"),
        (["กขค", "กข", "ขคงจ"], [], "กขค|งจ"),
        ([["ตา", "กลม"]], [], "มี|ตา|กลม|ตากลมี"),
        (["มา", "max"], [], "เมาะ maximum"),
        (["น้ำแข็ง"], [], f"ขอ|น้{AM}{AE}ข็ง|กับ|น\u0e4d\u0e49\u0e32แข็ง|นะ"),
        ([[f"{AE}ก", f"ท{AM}"]], [], "แก|ทำ|ไม"),
    ],
)
def test_rules_add_just_these_breaks(dictionary, built_in, expected):
    assert cut(Rules(dictionary, built_in), expected.replace("|", ""), False) == expected


def test_a_word_stays_whole_inside_its_other_spelling():
    assert cut(Rules(["แก"]), f"{AE}ข{AE}กข", True) == f"เ|เ|ข|{AE}ก|ข"


@given(st.lists(st.text("กเา\u0e4d\u0e49a1#@.,- \n\0\x1f|\u200d👩🏽🇹\ud800", max_size=12), max_size=4))
def test_tokens_concatenate_and_spans_agree(scorer, texts):
    for segmenter in (scorer, scorer.with_rules(Rules(["แก", ["a", "กำ"]], ["all"]))):
        for text, tokens in zip(texts, segmenter.segment_many(texts), strict=True):
            assert "".join(tokens) == text
            assert all(tokens)
            assert tokens == segmenter.segment(text) == [text[a:b] for a, b in segmenter.spans(text)]


@pytest.mark.parametrize("unit", ["a", "1", "0-", "a@", "a.", "#", "\u0e49", "www.", "www.(", "1,"])
def test_a_long_run_does_not_stall_the_patterns(unit):
    assert cut(Rules(built_in=["all"]), unit * 20_000, False).replace("|", "") == unit * 20_000


def test_load_reads_a_dictionary(data, tmp_path):
    (tmp_path / "d.txt").write_text("tab s9 \n\nตา|กลม\n", "utf-16")
    segmenter = rayal.load(data / "model", dictionary=tmp_path / "d.txt", rules=["number"])
    assert segmenter.segment("tab s9ตากลม1,000") == ["tab s9", "ตา", "กลม", "1,000"]


@pytest.mark.parametrize(
    ("content", "rule", "message"),
    [
        ("ตา|กลม\nตาก|ลม", "all", "d.txt, line 2: 'ตากลม' is cut in two ways"),
        ("น้|ำ", "all", "d.txt, line 1: the entry น้|ำ parts a mark from its letter"),
        ("\n", "all", "has no entry"),
        ("ตา", "urls", "no rule named 'urls'"),
    ],
)
def test_bad_rules_are_refused(data, tmp_path, content, rule, message):
    (tmp_path / "d.txt").write_text(content)
    with pytest.raises(rayal.InputError, match=re.escape(message)):
        rayal.load(data / "model", dictionary=tmp_path / "d.txt", rules=[rule])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", "红豆书屋\n"),
        ("table.csv", "红豆书屋,12\n"),
        ("counts.txt", "红豆书屋\t12\n"),
        ("jieba.txt", "红豆书屋 30 nz\n青柠网 5 nz\n"),
        ("kuromoji.txt", "红豆书屋,红豆书屋,アズキ,カスタム名詞\n"),
        ("hunspell.dic", "2\n红豆书屋/AB\n青柠网\n"),
    ],
)
def test_a_dictionary_is_read_as_a_word_list_is(data, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert "红豆书屋" in rayal.load(data / "model", dictionary=tmp_path / name).segment("去红豆书屋看书")


@pytest.mark.parametrize(
    ("text", "tags"), [("学F#入门", []), ("看#樱花节#开始了", ["#樱花节#"]), ("看＃樱花节 吧", ["＃樱花节"])]
)
def test_a_hashtag_takes_no_more_than_itself(text, tags):
    assert [token for token in cut(Rules(built_in=["hashtag"]), text, True).split("|") if len(token) > 1] == tags


def test_segment_many_refuses_a_bare_string(scorer):
    with pytest.raises(TypeError, match="call segment"):
        scorer.segment_many("กข")
