"""A round trip through a real doccano, with a scripted annotator. Opt in with `make test-doccano`."""

import http.cookiejar
import json
import os
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from support import INLINE, alive, family, free_port, wait_for, write_pool

import rayal
from rayal.formats.label_files import read_records
from rayal.formats.reader import ReadOptions
from rayal.formats.tools.spans import utf16_offsets
from rayal.text.sentence import Sentence

PROGRAM = os.environ.get("RAYAL_DOCCANO")
PASSWORD = "only-a-test"
LINES = ["วันนี้😀เราอยากกินข้าว นะ", "🇹🇭รัฐบาลประกาศแผน", "แม่ชอบกินปลา", "พ่อไปตลาด", "น้องอ่านหนังสือ"]
pytestmark = pytest.mark.skipif(not PROGRAM, reason="set RAYAL_DOCCANO to the doccano program")


class Member:
    """One person's browser."""

    def __init__(self, port, name):
        self.url = f"http://127.0.0.1:{port}/v1"
        self.cookies = http.cookiejar.CookieJar()
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(self.cookies))
        self("auth/login/", {"username": name, "password": PASSWORD})

    def __call__(self, path, body=None, kind="application/json", method=None):
        token = next((cookie.value for cookie in self.cookies if cookie.name == "csrftoken"), "")
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {"Content-Type": kind, "X-CSRFToken": token}
        with self.opener.open(urllib.request.Request(f"{self.url}/{path}", data, headers, method=method)) as response:
            is_json = response.headers.get_content_type() == "application/json"
            return json.load(response) if is_json else response.read()

    def finish(self, task):
        wait_for(lambda: self(f"tasks/status/{task['task_id']}")["ready"], seconds=120)
        return self(f"tasks/status/{task['task_id']}")["result"]

    def upload(self, project, path):
        head = f'--edge\r\nContent-Disposition: form-data; name="filepond"; filename="{path.name}"\r\n\r\n'
        form = head.encode() + path.read_bytes() + b"\r\n--edge--\r\n"
        upload = self("fp/process/", form, "multipart/form-data; boundary=edge").decode()
        settings = {"format": "JSONL", "task": "SequenceLabeling", "column_data": "text", "column_label": "label"}
        return self.finish(self(f"{project}/upload", settings | {"uploadIds": [upload], "encoding": "utf_8"}))


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    home = tmp_path_factory.mktemp("doccano")
    port = free_port()
    environment = os.environ | {"DOCCANO_HOME": str(home), "DEBUG": "False"}
    users = [["createuser", "--username", name, "--password", PASSWORD] for name in ("lead", "member")]
    for command in [["init"], *users]:
        subprocess.run([PROGRAM, *command], env=environment, check=True)
    # `doccano webserver` listens on every address, so its application is served here on loopback.
    serve = f"import backend.cli, waitress, config.wsgi as w; waitress.serve(w.application, listen='127.0.0.1:{port}')"
    commands = [[Path(PROGRAM).with_name("python"), "-c", serve], [PROGRAM, "task", "--concurrency", "1"]]
    processes = [subprocess.Popen(command, env=environment, cwd=home) for command in commands]

    def is_up():
        assert all(process.poll() is None for process in processes)
        with suppress(OSError):
            return Member(port, "lead")

    try:
        wait_for(is_up, seconds=200)
        yield Member(port, "lead"), Member(port, "member")
    finally:
        for process in processes:
            for child in alive(family(process.pid)):
                child.kill()
            process.kill()


def new_project(lead, member, is_shared):
    kind = {"project_type": "SequenceLabeling", "resourcetype": "SequenceLabelingProject"}
    project = lead("projects", {"name": "rayal", "description": "words", "collaborative_annotation": is_shared} | kind)
    role = next(role["id"] for role in lead("roles") if role["name"] == "annotator")
    lead(f"projects/{project['id']}/members", {"user": member("me")["id"], "role": role})
    return f"projects/{project['id']}"


@pytest.mark.parametrize("is_shared", [False, True], ids=["default project", "shared annotations"])
def test_round_trip(members, scorer, tmp_path, is_shared):
    lead, member = members
    pool = write_pool(tmp_path / "pool.parquet", LINES, likes=[1, None, 3, None, 5], data=["x"] * 5)
    batch = tmp_path / "batch.doccano.jsonl"
    rayal.select(pool, batch, scorer=scorer, n=5, guards=False, compute=INLINE)
    project = new_project(lead, member, is_shared)
    assert lead.upload(project, batch) == {"error": []}
    uploaded = lead(f"{project}/examples")["results"]
    examples = {example["text"]: f"{project}/examples/{example['id']}" for example in uploaded}
    word = next(label["id"] for label in lead(f"{project}/span-types") if label["text"] == "word")
    assert bool(member(f"{examples[LINES[0]]}/spans")) == is_shared

    expected = {LINES[0]: scorer.segment(LINES[0]), LINES[1]: ["🇹🇭", "รัฐบาลประกาศ", "แผน"]}
    for text, tokens in expected.items():
        member(f"{examples[text]}/spans", method="DELETE")
        for start, end in Sentence.from_tokens(tokens).spans:
            span = {"start_offset": utf16_offsets(text)[start], "end_offset": utf16_offsets(text)[end], "label": word}
            member(f"{examples[text]}/spans", span)
    for text, comment in ((LINES[2], "skip"), (LINES[3], "ok")):
        member(f"{project}/comments?example={examples[text].rsplit('/')[-1]}", {"text": comment})
    expected |= {LINES[3]: scorer.segment(LINES[3])} if is_shared else {}

    task = lead(f"{project}/download", {"format": "JSONL"})
    lead.finish(task)
    (tmp_path / "export.zip").write_bytes(lead(f"{project}/download?taskId={task['task_id']}"))
    records = [
        record
        for _, file_records in read_records([str(tmp_path / "export.zip")], ReadOptions())
        for record in file_records
    ]
    assert [
        (record.text, record.labels.tokens)
        for record in sorted(records, key=lambda record: LINES.index(record.text))
        if record.labels
    ] == list(expected.items())
    assert [record.text for record in records if record.mark == "skip"] == [LINES[2]]
    unseen = [record.text for record in records if record.problem and "Share annotations" in record.problem.remedy]
    assert unseen == ([] if is_shared else [LINES[3]])
