"""`rayal segment` on files, pipes and pools. The plain Python writers are the reference for its kernels."""

import gzip
import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RAYAL, cli

from rayal.formats.text.pipe import from_pipe
from rayal.io.source import Source
from rayal.runtime.escapes import as_line
from rayal.segmenting.blocks import BLOCK_BYTES, line_blocks
from rayal.segmenting.lines import json_lines, pipe_lines
from rayal.text.packed import Packed
from rayal.text.sentence import MAX_CODE_POINTS, Sentence

LINE, CUT = "วันนี้เราอยากกินข้าวนะ", "วันนี้|เรา|อยาก|กิน|ข้าว|นะ"
TOKEN = st.lists(st.sampled_from([*'กé👩|\\"<\0\t\x85\u2028\u2029 a', "<NE>", "</sp"]), min_size=1, max_size=3).map(
    "".join
)
SENTENCES = st.lists(st.lists(TOKEN, max_size=12).map(Sentence.from_tokens), max_size=4)


def packed(sentences):
    gaps = b"".join(sentence.gaps + b"\0" for sentence in sentences if sentence.text)
    return Packed.of([sentence.text for sentence in sentences]), np.frombuffer(gaps, np.bool_).copy()


@given(SENTENCES)
def test_compiled_pipe_text_is_the_plain_writers(sentences):
    assert pipe_lines(*packed(sentences)).decode() == "".join(f"{as_line(cut.tokens)}\n" for cut in sentences)


@given(SENTENCES, st.lists(st.floats(-1e9, 1e9, width=32).filter(lambda x: not 0 < abs(x) < 1e-10), min_size=1))
def test_compiled_jsonl_reads_back_exactly(sentences, numbers):
    texts, breaks = packed(sentences)
    logits = np.resize(np.array([*numbers, -np.inf], np.float32), len(breaks))
    lines = json_lines(texts, breaks, logits, np.zeros(len(texts), np.bool_)).decode().splitlines()
    for line, cut, start in zip(lines, sentences, texts.offsets[:-1], strict=True):
        expected = [None if z == -np.inf else z for z in logits[start : start + len(cut.gaps)].tolist()]
        assert json.loads(line) == {
            "text": cut.text,
            "tokens": cut.tokens,
            "spans": [*map(list, cut.spans)],
            "logits": expected,
        }


class Dribble(io.BytesIO):
    def read(self, size=-1):
        return super().read(self.step)


@given(st.text("กa\r\n\ufeff\u2028", max_size=12), st.sampled_from(["utf-8", "utf-16-le"]), st.integers(1, 5))
def test_lines_are_the_same_however_the_bytes_arrive(text, encoding, step):
    stream = Dribble(f"a{text}a".encode(encoding))
    stream.step = step
    expected = [line.rstrip("\r\n") for line in Source("", io.BytesIO(stream.getvalue()), encoding).lines()]
    blocks = list(line_blocks(Source("", stream, encoding)))
    lines = [part.tobytes().decode() for block in blocks for part in np.split(block.data, block.offsets[1:-1])]
    assert lines == expected


def test_a_pipe_is_answered_line_by_line(data):
    with (
        ThreadPoolExecutor(1) as reader,
        subprocess.Popen([*RAYAL, "segment", data / "model"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        try:
            for question, answer in ((b"a\r", "a"), (b"\n\xff\n", ""), (f"{LINE}\n".encode(), CUT)):
                process.stdin.write(question)
                process.stdin.flush()
                assert reader.submit(process.stdout.readline).result(timeout=120).decode() == f"{answer}\n"
        finally:
            process.stdin.close()
    assert process.returncode == 2


def test_a_bad_line_costs_only_itself(data, tmp_path):
    long = [b"a" * (MAX_CODE_POINTS + 1), LINE.encode() * 100_000]
    (tmp_path / "in.txt").write_bytes(b"\n".join([LINE.encode(), b"\xff", *long, LINE.encode()]))
    shown = cli("segment", data / "model", tmp_path / "in.txt")
    assert (shown.status, shown.out) == (2, f"{CUT}\n\n\n\n{CUT}\n")
    assert all(part in shown.err for part in ("line 2: it has bytes", "line 3: it is longer", "line 4: it is longer"))


def test_json_is_one_object_even_with_a_bad_line(data, tmp_path):
    (tmp_path / "in.txt").write_bytes(b"\xff\n" + LINE.encode())
    shown = cli("segment", data / "model", tmp_path / "in.txt", "--json")
    printed = json.loads(shown.out)
    assert [row["text"] for row in printed["sentences"]] == [None, LINE]
    assert (shown.status, "line 1" in printed["error"]) == (2, True)
    (tmp_path / "in.txt").write_bytes(b"")
    assert cli("segment", data / "model", tmp_path / "in.txt", "--json").json == {"sentences": []}


def test_threads_keep_a_big_files_order(data, scorer, tmp_path):
    lines = [f"{number} {LINE * 5}" for number in range(4 * BLOCK_BYTES // 330)]
    (tmp_path / "in.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode(), 1))
    shown = cli("segment", data / "model", tmp_path / "in.txt.gz", "--cpus", 3)
    assert shown.out.splitlines() == [*map("|".join, scorer.segment_many(lines))]


def test_thai_windows_text_is_recognised(data, tmp_path):
    (tmp_path / "in.txt").write_text(LINE, "cp874")
    assert cli("segment", data / "model", tmp_path / "in.txt").out == f"{CUT}\n"


def test_rules_change_the_tokens_and_spans(data, tmp_path):
    (tmp_path / "in.txt").write_text("อยากกิน 2,500.25\n")
    (tmp_path / "words.txt").write_text("อยากกิน\n")
    flags = ("--dictionary", tmp_path / "words.txt", "--rule", "number", "--format", "jsonl")
    assert cli("segment", data / "model", tmp_path / "in.txt", *flags).json["spans"] == [[0, 7], [7, 8], [8, 16]]


def test_the_stated_encoding_reads_the_dictionary_that_needs_it(data, tmp_path):
    (tmp_path / "in.txt").write_text("绿茶拿铁\n", "utf-8")
    (tmp_path / "words.txt").write_text("绿茶拿|铁\n", "gbk")
    flags = ("--dictionary", tmp_path / "words.txt", "--encoding", "gbk")
    assert cli("segment", data / "model", tmp_path / "in.txt", *flags).out == "绿茶拿|铁\n"


@pytest.mark.parametrize("where", [("--inline",), ("--cpus", 1)])
def test_a_pool_gives_a_line_for_each_row_in_order(data, tmp_path, where):
    rows = [[f"{number}@example.org".encode(), None, b"a\nb", b"\xff", LINE.encode()] for number in range(70)]
    for number, part in enumerate(rows):  # enough files for two shards
        pq.write_table(pa.table({"body": part}), tmp_path / f"{number:02}.parquet")
    shown = cli("segment", data / "model", "--pool", tmp_path, "--text-column", "body", "--rule", "all", *where)
    expected = [[f"{number}@example.org", "", "a|\\u000a|b", "", CUT] for number in range(70)]
    assert shown.out.splitlines() == [line for part in expected for line in part]
    assert from_pipe(expected[0][2]).text == "a\nb"
    assert (shown.status, "row 4: it has bytes" in shown.err, "70 rows" in shown.err) == (2, True, True)
