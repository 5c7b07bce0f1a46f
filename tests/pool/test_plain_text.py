"""A source whose rows are not plain text is refused, and ordinary text is not."""

import json
import lzma
import re
from itertools import cycle, islice
from urllib.parse import quote

import pytest
from support import write_pool

import rayal

LINES = ["ลุงซ่อมจักรยานอยู่หลังบ้าน", "ป้าทำแกงส้มให้หลานกิน", "เด็กเล่นว่าวที่สนามหญ้า", "ครูตรวจการบ้านจนดึก"]


def lines(pattern):
    senders = cycle(["Buyer", "Seller"])
    return "".join(pattern.format(n=n, text=text, who=next(senders)) + "\n" for n, text in enumerate(LINES, 1))


def jsonl(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


def misread(written, read, texts=LINES):
    return jsonl(text.encode(written).decode(read, "replace") for text in texts)


JAPANESE = ["駅前で友達を待っていました。", "電車がとても遅れています。"]
NOT_PLAIN = {
    "one-line.srt": (lines("{n}\n00:00:0{n},000 --> 00:00:0{n},500\n{text}\n"), "subtitle's times"),
    "long-cues.vtt": (
        "WEBVTT\n\n" + lines("00:0{n}.000 --> 00:0{n}.500\n{text}\nนะ{text}\n{text}จ้ะ\n"),
        "subtitle's times",
    ),
    "a.ass": (lines("Dialogue: 0,0:00:0{n}.00,0:00:0{n}.50,Default,,0,0,0,,{text}"), "subtitle's times"),
    "a.lrc": (lines("[00:1{n}.50]{text}"), "times"),
    "dashes.txt": (lines("3/7/25, 8:1{n} PM - {who}: {text}"), "times"),
    "brackets.txt": (lines("[{who}] [오후 8:1{n}] {text}"), "times"),
    "above.txt": (lines("{who} 2025-07-03 20:1{n}:05\n{text}\n"), "times"),
    "dotted-times.txt": (lines("3/7/68 20.1{n} น. - {who}: {text}"), "times"),
    "name-and-time.txt": (lines("{who}  8:1{n} PM\n{text}\n"), "times"),
    "time-and-name.txt": (lines("20.1{n} {who} {text}"), "senders"),
    "bracketed.txt": (lines("[{who}] {text}"), "senders"),
    "play.txt": (lines("{who}「{text}」"), "senders"),
    "dialogues.jsonl": (jsonl(f"Buyer: {text}\nSeller: ได้ครับ" for text in LINES), "senders"),
    "senders.txt": (lines("{who}: {text}"), "senders"),
    "nicks.log": (lines("<{who}> {text}"), "senders"),
    "a.wet": (lines("WARC/1.0\nWARC-Type: conversion\nContent-Length: {n}\n\n" + "{text}\n" * 90), "headers"),
    "a.mbox": (lines("From: {who}@example.org\nSubject: {n}\n\n{text}\n"), "headers"),
    "mail.jsonl": (jsonl(f"Date: 3 Jul 2025\nSubject: x\n\n{text}" for text in LINES), "headers"),
    "prompts.jsonl": (jsonl(f"<|im_start|>user\n{text}<|im_end|>" for text in LINES), "markup"),
    "headings.txt": (lines("== {text} ==\n{text}นะ"), "markup"),
    "a.properties": (lines("page.title{n}={text}"), "keys"),
    "percent.jsonl": (jsonl(map(quote, LINES)), "escapes"),
    "a.html": (lines("<p>{text}</p>"), "markup"),
    "inline.jsonl": (jsonl(f'{text}<a href="/x">ดู</a>' for text in LINES), "markup"),
    "wiki.txt": (lines("{text}[[หน้า{n}]]"), "markup"),
    "classes.txt": (lines("__label__good {text}"), "markup"),
    "entities.txt": (lines("{text}&quot;นะ&#{n}0;"), "entities"),
    "escaped-tags.txt": (lines("{text}\n" * 12 + "&lt;br&gt;"), "entities"),
    "ruby.txt": ("駅前《えきまえ》で待つ。\n電車が遅れた。\n｜改札口《かいさつぐち》を出た。\n", "readings"),
    "furigana.txt": ("駅(えき)で友(とも)を待つ。\n雨(あめ)の日(ひ)だ。\n山(やま)と川(かわ)へ行く。\n", "readings"),
    "one-reading.txt": ("駅(えき)で待つ。\n雨(あめ)が降る。\n山(やま)へ行く。\n", "readings"),
    "mac.jsonl": (misread("utf-8", "mac_roman"), "read as mac_roman"),
    "shift-jis.jsonl": (misread("cp932", "cp1252", JAPANESE), "another encoding"),
    "question-marks.jsonl": (jsonl("?" * len(text) for text in LINES), "lost characters"),
    "latin-1.jsonl": (misread("utf-8", "latin-1"), "read as latin-1"),
    "cp1252.jsonl": (misread("utf-8", "cp1252", JAPANESE), "read as cp1252"),
    "cp874.jsonl": (misread("utf-8", "cp874"), "read as cp874"),
    "legacy.jsonl": (misread("cp874", "latin-1"), "another encoding"),
    "lost.jsonl": (misread("cp874", "ascii"), "U+FFFD"),
    "pipes.csv": ("text\nน้อง|ชอบ|ขนม\nพี่|ขับ|รถ\n", "labels (pipe text)"),
    "tags.jsonl": (jsonl(["火车/n 到/v 了/y"]), "labels (word/TAG text)"),
    "columns.txt": (lines("{n}\ttha\t{text}"), "--text-column 3"),
}


@pytest.mark.parametrize("name", NOT_PLAIN)
def test_rows_that_are_not_plain_text_are_refused(build, tmp_path, name):
    content, cause = NOT_PLAIN[name]
    build({name: content}).refused(name, ", line ", cause, "--as-is")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", NOT_PLAIN)
def test_the_flag_takes_them(build, name):
    assert build({name: NOT_PLAIN[name][0]}, "--as-is").status == 0


@pytest.mark.parametrize(("encoding", "can_be_restored"), [("latin-1", True), ("cp1252", False)])
def test_restoring_is_advised_only_if_no_byte_is_lost(build, encoding, can_be_restored):
    assert ("restore" in build({"a.jsonl": misread("utf-8", encoding)}).err) == can_be_restored


def test_a_chat_is_not_also_called_labelled(build):
    assert "labelled" not in build({"a.txt": lines("3/7/25, 8:1{n} PM - {who}: {text}")}).err


def test_the_flag_takes_lines_that_look_labelled(build):
    assert build({"a.txt": "ลุง|ซ่อม|รถ\nป้า|ทำ|แกง\n"}, "--as-is").rows["text"] == ["ลุง|ซ่อม|รถ", "ป้า|ทำ|แกง"]


def test_the_flag_has_a_twin_in_python(tmp_path):
    texts = lines("<p>{text}</p>").splitlines()
    assert rayal.build_pool(texts, tmp_path / "pool", as_is=True)["rows"] == 4


def test_the_refusal_shows_a_row_of_parquet(build, tmp_path):
    data = write_pool(tmp_path / "rows", ["ปกติดี", *lines("<p>{text}</p>").splitlines()]).read_bytes()
    build({"a.parquet": data}).refused("row 2", f"<p>{LINES[0]}</p>")


def test_every_file_of_a_large_folder_is_checked(build):
    contents = {f"in/{number:02}.txt": lines("{text}") for number in range(30)}
    build(contents | {"in/last.txt": lines("{who}: {text}")}).refused("last.txt", "senders")


@pytest.mark.parametrize("name", ["a.txt", "a.parquet"])
@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("<p>{text}</p>", "markup"), ("ภาค{n}\n00:00:0{n},000 --> 00:00:09,000\n{text}\n{text}", "times")],
)
def test_a_source_that_goes_bad_after_its_first_rows_is_refused(build, tmp_path, name, pattern, cause):
    good_rows = LINES * 2500
    texts = good_rows + (lines(pattern) * 1500).splitlines()
    content = write_pool(tmp_path / "rows", texts).read_bytes() if name == "a.parquet" else "\n".join(texts)
    outcome = build({name: content})
    outcome.refused(name, cause)
    assert int(re.search(r"(?:line|row) (\d+)", outcome.err)[1]) > len(good_rows)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("text", ["{text}", "ครับ"])
def test_a_chat_between_tabs_is_read_as_its_refusal_says(build, text):
    contents = {"chat.txt": "Saved chat\n\n" + lines("20:1{n}\t{who}\t" + text) * 5}
    build(contents).refused("--text-column 3")
    assert set(build(contents, "--text-column", 3).rows["text"]) == set(lines(text).split())


def test_the_lines_between_articles_are_left_out_wherever_a_file_starts(build):
    content = lines('{text}\n</doc>\n<doc id="{n}" url="u" title="t">')
    assert build({"piece.txt": content}).rows["text"] == LINES


ORDINARY = {
    "posts": [
        "รักเลย <3 <3 >_< 555555",
        "10:30 ถึงแล้วนะ ใครยังไม่มา",
        "RT @shop: ลดทั้งร้าน https://example.org/a?b=1&c=2 #โปร",
        "ราคา: 250 บาท ส่งฟรี",
        "เปิด 09:00-18:00 น. ทุกวัน",
        "Q&A คืนนี้ &amp; พรุ่งนี้",
        "[รีวิว] ร้านใหม่ | อร่อยมาก ¯\\_(ツ)_/¯",
        "แท็ก <b>ตัวหนา</b> ใช้ยังไง",
    ],
    "reposts": lines("RT @{who}: {text}").splitlines(),
    "opening hours": lines("{text} เปิด {n}:30 ถึง 18:00").splitlines(),
    "a programme": lines("1{n}:00 น. {text}").splitlines(),
    "headlines": lines("ด่วน: {text}").splitlines(),
    "adverts": lines("{text}\nราคา: {n}00\nสี: แดง\n10:00 เริ่มขาย\0").split("\0\n")[:-1],
    "titles": ["我读了《红楼梦》和《三国演义》。", "他看过《活着》吗？", "《家》很有名。"],
    "first sentences": ["東京（とうきょう）は都市である。", "桜（さくら）は木である。", "鮭（さけ）は魚である。"],
    "reported speech": ["他说：“走吧。”", "她说：“好的。”", "他说：“快点。”", "她说：“来了。”"],
    "a glossary": lines("คำที่{n}: {text}").splitlines(),
    "links": lines("{text} https://example.org/" + quote("หน้าแรก")).splitlines(),
    "questions": lines("{text}???????").splitlines(),
    "Cyrillic": ["Сегодня хорошая погода", "Быстрые действия нужны всегда", "Мы вернёмся вечером"],
    "accents": ["Hääyöaie on pitkä sana", "Þú átt góðan dag", "L'été a été très réussi à Noël"],
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_text_is_taken(build, kind):
    assert build({"a.jsonl": jsonl(ORDINARY[kind])}).rows["text"] == ORDINARY[kind]


@pytest.mark.parametrize("domain", ["government", "law", "social", "speech", "wikipedia"])
def test_real_text_is_taken(build, corpora, domain):
    with lzma.open(corpora / f"thai-pool/{domain}.txt.xz") as stream:
        assert build({"a.txt": b"".join(islice(stream, 2000))}).status == 0
