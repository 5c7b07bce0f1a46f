import io
import json
import os
import tempfile
import zipfile
from pathlib import Path

import openpyxl
from support import cli, write_jsonl

from rayal.storage import folders


def far_workbook():
    book = openpyxl.Workbook()
    plain = io.BytesIO()
    out = io.BytesIO()
    book.active.append(["segmented"])
    book.active.append(["a|b"])
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'<row r="2"', b'<row r="1900000000"'))
    return out.getvalue()


def holed_zip():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a.csv", "segmented\n" + "a|b\n" * 100)
    return out.getvalue()[:100] + out.getvalue()[200:]


def test_each_bad_entry_is_named_and_the_rest_is_taken_in(team):
    team = team()
    rows = team.answered(team.rows())
    inbox = team.location / "inbox"
    write_jsonl(inbox / "good.jsonl", [row | {"comment": "cut \ud83d"} for row in rows[:3]])
    marked = {"completed_by": {"email": "b\ud83d"}, "result": [{"value": {"start": 0, "end": 1}}]}
    (inbox / "half.json").write_text(json.dumps([{"data": {"text": rows[3]["text"]}, "annotations": [marked]}]))
    (inbox / "far.xlsx").write_bytes(far_workbook())
    (inbox / "holed.zip").write_bytes(holed_zip())
    (inbox / "loop").symlink_to("loop")
    (inbox / "up").symlink_to("..")
    (inbox / "gone.csv").symlink_to("nowhere")
    os.mkfifo(inbox / "fifo.txt")
    outcome = cli("round", team.location, "--inline", "--json")
    assert outcome.json["inbox"]["accepted"] == 3
    status = cli("status", team.location)
    for name in ("half.json", "far.xlsx", "holed.zip", "loop", "up", "gone.csv", "fifo.txt"):
        assert f"inbox/{name}" in outcome.err
        assert f"inbox/{name}" in status.out + status.err


def test_a_closed_folder_is_named_and_the_rest_is_listed():
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users
        inbox = Path(name)
        problems = []
        user = os.geteuid()
        inbox.chmod(0o755)
        (inbox / "good.txt").write_text("a|b")
        (inbox / "closed").mkdir(0 if user else 0o700)
        folders.find(name, [])  # imports what it needs while it still may
        os.seteuid(user or 65534)
        try:
            listing = folders.find(name, problems)
        finally:
            os.seteuid(user)
    assert list(listing) == [f"{name}/good.txt"]
    assert [problem.split(":")[0] for problem in problems] == [f"{name}/closed"]


def test_names_and_text_send_no_codes_to_the_terminal(team):
    team = team()
    codes = "\x1b[2J\x9b\u202e\r\x07"
    (team.location / "inbox").mkdir(exist_ok=True)
    (team.location / f"inbox/{codes}.docx").write_text("x")
    commands = [("ingest", team.location), ("status", team.location), ("ingest", team.location, f"{codes}.csv")]
    for outcome in (cli(*command, *flags) for command in commands for flags in ([], ["--json"])):
        assert not set(outcome.out + outcome.err) & set("\x1b\x9b\u202e\r\x07")
    assert "\x9b" in cli("status", team.location, "--json").json["unreadable"][0]
