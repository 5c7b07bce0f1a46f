"""What a sheet tells its annotator, and the times that come back."""

import csv
import io
import json

import openpyxl
import pytest
from support import INLINE, cli, write_jsonl

import rayal
from rayal.formats.label_files import read_records
from rayal.formats.reader import ReadOptions

GUIDELINE = "text\n=1+1\nชื่อคนเป็นคำเดียว"


@pytest.fixture
def sheet(data, tmp_path):
    def write(name, n=20):
        (tmp_path / "rules.txt").write_text(GUIDELINE, "utf-16", newline="\r\n")
        options = {"strategy": "random", "n": n, "guideline_file": tmp_path / "rules.txt", "compute": INLINE}
        return rayal.select(data / "pool.parquet", tmp_path / name, **options).path

    return write


def records(path):
    return [record for _, file_records in read_records([str(path)], ReadOptions()) for record in file_records]


def test_a_workbook_has_the_guideline_as_text_on_its_second_sheet(sheet):
    cells = [cell for [cell] in openpyxl.load_workbook(sheet("batch.xlsx")).worksheets[1].iter_rows()]
    assert "type ok" in cells[0].value
    assert [(cell.value, cell.data_type) for cell in cells[-3:]] == [(line, "s") for line in GUIDELINE.split("\n")]


@pytest.mark.parametrize("n", [1, 3, 20])
def test_a_csv_has_the_whole_guideline_in_its_last_column(sheet, n):
    with open(sheet("batch.csv", n), encoding="utf-8-sig") as stream:
        instructions = " ".join(row["instructions"] for row in csv.DictReader(stream))
    assert all(part in instructions for part in ["type ok", *GUIDELINE.split("\n")])


@pytest.mark.parametrize("name", ["batch.xlsx", "batch.csv", "batch.tsv"])
def test_the_instructions_are_not_read_back_as_rows(sheet, name):
    assert [(record.problem, record.labels, record.comment) for record in records(sheet(name))] == [(None,) * 3] * 20


def test_a_campaigns_sheet_has_a_comment_column_and_its_guideline(team, tmp_path):
    (tmp_path / "rules.txt").write_text(GUIDELINE, "utf-8")
    team = team(batch_format="xlsx", guideline_file="../rules.txt", model="perceptron", team=["a"])
    rows, briefing = openpyxl.load_workbook(team.round()["shares"]["a"]).worksheets
    assert [cell.value for cell in rows[1]][3:5] == ["segmented", "comment"]
    assert briefing.cell(briefing.max_row, 1).value == "ชื่อคนเป็นคำเดียว"


def test_a_guideline_that_is_not_plain_text_is_refused(data, tmp_path):
    book = io.BytesIO()
    openpyxl.Workbook().save(book)
    (tmp_path / "rules.docx").write_bytes(book.getvalue())
    job = ("select", "--pool", data / "pool.parquet", "--strategy", "random", "--out", tmp_path / "b.csv", "--inline")
    cli(*job, "--guideline-file", tmp_path / "rules.docx").refused("rules.docx")


@pytest.mark.parametrize(("typed", "seconds"), [(4.25, 4.25), ("7", 7), (-1, None), ("long", None), (86_400, None)])
def test_a_time_that_cannot_be_right_costs_no_label(tmp_path, typed, seconds):
    [record] = records(write_jsonl(tmp_path / "a.jsonl", [{"segmented": "กิน|ข้าว", "seconds": typed}]))
    assert (record.seconds, record.labels.tokens) == (seconds, ["กิน", "ข้าว"])


def test_label_studios_lead_time_is_the_rows_time(tmp_path):
    annotation = {"lead_time": 12.5, "result": [{"value": {"start": 0, "end": 3}}]}
    (tmp_path / "export.json").write_text(json.dumps([{"data": {"text": "กิน"}, "annotations": [annotation]}]))
    assert [record.seconds for record in records(tmp_path / "export.json")] == [12.5]
