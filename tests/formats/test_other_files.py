"""brat's pairs of files, spreadsheets that are not xlsx, and files whose names mislead."""

import io
import json
import zipfile

import pytest
from support import tarred

from rayal.errors import InputError
from rayal.formats.label_files import read_exclusions, read_labels
from rayal.formats.reader import ReadOptions, read_file
from rayal.formats.writer import labels_file
from rayal.text.sentence import Sentence

TEXT = "ลม😀 พัด\n\nยังไม่ได้ทำ\nน้ำท่วม\n"
WORDS = [["ลม", "😀", " ", "พัด"], ["น้ำ", "ท่วม"]]


def tokens_of(path, kind=None):
    return [sentence.tokens for sentence in read_labels([str(path)], ReadOptions(kind))]


def spans_in(text):
    words = enumerate(["ท่วม", "ลม", "😀", "พัด", "น้ำ"], 1)
    spans = "".join(f"T{n}\tWord {text.index(word)} {text.index(word) + len(word)}\t{word}\n" for n, word in words)
    return spans + "#1\tAnnotatorNotes T1\tunsure\nR1\tNext Arg1:T2 Arg2:T3\t\n"


def zipped(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def folder_of(tmp_path, parts):
    for name, content in parts.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path


@pytest.mark.parametrize("annotated", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT])
@pytest.mark.parametrize("saved", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_brat_offsets_are_read_whatever_line_ends_they_counted(tmp_path, annotated, saved):
    assert tokens_of(folder_of(tmp_path, {"a.txt": saved, "a.ann": spans_in(annotated)})) == WORDS


@pytest.mark.parametrize("path", ["", "a.ann", "a.*", "../all.zip"])
def test_a_brat_collection(tmp_path, path):
    parts = {"a.txt": TEXT, "a.ann": spans_in(TEXT), "annotation.conf": "[entities]", "b.txt": "ว่าง", "b.ann": ""}
    folder = tmp_path / "brat"
    folder.mkdir()
    folder_of(folder, parts | {"../all.zip": zipped(parts)})
    assert tokens_of(folder / path if path != "../all.zip" else tmp_path / "all.zip") == WORDS


@pytest.mark.parametrize("order", [("a.txt", "a.ann"), ("a.ann", "a.txt")])
def test_brat_files_in_a_tar_may_come_in_either_order(tmp_path, order):
    parts = {"a.txt": TEXT.encode(), "a.ann": spans_in(TEXT).encode()}
    assert tokens_of(folder_of(tmp_path, {"all.tar": tarred({name: parts[name] for name in order})})) == WORDS


def test_every_line_of_a_brat_text_is_excluded(tmp_path):
    folder = folder_of(tmp_path, {"a.txt": TEXT, "a.ann": spans_in(TEXT)})
    assert read_exclusions([str(folder)], None).texts == [line for line in TEXT.splitlines() if line]


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"a.ann": spans_in(TEXT)}, "a.ann: brat's spans need their text"),
        ({"a.zip": zipped({"a.ann": spans_in(TEXT)})}, "a.ann: brat's spans need their text"),
        ({"a.ann": spans_in(TEXT), "a.txt": " " + TEXT}, "a.ann, line 1: the span's text is not"),
        ({"a.ann": "T1\tWord 0 1;2 3\tล 😀", "a.txt": TEXT}, "a.ann, line 1: this is not a brat span"),
        ({"a.ann": "T1\tWord 0 2\tลม\nT2\tWord 1 3\tม😀", "a.txt": TEXT}, "two spans overlap"),
    ],
)
def test_brat_files_that_do_not_fit_are_refused(tmp_path, parts, words):
    with pytest.raises(InputError, match=words):
        tokens_of(folder_of(tmp_path, parts))


def test_a_delivery_in_brat_must_bring_its_text(tmp_path):
    folder = folder_of(tmp_path, {"a.txt": TEXT})
    errors = []
    assert list(read_file(str(folder / "a.ann"), io.BytesIO(spans_in(TEXT).encode()), ReadOptions(), errors)) == []
    assert "one zip" in errors[0]


ODS = zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": "<x/>"})
XLS = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)


@pytest.mark.parametrize("kind", [None, "xlsx", "csv"])
@pytest.mark.parametrize("name", ["a.ods", "a.xls", "a.xlsx", "a.csv", "a"])
@pytest.mark.parametrize("content", [ODS, XLS], ids=["ods", "xls"])
def test_other_spreadsheets_are_named_with_the_way_to_read_them(tmp_path, content, name, kind):
    with pytest.raises(InputError, match=r"\((\.ods|\.xls)\).*save it as xlsx"):
        tokens_of(folder_of(tmp_path, {name: content}) / name, kind)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.csv", "a.jsonl", "a.txt", "a"])
@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_a_workbook_or_parquet_is_read_under_any_name(tmp_path, kind, name):
    content = labels_file("a", kind, [Sentence.from_tokens(words) for words in WORDS])
    assert tokens_of(folder_of(tmp_path, {name: content}) / name) == WORDS


def test_a_table_that_a_program_exported_as_xls_is_read_or_named(tmp_path):
    folder_of(tmp_path, {"a.xls": "id\tsegmented\n1\tน้ำ|ท่วม\n", "b.xls": "<table><tr><td>segmented"})
    assert tokens_of(tmp_path / "a.xls") == WORDS[1:]
    with pytest.raises(InputError, match="save it as xlsx"):
        tokens_of(tmp_path / "b.xls")


def test_a_doccano_zip_with_a_file_for_each_member(tmp_path):
    row = {"id": 1, "text": "น้ำท่วม", "label": [], "Comments": []}
    parts = {"admin.jsonl": json.dumps(row), "b.jsonl": json.dumps(row | {"label": [[0, 3, "word"], [3, 7, "word"]]})}
    assert tokens_of(folder_of(tmp_path, {"a.zip": zipped(parts)})) == WORDS[1:]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_text_with_a_binary_files_name_is_read_in_the_format_given(tmp_path, name):
    assert tokens_of(folder_of(tmp_path, {name: "น้ำ|ท่วม\n"}) / name, "pipe") == [["น้ำ", "ท่วม"]]


def test_a_sheet_with_no_column_of_labels_is_told_its_own_columns(tmp_path):
    with pytest.raises(InputError, match="Its columns are `input`, `cuts`"):
        tokens_of(folder_of(tmp_path, {"a.csv": "input,cuts\nน้ำท่วม,น้ำ|ท่วม\n"}) / "a.csv")
