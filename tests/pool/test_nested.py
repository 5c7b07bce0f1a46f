"""A dotted path names a nested column, in a source and in a pool."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import INLINE, cli

import rayal
from rayal.pool.pool import open_pool
from rayal.pool.rows import read_shard

LINES = ["ลุงซ่อมจักรยาน", "ป้าทำแกงส้ม", "เด็กเล่นว่าว"]
PAIRS = [{"id": str(number), "Pair": {"en": "words", "TH": text}} for number, text in enumerate(LINES)]
BOOKS = [
    {"shelf": "a", "books": [{"genre": "diary", "pages": [{"body": LINES[0], "side": "left"}, {"body": LINES[1]}]}]},
    {"shelf": "b", "books": []},
    {"shelf": "c", "books": [{"genre": "story", "pages": [{"body": LINES[2], "side": "right"}]}]},
]


def saved(rows, kind):
    if kind == "jsonl":
        return {"a.jsonl": "".join(json.dumps(row) + "\n" for row in rows)}
    table = pa.Table.from_pylist(rows)
    out = io.BytesIO()
    if kind == "parquet":
        pq.write_table(table, out)
    else:
        with pa.ipc.new_stream(out, table.schema) as writer:
            writer.write(table)
    return {f"a.{kind}": out.getvalue()}


@pytest.fixture(params=["jsonl", "parquet", "arrow"])
def kind(request):
    return request.param


def test_a_path_leads_into_an_object(build, kind):
    rows = build(saved(PAIRS, kind), "--text-column", "pair.th").rows
    assert rows == {"text": LINES, "domain": ["a"] * 3, "id": ["0", "1", "2"]}


def test_a_list_on_the_way_gives_a_row_for_each_item(build, kind):
    rows = build(saved(BOOKS, kind), "--text-column", "books.pages.body").rows
    assert (rows["text"], rows["shelf"]) == (LINES, ["a", "a", "c"])


def test_a_list_at_the_end_gives_a_row_for_each_string(build, kind):
    assert build(saved([{"turns": LINES}], kind), "--text-column", "turns").rows["text"] == LINES


def test_a_list_under_text_is_not_taken_for_sentences(build, kind):
    build(saved([{"text": ["ลุง", "ซ่อม"], "raw": "ลุงซ่อม"}], kind)).refused("--text-column", "'raw'")


@pytest.mark.parametrize(
    ("path", "domains"),
    [
        ("shelf", ["a", "a", "c"]),
        ("books.genre", ["diary", "diary", "story"]),
        ("books.pages.side", ["left", "a", "right"]),
    ],
)
def test_a_text_takes_the_domain_above_or_beside_it(build, kind, path, domains):
    outcome = build(saved(BOOKS, kind), "--text-column", "books.pages.body", "--domain-column", path)
    assert outcome.rows["domain"] == domains


def test_only_the_domain_may_be_nested(build, kind):
    rows = [{"text": text, "meta": {"site": "blog"}} for text in LINES]
    assert build(saved(rows, kind), "--domain-column", "meta.site").rows["domain"] == ["blog"] * 3


def test_a_domain_in_another_list_is_refused(build, kind):
    build(saved(BOOKS, kind), "--text-column", "shelf", "--domain-column", "books.genre").refused("--domain-column")


@pytest.mark.parametrize("path", ["text", "pages.body", "books.pages"])
def test_the_refusal_lists_the_paths_that_hold_text(build, kind, path):
    build(saved(BOOKS, kind), "--text-column", path).refused("--text-column", "'books.pages.body'")


def test_the_refusal_of_a_domain_lists_the_paths(build, kind):
    build(saved(BOOKS, kind), "--text-column", "books.pages.body", "--domain-column", "genre").refused("books.genre")


def test_a_name_with_a_dot_is_still_a_name(build, kind):
    assert build(saved([{"a.b": text} for text in LINES], kind), "--text-column", "a.b").rows["text"] == LINES


def test_a_path_leads_into_a_map(build):
    column = pa.array([[("en", "words"), ("th", text)] for text in LINES], pa.map_(pa.string(), pa.string()))
    out = io.BytesIO()
    pq.write_table(pa.table({"pair": column}), out)
    assert build({"a.parquet": out.getvalue()}, "--text-column", "pair.th").rows["text"] == LINES


@pytest.mark.parametrize("path", ["text", "messages.text"])
def test_a_text_in_pieces_is_joined(build, path):
    messages = [{"text": LINES[0]}, {"text": ["ป้าทำ", {"type": "italic", "text": "แกงส้ม"}]}]
    assert build({"a.json": json.dumps({"messages": messages})}, "--text-column", path).rows["text"] == LINES[:2]


def test_a_text_may_be_a_string_or_a_list_of_parts(build):
    messages = [{"content": LINES[0]}, {"content": [{"type": "text", "text": LINES[1]}, {"type": "image"}]}]
    outcome = build(saved([{"turns": messages}], "jsonl"), "--text-column", "turns.content.text")
    assert outcome.rows["text"] == LINES[:2]


def test_an_object_keyed_by_ids_is_read_as_its_refusal_says(build):
    nodes = {f"node-{number}": {"body": text, "role": "user"} for number, text in enumerate(LINES)}
    contents = saved([{"tree": nodes}], "jsonl")
    build(contents).refused("'tree.*.body'")
    rows = build(contents, "--text-column", "tree.*.body", "--domain-column", "tree.*.role").rows
    assert rows == {"text": LINES, "domain": ["user"] * 3}


def test_nested_parquet_is_a_pool_as_it_is(tmp_path):
    pq.write_table(pa.Table.from_pylist(BOOKS), tmp_path / "pool")
    columns = {"text_column": "books.pages.body", "domain_column": "books.genre"}
    batch = rayal.select(tmp_path / "pool", strategy="random", n=3, compute=INLINE, **columns)
    assert sorted(batch.table["text"].to_pylist()) == sorted(LINES)
    assert batch.manifest["profiles"]["pool"]["domains"] == {"diary": 2, "story": 1}


def test_each_item_counts_as_a_row_of_the_pool(tmp_path):
    pq.write_table(pa.table({"id": [1], "turns": [LINES]}), tmp_path / "pool")
    assert cli("pool", "inspect", tmp_path / "pool", "--text-column", "turns", "--json").json["rows"] == 3


def test_shards_of_a_nested_pool_hold_each_text_once(tmp_path):
    turns = [[f"แถว {row} ข้อ {item}" for item in range(row % 4)] for row in range(2000)]
    pq.write_table(pa.table({"turns": turns}), tmp_path / "pool")
    pool = open_pool(str(tmp_path / "pool"), "turns", shard_bytes=20_000)
    chunks = [chunk for shard in pool.shards for chunk in read_shard(shard, pool.columns)]
    assert len(pool.shards) > 1
    texts = [text.decode() for chunk in chunks for text in chunk.table[0].to_pylist()]
    assert texts == [text for row in turns for text in row]
