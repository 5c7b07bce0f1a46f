"""The page as a batch format."""

import pyarrow as pa
import pytest
from support import cli

from rayal.formats.text.pipe import to_typed
from rayal.formats.tools.page import batch, markup
from rayal.formats.tools.page.items import from_gap_marks
from rayal.text.stretches import part_of


def select(data, out, *flags):
    pool = data / "pool.parquet"
    model = data / "model"
    assert cli("select", "--pool", pool, "--scorer", model, "-n", 8, "--inline", "--out", out, *flags).status == 0
    return markup.data_of(out.read_text("utf-8"))


def test_a_page_is_the_same_whatever_the_ranks_scores_and_arms():
    rows = [{"text": f"ข้อ{number}", "suggestion": f"ข้อ|{number}"} for number in range(9)]
    scored = [row | {"rank": at, "score": at / 9, "domain": "news", "arm": "active"} for at, row in enumerate(rows)]
    write = batch.FORMAT.write_batch
    assert write(pa.Table.from_pylist(scored)) == write(pa.Table.from_pylist(rows[::-1]))


def test_the_guideline_comes_from_the_tables_metadata():
    table = pa.table({"text": ["กาแฟ"]}).replace_schema_metadata({"guideline": "ชื่อคือคำเดียว"})
    assert batch.page_data(table)["guideline"] == "ชื่อคือคำเดียว"


def test_answers_to_a_disputed_stretch_are_read_from_their_typed_form():
    text = "ก\\|?<NE>ข"
    answers = {"a: 1": from_gap_marks(text, "?1?0100?"), "b": from_gap_marks(text, "?001011?")}
    row = {"text": text, "stretch_start": 1, "stretch_end": 8, "unsettled": "", "their_comments": "b: one\ntwo"}
    row["answers"] = "\n".join(f"{name}: {to_typed(part_of(label, (1, 8)))}" for name, label in answers.items())
    [item] = batch.page_data(pa.Table.from_pylist([row]))["items"]
    assert [(answer["name"], answer["comment"]) for answer in item["answers"]] == [("a: 1", None), ("b", "one\ntwo")]
    assert item["answers"][1]["gaps"] == "10010111"


def test_a_page_is_excluded_from_the_next_batch(data, tmp_path):
    first = select(data, tmp_path / "batches/1.html")
    second = select(data, tmp_path / "2.html", "--exclude", tmp_path / "batches")
    assert len({item["text"] for item in first["items"] + second["items"]}) == 16


def test_a_partial_batch_suggests_only_inside_its_stretches(data, tmp_path):
    for item in select(data, tmp_path / "b.html", "--partial")["items"]:
        start, end = item["stretch"]
        assert [at for at, gap in enumerate(item["suggestion"]) if gap != "?"] == list(range(start, end - 1))


def test_a_page_is_not_training_data(data, tmp_path):
    select(data, tmp_path / "b.html")
    cli("convert", tmp_path / "b.html", "--out", tmp_path / "labels.txt").refused("press Save")


def test_a_page_that_is_sent_back_says_to_press_save(team):
    campaign = team(batch_format="html")
    shown = cli("ingest", campaign.location, campaign.round()["batch"])
    assert "press Save" in shown.out + shown.err
    assert campaign.campaign.status()["labelled"] == 0


@pytest.mark.parametrize("content", ["<p>A report</p>", markup.render(None)], ids=["other", "served"])
def test_any_other_page_is_refused(tmp_path, content):
    (tmp_path / "a.html").write_text(content, "utf-8")
    cli("convert", tmp_path / "a.html", "--out", tmp_path / "b.txt").refused("a.html", "not a batch")


def test_labels_cannot_be_written_as_a_page(data, tmp_path):
    cli("convert", data / "test.txt", "--out", tmp_path / "b.html").refused("holds no labels")
    assert not list(tmp_path.iterdir())


def test_the_page_offers_no_gap_inside_a_cluster_and_still_takes_an_old_suggestion():
    table = pa.table({"text": ["ｶﾞｽป\uf70aาក្រ"], "suggestion": ["ｶ|ﾞ|ｽ|ป|\uf70aา|ក្|រ"]})
    [item] = batch.page_data(table)["items"]
    assert (item["allowed"], item["suggestion"]) == ("01101100", "11110101")
