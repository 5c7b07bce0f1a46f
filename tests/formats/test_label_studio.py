"""A round trip through a real Label Studio. Opt in with `make test-label-studio`."""

import json
import os
import subprocess
import urllib.request
from contextlib import suppress

import pytest
from support import INLINE, alive, family, free_port, wait_for, write_pool

import rayal
from rayal.formats.label_files import read_records
from rayal.formats.reader import ReadOptions

PROGRAM = os.environ.get("RAYAL_LABEL_STUDIO")
TOKEN = "0123456789abcdef0123456789abcdef01234567"
pytestmark = pytest.mark.skipif(not PROGRAM, reason="set RAYAL_LABEL_STUDIO to the label-studio program")


@pytest.fixture
def api(tmp_path):
    port = free_port()
    quiet = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    environment = os.environ | quiet | {"HOME": str(tmp_path), "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true"}
    flags = f"--no-browser --internal-host 127.0.0.1 --port {port} --username test@example.org --password only-a-test"
    command = [PROGRAM, "start", *flags.split(), "--user-token", TOKEN, "--data-dir", tmp_path / "studio"]
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def call(path, body=None):
        headers = {"Authorization": f"Token {TOKEN}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/{path}", body and json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as response:
            return json.load(response)

    def is_up():
        assert process.poll() is None, (tmp_path / "log").read_text()
        with suppress(OSError):
            return call("health")

    try:
        wait_for(is_up, seconds=400)
        yield call
    finally:
        for member in alive(family(process.pid)):
            member.kill()
        process.kill()


def test_round_trip(api, scorer, tmp_path):
    lines = ["วันนี้😀เราอยากกินข้าว 👩‍👩‍👧 นะ", "🇹🇭รัฐบาลประกาศแผน", "แม่ชอบกินปลา", "พ่อไปตลาด"]
    pool = write_pool(tmp_path / "pool.parquet", lines)
    batch = rayal.select(pool, tmp_path / "batch.json", scorer=scorer, n=4, guards=False, compute=INLINE)
    project = api("api/projects", {"title": "rayal", "label_config": (tmp_path / "batch.json.config.xml").read_text()})[
        "id"
    ]
    assert api(f"api/projects/{project}/import", json.loads((tmp_path / "batch.json").read_bytes()))["task_count"] == 4

    tasks = {task["data"]["text"]: task for task in api(f"api/tasks?project={project}&fields=all")["tasks"]}
    api(f"api/tasks/{tasks[lines[0]]['id']}/annotations", {"result": tasks[lines[0]]["predictions"][0]["result"]})
    spans = [{"start": a, "end": b, "text": lines[1][a:b], "labels": ["word"]} for a, b in ((0, 2), (2, 14), (14, 17))]
    edited = [{"from_name": "words", "to_name": "text", "type": "labels", "value": span} for span in spans]
    api(f"api/tasks/{tasks[lines[1]]['id']}/annotations", {"result": edited})
    api(f"api/tasks/{tasks[lines[2]]['id']}/annotations", {"result": [], "was_cancelled": True})

    export = api(f"api/projects/{project}/export?exportType=JSON&download_all_tasks=true")
    (tmp_path / "export.json").write_text(json.dumps(export))
    [(_, records)] = read_records([str(tmp_path / "export.json")], ReadOptions())
    confirmed, changed, skipped, untouched = sorted(records, key=lambda record: lines.index(record.text))
    assert confirmed.labels.tokens == scorer.segment(lines[0])
    assert changed.labels.tokens == ["🇹🇭", "รัฐบาลประกาศ", "แผน"]
    assert (skipped.mark, untouched.labels) == ("skip", None)
    assert {record.id for record in records} == set(batch.table["id"].to_pylist())
