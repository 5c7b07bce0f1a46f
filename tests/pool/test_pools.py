import gzip
import uuid
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INLINE, cli, write_jsonl, write_pool

import rayal
from rayal.selection.picker import apportion

LINES = ["กินข้าว", "ไปตลาด", "อ่านหนังสือ"]


def everything(pool, n, **options):
    return rayal.select(pool, strategy="random", n=n, compute=INLINE, **options)


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())]
)
def test_every_kind_of_text_column(tmp_path, kind):
    pq.write_table(pa.table({" TEXT": pa.array([*LINES, None]).cast(kind)}), tmp_path / "pool", compression="gzip")
    batch = everything(tmp_path / "pool", 3)
    assert sorted(batch.table["text"].to_pylist()) == sorted(LINES)
    assert batch.manifest["left_out"]["null"] == 1


def test_a_folder_as_other_programs_leave_it(tmp_path):
    write_pool(tmp_path / "source=news/part-0", LINES[:1], year=[2020], tag=[1])
    write_pool(tmp_path / "source=a%20b/part-1.parquet", LINES[1:2], Year=[20.5], tag=["x"])
    write_pool(tmp_path / "source=a%20b/part-2.parquet", LINES[2:])
    pq.write_table(pa.table({"other": []}), tmp_path / "no-rows.parquet")
    (tmp_path / "empty.parquet").touch()
    for name in ("_SUCCESS", ".part-0.crc", "part-0.crc"):
        (tmp_path / name).write_text("not parquet")
    batch = everything(tmp_path, 3)
    rows = {row["text"]: (row["source"], row["Year"], row["tag"]) for row in batch.table.to_pylist()}
    assert rows == dict(zip(LINES, [("news", 2020, "1"), ("a b", 20.5, "x"), ("a b", None, None)], strict=True))
    assert batch.manifest["profiles"]["pool"]["domains"] == {"a b": 2, "news": 1}


def test_bad_rows_are_counted_and_stop_nothing(tmp_path):
    rows = [*(line.encode() for line in LINES * 2), None, b"\xff\xfe", b" ", b"a" * 1_000_001]
    pq.write_table(pa.table({"body": rows, "site": ["x"] * 10}), tmp_path / "pool")
    facts = cli("pool", "inspect", tmp_path / "pool", "--text-column", "body", "--domain-column", "site", "--json").json
    assert facts["unusable"] == {"null": 1, "not_utf8": 1, "no_decision": 1, "oversized": 1}
    assert (facts["rows"], facts["duplicates"], facts["domains"]) == (10, 3, {"x": 6})
    assert len(everything(tmp_path / "pool", 3, text_column="body")) == 3


@pytest.fixture(params=["local", "memory"])
def built(tmp_path, request):
    """A pool built from every kind of source, and the outcome of building it."""
    (tmp_path / "news.txt.gz").write_bytes(gzip.compress("กินข้าว\r\n\r\nไปตลาด\r\nกินข้าว".encode("cp874")))
    (tmp_path / "sheet.csv").write_text("Title\nText;Domain;Year\nอ่านหนังสือ;books;2020\nไปตลาด;books;2021\n", "utf-8")
    write_jsonl(tmp_path / "rows.jsonl", [{"text": "a|b c", "tags": [1]}, {"text": None}, {"text": "ฝนตก"}, [1]])
    write_pool(tmp_path / "old.parquet", ["แดดออก"], year=[1999])
    sources = [tmp_path / "news.txt.gz", tmp_path / "sheet.csv", f"web={tmp_path}/rows.jsonl", tmp_path / "old.parquet"]
    out = str(tmp_path / "pool") if request.param == "local" else f"memory://{uuid.uuid4().hex}"
    return out, cli("pool", "build", *sources, "--out", out, "--json")


def test_a_build_counts_what_it_kept_and_left_out(built):
    facts = built[1].json
    assert (facts["rows"], facts["duplicates"], facts["unusable"]) == (6, 2, {"null": 1, "bad_row": 1})


def test_a_build_names_the_line_of_a_bad_row(built):
    assert "rows.jsonl, line 4" in built[1].err


def test_a_domain_is_the_one_given_or_the_column_or_the_file_name(built):
    out, _ = built
    assert cli("pool", "inspect", out, "--json").json["domains"] == {"news": 2, "web": 2, "books": 1, "old": 1}


def test_a_build_keeps_other_columns(built):
    out, _ = built
    assert {row["text"]: row["year"] for row in everything(out, 6).table.to_pylist()}["อ่านหนังสือ"] == "2020"


def test_a_build_does_not_overwrite_a_pool(built, tmp_path):
    cli("pool", "build", tmp_path / "sheet.csv", "--out", built[0]).refused("already exists", "--append")


def test_appending_adds_only_what_is_new(built, tmp_path):
    out, _ = built
    (tmp_path / "more.txt").write_text("กินข้าว\nลมแรง\n", "utf-8")
    assert cli("pool", "build", tmp_path / "more.txt", "--out", out, "--append", "--json").json["rows"] == 1
    assert cli("pool", "inspect", out, "--json").json["rows"] == 7


def test_a_failed_build_leaves_nothing(tmp_path):
    good = write_pool(tmp_path / "good.parquet", LINES)
    bad = write_jsonl(tmp_path / "bad.jsonl", [{"body": "กินข้าว"}])
    cli("pool", "build", good, bad, "--out", tmp_path / "pool").refused("bad.jsonl", "--text-column")
    assert sorted(tmp_path.iterdir()) == [bad, good]


@given(st.integers(0, 1000), st.lists(st.integers(0, 50), min_size=1).filter(any))
def test_shares_become_whole_numbers_that_add_up(total, shares):
    counts = apportion(total, shares)
    assert sum(counts) == total
    assert all(abs(count - total * share / sum(shares)) < 1 for count, share in zip(counts, shares, strict=True))


@pytest.mark.parametrize(
    ("quota", "expected"),
    [
        ("proportional", {"a": 42, "b": 17, "c": 1}),
        ("equal", {"a": 25, "b": 25, "c": 10}),  # c has no more, and the others make it up
        ("a=0.25, b=0.75", {"a": 15, "b": 45}),
    ],
)
def test_quotas_are_exact_under_sharding(corpus, scorer, tmp_path, quota, expected):
    lines, domains = [sentence.text for _, sentence in corpus.pool[:1000]], ["a"] * 700 + ["b"] * 290 + ["c"] * 10
    options = {"scorer": scorer, "guards": False, "length_penalty": 1, "compute": INLINE}
    pool = write_pool(tmp_path / "pool.parquet", lines, 50, domain=domains)
    ranking = rayal.select(pool, n=1000, **options).table.to_pylist()
    batch = rayal.select(pool, n=60, quota=quota, shard_mib=0.01, **options).table.to_pylist()
    assert Counter(row["domain"] for row in batch) == expected
    for domain, count in expected.items():
        assert [r["id"] for r in batch if r["domain"] == domain] == [r["id"] for r in ranking if r["domain"] == domain][
            :count
        ]


def test_a_quota_for_a_domain_that_is_not_there(data, tmp_path):
    job = (
        "select",
        "--pool",
        data / "pool.parquet",
        "--scorer",
        data / "model",
        "--out",
        tmp_path / "b.csv",
        "--inline",
    )
    cli(*job, "--quota", "nws=1").refused("nws", "news")
    cli(*job, "--quota", "news=lots").refused("--quota")
