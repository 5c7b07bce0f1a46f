"""Taking in answers."""

import csv
import json
import os
import zipfile

import openpyxl
import pytest
from annotators import Team
from support import cli, jsonl, write_jsonl
from tiny import copied, tiny_team

from rayal.formats.text.pipe import from_pipe
from rayal.storage.blobs import sha256


@pytest.fixture(scope="module")
def started(data, gold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("started")
    team = Team(folder / "campaign", data, gold, folder, {"model": "perceptron"})
    return team, team.rows()


@pytest.fixture
def out(started, tmp_path):
    """A campaign with a batch out, and the batch's rows."""
    return copied(started[0], tmp_path), started[1]


def test_a_partly_answered_batch_is_taken_as_far_as_it_goes(out):
    team, rows = out
    assert team.deliver(team.answered(rows[:5]) + rows[5:8]) == {"accepted": 5, "unanswered": 3}


def test_repeated_rows_are_unchanged_in_any_order(out):
    team, rows = out
    answers = team.answered(rows[:9])
    team.deliver(answers[:5])
    assert team.deliver(answers[::-1]) == {"accepted": 4, "unchanged": 5}
    assert team.labels() == {row["text"]: row["segmented"] for row in answers}


def test_a_dry_run_counts_and_stores_nothing(out):
    team, rows = out
    assert team.deliver(team.answered(rows[:4]), dry_run=True) == {"accepted": 4}
    assert (team.campaign.status()["labelled"], list(team.location.glob("deliveries/*"))) == (0, [])


def test_rows_are_matched_by_id_or_text_and_realigned(out):
    team, rows = out
    first, second, third = team.answered([row for row in rows if " " in row["text"]][:3])
    delivered = [
        {"id": first["id"], "segmented": " OK "},
        {"segmented": second["segmented"].replace("| |", "|") + " "},
        {"id": 17, "text": third["text"].replace(" ", "\xa0"), "tokens": third["segmented"].split("|")},
    ]
    assert team.deliver(delivered) == {"accepted": 3}
    assert team.labels() == {first["text"]: first["suggestion"]} | {r["text"]: r["segmented"] for r in (second, third)}


def test_bad_rows_are_rejected_with_reasons_and_the_rest_accepted(out):
    team, rows = out
    long = max(rows[6:], key=lambda row: len(row["text"]))
    answers = team.answered(rows)
    delivered = [
        answers[0],
        answers[1] | {"segmented": answers[1]["segmented"] + "|ฮ"},
        {"segmented": "=ไม่|เคย|ส่ง"},
        rows[2] | {"suggestion": "|".join(rows[2]["text"])},
        rows[3] | {"text": answers[3]["segmented"]},
        answers[4] | {"id": rows[5]["id"]},
        long | {"segmented": long["text"]},
        "nonsense",
    ]
    result = cli("ingest", team.location, team.file(delivered), "--json").json
    assert (result["accepted"], result["rejected"]) == (1, 7)
    with open(result["rejects"][0], encoding="utf-8-sig") as stream:
        rejects = list(csv.DictReader(stream))
    reasons = [
        "was changed",
        "did not issue",
        "`suggestion` was edited",
        "`text` column",
        "was changed",
        "no break",
        "JSON",
    ]
    assert [(r["line"], reason in r["reason"]) for r, reason in zip(rejects, reasons, strict=True)] == [
        (str(n), True) for n in range(2, 9)
    ]
    assert rejects[1]["answer"].startswith("'=")


def test_a_changed_vote_changes_the_majority(out):
    team, [row, *_] = out
    right = team.gold[row["text"]]
    odd = "|".join(row["text"])
    labels = []
    for name, segmented in (("b", odd), ("a", right), ("c", right), ("d", "skip"), ("a", odd)):
        team.deliver([row | {"segmented": segmented}], annotator=name)
        labels.append(team.labels()[row["text"]])
    assert labels[2:] == [right, right, odd]


def test_status_counts_disagreement(out):
    team, [row, *_] = out
    team.deliver(team.answered([row]), annotator="a")
    team.deliver([row | {"segmented": "|".join(row["text"])}], annotator="b")
    share = team.gold[row["text"]].count("|") / (len(row["text"]) - 1)
    assert team.campaign.status()["agreement"] == {"compared": 1, "disputed": 1, "gap_agreement": pytest.approx(share)}


def test_an_old_file_sent_again_undoes_no_correction(out):
    team, rows = out
    wrong = [rows[0] | {"segmented": "|".join(rows[0]["text"])}]
    team.deliver(wrong)
    team.deliver(team.answered(rows[:1]))
    assert team.deliver(wrong + team.answered(rows[1:2])) == {"unchanged": 1, "accepted": 1}
    assert team.labels()[rows[0]["text"]] == team.gold[rows[0]["text"]]


def test_a_half_copied_file_does_no_harm(out):
    team, rows = out
    whole = team.file(team.answered(rows)).read_bytes()
    arriving = team.location / "inbox/answers.jsonl"
    for size in (0, 30, len(whole) // 2):
        arriving.write_bytes(whole[:size])
        assert team.round()["status"] == "waiting"
    arriving.write_bytes(whole)
    assert team.round()["status"] == "selected"
    assert team.labels() == {row["text"]: team.gold[row["text"]] for row in rows}
    assert arriving.read_bytes() == whole


def test_an_unreadable_file_is_named_and_kept(out):
    team, _ = out
    sheet = team.location / "inbox/other.xlsx"
    sheet.write_bytes(b"PK half a workbook")
    assert team.round()["status"] == "waiting"
    assert "other.xlsx" in team.campaign.status()["unreadable"][0]
    assert (team.location / "deliveries" / sha256(sheet.read_bytes())).exists()


def test_an_unchanged_inbox_is_not_read_again(out):
    team, rows = out
    write_jsonl(team.location / "inbox/answers.jsonl", team.answered(rows[:3]))
    team.round()
    commits = team.campaign.history()
    assert team.round()["inbox"]["unchanged"] == 0
    assert team.campaign.history() == commits


def confirm_first_row(kind, path):
    """Do what the docs tell an annotator to do when the suggestion is right."""
    if kind == "xlsx":
        book = openpyxl.load_workbook(path)
        book.active["D2"] = "ok"
        book.save(path)
    elif kind in ("csv", "tsv"):
        separator = "," if kind == "csv" else "\t"
        header, first, *rest = csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=separator)
        first[header.index("segmented")] = "ok"
        with path.open("w", encoding="utf-16", newline="") as stream:
            csv.writer(stream, delimiter=separator).writerows([header, first, *rest])
    elif kind == "pipe":
        path.write_bytes(path.read_bytes().removeprefix(b"?\t"))
    elif kind == "doccano":
        first, *rest = jsonl(path)
        write_jsonl(path, [first | {"Comments": ["ok"]}, *rest])
    else:
        first, *rest = json.loads(path.read_bytes())
        path.write_text(json.dumps([first | {"annotations": first["predictions"]}, *rest]))


@pytest.mark.parametrize("kind", ["xlsx", "csv", "tsv", "pipe", "doccano", "label-studio"])
def test_an_untouched_suggestion_is_no_label_until_confirmed(corpus, gold, tmp_path, kind):
    team = tiny_team(tmp_path, corpus, gold, batch_format=kind)
    result = team.round()
    untouched = team.campaign.ingest(result["batch"])
    assert (untouched["accepted"], untouched["rejected"], untouched["unanswered"]) == (0, 0, result["issued"])
    confirm_first_row(kind, team.location / result["batch"])
    assert team.campaign.ingest(result["batch"])["accepted"] == 1
    [(text, label)] = team.labels().items()
    assert from_pipe(label).text == text
    assert "export --batch 1" in team.campaign.verify()["problems"][0]


def test_odd_entries_in_the_inbox_stop_nothing(out):
    team, rows = out
    inbox = team.location / "inbox"
    answers = team.answered(rows)
    (inbox / "gone.txt").symlink_to("nowhere")
    folder = inbox / os.fsdecode("สมชาย".encode("cp874"))
    folder.mkdir()
    write_jsonl(folder / "_final.jsonl", answers[:2])
    with zipfile.ZipFile(inbox / "licensed.zip", "w") as archive:
        archive.writestr("a.docx", "not labels")
        archive.writestr("~$b.xlsx", "a lock")
        archive.write(team.file(answers[2:5]), "b.jsonl")
    (inbox / "more.dat").write_text(answers[5]["segmented"], "utf-8")
    assert team.round()["inbox"]["accepted"] == 5
    assert len(team.campaign.status()["unreadable"]) == 3
    (inbox / "gone.txt").unlink()
    (inbox / "licensed.zip").unlink()
    (folder / "_final.jsonl").unlink()
    assert team.campaign.ingest(label_format="pipe")["accepted"] == 1
    assert team.campaign.status()["unreadable"] == []


def test_a_doccano_row_that_lost_its_suggestion_is_still_untouched(corpus, gold, tmp_path):
    team = tiny_team(tmp_path, corpus, gold, batch_format="doccano")
    rows = [{"text": row["text"], "label": row["label"]} for row in team.rows()]
    assert team.deliver(rows) == {"unanswered": len(rows)}


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 1, 2), (1, 3, 3, 2, 1)])
def test_the_pages_latest_answer_counts_in_whatever_order_they_come(team, order):
    team = team(model="perceptron")
    [row, *_] = team.rows()
    right = team.gold[row["text"]]
    odd = "|".join(row["text"])
    for when in order:
        team.deliver([row | {"segmented": odd if when == 2 else right, "answered_at": when}], annotator="a")
    assert team.labels() == {row["text"]: right}


@pytest.mark.parametrize("name", ["typed.txt", "typed.jsonl"])
def test_full_width_pipes_are_breaks(out, tmp_path, name):
    team, rows = out
    answers = [row | {"segmented": row["segmented"].replace("|", "｜")} for row in team.answered(rows)]
    write_jsonl(tmp_path / "typed.jsonl", answers)
    (tmp_path / "typed.txt").write_text("".join(f"{row['segmented']}\n" for row in answers), "utf-8")
    assert f"{len(rows)} sentences" in cli("ingest", team.location, tmp_path / name).err
    assert team.labels() == {row["text"]: team.gold[row["text"]] for row in rows}
