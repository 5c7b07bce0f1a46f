import csv
import random
from collections import Counter

import openpyxl
import pyarrow.parquet as pq
import pytest
from support import INLINE, cli, jsonl, write_pool

import rayal
from rayal.pipeline import dropped
from rayal.text.ids import sentence_id


@pytest.fixture(scope="module")
def planted(corpus):
    known = corpus.train[0].text
    return {
        known: "known",
        f"\u200b{known} ": "copy_of_known",
        "กา": "too_short",
        "".join(sentence.text for _, sentence in corpus.pool[:20]): "too_long",
        "https://example.org/a/page": "junk",
    }


@pytest.fixture(scope="module")
def lines(corpus, planted):
    plain = [sentence.text for _, sentence in corpus.pool[:300]]
    return [*planted, *plain, *(text + "ก" for text in plain)]


@pytest.fixture(scope="module")
def pool(lines, tmp_path_factory):
    return write_pool(tmp_path_factory.mktemp("dropped") / "pool.parquet", lines, reason=range(len(lines)))


def select(pool, scorer, path, **options):
    return rayal.select(pool, scorer=scorer, dropped=path, **{"n": 40, "compute": INLINE} | options)


@pytest.fixture(scope="module")
def listed(pool, scorer):
    batch = select(pool, scorer, pool.with_name("dropped.jsonl"))
    return batch, jsonl(pool.with_name("dropped.jsonl"))


def test_each_row_says_why_it_was_dropped(listed, planted):
    assert {row["text"]: row["reason"] for row in listed[1] if row["text"] in planted} == planted


def test_the_rows_add_up_to_the_manifests_counts(listed):
    batch, rows = listed
    assert batch.manifest["left_out"]["near_duplicate"] > 0
    assert Counter(row["reason"] for row in rows) == Counter(batch.manifest["left_out"])


def test_the_pools_columns_come_along(listed, lines):
    assert all(lines[row["pool_reason"]] == row["text"] for row in listed[1])


def test_listing_them_does_not_change_the_batch(listed, pool, scorer):
    assert select(pool, scorer, None).table == listed[0].table


@pytest.mark.parametrize("limit", [3, dropped.ROWS_PER_REASON])
def test_the_file_is_the_same_for_any_sharding_and_order(lines, scorer, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(dropped, "ROWS_PER_REASON", limit)
    rows = [(text, domain) for text in lines for domain in "ab"]
    for layout, (group, shard_mib) in enumerate([(None, 100), (50, 0.01)]):
        random.Random(layout).shuffle(rows)
        texts, domains = map(list, zip(*rows, strict=True))
        pool = write_pool(tmp_path / f"{layout}.parquet", texts, group, domain=domains)
        select(pool, scorer, tmp_path / f"{layout}.jsonl", shard_mib=shard_mib, min_length=40)
    assert (tmp_path / "0.jsonl").read_bytes() == (tmp_path / "1.jsonl").read_bytes()


def test_past_the_limit_the_lowest_ids_are_listed_with_a_warning(pool, lines, scorer, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(dropped, "ROWS_PER_REASON", 3)
    short = sorted((text for text in lines[2:] if len(text) < 40), key=sentence_id)
    with caplog.at_level("WARNING", "rayal"):
        select(pool, scorer, tmp_path / "d.jsonl", min_length=40)
    assert [row["text"] for row in jsonl(tmp_path / "d.jsonl") if row["reason"] == "too_short"] == short[:3]
    assert f"3 of the {len(short)} rows dropped as too_short" in caplog.text


def grid(path):
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    if path.suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(path).active.values]
    return list(csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter="," if path.suffix == ".csv" else "\t"))


@pytest.mark.parametrize("name", ["d.parquet", "d.csv", "d.tsv", "d.xlsx"])
@pytest.mark.parametrize(("least", "rows"), [(3, [["กา", "too_short"]]), (1, [])])
def test_the_extension_gives_the_format(tmp_path, name, least, rows):
    pool = write_pool(tmp_path / "pool.parquet", ["กา", "กินข้าว"])
    flags = ("--strategy", "random", "-n", 1, "--min-length", least, "--out", tmp_path / "b.jsonl", "--inline")
    assert cli("select", "--pool", pool, *flags, "--dropped", tmp_path / name).status == 0
    assert grid(tmp_path / name) == [["text", "reason"], *rows]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("d.txt", [".csv", ".parquet"]),
        ("exists.csv", ["--overwrite"]),
        ("batch.jsonl", ["also the batch"]),
        ("pool/d.parquet", ["inside the pool"]),
    ],
)
def test_a_bad_name_is_refused_before_the_pool_is_opened(tmp_path, name, words):
    (tmp_path / "exists.csv").write_text("kept")
    flags = ("--strategy", "random", "--out", tmp_path / "batch.jsonl", "--dropped", tmp_path / name, "--inline")
    cli("select", "--pool", tmp_path / "pool", *flags).refused(name, *words)


def test_nothing_is_written_if_the_format_cannot_hold_a_row(tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", ["กินข้าว", "กา" * 20_000])
    with pytest.raises(rayal.InputError, match="Parquet"):
        select(pool, None, tmp_path / "d.xlsx", out=tmp_path / "b.jsonl", strategy="random", n=1, max_length=99)
    assert list(tmp_path.iterdir()) == [pool]


def test_the_examples_are_the_first_rows_listed_for_each_reason(listed):
    batch, rows = listed
    for reason in {row["reason"] for row in rows}:
        texts = [row["text"] for row in rows if row["reason"] == reason][:3]
        assert batch.manifest["left_out_examples"][reason] == [t if len(t) <= 80 else t[:80] + "…" for t in texts]


def test_the_summary_shows_an_example_on_one_harmless_line(data, lines, tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", [*lines[5:99], "\x1b[2Jwipe\nWrote\x9b it"])
    flags = ("--scorer", data / "model", "-n", 5, "--inline", "--out", tmp_path / "batch.csv")
    assert r'  junk: "\u001b[2Jwipe\nWrote\u009b it"' in cli("select", "--pool", pool, *flags).out.splitlines()


def test_a_guard_that_drops_much_is_warned_about(pool, scorer, caplog):
    select(pool, scorer, None)
    assert "left out as" not in caplog.text
    select(pool, scorer, None, max_length=30)
    assert "left out as too long" in caplog.text
