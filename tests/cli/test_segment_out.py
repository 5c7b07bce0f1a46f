"""`segment --pool --out` writes the pool's rows with their tokens, whole or not at all."""

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import INLINE, cli, write_pool

import rayal
from rayal.segmenting import to_parquet


def segmented(data, pool, out, *flags):
    return cli("segment", data / "model", "--pool", pool, "--out", out, "--inline", *flags)


def test_the_rows_keep_their_order_and_columns_and_gain_tokens(data, gold, scorer, tmp_path):
    lines = list(gold)
    for part in range(3):
        write_pool(tmp_path / f"pool/{part}.parquet", lines[part * 1000 :][:1000], 300, size=list(range(1000)))
    result = segmented(data, tmp_path / "pool", tmp_path / "out", "--json").json
    tokens = scorer.segment_many(lines)
    assert pq.read_table(tmp_path / "out").to_pydict() == {"text": lines, "size": [*range(1000)] * 3, "tokens": tokens}
    assert (result["rows"], result["tokens"]) == (3000, sum(map(len, tokens)))


def test_odd_rows_stay_in_their_places(data, scorer, tmp_path):
    texts = ["", None, "ฝน\nตก 😀x", b"\xff", "ก", "ก" * 1_000_001, ""]
    encoded = [text.encode() if isinstance(text, str) else text for text in texts]
    done = segmented(data, write_pool(tmp_path / "pool.parquet", pa.array(encoded)), tmp_path / "out", "--json")
    expected = [[], None, scorer.segment(texts[2]), None, ["ก"], None, []]
    assert pq.read_table(tmp_path / "out")["tokens"].to_pylist() == expected
    assert done.json["bad_rows"] == {"not_utf8": 1, "too_long": 1}


def test_a_column_of_old_tokens_is_kept_under_another_name(data, tmp_path):
    segmented(data, write_pool(tmp_path / "pool.parquet", ["ฝนตก"], tokens=[["ฝ", "นตก"]]), tmp_path / "out")
    assert pq.read_table(tmp_path / "out")["pool_tokens"].to_pylist() == [["ฝ", "นตก"]]


def test_rules_are_obeyed(data, tmp_path):
    (tmp_path / "words.txt").write_text("ฝ|นตกหนั|ก", "utf-8")
    pool = write_pool(tmp_path / "pool.parquet", ["ฝนตกหนัก"])
    segmented(data, pool, tmp_path / "out", "--dictionary", tmp_path / "words.txt")
    assert pq.read_table(tmp_path / "out")["tokens"].to_pylist() == [["ฝ", "นตกหนั", "ก"]]


def test_a_folder_that_has_files_is_refused(data, tmp_path):
    segmented(data, data / "pool.parquet", data).refused("already exists")


@pytest.mark.parametrize("flags", [["--parts"], ["--format", "jsonl"]])
def test_flags_for_lines_are_refused(data, tmp_path, flags):
    segmented(data, data / "pool.parquet", tmp_path / "out", *flags).refused(flags[0], "--out")


def test_unfinished_output_cannot_be_read_and_resumes(gold, scorer, bucket, tmp_path, monkeypatch):
    lines = list(gold)[:400]
    out = f"{bucket}/out"
    urls = []
    for part in range(400):
        write_pool(tmp_path / f"{part:03}.parquet", lines[part : part + 1])
    write_shard = to_parquet.write_shard

    def failing_at_the_last(job, task):
        urls.append(task[1])
        if task[1].endswith("1.parquet") and urls.count(task[1]) == 1:
            raise rayal.RayalError("the storage went away")
        return write_shard(job, task)

    monkeypatch.setattr(to_parquet, "write_shard", failing_at_the_last)
    store = fsspec.filesystem("s3", use_listings_cache=False)
    with pytest.raises(rayal.RayalError):
        rayal.segment_pool(scorer, tmp_path, out, compute=INLINE)
    with pytest.raises(pa.ArrowInvalid):
        pq.read_table(out.removeprefix("s3://"), filesystem=store)
    rayal.segment_pool(scorer, tmp_path, out, compute=INLINE)
    assert pq.read_table(out.removeprefix("s3://"), filesystem=store)["text"].to_pylist() == lines
    assert len(urls) == 3
