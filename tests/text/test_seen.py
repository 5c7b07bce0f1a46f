import random

import pytest

from rayal.selection.held_out import HeldOut
from rayal.text.packed import Packed
from rayal.text.seen import Seen

THAI = "กขคงจฉชซญดตถทธนบปผพฟมยรลวสหอฮะาใแโไ"  # no SARA E, since two in a row are one letter
FOOTER = "ติดตามข่าวสารเพิ่มเติมได้ที่เพจของร้านทุกวัน"


def sentences(count, length=50, seed=0, letters=THAI):
    chance = random.Random(seed)
    return ["".join(chance.choices(letters, k=length)) for _ in range(count)]


LEARNT = sentences(300)
OTHER = sentences(300, seed=1)
SEEN = Seen.of(LEARNT)


def learnt(seen, texts):
    return seen.has_learnt(Packed.of(texts)).tolist()


def test_other_text_has_not_been_seen():
    assert not any(learnt(SEEN, [*OTHER, "", " ", "ก"]))


@pytest.mark.parametrize("length", [20, 21, 35, 50])
def test_any_long_enough_part_of_a_learnt_text_has_been_seen(length):
    chance = random.Random(length)
    starts = [chance.randint(0, 50 - length) for _ in LEARNT]
    assert all(learnt(SEEN, [text[start : start + length] for text, start in zip(LEARNT, starts, strict=True)]))


@pytest.mark.parametrize(("usual", "other"), [("แ", "เเ"), ("ำ", "\u0e4dา"), ("\u0e49ำ", "\u0e4d\u0e49า")])
def test_a_part_of_a_learnt_text_has_been_seen_in_either_spelling(usual, other):
    start, end = sentences(2, length=15, letters="กขคงจฉชซญด")
    assert learnt(Seen.of([f"ก่อน{start}{usual}{end}หลัง"]), [f"{start}{other}{end}"]) == [True]
    assert learnt(Seen.of([f"ก่อน{start}{other}{end}หลัง"]), [f"{start}{usual}{end}"]) == [True]


def test_no_vowel_is_joined_across_two_texts():
    text = "เ" + LEARNT[0][:25]
    assert learnt(Seen.of([f"ก่อน{text}หลัง"]), ["เ", text]) == [False, True]


def test_a_phrase_of_a_learnt_text_has_not():
    assert not any(learnt(SEEN, [text[:19] for text in LEARNT]))


def test_a_row_that_is_half_a_learnt_text_has_been_seen():
    assert all(learnt(SEEN, [f"{new} {old}" for old, new in zip(LEARNT, OTHER, strict=True)]))


def test_a_long_row_with_one_learnt_sentence_has_not():
    assert learnt(SEEN, [" ".join([LEARNT[0], *OTHER[:12]])]) == [False]


def test_spacing_makes_no_difference():
    assert learnt(Seen.of([OTHER[0] + LEARNT[0]]), [f"{LEARNT[0][:25]} {LEARNT[0][25:]}"]) == [True]


def test_passages_say_nothing_of_a_number():
    first, second = (Seen.of([f"{LEARNT[0]}{number}{OTHER[0]}"]) for number in ("0811234567", "0998765432"))
    assert first.passages.tolist() == second.passages.tolist()


def test_two_learnt_texts_do_not_join_into_a_third():
    assert learnt(Seen.of(LEARNT[:2]), [LEARNT[0][-12:] + LEARNT[1][:12]]) == [False]


def test_ten_chinese_characters_are_a_sentence():
    rows = sentences(50, 30, letters=[chr(code) for code in range(0x4E00, 0x5600)])
    assert all(learnt(Seen.of(rows), [row[7:17] for row in rows]))


def test_a_footer_that_many_rows_have_does_not_count():
    seen = Seen.of([f"{text} {FOOTER}" for text in LEARNT])
    assert not any(learnt(seen, [f"{text} {FOOTER}" for text in OTHER]))
    assert all(learnt(seen, LEARNT))


def test_a_validation_sentence_is_met_but_not_learnt():
    seen = Seen.of(LEARNT, OTHER[:1])
    texts = Packed.of(OTHER[:2])
    assert (seen.has_met(texts).tolist(), seen.has_learnt(texts).tolist()) == ([True, False], [False, False])


def test_a_union_has_seen_what_either_has():
    assert all(learnt(SEEN | Seen.of(OTHER), [text[5:] for text in LEARNT + OTHER]))


def test_a_held_out_sentence_is_given_away_by_a_row_of_any_length():
    rows = [" ".join([*OTHER[:12], LEARNT[0]]), LEARNT[1][10:40], " ".join(OTHER[:12])]
    assert HeldOut(LEARNT).given_away_by(rows).tolist() == [True, True, False]


def test_a_footer_of_held_out_rows_gives_nothing_away():
    held_out = HeldOut([f"{text}\n{FOOTER}" for text in LEARNT])
    assert not held_out.given_away_by([f"{text}\n{FOOTER}" for text in OTHER]).any()


def test_a_held_out_footer_gives_away_no_text_that_merely_has_it():
    texts = [FOOTER, *(f"{text}\n{FOOTER}" for text in OTHER[:20])]
    assert HeldOut([FOOTER]).given_away_by(texts).tolist() == [True] + [False] * 20


def test_a_held_out_sentence_that_a_few_texts_quote_is_given_away_by_them():
    quoting = [f"{text} {LEARNT[0]}" for text in OTHER[:4]]
    assert HeldOut(LEARNT[:1]).given_away_by(quoting + OTHER[4:]).sum() == 4
