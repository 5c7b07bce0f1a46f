"""Files that `tests/fuzz.py` found to end in a traceback."""

import io

import pyarrow as pa
import pytest
from support import cli


def arrow_with_a_huge_batch():
    table = pa.table({"text": ["x" * 80]})
    out = io.BytesIO()
    with pa.ipc.new_stream(out, table.schema) as writer:
        writer.write(table)
    body_length = (8 + 80).to_bytes(8, "little")
    return out.getvalue().replace(body_length, (1 << 60).to_bytes(8, "little"))


def test_a_binary_file_with_no_extension_is_no_labels(tmp_path):
    (tmp_path / "labels").write_bytes(b"\x00b\x84-\xe0\xb8\xa3|\xe0\xb8")
    cli("convert", tmp_path / "labels", "--out", tmp_path / "out.jsonl").refused("labels", "this is not text")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "text,ชื่อ".encode() + b"\xff\n" + "ฝนตกหนัก,ก\nแมวนอนหลับ,ข\n".encode(), "--encoding"),
        ("a.jsonl", b'{"text": "rain", "\\ud83d": 1}\n', "line 1"),
        ("a.arrow", arrow_with_a_huge_batch(), "damaged"),
    ],
    ids=["a heading that does not decode", "half a character in a key", "a wrong length"],
)
def test_a_damaged_source_is_refused(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    outcome = cli("pool", "build", tmp_path / name, "--out", tmp_path / "pool")
    assert (outcome.status, words in outcome.err.splitlines()[-1]) == (2, True)
