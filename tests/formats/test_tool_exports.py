"""What annotation tools and data frames write is read as they meant it, or refused by name."""

import csv
import io
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import cli, write_jsonl

from rayal.errors import InputError
from rayal.formats import FORMATS
from rayal.formats.label_files import read_exclusions
from rayal.formats.labelled import labelled
from rayal.formats.reader import ReadOptions, read_file
from rayal.formats.tables import delimited, xlsx
from rayal.text.ids import sentence_id

TEXT, WORDS, SPANS = "ลมพัดแรง", ["ลม", "พัด", "แรง"], [(0, 2), (2, 5), (5, 8)]


def records_of(name, content):
    if isinstance(content, dict):
        content = json.dumps(content).encode()
    [(_, records)] = read_file(name, io.BytesIO(content), ReadOptions())
    return records


def words_of(name, content):
    return [sentence.tokens for _, sentence in labelled(name, records_of(name, content), False)]


@pytest.mark.parametrize(
    "row",
    [
        {"data": TEXT, "label": [[a, b, "word"] for a, b in SPANS]},
        {"text": TEXT, "annotations": [{"label": 3, "start_offset": a, "end_offset": b, "user": 1} for a, b in SPANS]},
        {"text": TEXT, "label": [], "entities": [{"start_offset": a, "end_offset": b} for a, b in SPANS]},
    ],
)
def test_each_version_of_doccano(row):
    assert words_of("a.jsonl", row) == [WORDS]


def test_an_old_doccano_row_gives_an_answer_for_each_user():
    spans = [{"start_offset": a, "end_offset": b, "user": 4} for a, b in SPANS]
    row = {"text": TEXT, "annotations": [*spans, {"start_offset": 0, "end_offset": 8, "user": 9}]}
    assert [(r.annotator, r.labels.tokens) for r in records_of("a.jsonl", row)] == [("4", WORDS), ("9", [TEXT])]


def doccano_row(**more):
    table = pa.Table.from_pylist([{"id": sentence_id(TEXT), "text": TEXT, "suggestion": "|".join(WORDS), **more}])
    return json.loads(FORMATS["doccano"].write_batch(table))


@pytest.mark.parametrize("name", ["word", "คำ"])
def test_spans_drawn_in_doccano_count_though_they_equal_the_unseen_suggestion(name):
    imported = doccano_row()
    renamed = [[a, b, label.replace("word", name)] for a, b, label in imported["label"]]
    assert records_of("admin.jsonl", imported | {"label": renamed})[0].labels is None
    [drawn] = records_of("member.jsonl", imported | {"label": [[a, b, name] for a, b in SPANS]})
    assert (drawn.labels.tokens, drawn.prefilled) == (WORDS, False)


def test_ok_for_a_suggestion_that_doccano_did_not_show_names_the_setting():
    [record] = records_of("member.jsonl", doccano_row() | {"label": [], "Comments": ["ok"]})
    assert "Share annotations" in record.problem.remedy


def test_a_doccano_batch_has_no_null_and_no_column_that_doccano_would_take_for_its_own():
    row = doccano_row(likes=None, score=float("nan"), data="x")
    assert (row["likes"], row["score"], row["pool_data"], "data" in row) == ("", "", "x", False)


def task(text, /, **quoted):
    return {"data": {"text": text}, "annotations": [{"result": [{"value": {"start": 0, "end": 2, **quoted}}]}]}


@pytest.mark.parametrize("quoted", [{}, {"text": "ลม"}])
@pytest.mark.parametrize(
    "path",
    ["/data/upload/7/ข่าว 1.txt", "/data/local-files/?d=a.txt", "s3://b/a.txt", "https://x.test/a", "upload/a.txt"],
)
def test_a_label_studio_text_that_is_a_files_path_is_refused(path, quoted):
    with pytest.raises(InputError, match="path or URL of a file"):
        words_of("a.json", task(path, **quoted))


def test_a_label_studio_sentence_that_is_a_url_is_read():
    assert records_of("a.json", task("https://x.test/a", text="ht"))[0].labels.text == "https://x.test/a"


OBJECTS = [
    {"text": "ลม", "start": 0, "end": 2},
    {"text": "พัด", "start": 2, "end": 5},
    {"text": "แรง", "start": 6, "end": 9},
]
LETTERS = [{"text": letter, "start": at, "end": at + 1} for at, letter in enumerate("ลมพัด แรง") if letter != " "]


@pytest.mark.parametrize(
    "row",
    [
        {"text": "ลมพัด แรง", "tokens": OBJECTS, "spans": [], "answer": "accept"},
        {"tokens": OBJECTS},
        {"tokens": [{"text": word, "ws": word != "ลม"} for word in WORDS]},
        {"text": "ลมพัด แรง", "tokens": [{"start": word["start"], "end": word["end"]} for word in OBJECTS]},
        {"tokens": OBJECTS, "spans": [{"start": 0, "end": 5, "label": "EVENT"}], "answer": "accept"},
        {
            "text": "ลมพัด แรง",
            "tokens": LETTERS,
            "spans": [word | {"label": "W"} for word in OBJECTS],
            "answer": "accept",
        },
    ],
)
def test_prodigy_token_objects(row):
    assert words_of("a.jsonl", row) == [["ลม", "พัด", " ", "แรง"]]


@pytest.mark.parametrize("answer", ["reject", "ignore"])
def test_a_prodigy_task_that_was_not_accepted_is_a_skip(answer):
    [record] = records_of("a.jsonl", {"text": "ลมพัด แรง", "tokens": OBJECTS, "answer": answer, "_annotator_id": "a"})
    assert (record.mark, record.labels, record.annotator) == ("skip", None, "a")


AWKWARD = ["ลม", "'", " ", '"', ",", "\\", "]", "...", "|", "\u200b", "แรง"] * 4


@pytest.mark.parametrize("column", ["tokens", "segmented"])
@pytest.mark.parametrize(
    "spell",
    [
        json.dumps,
        repr,
        lambda w: str(np.array(w)),
        lambda w: repr(np.array(w, object)),
        lambda w: repr(list(np.array(w))),
    ],
)
def test_a_list_in_a_cell(column, spell):
    rows = [{"text": "".join(AWKWARD), column: spell(AWKWARD)}]
    assert words_of("a.csv", delimited.write(rows)) == words_of("a.xlsx", xlsx.write(rows)) == [AWKWARD]


@pytest.mark.parametrize(
    ("cell", "words"), [(str(np.array(WORDS * 400)), "cut short"), ("[ลม, พัด]", "not a list")], ids=["numpy", "bare"]
)
def test_a_list_that_cannot_be_restored_is_refused(cell, words):
    with pytest.raises(InputError, match=words):
        words_of("a.csv", delimited.write([{"tokens": cell}]))


@pytest.mark.parametrize(
    "tags",
    [{"tags": list("BEBMEBME")}, {"labels": list("BIBIIBII")}, {"cws_tags": "B E B I E B I E"}, {"label": "BEBMEBME"}],
)
def test_characters_are_joined_by_their_tags(tags):
    assert words_of("a.jsonl", {"tokens": list(TEXT), **tags}) == [WORDS]


@pytest.mark.parametrize("tags", [["B-NP", "B-VP", "I-VP"], ["B-LOC", "O", "O"], [0, 1, 1]])
def test_the_tags_of_words_join_nothing(tags):
    assert words_of("a.jsonl", {"tokens": WORDS, "tags": tags}) == [WORDS]


@pytest.mark.parametrize("tags", ["BEBME", "EEBMEBME"])
def test_tags_that_do_not_fit_are_refused(tags):
    with pytest.raises(InputError, match="tags in `tags` do not fit"):
        words_of("a.jsonl", {"tokens": list(TEXT), "tags": list(tags)})


NUMBERED = {"tokens": list(TEXT), "labels": [1, 0, 1, 0, 0, 1, 0, 0]}


def test_numbered_tags_are_read_by_the_names_that_a_dataset_gives_them():
    features = {"labels": {"feature": {"names": ["I", "B"], "_type": "ClassLabel"}, "_type": "List"}}
    table = pa.Table.from_pylist([NUMBERED], metadata={"huggingface": json.dumps({"info": {"features": features}})})
    out = io.BytesIO()
    pq.write_table(table, out)
    assert words_of("a.parquet", out.getvalue()) == [WORDS]


def test_numbered_tags_with_no_names_are_refused():
    [record] = records_of("a.jsonl", NUMBERED)
    assert "every token is one character, and `labels` holds numbers" in record.problem.cause


@pytest.mark.parametrize("row", [{"sentence": TEXT, "pieces": WORDS}, {"text": TEXT, "pieces": WORDS}])
@pytest.mark.parametrize(("name", "kind"), [("a.jsonl", "jsonl"), ("a.parquet", "parquet"), ("a.xlsx", "xlsx")])
def test_labels_under_another_name_list_the_columns_found_and_wanted(row, name, kind):
    with pytest.raises(InputError, match=f"`tokens` or `partial`. Its columns are `{next(iter(row))}`, `pieces`"):
        words_of(name, FORMATS[kind].write_table(pa.Table.from_pylist([row])))


def test_rows_with_no_column_for_labels_can_still_be_excluded(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": TEXT}))
    assert read_exclusions([str(tmp_path / "a.jsonl")], None).texts == [TEXT]


def saved_as_xlsx(rows):
    book = openpyxl.Workbook()
    for cells in csv.reader(io.StringIO(delimited.write(rows).decode("utf-8-sig"))):
        book.active.append(cells)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize("start", ["@", "-", "+", "=", " -", "'", "'=", "''-"])
def test_a_csv_batch_saved_as_xlsx_reads_as_the_csv_does(start):
    text = start + TEXT
    cut = "|".join([start, *WORDS])
    row = {"id": sentence_id(text), "text": text, "suggestion": cut, "segmented": "ok", "annotator": "@a"}
    inside = {"id": f"{sentence_id('ลม' + text)}_2_{len(text) + 2}", "text": "ลม" + text, "stretch": text}
    inside |= {"stretch_start": 2, "stretch_end": len(text) + 2, "segmented": cut}
    rows = [row, row | {"segmented": cut}, row | inside, {"id": row["id"], "segmented": cut}]
    expected = records_of("a.csv", delimited.write(rows))
    assert [record.text for record in expected] == [text, text, "ลม" + text, None]
    assert records_of("a.xlsx", saved_as_xlsx(rows)) == records_of("a.xlsx", xlsx.write(rows)) == expected


def test_spans_in_another_layout_are_refused_with_no_advice_that_cannot_help(tmp_path):
    spans = [{"start": 0, "end": 3}, {"start": 3, "end": 7}]
    rows = [{"text": "ครูอ่าน", "answers": {"words": [{"value": spans}]}}] * 3
    outcome = cli("convert", write_jsonl(tmp_path / "a.jsonl", rows), "--out", tmp_path / "a.txt")
    outcome.refused("spans", '"label": [[start, end')
    assert "--skip-corrupt" not in outcome.err
