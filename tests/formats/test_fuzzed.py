"""Files that `tests/fuzz.py` found to end in a traceback."""

import pytest
from support import cli


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("labels", b"\x00b\x84-\xe0\xb8\xa3|\xe0\xb8", "this is not text"),
    ],
)
def test_a_damaged_file_of_labels_is_refused(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    cli("convert", tmp_path / name, "--out", tmp_path / "out.jsonl").refused(name, words)
