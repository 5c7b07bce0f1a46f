"""A quote inside a cell may follow a backslash, as Spark writes it."""

import csv
import io

import pytest

ESCAPED = {
    r'"เขาว่า \"ได้\" แล้ว"': 'เขาว่า "ได้" แล้ว',
    r'"ท่อยาว 6\""': 'ท่อยาว 6"',
    r'"\"มา\", \"ไป\""': '"มา", "ไป"',
    r'"ขีด \\ กับ \"คำ\""': 'ขีด \\ กับ "คำ"',
}


@pytest.mark.parametrize("cell", ESCAPED)
@pytest.mark.parametrize("rows_before", [0, 2500])
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_an_escaped_quote_is_a_quote(build, cell, rows_before, name, separator):
    cells = ["ก่อน"] * rows_before + [cell, r"ที่ D:\งาน\\ใหม่", '"หลัง, สุด"']
    content = f"id{separator}text\n" + "".join(f"7{separator}{text}\n" for text in cells)
    assert build({name: content}).rows["text"][-3:] == [ESCAPED[cell], r"ที่ D:\งาน\\ใหม่", "หลัง, สุด"]


@pytest.mark.parametrize("text", ["เก็บที่ D:\\", r"พิมพ์ \"คำ\" ไว้", 'ยิ้ม \\", ต่อ'])
def test_a_backslash_is_text_where_quotes_are_doubled(build, text):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows([["text", "id"], [text, 1], ["ถัดไป", 2]])
    assert build({"a.csv": out.getvalue()}).rows["text"] == [text, "ถัดไป"]


def test_a_broken_quote_after_an_escaped_one_is_named_by_its_line(build):
    build({"a.csv": 'text\n"ว่า \\"ได้\\" นะ"\nปกติ\n"เปิดค้าง\n'}).refused("line 4", "broken")
