import csv
import json
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli

from rayal.pool.long_texts import spans
from rayal.text.packed import Packed

CLUSTERS = ["ก", "ที่", "a", ".", "。", "，", "」", "中", "👩\u200d💻", "🇹🇭", "👍🏽", " ", " ", "\n", "\r\n", "\xa0", " ่"]
TEXTS = st.lists(st.sampled_from([*CLUSTERS, "\u200d"]), max_size=80).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def rows(text, size):
    return [text[start:end] for start, end in spans(text, size)]


@seeded
@given(TEXTS, st.integers(2, 30))
def test_only_whitespace_is_lost_and_no_cluster_is_cut(text, size):
    row_spans = list(spans(text, size))
    allowed = Packed.of([text]).decisions()
    assert (row_spans[0][0], row_spans[-1][1]) == (0, len(text))
    for (_, end), (start, _) in pairwise(row_spans):
        assert end <= start
        assert not text[end:start].strip()
        assert allowed[end - 1]
        assert allowed[start - 1]
        assert start > end or text[end - 1] in "。，」"


@seeded
@given(TEXTS, st.integers(2, 30))
def test_no_cut_leaves_a_row_that_a_pool_would_drop(text, size):
    cut_rows = rows(text, size)
    assert len(cut_rows) == 1 or not Packed.of(cut_rows).undecidable().any()


@seeded
@given(
    st.lists(st.tuples(st.text("กขab", min_size=2, max_size=25), st.sampled_from([" ", "\n", ". "]))),
    st.integers(4, 30),
)
def test_only_a_run_with_no_space_is_longer_than_the_size(words, size):
    for row in rows("".join(map("".join, words)).strip(), size):
        assert len(row) <= size or len(row.split()) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one two\nthree. four five six", ["one two", "three. four five six"]),
        ("one two. three four five six", ["one two.", "three four five six"]),
        ("วันนี้ดีมาก เด็ก ๆ มา 20 คน", ["วันนี้ดีมาก", "เด็ก ๆ มา 20 คน"]),
        ("他说：「今天下雨。」我们留在家里，看书喝茶聊天。", ["他说：「今天下雨。」", "我们留在家里，看书喝茶聊天。"]),
        ("我们整天都留在家里，看书喝茶聊天直到天黑才出门", ["我们整天都留在家里，", "看书喝茶聊天直到天黑才出门"]),
        ("distance of 12\xa0kilometres", ["distance of", "12\xa0kilometres"]),
        ("ab " + "ก" * 30 + " cd", ["ab", "ก" * 30, "cd"]),
    ],
)
def test_a_cut_falls_at_the_best_place(text, expected):
    assert rows(text, 20) == expected


DOCUMENTS = ["", *(" ".join(f"คำที่{n}ของ{d}😀" for n in range(60)) for d in range(3)), "สั้นมาก"]


def write(path, texts):
    if path.suffix == ".txt":
        path.write_text("\n".join(texts), "utf-8")
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(json.dumps({"text": text}) for text in texts), "utf-8")
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text"], *([text] for text in texts)])
    else:
        pq.write_table(pa.table({"text": texts}), path, row_group_size=2)
    return path


@pytest.mark.parametrize("kind", ["txt", "jsonl", "csv", "parquet"])
def test_each_row_is_found_at_its_source_and_offset(tmp_path, kind):
    source = write(tmp_path / f"documents.{kind}", DOCUMENTS)
    assert cli("pool", "build", source, "--cut", 50, "--out", tmp_path / "pool", "--json").json["max_length"] <= 50
    built = pq.read_table(tmp_path / "pool").to_pylist()
    assert " ".join(row["text"] for row in built) == " ".join(DOCUMENTS[1:])
    for row in built:
        name, _, line = row["source"].rpartition(":")
        assert name == str(source)
        assert DOCUMENTS[int(line) - 1 - (kind == "csv")][row["offset"] :].startswith(row["text"])


@pytest.mark.parametrize("kind", ["txt", "parquet"])
def test_a_text_over_the_limit_is_cut_and_not_dropped(tmp_path, kind):
    source = write(tmp_path / f"book.{kind}", [" ".join(f"{n:099}" for n in range(11_000))])
    job = ("pool", "build", source, "--out", tmp_path / "pool", "--json")
    cli(*job).refused("--cut")
    built = cli(*job, "--cut", 100).json
    assert (built["rows"], built["unusable"]) == (11_000, {})


def test_a_sources_own_columns_are_kept_beside_ours(tmp_path):
    table = pa.table({"text": [DOCUMENTS[1].encode(), None, b"\xff" * 99], "source": ["forum"] * 3})
    pq.write_table(table, tmp_path / "posts.parquet")
    built = cli("pool", "build", tmp_path / "posts.parquet", "--cut", 50, "--out", tmp_path / "pool", "--json").json
    assert built["unusable"] == {"null": 1, "not_utf8": 1}
    assert set(pq.read_table(tmp_path / "pool")["source_source"].to_pylist()) == {"forum"}


def test_cutting_is_suggested_only_for_long_rows(tmp_path):
    source = write(tmp_path / "posts.txt", DOCUMENTS)
    assert "--cut" in cli("pool", "build", source, "--out", tmp_path / "whole").out
    assert "--partial" in cli("pool", "inspect", tmp_path / "whole").out
    assert cli("pool", "build", source, "--cut", 150, "--out", tmp_path / "cut", "--json").json["advice"] == []
    assert cli("pool", "inspect", tmp_path / "cut", "--json").json["advice"] == []


def test_rows_that_could_not_be_cut_are_counted(tmp_path):
    source = write(tmp_path / "run.txt", ["中文" * 40])
    assert "(1 of them)" in cli("pool", "build", source, "--cut", 20, "--out", tmp_path / "pool").out
