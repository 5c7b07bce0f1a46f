import io

import pytest

import rayal
from rayal.errors import RowError
from rayal.io.source import Source, check_decoded

THAI = "กิน|ข้าว| |แล้ว\nน้ำ|ชา\n"


def lines_of(data, encoding=None):
    return list(Source("a.txt", io.BytesIO(data), encoding).lines())


def outcome_of(data, encoding=None):
    try:
        return "".join(map(check_decoded, lines_of(data, encoding)))
    except (RowError, rayal.InputError) as refusal:
        return getattr(refusal, "remedy", str(refusal))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp874"])
@pytest.mark.parametrize("text", [THAI, "น้ำ|ชา\n", "one|two\n"])
def test_a_short_file_with_no_mark(text, encoding):
    assert lines_of(text.encode(encoding)) == text.splitlines(keepends=True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("กิน|ข้าว", "utf-16-le"),
        ("กิน|ข้าว", "utf-16-be"),
        ("ก-ิ-น|ข-้-า-ว\n", "cp874"),
        ("青空|茶屋\n", "euc-jp"),
        ("夜|雨\n朝|霧\n", "euc-jp"),
        ("喝|茶\n", "gbk"),
        ("火车|到站\n", "gbk"),
        ("火車|到站\n", "big5"),
    ],
)
def test_a_file_in_doubt_is_read_rightly_or_once_its_encoding_is_named(text, encoding):
    outcome = outcome_of(text.encode(encoding))
    assert outcome == text or "--encoding" in outcome
    assert outcome_of(text.encode(encoding), encoding) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("shift", range(4))
def test_a_sample_that_ends_inside_a_character(encoding, shift):
    text = "a" * shift + "\n" + ("กิน|ข้าว|แล้ว|😊😊\n" * 35_000)
    assert "".join(lines_of(text.encode(encoding))) == text


@pytest.mark.parametrize("stray", [b"\xff", b"\xe0\xb8", b"\xe9a", b"\xa0"])
@pytest.mark.parametrize("good", [THAI, "one|two\nthree\n", "我们|今天\n学校\n"])
def test_a_stray_byte_in_utf8_spoils_only_its_own_line(good, stray):
    *before, last = lines_of(good.encode() + b"a|" + stray + b"\n")
    assert "".join(before) == good
    with pytest.raises(RowError):
        check_decoded(last)


@pytest.mark.parametrize(
    ("text", "encoding"), [("我们|今天|去|学校\n" * 50, "gbk"), ("café|crème\n", "latin-1")], ids=["gbk", "latin"]
)
def test_another_encoding_is_not_taken_for_thai(text, encoding):
    with pytest.raises(RowError):
        check_decoded(lines_of(text.encode(encoding))[0])


def test_utf16_that_was_cut_short_is_refused():
    assert "--encoding" in outcome_of(THAI.encode("utf-16-le")[:-1])


@pytest.mark.parametrize("order", ["le", "be"])
def test_stated_utf16_may_have_either_byte_order(order):
    assert "".join(lines_of(THAI.encode(f"utf-16-{order}"), "utf-16")) == THAI
