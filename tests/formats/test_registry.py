import subprocess
import sys

import pytest
from support import cli

from rayal.formats import FORMATS
from rayal.formats.format import Format, Record
from rayal.formats.names import format_of
from rayal.text.sentence import Sentence

DOTS = Format(
    extensions=(".dots.txt",),
    read=lambda source: [Record(n, labels=Sentence.from_tokens(line.split("·"))) for n, line in source.numbered()],
    write_labels=lambda sentences: "".join("·".join(s.tokens) + "\n" for s in sentences).encode(),
    write_batch=lambda table: "".join(f"{text}\n" for text in table["text"].to_pylist()).encode(),
    beside_batch={".count": lambda table: str(len(table)).encode()},
)


@pytest.fixture
def dots(monkeypatch):
    monkeypatch.setitem(FORMATS.places, "dots", f"{__name__}:DOTS")


def test_the_longest_extension_wins(dots):
    assert [format_of(name) for name in ("a.txt", "A.Dots.txt.gz", "a.doccano.jsonl")] == ["pipe", "dots", "doccano"]


@pytest.mark.parametrize(("name", "flags"), [("a.dots.txt", []), ("a.other", ["--label-format", "dots"])])
def test_an_added_format_is_read(dots, tmp_path, name, flags):
    (tmp_path / name).write_text("กิน·ข้าว\n", "utf-8")
    assert cli("convert", tmp_path / name, "--out", tmp_path / "b.txt", *flags).status == 0
    assert (tmp_path / "b.txt").read_text("utf-8") == "กิน|ข้าว\n"


def test_labels_are_written_in_an_added_format(dots, tmp_path):
    (tmp_path / "a.txt").write_text("กิน|ข้าว\n", "utf-8")
    assert cli("convert", tmp_path / "a.txt", "--out", tmp_path / "b.dots.txt").status == 0
    assert (tmp_path / "b.dots.txt").read_text("utf-8") == "กิน·ข้าว\n"


def select(data, out, *flags):
    return cli(
        "select", "--pool", data / "pool.parquet", "--scorer", data / "model", "-n", 3, "--inline", "--out", out, *flags
    )


@pytest.mark.parametrize(("name", "flags"), [("b.dots.txt", []), ("b.other", ["--batch-format", "dots"])])
def test_a_batch_is_written_in_an_added_format(dots, data, gold, tmp_path, name, flags):
    assert select(data, tmp_path / name, *flags).status == 0
    assert [line in gold for line in (tmp_path / name).read_text("utf-8").splitlines()] == [True] * 3
    assert (tmp_path / f"{name}.count").read_text() == "3"


def test_loading_every_format_imports_nothing_heavy():
    program = "import sys; from rayal.formats.names import batch_formats; batch_formats(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "rayal.formats.tables.parquet" in loaded
    assert not {"numpy", "pyarrow", "fsspec", "openpyxl", "chardet"} & set(loaded)
