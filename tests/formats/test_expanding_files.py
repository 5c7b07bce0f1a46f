"""JSON and workbooks that stand for far more than their size are refused, with the limit's name."""

import io
import json
import zipfile

import pytest

from rayal.errors import InputError
from rayal.formats.labelled import labelled
from rayal.formats.reader import ReadOptions, read_file
from rayal.formats.tables import xlsx
from rayal.io import json_values


def words_of(name, content):
    [(_, records)] = read_file(name, io.BytesIO(content), ReadOptions())
    return [sentence.tokens for _, sentence in labelled(name, records, False)]


@pytest.mark.parametrize("depth", [101, 700, 100_000])
@pytest.mark.parametrize("brackets", [("[", "]"), ('{"a":', "}")])
@pytest.mark.parametrize(
    ("name", "around"),
    [("a.jsonl", '{"tokens": ["a", "b"], "x": %s}'), ("a.json", '[{"data": {"text": "ab", "x": %s}}]')],
)
def test_deep_json(name, around, brackets, depth):
    with pytest.raises(InputError, match=r"line 1: its JSON is nested deeper than the limit of 100 levels"):
        words_of(name, (around % f"{brackets[0] * depth}0{brackets[1] * depth}").encode())


@pytest.mark.parametrize("data", ["[" * 100_000, "[" * 700 + "]" * 700, '{"version": 1, "items": [[]]}'], ids=len)
def test_a_page_with_other_data_in_it(data):
    with pytest.raises(InputError, match="damaged"):
        words_of("a.html", f'<script type="application/json" id="data">{data}</script>'.encode())


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_one_entry_with_too_many_values(name, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_PARTS", 500)
    monkeypatch.setattr(json_values, "_BLOCK", 64)
    assert len(words_of(name, b'{"tokens": ["a", "b"]}\n' * 500)) == 500
    with pytest.raises(InputError, match="one entry is larger than the limit"):
        words_of(name, json.dumps({"tokens": ["a", "b"] * 500}).encode())


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("escaped", [True, False])
def test_a_document_reads_the_same_wherever_its_blocks_end(name, escaped, monkeypatch):
    rows = [{"tokens": ["ลม", "😀", '"]' * size], "x": [None, -1.5e10, float("-inf")]} for size in range(1, 30)]
    content = b"\xef\xbb\xbf\r\n" + json.dumps(rows, indent=1, ensure_ascii=escaped).encode()
    for size in (3, 7, 50):
        monkeypatch.setattr(json_values, "_BLOCK", size)
        [(_, records)] = read_file(name, io.BytesIO(content), ReadOptions())
        assert [(r.line, r.labels.tokens) for r in records] == [(3 + 12 * n, r["tokens"]) for n, r in enumerate(rows)]


def workbook(rows="", strings="", styles="", size="A1:A2"):
    """A workbook of one labelled row, with more XML put into its parts."""
    out = io.BytesIO()
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with zipfile.ZipFile(io.BytesIO(xlsx.write([{"segmented": "ลม|พัด"}]))) as plain:
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
    header = '<row><c t="inlineStr"><is><t>segmented</t></is></c></row><row><c t="s"><v>0</v></c></row>'
    parts["xl/worksheets/sheet1.xml"] = (
        f'<worksheet xmlns="{main}"><dimension ref="{size}"/><sheetData>{header}{rows}</sheetData></worksheet>'
    )
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{main}"><si><t>ลม|พัด</t></si>{strings}</sst>'
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace("</fonts>", f"{styles}</fonts>")
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "</Types>", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    )
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return out.getvalue()


BOMBS = {
    "last column": (lambda: workbook('<row><c r="XFD1"/></row>' * 2000), "30,000,000 cells"),
    "filled far column": (lambda: workbook('<row><c r="XFD1"><v>1</v></c></row>'), "1,000 columns"),
    "far row": (lambda: workbook('<row r="2000000000"/>'), "1,048,576 rows"),
    "repeated rows": (lambda: workbook('<row><c t="s"><v>0</v></c></row>' * 100_000), "500,000 XML tags"),
    "repeated cells": (lambda: workbook(f"<row>{'<c/>' * 600_000}</row>"), "500,000 XML tags"),
    "many strings": (lambda: workbook(strings="<si><t>a</t></si>" * 200_000), "500,000 XML tags"),
    "many styles": (lambda: workbook(styles="<font/>" * 600_000), "500,000 XML tags"),
    "one huge string": (lambda: workbook(strings=f"<si><t>{'a' * (33 << 20)}</t></si>"), "32 MiB"),
    "a shared string": (
        lambda: workbook('<row><c t="s"><v>1</v></c></row>' * 5000, f"<si><t>{'ลม|' * 10_000}</t></si>"),
        "32 MiB",
    ),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_workbook_that_expands_too_far(kind):
    make, limit = BOMBS[kind]
    with pytest.raises(InputError, match=f"limit of {limit}"):
        words_of("a.xlsx", make())


def test_a_workbook_that_only_claims_to_be_huge_is_read():
    assert words_of("a.xlsx", workbook('<row><c r="XFD3"/></row>', size="A1:XFD1048576")) == [["ลม", "พัด"]]
